//! What applying or reverting has to change, and the checks that both pass.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::queues::{PREFIX, access_key, is_roots_share, parent};
use super::shares::Size;
use super::{ANY_LABEL, HostLabels, Journal, NodeManager, Queues, Refusal, Settings, UNLABELLED, YarnState};
use crate::{Rules, Snapshot, Wish, human};

/// New values by key. `None` removes the key.
pub type Edits = BTreeMap<String, Option<String>>;

/// The cluster as it is.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub yarn: &'a YarnState,
    pub hdfs: &'a Snapshot,
    pub rules: &'a Rules,
    pub journal: &'a Journal,
    /// The `host:port` of each.
    pub resource_managers: &'a [String],
    /// The bytes that an ApplicationMaster asks for.
    pub master_memory: u64,
    /// Whether to overwrite what someone else has changed.
    pub force: bool,
}

/// Only what differs from the cluster as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Steps {
    /// Each with whether it is exclusive.
    pub add_labels: BTreeMap<String, bool>,
    pub remove_labels: BTreeSet<String>,
    /// Ahead of `queue_settings`: YARN removes only a queue that is stopped.
    pub stop_queues: Edits,
    pub queue_settings: Edits,
    /// `None` drops a path's rule.
    pub paths: BTreeMap<String, Option<Wish>>,
    pub hosts: BTreeMap<String, HostLabels>,
    /// All the rules, as they will be.
    #[serde(skip)]
    pub rules: Rules,
    /// To be saved before the first step.
    #[serde(skip)]
    pub journal: Journal,
    /// What the queues show once `queue_settings` are in force.
    #[serde(skip)]
    pub(super) shown: Edits,
}

impl Steps {
    pub fn are_queues_set(&self, queues: &Queues) -> bool {
        self.shown.is_empty() || differences(&queues.settings(), self.shown.clone()).is_empty()
    }

    /// Fills in the rules, and refuses what would strand a job or a rule.
    pub(super) fn checked(mut self, scene: &Scene) -> Result<Self, Refusal> {
        let mut hosts = scene.yarn.hosts.clone();
        hosts.extend(self.hosts.clone());
        self.rules = self.rules_after(scene, &hosts)?;
        self.spare_jobs(scene.yarn, &hosts)?;
        Ok(self)
    }

    fn rules_after(&self, scene: &Scene, hosts: &BTreeMap<String, HostLabels>) -> Result<Rules, String> {
        let mut rules = scene.rules.clone();
        for (path, wish) in &self.paths {
            match wish {
                Some(wish) => rules.paths.insert(path.clone(), wish.clone()),
                None => rules.paths.remove(path),
            };
        }
        let (was, is) = (
            partitions(scene.hdfs, scene.yarn, &scene.yarn.hosts),
            partitions(scene.hdfs, scene.yarn, hosts),
        );
        rules.partitions.clear();
        for (path, wish) in &rules.paths {
            let Wish::ReadOn(label) = wish else { continue };
            // A rule that had lost its nodes already is no reason to refuse other work.
            let is_ours = was.contains_key(label) || matches!(self.paths.get(path), Some(Some(_)));
            let kept = scene.rules.partitions.get(label).filter(|_| !is_ours || self.journal.reverting);
            let hosts = is.get(label).or(kept).ok_or_else(|| {
                format!("{path} is read on {label}, which no DataNode's host would have; give it to one")
            })?;
            rules.partitions.entry(label.clone()).or_insert_with(|| hosts.clone());
        }
        crate::Stored::validate(&rules).map_err(|problem| format!("there would be {problem}; drop some"))?;
        Ok(rules)
    }

    /// YARN fails a job whose label is gone or closed to its queue, and starves one whose label has no node.
    fn spare_jobs(&self, yarn: &YarnState, hosts: &BTreeMap<String, HostLabels>) -> Result<(), Refusal> {
        let (before, after) = (sizes(&yarn.managers, &yarn.hosts), sizes(&yarn.managers, hosts));
        let loses = |queue: &str, label: &str| {
            let listed =
                self.shown.get(&access_key(queue)).map(|labels| labels.as_deref().unwrap_or_default());
            let is_closed = listed.is_some_and(|it| !it.split(',').any(|it| it == label || it == ANY_LABEL));
            self.remove_labels.contains(label)
                || (before.contains_key(label) && !after.contains_key(label))
                || (is_closed && yarn.queues.0.get(queue).is_some_and(|queue| queue.may_use(label)))
        };
        for (path, queue) in &yarn.queues.0 {
            if let Some(label) = queue.default_label.as_ref().filter(|label| loses(path, label)) {
                return Err(Refusal::Lasting(format!(
                    "jobs in {path} run on {label} by default, and could no longer; remove \
                     {PREFIX}{path}.default-node-label-expression first"
                )));
            }
        }
        let in_use = |who: &str, what: &str| Err(Refusal::InUse(format!("{who} needs {what}")));
        for application in &yarn.applications {
            let mut names = std::iter::successors(Some(application.queue.as_str()), |path| parent(path));
            let queue = names.find_map(|name| yarn.queues.named(name).first().copied()).unwrap_or_default();
            if self.stop_queues.contains_key(&state_key(queue)) {
                return in_use(&application.id, &format!("the queue {queue}"));
            }
            if let Some(label) = application.labels.iter().find(|label| loses(queue, label)) {
                return in_use(&application.id, &format!("the label {label}"));
            }
        }
        for (path, queue) in yarn.queues.0.iter().rev() {
            if queue.holds_jobs && self.stop_queues.contains_key(&state_key(path)) {
                return in_use("a job that is ending", &format!("the queue {path}"));
            }
            // A job may label only its maps or reduces, which shows nowhere else.
            if let Some(label) = queue.awaited.iter().find(|label| loses(path, label)) {
                return in_use(&format!("a job in {path}"), &format!("the label {label}"));
            }
        }
        Ok(())
    }

    pub(super) fn leave_room_for_masters(&self, scene: &Scene) -> Result<(), String> {
        let yarn = scene.yarn;
        let largest_unlabelled = |changes: &BTreeMap<String, HostLabels>| {
            let is_unlabelled = |manager: &&NodeManager| {
                let labels = changes.get(&manager.host).or(yarn.hosts.get(&manager.host));
                manager.is_running && labels.is_none_or(|labels| labels.of_port(manager.port).is_none())
            };
            yarn.managers.iter().filter(is_unlabelled).map(|manager| manager.memory).max()
        };
        let needed = largest_unlabelled(&BTreeMap::new()).map(|before| before.min(scene.master_memory));
        if largest_unlabelled(&self.hosts) >= needed {
            return Ok(());
        }
        Err(format!(
            "no running node with {} would be left without a label, so the ApplicationMasters of unlabelled \
             jobs would have nowhere to start; leave some nodes unlabelled",
            human::bytes(needed.unwrap_or(0))
        ))
    }
}

pub(super) fn state_key(queue: &str) -> String {
    format!("{PREFIX}{queue}.state")
}

/// The edits that are not in force yet.
pub(super) fn differences(current: &Settings, mut wanted: Edits) -> Edits {
    wanted.retain(|key, value| !is_roots_share(key) && current.get(key) != value.as_ref());
    wanted
}

/// Each partition that has a running node.
pub(super) fn sizes(
    managers: &[NodeManager],
    hosts: &BTreeMap<String, HostLabels>,
) -> BTreeMap<String, Size> {
    let mut sizes: BTreeMap<String, Size> = BTreeMap::new();
    for manager in managers.iter().filter(|manager| manager.is_running) {
        let label = hosts.get(&manager.host).and_then(|labels| labels.of_port(manager.port));
        let size = sizes.entry(label.map_or(UNLABELLED, String::as_str).to_owned()).or_default();
        size.bytes = size.bytes.saturating_add(manager.memory);
        size.vcores += u64::from(manager.vcores);
    }
    sizes
}

/// Each label's DataNodes, by their own host names.
pub(super) fn partitions(
    hdfs: &Snapshot,
    yarn: &YarnState,
    hosts: &BTreeMap<String, HostLabels>,
) -> BTreeMap<String, BTreeSet<String>> {
    let index = yarn.host_index();
    let mut partitions: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for node in &hdfs.nodes {
        if let Some(label) = index.find_node(node).and_then(|host| hosts.get(host)?.any_label()) {
            partitions.entry(label.clone()).or_default().insert(node.host.clone());
        }
    }
    partitions
}
