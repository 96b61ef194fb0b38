//! The ResourceManager: keeps the books, checks requests, and leaves each choice to a policy.

mod requests;

use std::time::Duration;

use rand::{RngExt, SeedableRng};

use super::asks::Ask;
use super::books::Books;
use super::policy::{Outlook, Policy, QueueId};
use super::resources::Calculator;
use super::{
    AppId, AppSpec, Container, ContainerId, MASTER_PRIORITY, NodeId, NodeSpec, Place, Priority, Refusal,
    Resources, Scheduler,
};
use crate::Random;

pub(super) struct Manager<P> {
    books: Books,
    policy: P,
    /// Each application's leaf.
    queues: Vec<QueueId>,
    /// Shares are worked out once after many nodes have joined, not once for each.
    resized: bool,
    random: Random,
}

impl<P: Policy> Manager<P> {
    pub fn new(books: Books, policy: P, seed: u64) -> Self {
        Self { books, policy, queues: Vec::new(), resized: true, random: Random::seed_from_u64(seed) }
    }

    fn settle(&mut self) {
        if std::mem::take(&mut self.resized) {
            self.policy.resized(&self.books);
        }
    }

    fn find_ask(&self, app: AppId, priority: Priority) -> Option<usize> {
        self.books.apps.get(app as usize)?.ask_at(priority)
    }

    fn set_total(&mut self, app: AppId, ask: usize, count: u32) {
        self.settle();
        let before = self.books.set_total(app, ask, count);
        if before != count {
            self.policy.asked(&self.books, app, ask, before);
            self.drop_spare_reservations(app, ask);
            self.books.nodes.wake();
        }
        if count == 0 {
            self.books.apps[app as usize].asks[ask].forget_places();
        }
    }

    fn drop_spare_reservations(&mut self, app: AppId, ask: usize) {
        if self.books.apps[app as usize].asks[ask].total == 0 {
            while let Some(node) = self.books.reserved_for(app, ask) {
                self.policy.unreserve(&mut self.books, node);
            }
        }
    }

    fn take_back(&mut self, id: ContainerId) -> Option<Container> {
        self.settle();
        let container = self.books.release(id)?;
        self.policy.released(&self.books, &container);
        Some(container)
    }

    /// Leaves a running application with nothing. False for any other.
    fn strip(&mut self, app: AppId) -> bool {
        let asks = self.books.apps.get(app as usize).map_or(0, |app| app.asks.len());
        for ask in 0..asks {
            self.set_total(app, ask, 0);
        }
        while let Some(&slot) = self.books.apps.get(app as usize).and_then(|app| app.containers.last()) {
            self.take_back(self.books.container(slot).id);
        }
        asks > 0
    }

    fn offer(&mut self, node: NodeId, grants: &mut Vec<Container>) {
        if !self.books.nodes.wants(node) {
            return;
        }
        self.settle();
        let before = grants.len();
        match self.policy.offer(&mut self.books, node, grants) {
            Outlook::Open => {}
            Outlook::NodeStalled => self.books.nodes.stall_node(node),
            Outlook::PartitionStalled => self.books.nodes.stall_partition_of(node),
        }
        for grant in &grants[before..] {
            if let Some(ask) = self.find_ask(grant.app, grant.priority) {
                self.drop_spare_reservations(grant.app, ask);
            }
        }
    }
}

impl<P: Policy> Scheduler for Manager<P> {
    fn add_node(&mut self, node: NodeId, spec: &NodeSpec) {
        if !self.books.nodes.is_alive(node) {
            let label = spec.label.filter(|_| P::USES_LABELS).unwrap_or_default();
            self.books.nodes.add(node, spec.size, spec.rack, label.trim());
            self.resized = true;
        }
    }

    fn remove_node(&mut self, node: NodeId, lost: &mut Vec<Container>) {
        if !self.books.nodes.is_alive(node) {
            return;
        }
        self.settle();
        self.policy.unreserve(&mut self.books, node);
        while let Some(&slot) = self.books.nodes.all[node as usize].containers.last() {
            lost.extend(self.take_back(self.books.container(slot).id));
        }
        self.books.nodes.remove(node);
        self.resized = true;
    }

    fn submit(&mut self, now: Duration, spec: &AppSpec) -> Result<AppId, Refusal> {
        self.books.now = now;
        self.settle();
        self.accept(spec).map_err(|reason| Refusal { job: spec.name.to_owned(), reason })
    }

    fn describe(
        &mut self,
        app: AppId,
        priority: Priority,
        size: Resources,
        label: Option<&str>,
    ) -> Result<Resources, Refusal> {
        if self.find_ask(app, MASTER_PRIORITY).is_none() {
            return Ok(size);
        }
        self.settle();
        let ask = self
            .new_ask(app, priority, size, label)
            .map_err(|reason| Refusal { job: self.books.apps[app as usize].name.clone(), reason })?;
        let size = ask.size;
        match self.books.apps[app as usize].asks.binary_search_by_key(&priority, |ask| ask.priority) {
            Ok(at) => {
                self.set_total(app, at, 0);
                self.books.apps[app as usize].asks[at] = ask;
            }
            Err(at) => self.books.apps[app as usize].asks.insert(at, ask),
        }
        Ok(size)
    }

    fn set_ask(&mut self, app: AppId, priority: Priority, place: Place, count: u32) {
        match (self.find_ask(app, priority), place) {
            (None | Some(0), _) => {}
            (Some(ask), Place::Any) => self.set_total(app, ask, count),
            (Some(ask), _) => self.books.apps[app as usize].asks[ask].set(place, count),
        }
    }

    fn asked(&self, app: AppId, priority: Priority, place: Place) -> u32 {
        self.find_ask(app, priority).map_or(0, |ask| self.books.apps[app as usize].asks[ask].count(place))
    }

    fn heartbeat(&mut self, now: Duration, node: NodeId, grants: &mut Vec<Container>) {
        self.books.now = now;
        if self.policy.sweep_interval().is_none() {
            self.offer(node, grants);
        }
    }

    fn sweep_interval(&self) -> Option<Duration> {
        self.policy.sweep_interval()
    }

    fn sweep(&mut self, now: Duration, grants: &mut Vec<Container>) {
        self.books.now = now;
        if self.is_idle() {
            return;
        }
        let count = self.books.nodes.all.len() as NodeId;
        let start = self.random.random_range(0..count);
        for (mut from, end) in [(start, count), (0, start)] {
            while let Some(node) = self.books.nodes.next_with_room(from).filter(|node| *node < end) {
                self.offer(node, grants);
                if self.is_idle() {
                    return;
                }
                from = node + 1;
            }
        }
    }

    fn release(&mut self, container: ContainerId) {
        self.take_back(container);
    }

    fn restart(&mut self, app: AppId) {
        if self.strip(app) {
            for ask in &mut self.books.apps[app as usize].asks {
                *ask = Ask::new(ask.priority, ask.size, ask.partition);
            }
            self.set_total(app, 0, 1);
        }
    }

    fn finish(&mut self, app: AppId) {
        if self.strip(app) {
            self.policy.finished(&self.books, app);
            let holder = &mut self.books.apps[app as usize];
            (holder.asks, holder.containers) = (Vec::new(), Vec::new());
            self.books.nodes.wake();
        }
    }

    fn tick_interval(&self) -> Option<Duration> {
        self.policy.tick_interval()
    }

    fn tick(&mut self, now: Duration, killed: &mut Vec<Container>) {
        self.books.now = now;
        self.settle();
        let mut victims = Vec::new();
        self.policy.tick(&mut self.books, &mut victims);
        killed.extend(victims.into_iter().filter_map(|id| self.take_back(id)));
    }

    fn headroom(&mut self, app: AppId) -> Resources {
        self.settle();
        if self.find_ask(app, MASTER_PRIORITY).is_none() {
            return Resources::NONE;
        }
        let room = self.policy.headroom(&self.books, app);
        match self.books.sizing.calculator {
            Calculator::Memory => Resources::new(room.memory_mb, u32::MAX.into()),
            Calculator::Dominant => room,
        }
    }

    fn obstacle(&mut self, app: AppId) -> String {
        self.settle();
        let limit = self.find_ask(app, MASTER_PRIORITY).and_then(|_| self.policy.obstacle(&self.books, app));
        limit.unwrap_or_else(|| {
            format!(
                "no node that queue {} may use has room for its containers; add nodes, or let fewer \
                 ApplicationMasters run at once",
                self.queue_of(app)
            )
        })
    }

    fn is_idle(&self) -> bool {
        self.books.nodes.is_idle()
    }

    fn wants(&self, node: NodeId) -> bool {
        self.books.nodes.wants(node)
    }

    fn queue_of(&self, app: AppId) -> &str {
        self.queues.get(app as usize).map_or("", |queue| self.policy.path(*queue))
    }
}
