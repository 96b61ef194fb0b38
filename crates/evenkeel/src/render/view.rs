//! How a cluster's nodes are named, which of them are shown, and why each is treated as it is.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use evenkeel_core::{Cause, NodePlan, Plan, Policy, Reason, Snapshot, human};

use super::words::percent;
use super::{Page, some_of};

const MOST_NODES_SHOWN: usize = 60;
/// More nodes than this with one cause share a line.
const MOST_SEPARATE_REASONS: usize = 4;
const MOST_NAMES: usize = 8;
/// A longer name would push a table past the page's width.
const LONGEST_WHOLE_HOST: usize = 20;

pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    all: bool,
    /// By UUID, for the nodes whose host does not tell them apart.
    addresses: HashMap<&'a str, String>,
    /// The ending that is left off every host, or nothing.
    domain: &'a str,
}

impl<'a> View<'a> {
    pub fn of(snapshot: &'a Snapshot, all: bool) -> Self {
        let mut seen = HashSet::with_capacity(snapshot.nodes.len());
        let hosts = snapshot.nodes.iter().map(|node| &node.host);
        let shared: HashSet<&String> = hosts.filter(|&host| !seen.insert(host)).collect();
        let addresses = snapshot.nodes.iter().filter(|node| shared.contains(&node.host)).map(|node| {
            let name = if node.address.is_empty() { &node.host } else { &node.address };
            (node.uuid.as_str(), format!("{name}:{}", node.port))
        });
        Self {
            snapshot,
            all,
            addresses: addresses.collect(),
            domain: shared_domain(snapshot).unwrap_or_default(),
        }
    }

    pub fn name<'n>(&'n self, node: &'n NodePlan) -> &'n str {
        let host = node.host.strip_suffix(self.domain).unwrap_or(&node.host);
        self.addresses.get(node.uuid.as_str()).map_or(host, String::as_str)
    }

    /// The places in the plan of the nodes to show: all in order, or the furthest from their targets.
    pub fn shown(&self, plan: &Plan) -> Vec<usize> {
        let mut places: Vec<usize> = (0..plan.nodes.len()).collect();
        if !self.all && places.len() > MOST_NODES_SHOWN {
            places.sort_by_cached_key(|&at| {
                let node = &plan.nodes[at];
                let off: u64 =
                    node.shares.iter().map(|share| share.used_bytes.abs_diff(share.target_bytes)).sum();
                Reverse((off as f64 / node.capacity_bytes.max(1) as f64 * 1e9) as u64)
            });
            places.truncate(MOST_NODES_SHOWN);
        }
        places
    }

    pub fn heading(&self, page: &mut Page, plan: &Plan) {
        let snapshot = self.snapshot;
        let in_service =
            || plan.nodes.iter().filter(|node| node.state == evenkeel_core::NodeState::InService);
        let used: u64 = in_service().map(|node| node.used_bytes).sum();
        let capacity: u64 = in_service().map(|node| node.capacity_bytes).sum();
        let racks: HashSet<&String> = plan.nodes.iter().map(|node| &node.rack).collect();
        let out_of_service = match plan.nodes.len() - in_service().count() {
            0 => String::new(),
            count => format!(" ({count} not in service)"),
        };
        let facts = [
            Some(format!("Cluster {}", snapshot.cluster_id)).filter(|_| !snapshot.cluster_id.is_empty()),
            snapshot.hadoop_version.as_ref().map(|version| format!("Hadoop {version}")),
            snapshot.taken_at.map(|time| format!("seen {}", time.strftime("%F %T UTC"))),
        ];
        let facts: Vec<String> = facts.into_iter().flatten().collect();
        if !facts.is_empty() {
            page.prose(&facts.join(", "));
        }
        page.prose(&format!(
            "{}{out_of_service} in {}, holding {} of {} ({}).",
            human::count(plan.nodes.len() as u64, "node"),
            human::count(racks.len() as u64, "rack"),
            human::bytes(used),
            human::bytes(capacity),
            percent(used, capacity),
        ));
        page.prose(&policy_line(plan));
        if !self.domain.is_empty() {
            page.prose(&format!("Every host's name ends in {}, which is left off below.", self.domain));
        }
        page.gap();
    }

    /// Lists reasons with the gravest last, where the eye lands.
    pub fn reasons<'n>(&self, page: &mut Page, nodes: impl Iterator<Item = (&'n NodePlan, Vec<Reason>)>) {
        let mut by_cause: BTreeMap<Cause, (Vec<&str>, Vec<u64>)> = BTreeMap::new();
        for (node, reasons) in nodes {
            for reason in reasons {
                let (names, amounts) = by_cause.entry(reason.cause).or_default();
                // A node has a reason for each of its storage types and pools.
                match amounts.last_mut() {
                    Some(sum) if names.last() == Some(&self.name(node)) => {
                        *sum = sum.saturating_add(reason.bytes)
                    }
                    _ => {
                        names.push(self.name(node));
                        amounts.push(reason.bytes);
                    }
                }
            }
        }
        page.gap();
        for (cause, (names, amounts)) in by_cause {
            let bytes = amounts.iter().copied().fold(0, u64::saturating_add);
            if bytes > 0 && (self.all || names.len() <= MOST_SEPARATE_REASONS) {
                for (name, bytes) in names.iter().zip(amounts) {
                    page.item(&format!("{name}: {}", Reason { cause, bytes }));
                }
            } else {
                let names = some_of(&names, if self.all { usize::MAX } else { MOST_NAMES });
                let together = if bytes > 0 { ", together" } else { "" };
                page.item(&format!("{names}{together}: {}", Reason { cause, bytes }));
            }
        }
        page.gap();
    }
}

/// The longest domain that all hosts are in, if their names are too long to show whole.
fn shared_domain(snapshot: &Snapshot) -> Option<&str> {
    let hosts = || snapshot.nodes.iter().map(|node| node.host.as_str());
    let long = hosts().find(|host| host.len() > LONGEST_WHOLE_HOST)?;
    let mut domains = long.match_indices('.').map(|(at, _)| &long[at..]);
    domains.find(|domain| hosts().all(|host| host.ends_with(domain)))
}

pub fn policy_line(plan: &Plan) -> String {
    let options = &plan.options;
    let unit = if options.policy == Policy::NodeFeatures || !options.data.paths.is_empty() {
        "target"
    } else {
        "capacity"
    };
    let several = plan.ceilings.iter().count() > 1;
    let ceilings = plan.ceilings.iter().map(|(storage, fraction)| {
        let on = if several { format!(" on {storage}") } else { String::new() };
        format!(", ceiling {:.0}%{on}", fraction * 100.0)
    });
    let ceilings: String = ceilings.collect();
    format!("Policy {}, threshold {}% of each node's {unit}{ceilings}.", options.policy, options.threshold)
}
