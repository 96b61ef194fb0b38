//! The Capacity scheduler's queues, as the settings define them.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use super::amounts::{self, Amount, Amounts, EVERYTHING, NOTHING};
use super::config::PREFIX;
use crate::yarn::paths::{self, ROOT};
use crate::yarn::policy::QueueId;
use crate::yarn::running::NO_LIMIT;
use crate::yarn::settings::{Settings, number};
use crate::yarn::{Resources, SetupError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// Applications by priority and age, or children by use.
    Plain,
    Fair,
    FairBySize,
    /// Children by priority and use.
    Priority,
}

/// A queue's part of one partition.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allowance {
    pub capacity: Amounts,
    pub maximum: Amounts,
    pub master_share: f64,
}

#[derive(Clone, Debug)]
pub(super) struct QueueConfig {
    pub path: String,
    pub parent: Option<QueueId>,
    pub children: Vec<QueueId>,
    /// By label, where `""` is the unlabelled nodes.
    allowances: BTreeMap<String, Allowance>,
    /// For a label that has no settings.
    other_labels: Allowance,
    /// None means all.
    labels: Option<Vec<String>>,
    pub default_label: String,
    pub order: Order,
    pub priority: i64,
    pub default_app_priority: u64,
    /// None lifts the limit to the queue's maximum.
    pub user_limit_factor: Option<f64>,
    pub least_user_share: f64,
    pub user_weights: BTreeMap<String, f64>,
    pub most_apps: Option<u64>,
    pub parallel_apps: u64,
    pub largest_container: Resources,
    pub stopped: bool,
    pub preemptable: bool,
}

impl QueueConfig {
    pub fn allowance(&self, label: &str) -> Allowance {
        self.allowances.get(label).copied().unwrap_or(self.other_labels)
    }

    pub fn may_use(&self, label: &str) -> bool {
        label.is_empty() || self.labels.as_ref().is_none_or(|labels| labels.iter().any(|own| own == label))
    }
}

/// Without `root.queues`, the queues are those `named`, and siblings share every partition equally.
pub(super) fn read(settings: &Settings, named: &[&str]) -> Result<Vec<QueueConfig>, SetupError> {
    let implied = match settings.text(&format!("{PREFIX}root.queues")) {
        Some(_) => None,
        None => Some(implied_children(named)?),
    };
    let mut queues = vec![read_queue(settings, "root".to_owned(), None, implied.is_some())?];
    let mut parent = ROOT;
    while let Some(path) = queues.get(parent).map(|queue| queue.path.clone()) {
        let names: Vec<&str> = match &implied {
            Some(implied) => implied.get(&path).into_iter().flatten().map(String::as_str).collect(),
            None => list(settings.text(&format!("{PREFIX}{path}.queues")).unwrap_or_default()).collect(),
        };
        let mut seen = BTreeSet::new();
        for name in names {
            let child = format!("{path}.{name}");
            paths::check(&child).map_err(SetupError)?;
            if !seen.insert(name) || name.contains('.') {
                return Err(SetupError(format!(
                    "queue {path} lists {name} twice or with a dot; correct its queues"
                )));
            }
            let child = read_queue(settings, child, Some((parent, &queues[parent])), implied.is_some())?;
            let id = queues.len();
            queues.push(child);
            queues[parent].children.push(id);
        }
        check_children(settings, &queues, &queues[parent])?;
        parent += 1;
    }
    Ok(queues)
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn implied_children(named: &[&str]) -> Result<BTreeMap<String, BTreeSet<String>>, SetupError> {
    let mut children: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for name in if named.is_empty() { &[""] } else { named } {
        let path = paths::full_path(name);
        paths::check(&path).map_err(SetupError)?;
        let mut rest = path.as_str();
        while let Some((parent, child)) = rest.rsplit_once('.') {
            children.entry(parent.to_owned()).or_default().insert(child.to_owned());
            rest = parent;
        }
    }
    Ok(children)
}

fn read_queue(
    settings: &Settings,
    path: String,
    parent: Option<(QueueId, &QueueConfig)>,
    implied: bool,
) -> Result<QueueConfig, SetupError> {
    let key = |name: &str| format!("{PREFIX}{path}.{name}");
    let own_or_global = |name: &str| -> Result<_, SetupError> {
        Ok(settings.number(&key(name))?.or(settings.number(&format!("{PREFIX}{name}"))?))
    };
    let above = parent.map(|(_, above)| above);
    let unset = Allowance {
        capacity: if implied { [Amount::Weight(1.0); 2] } else { NOTHING },
        maximum: EVERYTHING,
        master_share: own_or_global("maximum-am-resource-percent")?.unwrap_or(0.1),
    };
    let mut allowances = BTreeMap::from([(String::new(), allowance(settings, &key(""), unset)?)]);
    for rest in settings.between(&key("accessible-node-labels."), "") {
        if let Some((label, _)) = rest.split_once('.') {
            let prefix = key(&format!("accessible-node-labels.{label}."));
            allowances.insert(label.to_owned(), allowance(settings, &prefix, unset)?);
        }
    }
    let mut user_weights = above.map(|above| above.user_weights.clone()).unwrap_or_default();
    for user in settings.between(&key("user-settings."), ".weight") {
        let positive = |text: &str| number(text).filter(|weight| *weight > 0.0);
        let weight =
            settings.parsed(&key(&format!("user-settings.{user}.weight")), "a number above 0", positive)?;
        user_weights.extend(weight.map(|weight| (user.to_owned(), weight)));
    }
    let largest = above.map_or(Resources::UNLIMITED, |above| above.largest_container);
    let stopped = |state: &str| match state.to_ascii_uppercase().as_str() {
        "RUNNING" => Some(false),
        "STOPPED" | "DRAINING" => Some(true),
        _ => None,
    };
    Ok(QueueConfig {
        parent: parent.map(|(id, _)| id),
        children: Vec::new(),
        allowances,
        other_labels: unset,
        labels: match (settings.raw(&key("accessible-node-labels")), above) {
            (_, None) => None,
            (Some(labels), _) if list(labels).any(|label| label == "*") => None,
            (Some(labels), _) => Some(list(labels).map(str::to_owned).collect()),
            (None, Some(above)) => above.labels.clone(),
        },
        default_label: settings
            .raw(&key("default-node-label-expression"))
            .or(above.map(|above| above.default_label.as_str()))
            .unwrap_or_default()
            .to_owned(),
        order: order(settings, &key("ordering-policy"))?,
        priority: settings.whole(&key("priority"))?.unwrap_or(0),
        default_app_priority: settings.count(&key("default-application-priority"))?.unwrap_or(0),
        user_limit_factor: Some(own_or_global("user-limit-factor")?.unwrap_or(1.0))
            .filter(|factor| *factor >= 0.0),
        least_user_share: own_or_global("minimum-user-limit-percent")?.unwrap_or(100.0) / 100.0,
        user_weights,
        most_apps: settings.count(&key("maximum-applications"))?,
        parallel_apps: own_or_global("max-parallel-apps")?
            .filter(|most| *most >= 0.0)
            .map_or(NO_LIMIT, |most| most as u64),
        largest_container: Resources::new(
            settings.count(&key("maximum-allocation-mb"))?.unwrap_or(largest.memory_mb),
            settings.count(&key("maximum-allocation-vcores"))?.unwrap_or(largest.vcores),
        ),
        stopped: settings.parsed(&key("state"), "RUNNING or STOPPED", stopped)?.unwrap_or(false)
            || above.is_some_and(|above| above.stopped),
        preemptable: settings
            .flag(&key("disable_preemption"))?
            .map_or(above.is_none_or(|above| above.preemptable), |disabled| !disabled),
        path,
    })
}

fn allowance(settings: &Settings, prefix: &str, unset: Allowance) -> Result<Allowance, SetupError> {
    let capacity = |text: &str| amounts::parse(text, Amount::Absolute(0.0));
    let maximum = |text: &str| match number(text) {
        Some(-1.0) => Some(EVERYTHING),
        _ => amounts::parse(text, Amount::Percent(100.0)),
    };
    let key = |name: &str| format!("{prefix}{name}");
    Ok(Allowance {
        capacity: settings.parsed(&key("capacity"), amounts::FORMS, capacity)?.unwrap_or(unset.capacity),
        maximum: settings.parsed(&key("maximum-capacity"), amounts::FORMS, maximum)?.unwrap_or(unset.maximum),
        master_share: settings.number(&key("maximum-am-resource-percent"))?.unwrap_or(unset.master_share),
    })
}

fn order(settings: &Settings, key: &str) -> Result<Order, SetupError> {
    let by_size = settings.flag(&format!("{key}.fair.enable-size-based-weight"))?.unwrap_or(false);
    let order = |name: &str| match name {
        "fifo" | "fifo-with-partitions" | "fifo-for-pending-apps" | "utilization" => Some(Order::Plain),
        "fair" => Some(if by_size { Order::FairBySize } else { Order::Fair }),
        "priority-utilization" => Some(Order::Priority),
        _ => None,
    };
    Ok(settings
        .parsed(key, "fifo, fair, utilization or priority-utilization", order)?
        .unwrap_or(Order::Plain))
}

fn check_children(
    settings: &Settings,
    queues: &[QueueConfig],
    parent: &QueueConfig,
) -> Result<(), SetupError> {
    let path = &parent.path;
    let strict = settings.flag(&format!("{PREFIX}legacy-queue-mode.enabled"))?.unwrap_or(true);
    let may_be_empty = settings.flag(&format!("{PREFIX}{path}.allow-zero-capacity-sum"))?.unwrap_or(false);
    let children = || parent.children.iter().map(|child| &queues[*child]);
    if let Some(child) = children().find(|child| !child.may_use(&child.default_label)) {
        return Err(SetupError(format!(
            "queue {} has no access to its default label {}; add it to its accessible-node-labels",
            child.path, child.default_label
        )));
    }
    let labels: BTreeSet<&String> = children().flat_map(|child| child.allowances.keys()).collect();
    for label in labels.into_iter().filter(|_| strict) {
        let of_label = if label.is_empty() { String::new() } else { format!(" for label {label}") };
        let capacities = children().map(|child| child.allowance(label).capacity);
        let set: Vec<Amounts> = capacities.filter(|capacity| *capacity != NOTHING).collect();
        if set.windows(2).any(|pair| discriminant(&pair[0][0]) != discriminant(&pair[1][0])) {
            return Err(SetupError(format!(
                "the queues under {path} mix percentages, weights and amounts{of_label}; use one kind"
            )));
        }
        let (percent, ..) = amounts::sums(&set, 0);
        let has_share = parent.parent.is_none() || parent.allowance(label).capacity != NOTHING;
        let wrongly_empty = set.is_empty() && label.is_empty() && has_share && !may_be_empty;
        if wrongly_empty || (percent > 0.0 && (percent - 100.0).abs() > 0.05) {
            return Err(SetupError(format!(
                "the capacities of the queues under {path}{of_label} add up to {}%; make them add up to 100",
                (percent * 1000.0).round() / 1000.0
            )));
        }
    }
    Ok(())
}
