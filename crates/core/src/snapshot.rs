//! A whole cluster at one instant.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{BlockClass, Lane, Node, NodeId, Scan, Survey};

pub const DEFAULT_BLOCK_SIZE: u64 = 128 << 20;
pub const DEFAULT_REPLICATION: u16 = 3;
/// Hadoop 3.3's limit, assumed for a node whose own could not be read.
pub const DEFAULT_BALANCE_LIMIT: u64 = 100 << 20;
/// The most nodes that any input may describe.
pub const MAX_NODES: usize = 1_000_000;

/// The rules that the NameNode places replicas by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "rule")]
pub enum Placement {
    #[default]
    Racks,
    UpgradeDomains {
        factor: u16,
    },
    NodeGroups,
    /// A class whose rules we cannot know, so replicas stay inside their racks.
    Unknown {
        class: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pool {
    /// The block pool id.
    pub id: String,
    /// The nameservice's `hdfs://` address.
    pub uri: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// Tells one cluster from another: Hadoop's cluster id, or empty where the input has none.
    pub cluster_id: String,
    /// When a live cluster was observed.
    pub taken_at: Option<jiff::Timestamp>,
    pub hadoop_version: Option<String>,
    /// Never empty.
    pub pools: Vec<Pool>,
    pub block_size: u64,
    pub replication: u16,
    pub placement: Placement,
    pub nodes: Vec<Node>,
    /// The kinds of block that a survey found; empty without one.
    pub makeup: Vec<BlockClass>,
    /// Block lists go stale in seconds, so they are never saved.
    #[serde(skip)]
    pub survey: Survey,
    #[serde(skip)]
    pub scan: Scan,
    /// The shares that a run has begun to bring near their targets. They go on, though inside their bands.
    #[serde(skip)]
    pub under_way: FxHashSet<(NodeId, Lane)>,
    /// What the observer could not learn or had to assume, in words for the user.
    pub notes: Vec<String>,
}

impl Default for Snapshot {
    fn default() -> Self {
        Self {
            cluster_id: String::new(),
            taken_at: None,
            hadoop_version: None,
            pools: vec![Pool::default()],
            block_size: DEFAULT_BLOCK_SIZE,
            replication: DEFAULT_REPLICATION,
            placement: Placement::default(),
            nodes: Vec::new(),
            makeup: Vec::new(),
            survey: Survey::default(),
            scan: Scan::default(),
            under_way: FxHashSet::default(),
            notes: Vec::new(),
        }
    }
}

impl Snapshot {
    pub fn of(nodes: Vec<Node>) -> Self {
        Self { nodes, ..Self::default() }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn nodes_by_id(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId::at(index), node))
    }

    /// Each node's limit for moves. One that is unknown is taken to be the median of the rest.
    pub fn balance_limits(&self) -> Vec<u64> {
        let known = |node: &Node| node.balance_limit.filter(|&limit| limit > 0);
        let mut limits: Vec<u64> = self.nodes.iter().filter_map(known).collect();
        limits.sort_unstable();
        let usual = limits.get(limits.len() / 2).copied().unwrap_or(DEFAULT_BALANCE_LIMIT);
        self.nodes.iter().map(|node| known(node).unwrap_or(usual)).collect()
    }
}
