//! The labels that a cluster should have, as a file that the user may edit.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Shares;
use crate::quantity::quoted;
use crate::{MAX_NODES, Stored};

const MAX_NAME_LENGTH: usize = 255;
/// Clusters have a handful, and each adds keys to every queue.
const MAX_LABELS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LabelWish {
    /// Without a choice, a new label is not exclusive, and one that exists stays as it is.
    pub exclusive: Option<bool>,
    /// Only these queues may use the label. With none, a label that no queue can use yet is shared as the
    /// unlabelled nodes are.
    pub queues: Shares,
    /// Each block under these paths keeps a replica in the partition.
    pub paths: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeWish {
    pub host: String,
    pub label: Option<String>,
    /// Its label when the suggestion was made.
    #[serde(default)]
    pub was: Option<String>,
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Suggestion {
    /// Empty if the input named no cluster.
    pub cluster_id: String,
    pub labels: BTreeMap<String, LabelWish>,
    /// The unlabelled nodes' shares, if they are to change. A queue named here is created if need be.
    pub queues: Shares,
    /// Nodes that are not listed keep their labels.
    pub nodes: Vec<NodeWish>,
}

/// YARN's rule for a label. It also keeps a queue's name from breaking a key.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_sound = name.len() <= MAX_NAME_LENGTH
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if is_sound {
        return Ok(());
    }
    Err(format!(
        "{} is not a valid name; use up to {MAX_NAME_LENGTH} letters, digits, - and _, and start with a letter or digit",
        quoted(name)
    ))
}

impl Stored for Suggestion {
    const FORMAT: &'static str = "evenkeel-labels";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        if self.nodes.len() > MAX_NODES || self.labels.len() > MAX_LABELS {
            return Err(format!("more than {MAX_NODES} nodes or {MAX_LABELS} labels"));
        }
        let mut paths = FxHashSet::default();
        for (label, wish) in &self.labels {
            check_name(label)?;
            wish.queues.validate().map_err(|problem| format!("the shares of {label} {problem}"))?;
            for path in &wish.paths {
                if !path.starts_with('/') {
                    return Err(format!("the path {} does not start with /", quoted(path)));
                }
                if !paths.insert(path.trim_end_matches('/')) {
                    return Err(format!("the path {} is given twice; choose one label for it", quoted(path)));
                }
            }
        }
        self.queues.validate().map_err(|problem| format!("the shares of the unlabelled nodes {problem}"))?;
        let mut hosts = FxHashSet::default();
        for node in &self.nodes {
            if let Some(label) = node.label.as_ref().filter(|label| !self.labels.contains_key(*label)) {
                check_name(label)?;
                return Err(format!(
                    "{} has the label {label}, which `labels` does not list",
                    quoted(&node.host)
                ));
            }
            if !hosts.insert(node.host.to_lowercase()) {
                return Err(format!(
                    "{} is given twice, and a node has one label at most",
                    quoted(&node.host)
                ));
            }
        }
        Ok(())
    }
}
