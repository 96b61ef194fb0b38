//! What is amiss with a cluster's labels.

use std::collections::BTreeSet;

use serde::Serialize;

use super::YarnState;
use super::steps::partitions;
use crate::{Rules, Snapshot};

/// A label that running nodes have, and that no queue has both access to and a share of.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct UnusablePartition {
    pub label: String,
    pub nodes: u64,
    /// An exclusive one stands idle; another is only lent to unlabelled tasks.
    pub exclusive: bool,
}

pub fn unusable_partitions(yarn: &YarnState) -> Vec<UnusablePartition> {
    let unused = yarn.labels.iter().filter(|(label, _)| yarn.queues.users_of(label).is_empty());
    let partition = |(label, &exclusive): (&String, &bool)| {
        let members = yarn.managers.iter().filter(|it| it.is_running && it.label.as_ref() == Some(label));
        UnusablePartition { label: label.clone(), nodes: members.count() as u64, exclusive }
    };
    unused.map(partition).filter(|partition| partition.nodes > 0).collect()
}

/// The rules keep data on other hosts than the ResourceManager runs the label's jobs on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    pub label: String,
    pub only_in_rules: Vec<String>,
    pub only_in_yarn: Vec<String>,
}

pub fn mismatches(rules: &Rules, hdfs: &Snapshot, yarn: &YarnState) -> Vec<Mismatch> {
    let (mapped, none) = (partitions(hdfs, yarn, &yarn.hosts), BTreeSet::new());
    let mismatch = |(label, kept): (&String, &BTreeSet<String>)| {
        let mapped = mapped.get(label).unwrap_or(&none);
        (kept != mapped).then(|| Mismatch {
            label: label.clone(),
            only_in_rules: kept.difference(mapped).cloned().collect(),
            only_in_yarn: mapped.difference(kept).cloned().collect(),
        })
    };
    rules.partitions.iter().filter_map(mismatch).collect()
}
