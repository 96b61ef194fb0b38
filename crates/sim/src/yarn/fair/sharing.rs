//! Fair shares, and the limits that follow from them.

use super::allocations::Order;
use super::{Fair, Queue};
use crate::yarn::books::Books;
use crate::yarn::nodes::UNLABELLED;
use crate::yarn::paths::ROOT;
use crate::yarn::policy::QueueId;
use crate::yarn::resources::Calculator;
use crate::yarn::shares::{Claim, share_out};
use crate::yarn::{AppId, Resources};

impl Queue {
    /// None where masters have no limit.
    pub(super) fn master_share(&self) -> Option<f64> {
        Some(self.settings.master_share.unwrap_or(0.5)).filter(|share| *share >= 0.0)
    }

    pub(super) fn calculator(&self) -> Calculator {
        if self.order == Order::Drf { Calculator::Dominant } else { Calculator::Memory }
    }
}

impl Fair {
    /// Only queues with running applications get a share, and under `fair` it has no virtual cores.
    pub(super) fn renew_shares(&mut self) {
        if !std::mem::take(&mut self.shares_are_stale) {
            return;
        }
        self.queues[ROOT].share = self.cluster;
        let mut parents = vec![ROOT];
        while let Some(id) = parents.pop() {
            let parent = &self.queues[id];
            let active: Vec<QueueId> =
                parent.children.iter().copied().filter(|id| self.running.count(*id) > 0).collect();
            let [memory, vcores] = [0, 1].map(|resource| {
                let claim = |id: &QueueId| {
                    let Queue { weight, minimum, maximum, .. } = self.queues[*id];
                    Claim { weight, least: minimum.parts()[resource], most: maximum.parts()[resource] }
                };
                share_out(parent.share.parts()[resource], &active.iter().map(claim).collect::<Vec<_>>())
            });
            let counts_vcores = parent.order == Order::Drf;
            for (at, &id) in active.iter().enumerate() {
                let child = &mut self.queues[id];
                child.share =
                    Resources::from_parts([memory[at], if counts_vcores { vcores[at] } else { 0.0 }]);
                parents.extend(child.is_parent.then_some(id));
            }
        }
    }

    /// The shares must be fresh.
    pub(super) fn share_of(&self, id: AppId) -> Resources {
        let app = &self.apps[id as usize];
        let leaf = &self.queues[app.queue];
        let part = match leaf.order {
            Order::Fifo => f64::from(leaf.apps.first() == Some(&id)),
            _ if app.weight > 0.0 => app.weight / leaf.app_weights,
            _ => 0.0,
        };
        let share = leaf.share.scaled(part);
        if leaf.order == Order::Fair { Resources::new(share.memory_mb, 0) } else { share }
    }

    /// By the dominant resource alone.
    pub(super) fn is_below(&self, app: AppId, used: Resources, share: Resources) -> bool {
        let calculator = self.queues[self.apps[app as usize].queue].calculator();
        calculator.share(used, self.cluster) < calculator.share(share, self.cluster)
    }

    pub(super) fn is_starved(&mut self, id: AppId) -> bool {
        self.renew_shares();
        let app = &self.apps[id as usize];
        app.below_minimum || self.is_below(id, app.used, self.share_of(id))
    }

    /// Where a queue has no share of a resource, what is free in the cluster stands for it.
    pub(super) fn room_for_masters(&mut self, books: &Books, queue: QueueId) -> Resources {
        self.renew_shares();
        let queue = &self.queues[queue];
        let free = (self.cluster - books.nodes.partitions[UNLABELLED].used).min(queue.maximum);
        let base = queue.share.each(free, |share, free| if share == 0 { free } else { share });
        queue.master_share().map_or(Resources::UNLIMITED, |share| base.scaled_up(share) - queue.masters)
    }
}
