//! The moves that the NameNode has not reported yet.

use std::collections::VecDeque;
use std::time::Duration;

use evenkeel_core::{Block, BlockKey, Move, NodeId, Snapshot, StorageType, Unreported};
use rustc_hash::FxHashMap;

use crate::{Outcome, Refusal};

/// After a copy the NameNode hides the source's replica, lists it again, and drops it within 12 s.
/// A listing from that time can show any of the three, and be wrong a moment later.
pub(crate) const SETTLING: Duration = Duration::from_secs(15);
/// Two heartbeats, after which a node's report shows a finished copy or deletion.
const REPORT_LAG: Duration = Duration::from_secs(6);
/// Longer than any listing is kept, and than a deletion takes.
const MEMORY: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
enum State {
    InFlight,
    Unanswered { target: NodeId },
    Ended { second: u32 },
}

#[derive(Clone, Copy)]
struct LastMove {
    state: State,
    source: NodeId,
    replicas_before: u16,
}

impl LastMove {
    /// Whether the block is listed with more replicas than it had before the move.
    fn has_surplus(&self, block: &Block) -> bool {
        block.replicas.len() > usize::from(self.replicas_before)
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    blocks: FxHashMap<BlockKey, LastMove>,
    ended: VecDeque<(u32, BlockKey)>,
    incoming: FxHashMap<(NodeId, StorageType), u64>,
    recent_copies: VecDeque<(Duration, Move)>,
    replication: usize,
    /// Until then, a block without the usual number of replicas may be listed with one that is being deleted.
    wary_until: Duration,
}

impl Ledger {
    pub fn new(now: Duration, replication: u16) -> Self {
        // An earlier balancer may only just have stopped.
        Self { replication: usize::from(replication), wary_until: now + SETTLING, ..Self::default() }
    }

    /// A node that comes back brings surplus replicas, which the NameNode then deletes.
    pub fn expect_surplus(&mut self, now: Duration) {
        self.wary_until = now + SETTLING;
    }

    /// The ledger as it bears on a block listed at this time.
    pub fn as_of(&self, listed_at: Duration) -> impl Unreported {
        AsOf { ledger: self, listed_at }
    }

    pub fn started(&mut self, order: &Move, block: &Block) {
        let replicas_before = block.replicas.len() as u16;
        self.blocks
            .insert(order.block, LastMove { state: State::InFlight, source: order.source, replicas_before });
        *self.incoming.entry((order.target, order.storage)).or_default() += order.stored_bytes();
    }

    pub fn ended(&mut self, order: &Move, outcome: &Outcome, now: Duration) {
        match outcome {
            Outcome::Copied => {
                self.recent_copies.push_back((now, *order));
                self.mark_ended(order.block, now);
            }
            // Its space stays reserved, since the copy may yet appear.
            Outcome::Unknown => self.set_state(order.block, State::Unanswered { target: order.target }),
            Outcome::Refused(refusal, _) => {
                self.release(order);
                // Older listings of the block stay void either way, in case it had moved before.
                let blameless =
                    matches!(refusal, Refusal::TargetBusy | Refusal::ProxyBusy | Refusal::TargetUnreachable);
                self.mark_ended(order.block, if blameless { now.saturating_sub(SETTLING) } else { now });
            }
        }
    }

    /// A listing can answer a move that its target never did, or show that a deletion is still awaited.
    pub fn saw(&mut self, block: &Block, now: Duration) {
        let restarts_clock = self.blocks.get(&block.key).is_some_and(|last| match last.state {
            State::InFlight => false,
            State::Unanswered { target } => block.replica_on(target).is_some(),
            State::Ended { second } => {
                last.has_surplus(block) && now >= Duration::from_secs(second.into()) + SETTLING
            }
        });
        if restarts_clock {
            self.mark_ended(block.key, now);
        }
    }

    /// Voids older listings of a block that the NameNode is changing, as if a move of it had just ended.
    pub fn saw_unhealthy(&mut self, block: &Block, listed_from: NodeId, now: Duration) {
        let no_move =
            LastMove { state: State::Ended { second: 0 }, source: listed_from, replicas_before: u16::MAX };
        if matches!(self.blocks.entry(block.key).or_insert(no_move).state, State::Ended { .. }) {
            self.mark_ended(block.key, now);
        }
    }

    /// Takes out the replica that the block's last move has doomed, if it is still listed.
    pub fn drop_doomed(&self, block: &mut Block) {
        if let Some(last) = self.blocks.get(&block.key)
            && last.has_surplus(block)
        {
            block.replicas.retain(|replica| replica.node != last.source);
        }
    }

    /// Drops what a report that was asked for at this time shows.
    pub fn reported(&mut self, asked_at: Duration) {
        while let Some((_, order)) = self.recent_copies.pop_front_if(|(at, _)| *at + REPORT_LAG <= asked_at) {
            self.release(&order);
        }
    }

    /// The usage figures have caught up with every copy.
    pub fn all_reported(&mut self) {
        self.reported(Duration::MAX);
    }

    /// To be called only while the NameNode is deleting as usual.
    pub fn forget_old(&mut self, now: Duration) {
        let horizon = now.saturating_sub(MEMORY).as_secs() as u32;
        while let Some((second, key)) = self.ended.pop_front_if(|(second, _)| *second < horizon) {
            if matches!(self.blocks.get(&key), Some(LastMove { state: State::Ended { second: last }, .. }) if *last == second)
            {
                self.blocks.remove(&key);
            }
        }
    }

    /// Brings a snapshot to where the moves under way will leave it, as nearly as can be told.
    pub fn project<'a>(
        &self,
        snapshot: &mut Snapshot,
        in_flight: impl Iterator<Item = &'a Move>,
        now: Duration,
    ) {
        let mut shift = |node: NodeId, order: &Move, sign: i64| {
            let Some(storage) =
                snapshot.nodes[node.index()].storage.iter_mut().find(|it| it.kind == order.storage)
            else {
                return;
            };
            let bytes = sign * order.stored_bytes() as i64;
            storage.used = storage.used.saturating_add_signed(bytes);
            storage.remaining = storage.remaining.saturating_add_signed(-bytes);
            if let Some(used) = storage.pool_used.get_mut(order.block.pool.index()) {
                *used = used.saturating_add_signed(bytes);
            }
        };
        for order in in_flight {
            shift(order.source, order, -1);
            shift(order.target, order, 1);
        }
        for (at, order) in &self.recent_copies {
            shift(order.source, order, -1);
            // On average a copy shows after half a heartbeat.
            if *at + REPORT_LAG / 4 > now {
                shift(order.target, order, 1);
            }
        }
    }

    fn mark_ended(&mut self, key: BlockKey, at: Duration) {
        let second = at.as_secs_f64().ceil() as u32;
        self.set_state(key, State::Ended { second });
        self.ended.push_back((second, key));
    }

    fn set_state(&mut self, key: BlockKey, state: State) {
        self.blocks.entry(key).and_modify(|last| last.state = state);
    }

    fn release(&mut self, order: &Move) {
        self.incoming.entry((order.target, order.storage)).and_modify(|bytes| *bytes -= order.stored_bytes());
    }
}

struct AsOf<'a> {
    ledger: &'a Ledger,
    listed_at: Duration,
}

impl Unreported for AsOf<'_> {
    fn incoming(&self, node: NodeId, storage: StorageType) -> u64 {
        self.ledger.incoming.get(&(node, storage)).copied().unwrap_or(0)
    }

    fn is_unsettled(&self, block: &Block) -> bool {
        let ledger = self.ledger;
        // Two replicas may be an only copy and its doomed source, whatever the usual number is.
        let replicas = block.replicas.len();
        let is_unusual =
            block.stripe.is_none() && replicas > 1 && (replicas == 2 || replicas != ledger.replication);
        let is_moving = |last: &LastMove| match last.state {
            State::Ended { second } => {
                self.listed_at < Duration::from_secs(u64::from(second)) + SETTLING || last.has_surplus(block)
            }
            State::InFlight | State::Unanswered { .. } => true,
        };
        (is_unusual && self.listed_at < ledger.wary_until)
            || ledger.blocks.get(&block.key).is_some_and(is_moving)
    }
}
