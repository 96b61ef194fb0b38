//! CapacityScheduler: each queue has a guaranteed part of each partition, and may borrow what is idle.

mod admission;
mod amounts;
mod config;
mod limits;
mod offer;
mod preemption;
mod tree;

use std::time::Duration;

use rustc_hash::FxHashMap;

pub(super) use self::config::CapacityConfig;
use self::tree::{Order, QueueConfig};
use super::books::Books;
use super::nodes::PartitionId;
use super::policy::{Outlook, Policy, QueueId};
use super::ranking::{Rank, Ranking, ordinal};
use super::running::Running;
use super::{AppId, AppSpec, Container, ContainerId, NodeId, Resources};

pub(super) struct Capacity {
    config: CapacityConfig,
    queues: Vec<Queue>,
    users: Vec<User>,
    apps: Vec<App>,
    running: Running,
    /// When each container was first chosen for preemption.
    warned: FxHashMap<ContainerId, Duration>,
}

#[derive(Default)]
struct Queue {
    /// By partition.
    shares: Vec<Share>,
    users: FxHashMap<String, usize>,
    /// The summed weights of the users who are asking.
    asking_weight: f64,
    /// The active applications that want something.
    asking: Ranking,
    /// The applications that are within the limit on masters, by priority and age.
    active: Ranking,
    /// Those that wait for that limit.
    waiting: Ranking,
    smallest_master: Option<Resources>,
    unfinished: u64,
}

/// A queue's standing in one partition. Reservations count as used.
#[derive(Clone, Default)]
struct Share {
    accessible: bool,
    guarantee: Resources,
    maximum: Resources,
    master_share: f64,
    used: Resources,
    used_by_asking: Resources,
    masters: Resources,
    /// Containers that active applications ask for.
    pending: u64,
}

/// One user in one leaf.
struct User {
    weight: f64,
    asking_apps: u32,
    /// By partition.
    used: Vec<Resources>,
    masters: Vec<Resources>,
}

struct App {
    queue: QueueId,
    user: usize,
    /// Its place by priority and age.
    seniority: Rank,
    active: bool,
    rank: Option<Rank>,
}

impl Capacity {
    pub fn new(config: &CapacityConfig) -> Self {
        let mut running = Running::new(config.parallel_apps.clone());
        for queue in &config.queues {
            running.add_queue(queue.parent, queue.parallel_apps);
        }
        Self {
            queues: config.queues.iter().map(|_| Queue::default()).collect(),
            config: config.clone(),
            users: Vec::new(),
            apps: Vec::new(),
            running,
            warned: FxHashMap::default(),
        }
    }

    fn config_of(&self, queue: QueueId) -> &QueueConfig {
        &self.config.queues[queue]
    }

    /// Changes the share of a leaf and of all above it.
    fn upwards(&mut self, leaf: QueueId, partition: PartitionId, change: impl Fn(&mut Share)) {
        let mut next = Some(leaf);
        while let Some(queue) = next {
            change(&mut self.queues[queue].shares[partition]);
            next = self.config.queues[queue].parent;
        }
    }

    /// Adds to, or takes from, what an application's queues and user hold on a node.
    fn book(&mut self, books: &Books, app: AppId, node: NodeId, change: impl Fn(Resources) -> Resources) {
        let partition = books.nodes.all[node as usize].partition;
        let App { queue, user, .. } = self.apps[app as usize];
        self.upwards(queue, partition, |share| share.used = change(share.used));
        let user = &mut self.users[user];
        user.used[partition] = change(user.used[partition]);
        if user.asking_apps > 0 {
            let share = &mut self.queues[queue].shares[partition];
            share.used_by_asking = change(share.used_by_asking);
        }
        self.rerank(books, app);
    }

    fn rerank(&mut self, books: &Books, id: AppId) {
        let (app, held) = (&mut self.apps[id as usize], &books.apps[id as usize]);
        let rank = (app.active && held.pending != Resources::NONE).then(|| {
            let used = (held.used + held.reserved).memory_mb;
            let demand = used.saturating_add(held.pending.memory_mb) as f64;
            match self.config.queues[app.queue].order {
                Order::Fair => ([used, 0, 0, 0], id),
                Order::FairBySize => ([ordinal(used as f64 / (1.0 + demand).log2()), 0, 0, 0], id),
                Order::Plain | Order::Priority => app.seniority,
            }
        });
        let was_asking = app.rank.is_some();
        let queue = &mut self.queues[app.queue];
        queue.asking.update(&mut app.rank, rank);
        if was_asking == rank.is_some() {
            return;
        }
        let user = &mut self.users[app.user];
        user.asking_apps = if was_asking { user.asking_apps - 1 } else { user.asking_apps + 1 };
        if user.asking_apps == u32::from(!was_asking) {
            queue.asking_weight += if was_asking { -user.weight } else { user.weight };
            for (share, &used) in queue.shares.iter_mut().zip(&user.used) {
                let total = share.used_by_asking;
                share.used_by_asking = if was_asking { total - used } else { total + used };
            }
        }
    }
}

impl Policy for Capacity {
    const USES_LABELS: bool = true;

    fn resized(&mut self, books: &Books) {
        self.share_out(books);
        for queue in 0..self.queues.len() {
            self.activate(books, queue);
        }
    }

    fn unreserve(&mut self, books: &mut Books, node: NodeId) {
        if let Some(reservation) = books.unreserve(node) {
            self.book(books, reservation.app, node, |used| used - reservation.size);
        }
    }

    fn place(&mut self, books: &Books, spec: &AppSpec) -> Result<QueueId, String> {
        self.choose_leaf(books, spec)
    }

    fn path(&self, queue: QueueId) -> &str {
        &self.config_of(queue).path
    }

    fn default_label(&self, queue: QueueId) -> &str {
        &self.config_of(queue).default_label
    }

    fn check(
        &self,
        books: &Books,
        queue: QueueId,
        partition: PartitionId,
        size: Resources,
        beside: Resources,
    ) -> Result<(), String> {
        self.check_container(books, queue, partition, size, beside)
    }

    fn admitted(&mut self, books: &Books, app: AppId, queue: QueueId, spec: &AppSpec) {
        self.admit(books, app, queue, spec);
    }

    fn asked(&mut self, books: &Books, app: AppId, ask: usize, before: u32) {
        let App { queue, active, .. } = self.apps[app as usize];
        if active {
            let ask = &books.apps[app as usize].asks[ask];
            let (before, now) = (u64::from(before), u64::from(ask.total));
            self.upwards(queue, ask.partition, |share| share.pending = share.pending + now - before);
            self.rerank(books, app);
        }
    }

    fn released(&mut self, books: &Books, container: &Container) {
        self.book(books, container.app, container.node, |used| used - container.size);
    }

    fn finished(&mut self, books: &Books, app: AppId) {
        self.retire(books, app);
    }

    fn offer(&mut self, books: &mut Books, node: NodeId, grants: &mut Vec<Container>) -> Outlook {
        self.fill(books, node, grants)
    }

    fn sweep_interval(&self) -> Option<Duration> {
        self.config.sweep
    }

    fn tick_interval(&self) -> Option<Duration> {
        self.config.preemption.map(|preemption| preemption.interval)
    }

    fn tick(&mut self, books: &mut Books, victims: &mut Vec<ContainerId>) {
        self.preempt(books, victims);
    }

    fn obstacle(&mut self, _: &Books, app: AppId) -> Option<String> {
        let App { queue, active, .. } = self.apps[app as usize];
        let setting =
            if self.running.is_running(app) { "maximum-am-resource-percent" } else { "max-parallel-apps" };
        (!active).then(|| format!("queue {} lets no more jobs start; raise {setting}", self.path(queue)))
    }

    fn headroom(&mut self, books: &Books, app: AppId) -> Resources {
        self.room_for(books, app)
    }
}
