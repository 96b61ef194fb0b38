//! The policies `fifo`, `fair` and `drf`, which order a queue's children or applications.

use super::Fair;
use super::allocations::Order;
use crate::yarn::books::Books;
use crate::yarn::ranking::ordinal;
use crate::yarn::{AppId, Resources};

/// The classes that a rank starts with. Applications without a master have one to themselves, so that
/// they can be passed over together.
const BELOW_MINIMUM: u64 = 0;
const STARTING: u64 = 1;
const ORDINARY: u64 = 2;
const LAST: u64 = 3;

pub(super) fn starting_class(order: Order) -> u64 {
    if order == Order::Fifo { LAST } else { STARTING }
}

struct Standing {
    used: Resources,
    minimum: Resources,
    demand: Resources,
    weight: f64,
}

impl Standing {
    fn rank(&self, order: Order, cluster: Resources, tie: u64) -> [u64; 4] {
        let (class, weight) = if self.weight > 0.0 { (ORDINARY, self.weight) } else { (LAST, 1.0) };
        let (class, first, second) = match order {
            Order::Fifo => (ORDINARY, 0.0, 0.0),
            Order::Fair => match (self.used.memory_mb, self.minimum.min(self.demand).memory_mb) {
                (used, owed) if used < owed => (BELOW_MINIMUM, used as f64 / owed as f64, 0.0),
                (used, _) => (class, used as f64 / weight, 0.0),
            },
            Order::Drf => {
                let shares = self.used.fractions(cluster);
                let dominant = usize::from(shares[1] > shares[0]);
                if self.used.parts()[dominant] < self.minimum.parts()[dominant] {
                    let met = self.used.fractions(self.minimum);
                    (BELOW_MINIMUM, met[dominant], met[1 - dominant])
                } else {
                    (class, shares[dominant] / weight, shares[1 - dominant] / weight)
                }
            }
        };
        [class, ordinal(first), ordinal(second), tie]
    }
}

impl Fair {
    /// Carries a change in what an application holds or wants up the tree.
    pub(super) fn refresh(&mut self, books: &Books, id: AppId) {
        let (app, held) = (&mut self.apps[id as usize], &books.apps[id as usize]);
        let running = self.running.is_running(id);
        let (used, pending) = (held.used, if running { held.pending } else { Resources::NONE });
        let demand = used + pending;
        let weight = match (running, self.config.weigh_by_size) {
            (false, _) => 0.0,
            (true, false) => 1.0,
            (true, true) => (1.0 + demand.memory_mb as f64).log2(),
        };
        let leaf = &mut self.queues[app.queue];
        let rank = (pending != Resources::NONE).then(|| match held.asks[0].total {
            0 => {
                Standing { used, minimum: Resources::NONE, demand, weight }.rank(leaf.order, self.cluster, 0)
            }
            _ => [starting_class(leaf.order), 0, 0, 0],
        });
        leaf.asking.update(&mut app.rank, rank.map(|rank| (rank, id)));
        leaf.app_weights += weight - app.weight;
        let before = (app.used, app.pending);
        (app.used, app.pending, app.weight) = (used, pending, weight);

        let mut id = app.queue;
        loop {
            let queue = &mut self.queues[id];
            queue.used = queue.used + used - before.0;
            queue.pending = queue.pending + pending - before.1;
            let Some(Ok([queue, parent])) =
                queue.parent.map(|parent| self.queues.get_disjoint_mut([id, parent]))
            else {
                return;
            };
            let rank = (!queue.asking.is_empty()).then(|| {
                let demand = (queue.used + queue.pending).min(queue.maximum);
                let standing =
                    Standing { used: queue.used, minimum: queue.minimum, demand, weight: queue.weight };
                (standing.rank(parent.order, self.cluster, queue.alphabetical), id as u32)
            });
            parent.asking.update(&mut queue.rank, rank);
            id = queue.parent.unwrap_or_default();
        }
    }
}
