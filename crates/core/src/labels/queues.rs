//! The Capacity Scheduler's queues, and the configuration keys that describe them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub const ROOT_QUEUE: &str = "root";
/// The partition of the nodes without a label.
pub const UNLABELLED: &str = "";
pub const ANY_LABEL: &str = "*";
pub(super) const PREFIX: &str = "yarn.scheduler.capacity.";
pub(super) const ACCESS: &str = "accessible-node-labels";

/// Values by their full keys.
pub type Settings = BTreeMap<String, String>;

/// What a queue is guaranteed of one partition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Capacity {
    /// Of its parent's.
    Percent(f64),
    Weight(f64),
    Absolute {
        megabytes: u64,
        vcores: u64,
    },
}

impl Capacity {
    /// Comparable among siblings.
    pub(super) fn amount(self) -> f64 {
        match self {
            Self::Percent(amount) | Self::Weight(amount) => amount,
            Self::Absolute { megabytes, .. } => megabytes as f64,
        }
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Percent(percent) => write!(f, "{}", rounded(percent)),
            Self::Weight(weight) => write!(f, "{}w", rounded(weight)),
            Self::Absolute { megabytes, vcores } => write!(f, "[memory={megabytes},vcores={vcores}]"),
        }
    }
}

/// Three decimals survive the ResourceManager's single-precision floats.
pub(super) fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queue {
    /// The labels that it may use, its own or inherited, or only [`ANY_LABEL`].
    pub access: BTreeSet<String>,
    /// The label of jobs that name none.
    pub default_label: Option<String>,
    /// By partition.
    pub capacities: BTreeMap<String, Capacity>,
    /// The labels that its jobs are waiting for containers on.
    pub awaited: BTreeSet<String>,
    /// A finished job counts until its ApplicationMaster has exited.
    pub holds_jobs: bool,
}

impl Queue {
    pub fn may_use(&self, label: &str) -> bool {
        self.access.contains(ANY_LABEL) || self.access.contains(label)
    }

    pub(super) fn amount(&self, partition: &str) -> f64 {
        self.capacities.get(partition).map_or(0.0, |capacity| capacity.amount())
    }
}

/// The configured queues by path, such as `root.a`. Those that YARN creates by itself are left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queues(pub BTreeMap<String, Queue>);

impl Queues {
    pub(super) fn hadoops_default() -> Self {
        let queue = Queue {
            access: [ANY_LABEL.to_owned()].into(),
            capacities: [(UNLABELLED.to_owned(), Capacity::Percent(100.0))].into(),
            ..Queue::default()
        };
        Self([(ROOT_QUEUE.to_owned(), queue.clone()), (format!("{ROOT_QUEUE}.default"), queue)].into())
    }

    pub(super) fn children(&self, parent: &str) -> Vec<&str> {
        let prefix = format!("{parent}.");
        let below = self.0.range(prefix.clone()..).map(|(path, _)| path.as_str());
        let below = below.take_while(|path| path.starts_with(&prefix));
        below.filter(|path| !path[prefix.len()..].contains('.')).collect()
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = (&String, &Queue)> {
        self.0.iter().filter(|(path, _)| *path != ROOT_QUEUE && self.children(path).is_empty())
    }

    /// The queues that a path, a path without `root.`, or a last name may stand for.
    pub(super) fn named(&self, name: &str) -> Vec<&str> {
        let exact = [name.to_owned(), format!("{ROOT_QUEUE}.{name}")];
        match exact.iter().find_map(|path| self.0.get_key_value(path)) {
            Some((path, _)) => vec![path],
            None => self.0.keys().map(String::as_str).filter(|path| last_name(path) == name).collect(),
        }
    }

    /// The queues whose jobs can ask for this label, and are guaranteed some of it.
    pub fn users_of(&self, label: &str) -> Vec<&str> {
        let users = self.leaves().filter(|(_, queue)| queue.may_use(label) && queue.amount(label) > 0.0);
        users.map(|(path, _)| path.as_str()).collect()
    }

    /// The keys that would give these queues, each value in one spelling, so that two trees compare.
    pub(super) fn settings(&self) -> Settings {
        let mut settings = Settings::new();
        for (path, queue) in &self.0 {
            let children: Vec<&str> = self.children(path).into_iter().map(last_name).collect();
            if !children.is_empty() {
                settings.insert(format!("{PREFIX}{path}.queues"), children.join(","));
            }
            if path != ROOT_QUEUE {
                let labels: Vec<&str> = queue.access.iter().map(String::as_str).collect();
                // An empty value would inherit the parent's labels.
                settings
                    .insert(access_key(path), if labels.is_empty() { " ".into() } else { labels.join(",") });
            }
            for (partition, capacity) in &queue.capacities {
                if partition == UNLABELLED {
                    settings.insert(format!("{PREFIX}{path}.capacity"), capacity.to_string());
                } else if capacity.amount() > 0.0 {
                    settings
                        .insert(format!("{}.{partition}.capacity", access_key(path)), capacity.to_string());
                }
            }
        }
        settings
    }

    /// As [`settings`](Self::settings), without what a queue would inherit: the likeliest text of its file.
    pub(super) fn likely_stored(&self) -> Settings {
        let mut settings = self.settings();
        for (path, queue) in &self.0 {
            if parent(path).and_then(|it| self.0.get(it)).is_some_and(|parent| parent.access == queue.access)
            {
                settings.remove(&access_key(path));
            }
        }
        settings
    }
}

pub(super) fn access_key(path: &str) -> String {
    format!("{PREFIX}{path}.{ACCESS}")
}

/// From Hadoop 3.4 on, the root shows all of a partition whether or not it is configured to.
pub(super) fn is_roots_share(key: &str) -> bool {
    key.starts_with(&access_key(ROOT_QUEUE))
}

pub(super) fn parent(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(parent, _)| parent)
}

pub(super) fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
