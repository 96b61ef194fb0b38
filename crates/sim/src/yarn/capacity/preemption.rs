//! ProportionalCapacityPreemptionPolicy: takes back what a queue has borrowed, a little in each round.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Capacity;
use super::config::Preemption;
use super::tree::Order;
use crate::yarn::books::Books;
use crate::yarn::nodes::{PartitionId, UNLABELLED};
use crate::yarn::paths::ROOT;
use crate::yarn::policy::{Policy, QueueId};
use crate::yarn::shares::{Claim, share_out};
use crate::yarn::{AppId, Container, ContainerId, Resources};

/// One queue's figures in one round.
#[derive(Clone, Copy, Default)]
struct Standing {
    pending: Resources,
    /// What it holds above its guarantee and could lose.
    preemptable: Resources,
    ideal: Resources,
    /// Less than 1 where a round may not take all the excess of the queue and its siblings.
    scale: f64,
}

/// What is still to be taken.
struct Hunt {
    from_queue: Resources,
    in_round: Resources,
    chosen: Vec<ContainerId>,
}

impl Hunt {
    fn is_over(&self, books: &Books) -> bool {
        books.sizing.calculator.is_none(self.from_queue)
    }

    fn count(&mut self, books: &Books, size: Resources) -> bool {
        let taken = !self.is_over(books) && books.sizing.calculator.fits(size, self.in_round);
        if taken {
            self.from_queue -= size;
            self.in_round -= size;
        }
        taken
    }

    fn choose(&mut self, books: &Books, container: &Container) -> bool {
        let taken = self.count(books, container.size);
        self.chosen.extend(taken.then_some(container.id));
        taken
    }
}

impl Capacity {
    /// A container dies when it is chosen again after the wait.
    pub(super) fn preempt(&mut self, books: &mut Books, victims: &mut Vec<ContainerId>) {
        let Some(rules) = self.config.preemption else { return };
        let cluster =
            books.nodes.partitions.iter().fold(Resources::NONE, |sum, partition| sum + partition.size);
        let per_round = cluster.scaled(rules.per_round);
        let mut hunt = Hunt { from_queue: Resources::NONE, in_round: per_round, chosen: Vec::new() };
        for partition in 0..books.nodes.partitions.len() {
            if self.queues[ROOT].shares[partition].pending == 0 {
                continue;
            }
            let standings = self.standings(books, partition, per_round);
            for (queue, standing) in standings.iter().enumerate() {
                hunt.from_queue = self.excess(books, rules, queue, partition, standing);
                if !hunt.is_over(books) {
                    self.hunt_in(books, queue, partition, &mut hunt);
                }
            }
        }
        for id in hunt.chosen {
            if books.now.saturating_sub(*self.warned.entry(id).or_insert(books.now)) >= rules.wait {
                self.warned.remove(&id);
                victims.push(id);
            }
        }
        self.warned.retain(|_, since| books.now.saturating_sub(*since) <= rules.wait.saturating_mul(2));
    }

    fn standings(&self, books: &Books, partition: PartitionId, per_round: Resources) -> Vec<Standing> {
        let share = |queue: QueueId| &self.queues[queue].shares[partition];
        let mut standings = vec![Standing::default(); self.queues.len()];
        for (queue, config) in self.config.queues.iter().enumerate().rev() {
            let extra = share(queue).used - share(queue).guarantee;
            let own = &mut standings[queue];
            if config.children.is_empty() {
                own.pending = self.pending_within_user_limits(books, queue, partition);
                own.preemptable = if config.preemptable { extra } else { Resources::NONE };
            }
            own.preemptable = own.preemptable.min(extra);
            let own = *own;
            if let Some(parent) = config.parent {
                standings[parent].pending += own.pending;
                standings[parent].preemptable += own.preemptable;
            }
        }
        standings[ROOT].ideal = share(ROOT).guarantee;
        for (queue, config) in
            self.config.queues.iter().enumerate().filter(|(_, queue)| !queue.children.is_empty())
        {
            let [memory, vcores] = [0, 1].map(|resource| self.ideals(queue, partition, &standings, resource));
            let mut excess = Resources::NONE;
            for (at, &child) in config.children.iter().enumerate() {
                standings[child].ideal = Resources::from_parts([memory[at], vcores[at]]);
                excess += share(child).used - standings[child].ideal;
            }
            let scale = 1.0 / books.sizing.calculator.share(excess, per_round).max(1.0);
            config.children.iter().for_each(|child| standings[*child].scale = scale);
        }
        standings
    }

    /// What each child should hold of one resource. Queues with no guarantee share what the others leave.
    fn ideals(
        &self,
        parent: QueueId,
        partition: PartitionId,
        standings: &[Standing],
        resource: usize,
    ) -> Vec<f64> {
        let claim = |&child: &QueueId| {
            let (share, standing) = (&self.queues[child].shares[partition], &standings[child]);
            let least = share.used - standing.preemptable;
            let mut most = (share.used + standing.pending).min(share.maximum);
            if self.config_of(child).children.is_empty() {
                // Nobody is preempted so that another leaf can borrow.
                most = most.min(share.used.max(share.guarantee));
            }
            let [weight, least, most] =
                [share.guarantee, least, most.max(least)].map(|each| each.parts()[resource]);
            Claim { weight, least, most }
        };
        let total = standings[parent].ideal.parts()[resource];
        let mut claims: Vec<Claim> = self.config_of(parent).children.iter().map(claim).collect();
        for (first, claim) in share_out(total, &claims).into_iter().zip(&mut claims) {
            *claim = Claim { weight: f64::from(claim.weight == 0.0), least: first, most: claim.most };
        }
        share_out(total, &claims)
    }

    fn pending_within_user_limits(&self, books: &Books, queue: QueueId, partition: PartitionId) -> Resources {
        let mut wanted: FxHashMap<usize, Resources> = FxHashMap::default();
        for app in self.queues[queue].asking.members() {
            for ask in books.apps[app as usize].asks.iter().filter(|ask| ask.partition == partition) {
                *wanted.entry(self.apps[app as usize].user).or_default() += ask.size.times(ask.total);
            }
        }
        let limit = self.user_limit(books, queue, partition, false);
        wanted.into_iter().fold(Resources::NONE, |sum, (user, wanted)| {
            sum + wanted.min(self.weighted(books, limit, user) - self.users[user].used[partition])
        })
    }

    /// What this round takes from a leaf.
    fn excess(
        &self,
        books: &Books,
        rules: Preemption,
        queue: QueueId,
        partition: PartitionId,
        standing: &Standing,
    ) -> Resources {
        let (config, share) = (self.config_of(queue), &self.queues[queue].shares[partition]);
        let tolerated = share.guarantee.scaled(1.0 + rules.dead_zone);
        let over =
            books.sizing.calculator.compare(share.used, tolerated, books.nodes.partitions[partition].size);
        if !config.children.is_empty() || !config.preemptable || over.is_le() {
            return Resources::NONE;
        }
        (share.used - standing.ideal.max(share.guarantee)).scaled(standing.scale).scaled_up(rules.pace)
    }

    /// Loans go first. Then the last application in the queue's order loses its reservations and its least
    /// urgent, newest containers. Masters go last, and only those above the limit on masters.
    fn hunt_in(&mut self, books: &mut Books, queue: QueueId, partition: PartitionId, hunt: &mut Hunt) {
        let mut apps: Vec<AppId> = self.queues[queue].active.members().rev().collect();
        if matches!(self.config_of(queue).order, Order::Fair | Order::FairBySize) {
            apps.sort_by_key(|app| Reverse(books.apps[*app as usize].used.memory_mb));
        }
        if !books.nodes.partitions[partition].exclusive {
            let mut loans: Vec<Container> =
                apps.iter().flat_map(|app| held(books, *app, partition, true)).collect();
            loans.sort_by_key(|container| Reverse((container.app, container.id.serial)));
            for loan in &loans {
                hunt.choose(books, loan);
            }
        }
        let mut masters = Vec::new();
        for app in apps {
            for node in books.apps[app as usize].reserved_nodes.clone() {
                let reserved = &books.nodes.all[node as usize];
                if reserved.partition == partition
                    && reserved.reserved.is_some_and(|held| hunt.count(books, held.size))
                {
                    self.unreserve(books, node);
                }
            }
            if hunt.is_over(books) {
                return;
            }
            let mut containers: Vec<Container> = held(books, app, partition, false).collect();
            containers.sort_unstable_by_key(|container| Reverse((container.priority, container.id.serial)));
            masters.extend(containers.pop_if(|container| container.is_master()));
            for container in &containers {
                hunt.choose(books, container);
            }
        }
        let share = &self.queues[queue].shares[UNLABELLED];
        let allowed = share.guarantee.scaled(share.master_share);
        let mut left = masters.iter().fold(Resources::NONE, |sum, master| sum + master.size);
        for master in &masters {
            if !books.sizing.calculator.fits(left, allowed) && hunt.choose(books, master) {
                left -= master.size;
            }
        }
    }
}

/// An application's containers in a partition: those on loan, or the others.
fn held(books: &Books, app: AppId, partition: PartitionId, loans: bool) -> impl Iterator<Item = Container> {
    let app = &books.apps[app as usize];
    app.containers.iter().map(|slot| *books.container(*slot)).filter(move |container| {
        let asked = app.ask_at(container.priority).map(|ask| app.asks[ask].partition);
        books.nodes.all[container.node as usize].partition == partition && (asked != Some(partition)) == loans
    })
}
