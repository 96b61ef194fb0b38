//! Everything that decides a run.

use evenkeel_core::Snapshot;

use super::{Machines, Workload};
use crate::yarn::SchedulerSetup;

/// Where the blocks of input files lie. Racks are kept as Hadoop keeps them under either.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Layout {
    /// Every node is as likely as any other.
    #[default]
    Even,
    /// Each node holds replicas in proportion to its figure, such as its bytes today or a plan's target.
    Weighted(Vec<u64>),
}

impl Layout {
    /// By each node's usage. An empty cluster fills evenly.
    pub fn current(snapshot: &Snapshot) -> Self {
        Self::Weighted(snapshot.nodes.iter().map(|node| node.used()).collect())
    }
}

/// A node that stops for good.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Failure {
    pub node: usize,
    pub at_seconds: f64,
}

#[derive(Clone, Copy)]
pub struct Scenario<'a> {
    pub machines: &'a Machines,
    pub workload: &'a Workload,
    pub layout: &'a Layout,
    pub scheduler: &'a SchedulerSetup,
    pub seed: u64,
    pub failures: &'a [Failure],
    /// How many containers to keep for a timeline; 0 keeps none.
    pub max_spans: usize,
}
