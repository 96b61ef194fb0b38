//! How much a queue, a user and their masters may hold.

use super::amounts::{self, Amounts};
use super::{App, Capacity, Share};
use crate::yarn::books::Books;
use crate::yarn::nodes::{PartitionId, UNLABELLED};
use crate::yarn::paths::ROOT;
use crate::yarn::policy::QueueId;
use crate::yarn::{AppId, Resources};

impl Capacity {
    /// Works out every guarantee and maximum from the partitions' sizes.
    pub(super) fn share_out(&mut self, books: &Books) {
        let partitions = &books.nodes.partitions;
        for user in &mut self.users {
            user.used.resize(partitions.len(), Resources::NONE);
            user.masters.resize(partitions.len(), Resources::NONE);
        }
        for queue in &mut self.queues {
            queue.shares.resize(partitions.len(), Share::default());
        }
        for (id, partition) in partitions.iter().enumerate() {
            let label = partition.label.as_str();
            // Unrounded, so that errors do not add up down the tree.
            let mut guarantees = vec![partition.size.parts(); self.queues.len()];
            for (queue, config) in self.config.queues.iter().enumerate() {
                let allowance = config.allowance(label);
                let maximum = config.parent.map_or(partition.size, |parent| {
                    amounts::ceiling(self.queues[parent].shares[id].maximum, allowance.maximum)
                });
                let share = &mut self.queues[queue].shares[id];
                share.accessible = config.may_use(label);
                share.guarantee = Resources::from_parts(guarantees[queue]).min(maximum);
                share.maximum = maximum;
                share.master_share = allowance.master_share;
                let capacity = |child: &QueueId| self.config.queues[*child].allowance(label).capacity;
                let capacities: Vec<Amounts> = config.children.iter().map(capacity).collect();
                for (child, part) in
                    config.children.iter().zip(amounts::divide(guarantees[queue], &capacities))
                {
                    guarantees[*child] = part;
                }
            }
        }
    }

    /// What a child may hold in all, when its parent may hold `limit`.
    pub(super) fn child_limit(
        &self,
        books: &Books,
        (parent, child): (QueueId, QueueId),
        partition: PartitionId,
        limit: Resources,
    ) -> Resources {
        let child = &self.queues[child].shares[partition];
        let left = (limit + child.used) - self.queues[parent].shares[partition].used;
        books.sizing.calculator.smaller(
            left.rounded_down(books.sizing.minimum),
            child.maximum,
            books.nodes.partitions[partition].size,
        )
    }

    /// What a queue may hold in all, given what the others hold now.
    fn current_limit(&self, books: &Books, queue: QueueId, partition: PartitionId) -> Resources {
        match self.config_of(queue).parent {
            None => self.queues[ROOT].shares[partition].maximum,
            Some(parent) => self.child_limit(
                books,
                (parent, queue),
                partition,
                self.current_limit(books, parent, partition),
            ),
        }
    }

    /// The most that any user of a leaf may hold, however idle the cluster.
    pub(super) fn user_ceiling(&self, books: &Books, queue: QueueId, partition: PartitionId) -> Resources {
        let share = &self.queues[queue].shares[partition];
        match self.config_of(queue).user_limit_factor {
            Some(factor) if share.guarantee != Resources::NONE => {
                share.guarantee.max(books.sizing.minimum).scaled(factor)
            }
            _ => share.maximum.rounded_down(books.sizing.minimum),
        }
    }

    /// The limit for a user of weight 1. A user who is exactly at it still gets one more container.
    pub(super) fn user_limit(
        &self,
        books: &Books,
        queue: QueueId,
        partition: PartitionId,
        borrowing: bool,
    ) -> Resources {
        let (calculator, step) = (books.sizing.calculator, books.sizing.minimum);
        let total = books.nodes.partitions[partition].size;
        let leaf = &self.queues[queue];
        let share = &leaf.shares[partition];
        let guarantee = calculator.larger(share.guarantee, step, total);
        let within = calculator.compare(share.used, guarantee, total).is_lt();
        let current = if within { guarantee } else { share.used + step };
        let floor = current.scaled_up(self.config_of(queue).least_user_share);
        let even = match leaf.asking.is_empty() {
            true => Resources::NONE,
            false => (share.used_by_asking + step).scaled_up(1.0 / leaf.asking_weight),
        };
        let ceiling = if borrowing { total } else { self.user_ceiling(books, queue, partition) };
        calculator.smaller(calculator.larger(even, floor, total), ceiling, total).rounded_up(step)
    }

    pub(super) fn weighted(&self, books: &Books, limit: Resources, user: usize) -> Resources {
        match self.users[user].weight {
            1.0 => limit,
            weight => limit.scaled(weight).rounded_down(books.sizing.minimum),
        }
    }

    pub(super) fn master_limit(&self, books: &Books, queue: QueueId, partition: PartitionId) -> Resources {
        let share = &self.queues[queue].shares[partition];
        let usable = match partition {
            UNLABELLED => share.guarantee.max(self.current_limit(books, queue, partition)),
            _ => share.guarantee,
        };
        usable.scaled_up(share.master_share).rounded_up(books.sizing.minimum)
    }

    pub(super) fn user_master_limit(
        &self,
        books: &Books,
        app: &App,
        partition: PartitionId,
        users: usize,
    ) -> Resources {
        let (config, share) = (self.config_of(app.queue), &self.queues[app.queue].shares[partition]);
        let part = config.least_user_share.max(1.0 / users.max(1) as f64) * self.users[app.user].weight;
        let factor = config.user_limit_factor.map_or(1.0, |factor| factor * part.min(1.0));
        share.guarantee.scaled_up(share.master_share * factor).rounded_up(books.sizing.minimum)
    }

    /// Summed over the partitions that the application has asks for.
    pub(super) fn room_for(&self, books: &Books, app: AppId) -> Resources {
        let App { queue, user, .. } = self.apps[app as usize];
        let asks = &books.apps[app as usize].asks;
        let mut room = Resources::NONE;
        for (id, partition) in books.nodes.partitions.iter().enumerate() {
            if asks.iter().any(|ask| ask.partition == id) {
                let for_user = self.weighted(books, self.user_limit(books, queue, id, false), user);
                let for_queue = self.current_limit(books, queue, id) - self.queues[queue].shares[id].used;
                let allowed = (for_user - self.users[user].used[id]).min(for_queue);
                let free = partition.size - self.queues[ROOT].shares[id].used;
                room += allowed.rounded_down(books.sizing.minimum).min(free);
            }
        }
        room
    }
}
