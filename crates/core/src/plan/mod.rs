//! A plan: how many bytes leave and enter each node, the time that takes, and why any node is left alone.
//!
//! It names no blocks. Block lists go stale, so the mover chooses them as it runs.

mod drift;
mod estimate;
mod flows;
mod labelled;
mod limits;
mod options;
mod planner;
mod reach;
mod reason;
mod rest;
mod share;
mod targets;

use serde::{Deserialize, Serialize};

pub use drift::Mismatch;
pub use labelled::PartitionTooSmall;
pub use options::PlanOptions;
pub use reason::{Cause, Reason};
pub use share::{BlockSet, Group, Lane, Share};

use crate::{Ceilings, DataSet, NodeState};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub cluster_id: String,
    pub observed_at: Option<jiff::Timestamp>,
    pub options: PlanOptions,
    pub ceilings: Ceilings,
    pub bytes_to_move: u64,
    pub estimated_seconds: f64,
    /// The data that has lanes of its own.
    #[serde(default)]
    pub sets: Vec<DataSet>,
    /// The part of `bytes_to_move` that brings labelled paths to their partitions. No node's figures count it.
    #[serde(default)]
    pub label_bytes: u64,
    /// In the order of the snapshot's nodes.
    pub nodes: Vec<NodePlan>,
    pub notes: Vec<String>,
}

/// A node's figures are the sums over its storage. Storage that takes no part keeps what it has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodePlan {
    pub host: String,
    pub uuid: String,
    pub rack: String,
    pub state: NodeState,
    pub capacity_bytes: u64,
    pub used_bytes: u64,
    /// Neither HDFS's nor free.
    pub other_bytes: u64,
    pub target_bytes: u64,
    /// What it holds once the plan is carried out.
    pub planned_bytes: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
    /// Bytes per second under `capability`, the relative load L under `node-features`.
    pub weight: Option<f64>,
    /// That of the share that is furthest out; none for a node that takes no part.
    pub group: Option<Group>,
    pub reasons: Vec<Reason>,
    pub shares: Vec<Share>,
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.bytes_to_move == 0
    }

    /// The nodes that will stay outside their bands against the user's wish, and why.
    pub fn shortfalls(&self) -> impl Iterator<Item = (&NodePlan, Reason)> {
        let reasons =
            self.nodes.iter().flat_map(|node| node.reasons.iter().map(move |&reason| (node, reason)));
        reasons.filter(|(_, reason)| reason.cause.is_shortfall())
    }

    pub fn shares(&self) -> impl Iterator<Item = &Share> {
        self.nodes.iter().flat_map(|node| &node.shares)
    }

    /// The bytes outside the bands, above and below together.
    pub fn distance(&self) -> u64 {
        self.shares().map(|share| share.excess() + share.deficit()).sum()
    }
}
