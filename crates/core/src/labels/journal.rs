//! What was there before labels were applied. It is saved ahead of every change, so it outlives a crash.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{HostLabels, check_name};
use crate::{Stored, Wish};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Change<T> {
    /// Ahead of the first change.
    pub before: T,
    /// Each value given since. A run may have died before it gave the last.
    pub given: Vec<T>,
}

impl<T: PartialEq> Change<T> {
    pub fn explains(&self, value: &T) -> bool {
        self.before == *value || self.given.contains(value)
    }
}

pub(super) type Changes<T> = BTreeMap<String, Change<T>>;

pub(super) fn record<T: PartialEq>(changes: &mut Changes<T>, key: &str, before: T, after: T) {
    let change = changes.entry(key.to_owned()).or_insert(Change { before, given: Vec::new() });
    if !change.explains(&after) {
        change.given.push(after);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    /// The `host:port` of each, since one HDFS may serve several YARN clusters.
    pub(super) resource_managers: BTreeSet<String>,
    /// A revert has begun, and must end before anything is applied.
    pub(super) reverting: bool,
    pub(super) labels_added: BTreeSet<String>,
    pub(super) queues_added: BTreeSet<String>,
    /// The scheduler's keys, as its queues showed them.
    pub(super) settings: Changes<Option<String>>,
    /// The same keys' earlier text, to the letter where the scheduler's API gave it.
    pub(super) stored_before: BTreeMap<String, Option<String>>,
    pub(super) hosts: Changes<HostLabels>,
    pub(super) paths: Changes<Option<Wish>>,
}

impl Journal {
    /// The name that it is kept under in the cluster.
    pub const RECORD: &'static str = "labels-journal";

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn check_is_about(&self, resource_managers: &[String]) -> Result<(), String> {
        let Some(known) = self.resource_managers.first() else { return Ok(()) };
        if resource_managers.iter().any(|address| self.resource_managers.contains(address)) {
            return Ok(());
        }
        Err(format!(
            "labels were applied through the ResourceManager {known}, which is not among those named now; name \
             it with --resource-manager, or add --force if it has moved"
        ))
    }
}

impl Stored for Journal {
    const FORMAT: &'static str = "evenkeel-labels-journal";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        self.labels_added.iter().try_for_each(|label| check_name(label))
    }
}
