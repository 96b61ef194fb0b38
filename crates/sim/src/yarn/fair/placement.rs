//! Which queue takes an application, and the making of queues.

use super::allocations::{Declared, Order};
use super::quota::Quota;
use super::{Fair, Queue};
use crate::yarn::policy::QueueId;
use crate::yarn::running::NO_LIMIT;
use crate::yarn::{AppSpec, paths};

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub target: Target,
    /// Whether a queue that the file does not declare will do.
    pub create: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Specified,
    /// A queue named after the user, under this parent.
    User(String),
    Queue(String),
    Reject,
}

impl Fair {
    pub(super) fn choose_leaf(&mut self, spec: &AppSpec) -> Result<QueueId, String> {
        let rules = self.config.file.rules.iter().take_while(|rule| rule.target != Target::Reject);
        let mut candidates = rules.filter_map(|rule| {
            let path = match &rule.target {
                Target::Specified if !paths::is_default(spec.queue) => paths::full_path(spec.queue),
                Target::User(parent) if !spec.user.trim().is_empty() => {
                    format!("{parent}.{}", spec.user.trim().replace('.', "_dot_"))
                }
                Target::Queue(queue) => paths::full_path(queue),
                _ => return None,
            };
            (rule.create || self.config.file.queues.contains_key(&path)).then_some(path)
        });
        let path = candidates.next().ok_or_else(|| {
            format!("the placement rules reject queue {:?}; name a queue of fair-scheduler.xml", spec.queue)
        })?;
        paths::check(&path)?;
        let queue = self.queue_at(&path, false)?;
        if self.queues[queue].is_parent {
            return Err(paths::not_a_leaf(&path));
        }
        self.running.check(queue, &path, spec.user, "maxRunningApps")?;
        Ok(queue)
    }

    /// Makes the queue, and its parents, where they are missing.
    fn queue_at(&mut self, path: &str, is_parent: bool) -> Result<QueueId, String> {
        if let Some(queue) = self.by_path.get(path) {
            return Ok(*queue);
        }
        let above = path.rsplit_once('.').map_or("root", |(parent, _)| parent);
        let parent = self.queue_at(above, true)?;
        if !self.queues[parent].is_parent {
            return Err(format!("queue {above} is a leaf, and cannot hold {path}; name another queue"));
        }
        let maximum = self.config.file.queues.get(above).and_then(|parent| parent.child_maximum);
        Ok(self.add_queue(path, &Declared { is_parent, maximum, ..Declared::default() }))
    }

    /// Its parent must be there already.
    pub(super) fn add_queue(&mut self, path: &str, declared: &Declared) -> QueueId {
        let (id, file) = (self.queues.len(), &self.config.file);
        let parent = path.rsplit_once('.').and_then(|(parent, _)| self.by_path.get(parent)).copied();
        let above = parent.map_or(&file.defaults, |parent| &self.queues[parent].settings);
        let settings = Declared {
            maximum: declared.maximum.or(file.defaults.maximum),
            master_share: declared.master_share.or(file.defaults.master_share),
            largest_container: declared.largest_container.or(above.largest_container),
            min_share_timeout: declared.min_share_timeout.or(above.min_share_timeout),
            fair_share_timeout: declared.fair_share_timeout.or(above.fair_share_timeout),
            fair_share_threshold: declared.fair_share_threshold.or(above.fair_share_threshold),
            preemptable: Some(declared.preemptable != Some(false) && above.preemptable != Some(false)),
            ..declared.clone()
        };
        let order = match file.order_of(declared) {
            Order::Fifo if declared.is_parent => Order::Fair,
            order => order,
        };
        self.running
            .add_queue(parent, declared.running_apps.or(file.defaults.running_apps).unwrap_or(NO_LIMIT));
        self.queues.push(Queue::new(path, parent, order, settings));
        self.by_path.insert(path.to_owned(), id);
        if let Some(parent) = parent {
            self.queues[parent].children.push(id);
        }
        self.resize_queue(id);
        id
    }

    pub(super) fn resize_queue(&mut self, queue: QueueId) {
        let queue = &mut self.queues[queue];
        queue.minimum = queue.settings.minimum.unwrap_or(Quota::NONE).of(self.cluster);
        queue.maximum =
            queue.settings.maximum.unwrap_or(Quota::UNLIMITED).of(self.cluster).max(queue.minimum);
    }
}
