//! The pages about NodeManagers and their labels.

use std::collections::BTreeMap;

use evenkeel_core::labels::{HostLabels, NodeManager};
use serde::Deserialize;

use super::loose::{Many, Scalar};

#[derive(Deserialize)]
pub struct Nodes {
    nodes: Many<NodeList>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeList {
    node: Many<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    id: Scalar,
    rack: Scalar,
    state: Scalar,
    node_labels: Many<Scalar>,
    num_containers: Scalar,
    #[serde(rename = "usedMemoryMB")]
    used_memory: Scalar,
    #[serde(rename = "availMemoryMB")]
    available_memory: Scalar,
    used_virtual_cores: Scalar,
    available_virtual_cores: Scalar,
}

impl Nodes {
    pub fn into_managers(self) -> Vec<NodeManager> {
        // What is available goes below zero where the scheduler counts memory alone.
        let sum = |used: &Scalar, free: &Scalar| used.amount() + free.parsed::<i64>().unwrap_or(0) as f64;
        let nodes = self.nodes.into_iter().flat_map(|list| list.node);
        let mut managers: Vec<NodeManager> = nodes
            .map(|node| {
                let (host, port) = split_id(&node.id.0);
                NodeManager {
                    host,
                    port,
                    is_running: node.state.0 == "RUNNING",
                    containers: node.num_containers.amount() as u32,
                    memory: (sum(&node.used_memory, &node.available_memory) * f64::from(1 << 20)) as u64,
                    vcores: sum(&node.used_virtual_cores, &node.available_virtual_cores) as u32,
                    label: node.node_labels.into_iter().find_map(Scalar::into_label),
                    rack: node.rack.0,
                }
            })
            .collect();
        managers.sort_unstable_by(|a, b| (&a.host, a.port).cmp(&(&b.host, b.port)));
        managers
    }
}

/// Port 0 stands for the whole host.
fn split_id(id: &str) -> (String, u16) {
    let (host, port) = id.rsplit_once(':').unwrap_or((id, ""));
    (host.to_owned(), port.parse().unwrap_or(0))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Labels {
    node_label_info: Many<Label>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Label {
    name: Scalar,
    exclusivity: Scalar,
}

impl Labels {
    pub fn into_map(self) -> BTreeMap<String, bool> {
        let entry =
            |label: Label| Some((label.name.into_label()?, label.exclusivity.parsed().unwrap_or(true)));
        self.node_label_info.into_iter().filter_map(entry).collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mappings {
    node_to_labels: Many<Entries>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entries {
    entry: Many<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    key: Scalar,
    value: Many<Labels>,
}

impl Mappings {
    /// The page leaves out a NodeManager that has no label, even if its host has one.
    pub fn into_hosts(self, managers: &[NodeManager]) -> BTreeMap<String, HostLabels> {
        let running = managers.iter().filter(|manager| manager.is_running);
        let mut labels: BTreeMap<_, _> = running.map(|it| ((it.host.clone(), it.port), None)).collect();
        for entry in self.node_to_labels.into_iter().flat_map(|entries| entries.entry) {
            let label = entry.value.into_iter().flat_map(|labels| labels.into_map().into_keys()).next();
            labels.insert(split_id(&entry.key.0), label);
        }
        let mut hosts: BTreeMap<String, HostLabels> = BTreeMap::new();
        for ((host, port), label) in labels {
            let host = hosts.entry(host).or_default();
            if port == 0 {
                host.label = label;
            } else if label != host.label {
                host.exceptions.insert(port, label);
            }
        }
        hosts.retain(|_, labels| *labels != HostLabels::default());
        hosts
    }
}
