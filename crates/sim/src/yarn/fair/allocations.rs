//! The allocation file, `fair-scheduler.xml`.

use std::collections::BTreeMap;
use std::time::Duration;

use evenkeel_core::xml_limits;
use roxmltree::{Document, Node, ParsingOptions};

use super::placement::{Rule, Target};
use super::quota::{self, Quota};
use crate::yarn::running::{NO_LIMIT, UserLimits};
use crate::yarn::settings::{flag, number};
use crate::yarn::{SetupError, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Fifo,
    Fair,
    Drf,
}

/// What the file says of a queue. The rest is a default, or comes from its parent.
#[derive(Clone, Debug, Default)]
pub(super) struct Declared {
    pub is_parent: bool,
    pub weight: Option<f64>,
    pub minimum: Option<Quota>,
    pub maximum: Option<Quota>,
    /// For the children that the file does not declare.
    pub child_maximum: Option<Quota>,
    pub largest_container: Option<Quota>,
    pub running_apps: Option<u64>,
    pub master_share: Option<f64>,
    pub order: Option<Order>,
    pub min_share_timeout: Option<Duration>,
    pub fair_share_timeout: Option<Duration>,
    pub fair_share_threshold: Option<f64>,
    pub preemptable: Option<bool>,
}

#[derive(Clone, Debug)]
pub(super) struct Allocations {
    /// By full path, so parents come before their children.
    pub queues: BTreeMap<String, Declared>,
    pub defaults: Declared,
    pub users: UserLimits,
    pub rules: Vec<Rule>,
}

fn fault(node: Node, message: &str) -> SetupError {
    at_line(node.document().text_pos_at(node.range().start).row as usize, message)
}

fn at_line(line: usize, message: &str) -> SetupError {
    SetupError(format!("fair-scheduler.xml line {line}: {message}"))
}

fn tag<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn elements<'a, 'i>(node: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(Node::is_element)
}

fn value<T>(node: Node, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, SetupError> {
    let text: String = node.children().filter(Node::is_text).filter_map(|text| text.text()).collect();
    let refuse = || fault(node, &format!("{} is {:?}; set it to {wanted}", tag(node), text.trim()));
    parse(text.trim()).map(Some).ok_or_else(refuse)
}

fn count(node: Node) -> Result<Option<u64>, SetupError> {
    value(node, "a whole number, 0 or more", |text| text.parse().ok())
}

fn name<'a>(node: Node<'a, '_>) -> Result<&'a str, SetupError> {
    let name = node.attribute("name").map(str::trim).filter(|name| !name.is_empty());
    name.ok_or_else(|| fault(node, &format!("a {} has no name; give it one", tag(node))))
}

/// The element of a queue for which a top-level element sets the default.
fn default_for(tag: &str) -> Option<&'static str> {
    Some(match tag {
        "queueMaxAppsDefault" => "maxRunningApps",
        "queueMaxResourcesDefault" => "maxResources",
        "queueMaxAMShareDefault" => "maxAMShare",
        "defaultQueueSchedulingPolicy" | "defaultQueueSchedulingMode" => "schedulingPolicy",
        "defaultMinSharePreemptionTimeout" => "minSharePreemptionTimeout",
        "defaultFairSharePreemptionTimeout" | "fairSharePreemptionTimeout" => "fairSharePreemptionTimeout",
        "defaultFairSharePreemptionThreshold" => "fairSharePreemptionThreshold",
        _ => return None,
    })
}

impl Declared {
    /// False if the element is not modelled.
    fn read(&mut self, element: &str, node: Node) -> Result<bool, SetupError> {
        let quota = |missing| value(node, quota::FORMS, |text| Quota::parse(text, missing));
        let seconds = || count(node).map(|seconds| seconds.map(Duration::from_secs));
        let within = |wanted, allowed: fn(f64) -> bool| {
            value(node, wanted, |text| number(text).filter(|n| allowed(*n)))
        };
        let order = |text: &str| match text.to_ascii_lowercase().as_str() {
            "fifo" => Some(Order::Fifo),
            "fair" => Some(Order::Fair),
            "drf" => Some(Order::Drf),
            _ => None,
        };
        match element {
            "weight" => self.weight = within("a number, 0 or more", |weight| weight >= 0.0)?,
            "minResources" => self.minimum = quota(Quota::NONE)?,
            "maxResources" => self.maximum = quota(Quota::UNLIMITED)?,
            "maxChildResources" => self.child_maximum = quota(Quota::UNLIMITED)?,
            "maxContainerAllocation" => self.largest_container = quota(Quota::UNLIMITED)?,
            "maxRunningApps" => self.running_apps = count(node)?,
            "maxAMShare" => {
                self.master_share = within("a fraction, or -1", |share| share >= 0.0 || share == -1.0)?
            }
            "schedulingPolicy" | "schedulingMode" => self.order = value(node, "fifo, fair or drf", order)?,
            "minSharePreemptionTimeout" => self.min_share_timeout = seconds()?,
            "fairSharePreemptionTimeout" => self.fair_share_timeout = seconds()?,
            "fairSharePreemptionThreshold" => {
                self.fair_share_threshold = within("a fraction", |part| part >= 0.0)?
            }
            "allowPreemptionFrom" => self.preemptable = value(node, "true or false", flag)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Allocations {
    pub fn parse(text: &str, ignored: &mut Vec<String>) -> Result<Self, SetupError> {
        xml_limits::check(text)
            .map_err(|(offset, cause)| at_line(text[..offset].matches('\n').count() + 1, &cause))?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            use roxmltree::Error::{NoRootNode, UnclosedRootNode, UnexpectedEndOfStream};
            let at_end = matches!(error, NoRootNode | UnclosedRootNode | UnexpectedEndOfStream);
            let line = if at_end { text.lines().count().max(1) } else { error.pos().row as usize };
            at_line(line, &format!("{error}; correct the XML"))
        })?;
        let top = document.root_element();
        if tag(top) != "allocations" {
            return Err(fault(top, &format!("the top element is {}; it must be allocations", tag(top))));
        }
        let mut file = Self {
            queues: BTreeMap::from([(
                "root".to_owned(),
                Declared { is_parent: true, ..Declared::default() },
            )]),
            defaults: Declared::default(),
            users: UserLimits { default: NO_LIMIT, named: BTreeMap::new() },
            rules: Vec::new(),
        };
        let mut skipped = Vec::new();
        for node in elements(top) {
            match (tag(node), default_for(tag(node))) {
                (_, Some(element)) => drop(file.defaults.read(element, node)?),
                ("queue" | "pool", _) => file.read_queue(node, None, &mut skipped)?,
                ("userMaxAppsDefault", _) => file.users.default = count(node)?.unwrap_or(NO_LIMIT),
                ("user", _) => file.read_user(node, &mut skipped)?,
                ("queuePlacementPolicy", _) => file.read_rules(node, &mut skipped)?,
                (other, _) => skipped.push(other.to_owned()),
            }
        }
        file.check_orders()?;
        ignored.extend(skipped.iter().map(|what| format!("{what} in fair-scheduler.xml")));
        Ok(file)
    }

    fn read_queue(
        &mut self,
        node: Node,
        parent: Option<&str>,
        skipped: &mut Vec<String>,
    ) -> Result<(), SetupError> {
        let path = match (parent, name(node)?) {
            (_, name) if name.contains('.') => {
                return Err(fault(
                    node,
                    &format!("the queue name {name} has a dot; nest the queues instead"),
                ));
            }
            (None, name) => paths::full_path(name),
            (Some(parent), name) => format!("{parent}.{name}"),
        };
        let mut queue = self.queues.remove(&path).unwrap_or_default();
        queue.is_parent |= node.attribute("type") == Some("parent");
        for child in elements(node) {
            if matches!(tag(child), "queue" | "pool") {
                queue.is_parent = true;
                self.read_queue(child, Some(&path), skipped)?;
            } else if !queue.read(tag(child), child)? {
                skipped.push(format!("{} of queue {path}", tag(child)));
            }
        }
        self.queues.insert(path, queue);
        Ok(())
    }

    fn read_user(&mut self, node: Node, skipped: &mut Vec<String>) -> Result<(), SetupError> {
        let user = name(node)?;
        for child in elements(node) {
            match tag(child) {
                "maxRunningApps" => {
                    self.users.named.extend(count(child)?.map(|most| (user.to_owned(), most)))
                }
                other => skipped.push(format!("{other} of user {user}")),
            }
        }
        Ok(())
    }

    /// Groups are not known, so the rules about them are skipped.
    fn read_rules(&mut self, node: Node, skipped: &mut Vec<String>) -> Result<(), SetupError> {
        let queue = |rule: Node| paths::full_path(rule.attribute("queue").unwrap_or_default());
        let mut complete = true;
        for rule in elements(node) {
            let parent = elements(rule).next().filter(|parent| parent.attribute("name") == Some("default"));
            let target = match (name(rule)?, parent) {
                ("specified", _) => Target::Specified,
                ("user", None) => Target::User("root".to_owned()),
                ("user" | "nestedUserQueue", Some(parent)) => Target::User(queue(parent)),
                ("default", _) => Target::Queue(queue(rule)),
                ("reject", _) => Target::Reject,
                (other @ ("primaryGroup" | "secondaryGroupExistingQueue" | "nestedUserQueue"), _) => {
                    skipped.push(format!("placement rule {other}"));
                    complete = false;
                    continue;
                }
                (other, _) => {
                    return Err(fault(
                        rule,
                        &format!("there is no placement rule {other}; correct its name"),
                    ));
                }
            };
            self.rules.push(Rule { target, create: rule.attribute("create").and_then(flag).unwrap_or(true) });
        }
        if !complete {
            // A skipped rule might have placed the job, so it is not refused for want of one.
            self.rules.retain(|rule| rule.target != Target::Reject);
            let rest = [Target::Specified, Target::Queue("default".to_owned())];
            self.rules.extend(rest.map(|target| Rule { target, create: true }));
        }
        Ok(())
    }

    pub fn order_of(&self, queue: &Declared) -> Order {
        queue.order.or(self.defaults.order).unwrap_or(Order::Fair)
    }

    fn check_orders(&self) -> Result<(), SetupError> {
        for (path, queue) in &self.queues {
            let parent = path.rsplit_once('.').and_then(|(parent, _)| self.queues.get(parent));
            let problem = match (self.order_of(queue), parent.map(|parent| self.order_of(parent))) {
                (Order::Fifo, _) if queue.is_parent => "is a parent with the policy fifo; use fair or drf",
                (Order::Drf, Some(Order::Fair)) => {
                    "has the policy drf under a parent with fair; give its parents drf"
                }
                _ => continue,
            };
            return Err(SetupError(format!("fair-scheduler.xml: queue {path} {problem}")));
        }
        Ok(())
    }

    /// Without a timeout, nothing is ever preempted.
    pub fn has_timeouts(&self) -> bool {
        let mut queues = self.queues.values().chain([&self.defaults]);
        queues.any(|queue| queue.min_share_timeout.or(queue.fair_share_timeout).is_some())
    }
}
