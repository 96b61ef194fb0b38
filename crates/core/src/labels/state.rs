//! What a ResourceManager shows at one instant.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{HostIndex, NodeWish, Queues, Settings};
use crate::{Fact, Node, NodeState, Snapshot};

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

impl YarnState {
    /// Stands in where no ResourceManager can be asked: a NodeManager on each node, and one queue.
    pub fn as_saved_in(snapshot: &Snapshot) -> Self {
        let manager =
            |node: &Node| NodeManager { host: node.host.clone(), is_running: true, ..NodeManager::default() };
        // A table's labels are wishes, but a snapshot's were seen.
        let labelled = snapshot.nodes.iter().filter(|node| node.label.is_some() && node.containers.is_some());
        Self {
            managers: snapshot.nodes.iter().map(manager).collect(),
            hosts: labelled.map(|node| (node.host.clone(), HostLabels::whole(node.label.clone()))).collect(),
            queues: Queues::hadoops_default(),
            ..Self::default()
        }
    }

    /// Every host that the ResourceManager knows of, running or not.
    pub(super) fn host_index(&self) -> HostIndex<'_> {
        HostIndex::new(self.hosts.keys().chain(self.managers.iter().map(|it| &it.host)).map(String::as_str))
    }

    /// Writes down the label that each has now.
    pub fn note_labels<'a>(&self, nodes: impl Iterator<Item = &'a mut NodeWish>) {
        let index = self.host_index();
        for node in nodes {
            node.was = index.find(&node.host).and_then(|host| self.hosts.get(host)?.any_label().cloned());
        }
    }

    /// Makes a snapshot describe YARN's machines: one is in service just if it runs a NodeManager, and those
    /// without a DataNode are added.
    pub fn take_over(&self, snapshot: &mut Snapshot) {
        let running = || self.managers.iter().filter(|manager| manager.is_running);
        let index = HostIndex::new(running().map(|manager| manager.host.as_str()));
        let mut known = FxHashSet::default();
        for node in &mut snapshot.nodes {
            let host = index.find_node(node);
            node.state = if host.is_some() { NodeState::InService } else { NodeState::Dead };
            known.extend(host);
        }
        for NodeManager { host, rack, .. } in running().filter(|manager| known.insert(&manager.host)) {
            snapshot.nodes.push(Node {
                uuid: host.clone(),
                host: host.clone(),
                rack: rack.clone(),
                ..Node::default()
            });
        }
        add_yarn_facts(snapshot, &self.managers);
    }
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
