//! FairScheduler: whoever is furthest below a fair share is served first.

mod allocations;
mod config;
mod offer;
mod order;
mod placement;
mod preemption;
mod quota;
mod sharing;

use std::collections::VecDeque;
use std::iter::successors;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use self::allocations::{Declared, Order};
pub(super) use self::config::FairConfig;
use super::books::Books;
use super::nodes::{PartitionId, UNLABELLED};
use super::policy::{Outlook, Policy, QueueId};
use super::ranking::{Rank, Ranking};
use super::running::Running;
use super::{AppId, AppSpec, Container, ContainerId, NodeId, Resources, paths};

pub(super) struct Fair {
    config: FairConfig,
    cluster: Resources,
    queues: Vec<Queue>,
    by_path: FxHashMap<String, QueueId>,
    apps: Vec<App>,
    running: Running,
    /// Fair shares are worked out when they are next needed.
    shares_are_stale: bool,
    /// The containers chosen for preemption, and when each dies.
    doomed: FxHashSet<ContainerId>,
    deaths: VecDeque<(Duration, ContainerId)>,
    /// Who each node is being cleared for, and how much.
    promised: FxHashMap<NodeId, Vec<(AppId, Resources)>>,
}

struct Queue {
    path: String,
    parent: Option<QueueId>,
    children: Vec<QueueId>,
    is_parent: bool,
    order: Order,
    weight: f64,
    /// With defaults and inherited values filled in.
    settings: Declared,
    /// Orders siblings by the start of their names.
    alphabetical: u64,
    minimum: Resources,
    maximum: Resources,
    share: Resources,
    used: Resources,
    /// What running applications ask for.
    pending: Resources,
    masters: Resources,
    smallest_master: Resources,
    /// The children or applications that want something.
    asking: Ranking,
    rank: Option<Rank>,
    /// A leaf's running applications, oldest first, and their summed weights.
    apps: Vec<AppId>,
    app_weights: f64,
    at_minimum: Duration,
}

#[derive(Default)]
struct App {
    queue: QueueId,
    weight: f64,
    /// Its part of its queues' figures.
    used: Resources,
    pending: Resources,
    rank: Option<Rank>,
    at_fair_share: Duration,
    left_alone_until: Duration,
    below_minimum: bool,
    doomed: Resources,
}

impl Queue {
    fn new(path: &str, parent: Option<QueueId>, order: Order, settings: Declared) -> Self {
        let mut start = [0; 8];
        start.iter_mut().zip(paths::short_name(path).bytes()).for_each(|(slot, byte)| *slot = byte);
        Self {
            path: path.to_owned(),
            parent,
            children: Vec::new(),
            is_parent: settings.is_parent,
            order,
            weight: settings.weight.unwrap_or(1.0),
            settings,
            alphabetical: u64::from_be_bytes(start),
            minimum: Resources::NONE,
            maximum: Resources::UNLIMITED,
            share: Resources::NONE,
            used: Resources::NONE,
            pending: Resources::NONE,
            masters: Resources::NONE,
            smallest_master: Resources::UNLIMITED,
            asking: Ranking::default(),
            rank: None,
            apps: Vec::new(),
            app_weights: 0.0,
            at_minimum: Duration::ZERO,
        }
    }
}

impl Fair {
    pub fn new(config: &FairConfig) -> Self {
        let mut fair = Self {
            config: config.clone(),
            cluster: Resources::NONE,
            queues: Vec::new(),
            by_path: FxHashMap::default(),
            apps: Vec::new(),
            running: Running::new(config.file.users.clone()),
            shares_are_stale: true,
            doomed: FxHashSet::default(),
            deaths: VecDeque::new(),
            promised: FxHashMap::default(),
        };
        for (path, declared) in &config.file.queues {
            fair.add_queue(path, declared);
        }
        fair
    }

    fn upwards(&self, queue: QueueId) -> impl Iterator<Item = &Queue> {
        successors(self.queues.get(queue), |queue| self.queues.get(queue.parent?))
    }

    fn start(&mut self, books: &Books, app: AppId) {
        let apps = &mut self.queues[self.apps[app as usize].queue].apps;
        apps.insert(apps.partition_point(|older| *older < app), app);
        self.shares_are_stale = true;
        self.refresh(books, app);
    }
}

impl Policy for Fair {
    fn resized(&mut self, books: &Books) {
        self.cluster = books.nodes.partitions[UNLABELLED].size;
        self.shares_are_stale = true;
        for queue in 0..self.queues.len() {
            self.resize_queue(queue);
            for app in self.queues[queue].apps.clone() {
                self.refresh(books, app);
            }
        }
    }

    fn place(&mut self, _: &Books, spec: &AppSpec) -> Result<QueueId, String> {
        self.choose_leaf(spec)
    }

    fn path(&self, queue: QueueId) -> &str {
        &self.queues[queue].path
    }

    fn check(
        &self,
        _: &Books,
        queue: QueueId,
        _: PartitionId,
        size: Resources,
        beside: Resources,
    ) -> Result<(), String> {
        let (leaf, needed) = (&self.queues[queue], size + beside);
        let path = &leaf.path;
        let most = self.upwards(queue).fold(self.cluster, |most, queue| most.min(queue.maximum));
        let for_masters = leaf.master_share().map_or(most, |share| most.scaled_up(share));
        if leaf.settings.largest_container.is_some_and(|largest| !size.fits_in(largest.of(self.cluster))) {
            Err(format!("queue {path} allows no container of {size}; raise its maxContainerAllocation"))
        } else if !needed.fits_in(most) {
            Err(format!(
                "it needs {needed} at once, and queue {path} may hold {most}; raise its maxResources"
            ))
        } else if beside == Resources::NONE && !size.fits_in(for_masters) {
            Err(format!(
                "its ApplicationMaster needs {size}, and queue {path} allows {for_masters}; raise its maxAMShare"
            ))
        } else {
            Ok(())
        }
    }

    fn admitted(&mut self, books: &Books, app: AppId, queue: QueueId, spec: &AppSpec) {
        self.apps.push(App { queue, at_fair_share: books.now, ..App::default() });
        let leaf = &mut self.queues[queue];
        leaf.smallest_master = leaf.smallest_master.min(books.apps[app as usize].asks[0].size);
        if self.running.admit(queue, spec.user) {
            self.start(books, app);
        }
    }

    fn asked(&mut self, books: &Books, app: AppId, _: usize, _: u32) {
        self.refresh(books, app);
    }

    fn released(&mut self, books: &Books, container: &Container) {
        let app = &mut self.apps[container.app as usize];
        if container.is_master() {
            self.queues[app.queue].masters -= container.size;
        }
        if self.doomed.remove(&container.id) {
            app.doomed -= container.size;
        }
        self.refresh(books, container.app);
    }

    fn finished(&mut self, books: &Books, app: AppId) {
        self.queues[self.apps[app as usize].queue].apps.retain(|other| *other != app);
        self.shares_are_stale = true;
        let started = self.running.finish(app);
        self.refresh(books, app);
        for app in started {
            self.start(books, app);
        }
    }

    fn offer(&mut self, books: &mut Books, node: NodeId, grants: &mut Vec<Container>) -> Outlook {
        self.fill(books, node, grants)
    }

    fn tick_interval(&self) -> Option<Duration> {
        self.config.preemption.map(|preemption| preemption.interval)
    }

    fn tick(&mut self, books: &mut Books, victims: &mut Vec<ContainerId>) {
        self.preempt(books, victims);
    }

    fn obstacle(&mut self, books: &Books, app: AppId) -> Option<String> {
        let (queue, master) = (self.apps[app as usize].queue, &books.apps[app as usize].asks[0]);
        let setting = match self.running.is_running(app) {
            false => "maxRunningApps",
            true if master.total > 0 && !master.size.fits_in(self.room_for_masters(books, queue)) => {
                "maxAMShare"
            }
            true => return None,
        };
        Some(format!("queue {} lets no more jobs start; raise {setting}", self.path(queue)))
    }

    fn headroom(&mut self, books: &Books, app: AppId) -> Resources {
        self.renew_shares();
        let queue = &self.queues[self.apps[app as usize].queue];
        let available =
            (self.cluster - books.nodes.partitions[UNLABELLED].used).min(queue.maximum - queue.used);
        let fair = (queue.share - queue.used).min(available);
        if queue.order == Order::Drf { fair } else { Resources::new(fair.memory_mb, available.vcores) }
    }
}
