//! What a ResourceManager shows at one instant.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{HostIndex, Queues, Settings};
use crate::{Fact, Snapshot};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeManager {
    pub host: String,
    pub port: u16,
    pub rack: String,
    /// Whether it takes containers.
    pub is_running: bool,
    pub label: Option<String>,
    pub containers: u32,
    /// Bytes that it offers to containers.
    pub memory: u64,
    pub vcores: u32,
}

/// An application that has not finished.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Application {
    pub id: String,
    /// A path or a leaf's name, by Hadoop's version.
    pub queue: String,
    /// Those that it or its ApplicationMaster asked for.
    pub labels: Vec<String>,
}

/// YARN maps whole hosts, and single NodeManagers as exceptions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostLabels {
    pub label: Option<String>,
    /// The NodeManagers whose label is not their host's, by port.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub exceptions: BTreeMap<u16, Option<String>>,
}

impl HostLabels {
    pub fn whole(label: Option<String>) -> Self {
        Self { label, exceptions: BTreeMap::new() }
    }

    /// The host's label, or else that of one of its NodeManagers.
    pub fn any_label(&self) -> Option<&String> {
        self.label.as_ref().or_else(|| self.exceptions.values().flatten().next())
    }

    pub fn of_port(&self, port: u16) -> Option<&String> {
        self.exceptions.get(&port).unwrap_or(&self.label).as_ref()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct YarnState {
    pub managers: Vec<NodeManager>,
    /// Whether each label is exclusive.
    pub labels: BTreeMap<String, bool>,
    /// Hosts without any label may be left out.
    pub hosts: BTreeMap<String, HostLabels>,
    pub queues: Queues,
    /// The scheduler's own keys, where its configuration API is on.
    pub stored: Option<Settings>,
    pub applications: Vec<Application>,
}

/// Gives each DataNode the label, containers and size of the NodeManagers on its host, except where a node
/// table has said otherwise. Returns how many DataNodes have one.
pub fn add_yarn_facts(snapshot: &mut Snapshot, managers: &[NodeManager]) -> usize {
    let mut sums: FxHashMap<&str, NodeManager> = FxHashMap::default();
    for manager in managers.iter().filter(|manager| manager.is_running) {
        let sum = sums.entry(&manager.host).or_default();
        sum.label = sum.label.take().or_else(|| manager.label.clone());
        sum.containers = sum.containers.saturating_add(manager.containers);
        sum.memory = sum.memory.saturating_add(manager.memory);
        sum.vcores = sum.vcores.saturating_add(manager.vcores);
    }
    let index = HostIndex::new(sums.keys().copied());
    let mut matched = 0;
    for node in &mut snapshot.nodes {
        let Some(sum) = index.find_node(node).map(|host| &sums[host]) else { continue };
        matched += 1;
        node.containers = Some(sum.containers);
        node.label = node.label.take().or_else(|| sum.label.clone());
        node.hardware.yarn_memory.get_or_insert(Fact::reported(sum.memory as f64));
        node.hardware.yarn_vcores.get_or_insert(Fact::reported(sum.vcores.into()));
    }
    matched
}
