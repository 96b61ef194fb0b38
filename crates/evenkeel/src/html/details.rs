//! What the page shows of a node once it is chosen. All of it is worded here, and the script only places it.

use evenkeel_core::{Fact, Node, NodePlan, Plan, Policy, Source, human};
use serde::Serialize;

use super::cluster::change;
use super::level::Standing;
use crate::render::View;
use crate::render::words::percent;

const LABELS: [&str; 16] = [
    "Host",
    "Rack",
    "Capacity",
    "Used",
    "Target",
    "The plan",
    "Not HDFS's",
    "Cores",
    "Clock",
    "Memory",
    "Disks",
    "Network",
    "Limit for moves",
    "Speed",
    "Load, L",
    "YARN label",
];

#[derive(Serialize)]
struct Details<'a> {
    labels: [&'static str; LABELS.len()],
    /// Each node's name, standing, a value or nothing for each label, and reasons.
    nodes: Vec<(&'a str, String, [String; LABELS.len()], Vec<String>)>,
}

/// JSON that cannot end the script element which holds it.
pub fn json(view: &View, plan: &Plan, standings: &[Standing]) -> String {
    let nodes =
        view.snapshot.nodes.iter().zip(&plan.nodes).zip(standings).map(|((node, planned), standing)| {
            let name = view.name(planned);
            (name, standing.words(planned), values(name, node, planned, plan), reasons(view, planned, plan))
        });
    let details = Details { labels: LABELS, nodes: nodes.collect() };
    serde_json::to_string(&details).unwrap_or_default().replace('<', "\\u003c")
}

fn values(name: &str, node: &Node, planned: &NodePlan, plan: &Plan) -> [String; LABELS.len()] {
    let part = |bytes| format!("{} ({})", human::bytes(bytes), percent(bytes, planned.capacity_bytes));
    let hardware = &node.hardware;
    let is_load = plan.options.policy == Policy::NodeFeatures;
    [
        Some(node.host.clone()).filter(|host| host != name),
        Some(node.rack.clone()),
        Some(human::bytes(planned.capacity_bytes)),
        Some(part(planned.used_bytes)),
        planned.group.map(|_| part(planned.target_bytes)),
        Some(change(planned)),
        Some(planned.other_bytes).filter(|&bytes| bytes > 0).map(part),
        fact(hardware.cores, |cores| cores.to_string()),
        fact(hardware.cpu_ghz, |ghz| format!("{ghz:.1} GHz")),
        fact(hardware.memory, |bytes| human::bytes(bytes as u64)),
        fact(hardware.disk_speed, human::rate),
        fact(hardware.network_speed, |speed| format!("{:.1} Gb/s", speed * 8e-9)),
        node.balance_limit.map(|limit| human::rate(limit as f64)),
        planned.weight.filter(|_| !is_load).map(human::rate),
        planned.weight.filter(|_| is_load).map(|load| format!("{load:.2}")),
        node.label.clone(),
    ]
    .map(Option::unwrap_or_default)
}

/// Says where a figure came from, unless the user gave it.
fn fact(fact: Option<Fact>, words: fn(f64) -> String) -> Option<String> {
    Some(match fact {
        None => "unknown".to_owned(),
        Some(Fact { value, source: Source::Given }) => words(value),
        Some(Fact { value, source }) => format!("{} ({})", words(value), source.name()),
    })
}

fn reasons(view: &View, node: &NodePlan, plan: &Plan) -> Vec<String> {
    let lanes = node.shares.iter().filter(|_| node.shares.len() > 1).map(|share| {
        let (used, target) = (human::bytes(share.used_bytes), human::bytes(share.target_bytes));
        format!("{}: holds {used}, with a target of {target}", view.lane_title(share.lane, plan))
    });
    node.reasons.iter().map(ToString::to_string).chain(lanes).collect()
}
