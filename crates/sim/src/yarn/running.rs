//! Limits on how many applications run at once, for queues and for users.

use std::collections::BTreeMap;
use std::iter::successors;

use super::AppId;
use super::policy::QueueId;

pub(super) const NO_LIMIT: u64 = u64::MAX;

#[derive(Clone, Debug)]
pub(super) struct UserLimits {
    pub default: u64,
    pub named: BTreeMap<String, u64>,
}

struct Count {
    parent: Option<usize>,
    limit: u64,
    running: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    queue: QueueId,
    user: usize,
    running: bool,
}

pub(super) struct Running {
    limits: UserLimits,
    queues: Vec<Count>,
    users: Vec<Count>,
    user_ids: BTreeMap<String, usize>,
    apps: Vec<Entry>,
    /// Those that wait, oldest first.
    held: Vec<AppId>,
}

impl Running {
    pub fn new(limits: UserLimits) -> Self {
        let (queues, users, user_ids, apps, held) = Default::default();
        Self { limits, queues, users, user_ids, apps, held }
    }

    /// Queues are added in the order of their numbers.
    pub fn add_queue(&mut self, parent: Option<QueueId>, limit: u64) {
        self.queues.push(Count { parent, limit, running: 0 });
    }

    fn upwards(&self, queue: QueueId) -> impl Iterator<Item = &Count> {
        successors(self.queues.get(queue), |count| self.queues.get(count.parent?))
    }

    fn user_limit(&self, user: &str) -> u64 {
        self.limits.named.get(user).copied().unwrap_or(self.limits.default)
    }

    /// `setting` is the scheduler's name for these limits.
    pub fn check(&self, queue: QueueId, path: &str, user: &str, setting: &str) -> Result<(), String> {
        if self.upwards(queue).any(|count| count.limit == 0) {
            Err(format!("{setting} is 0 for queue {path} or a parent; raise it"))
        } else if self.user_limit(user) == 0 {
            Err(format!("{setting} is 0 for user {user}; raise it"))
        } else {
            Ok(())
        }
    }

    /// Takes the next application, and says whether it may run now.
    pub fn admit(&mut self, queue: QueueId, user: &str) -> bool {
        let next = self.users.len();
        let id = *self.user_ids.entry(user.to_owned()).or_insert(next);
        if id == next {
            self.users.push(Count { parent: None, limit: self.user_limit(user), running: 0 });
        }
        let app = self.apps.len() as AppId;
        self.apps.push(Entry { queue, user: id, running: false });
        let started = self.start(app);
        if !started {
            self.held.push(app);
        }
        started
    }

    /// Returns the applications that may run in its stead.
    pub fn finish(&mut self, app: AppId) -> Vec<AppId> {
        if !self.is_running(app) {
            self.held.retain(|held| *held != app);
            return Vec::new();
        }
        self.set_running(app, false);
        let mut held = std::mem::take(&mut self.held);
        let started = held.extract_if(.., |app| self.start(*app)).collect();
        self.held = held;
        started
    }

    pub fn is_running(&self, app: AppId) -> bool {
        self.apps[app as usize].running
    }

    /// The running applications in a queue and below it.
    pub fn count(&self, queue: QueueId) -> u64 {
        self.queues[queue].running
    }

    fn start(&mut self, app: AppId) -> bool {
        let Entry { queue, user, .. } = self.apps[app as usize];
        let free = self.upwards(queue).chain([&self.users[user]]).all(|count| count.running < count.limit);
        if free {
            self.set_running(app, true);
        }
        free
    }

    fn set_running(&mut self, app: AppId, running: bool) {
        let entry = &mut self.apps[app as usize];
        entry.running = running;
        let step = |count: &mut Count| {
            count.running = if running { count.running + 1 } else { count.running - 1 };
            count.parent
        };
        step(&mut self.users[entry.user]);
        let mut next = Some(entry.queue);
        while let Some(queue) = next {
            next = step(&mut self.queues[queue]);
        }
    }
}
