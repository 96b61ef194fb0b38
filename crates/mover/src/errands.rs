//! Work that is about certain blocks, not about the nodes' totals: each gets one move, if any is allowed.

use std::collections::VecDeque;
use std::time::Duration;

use evenkeel_core::{Block, Move, NodeFilters, NodeId};

use crate::desk::{Desk, SHELF_LIFE};
use crate::engine::Work;
use crate::sweep::Sweep;

/// Blocks that wait for their move. They are listed just before, so that their replicas are current.
const WAITING_BLOCKS: usize = 256;
const TARGETS_TO_TRY: usize = 64;

pub(crate) trait Errand {
    fn wants(&self, desk: &Desk, block: &Block) -> bool;

    /// Puts the holders in the order in which they should give up the block.
    fn order_sources(&self, desk: &Desk, block: &Block, sources: &mut [NodeId]);

    /// In groups, the best first. A later group is tried only if no node of an earlier one can ever take the block.
    fn targets(&self, desk: &Desk, block: &Block) -> Vec<Vec<NodeId>>;

    fn helps(&self, _desk: &Desk, _block: &Block, _source: NodeId, _target: NodeId) -> bool {
        true
    }

    fn started(&mut self, desk: &Desk, order: &Move, block: &Block);
}

pub(crate) struct Errands<E> {
    errand: E,
    /// `None` once it is through.
    sweep: Option<Sweep>,
    waiting: VecDeque<(Block, Duration)>,
    may_give: Vec<bool>,
    bytes_left: u64,
}

enum Attempt {
    Started,
    Busy,
    Impossible,
}

/// The first few of a queue of targets.
pub(crate) fn first_few(targets: impl IntoIterator<Item = NodeId>) -> impl Iterator<Item = NodeId> {
    targets.into_iter().take(TARGETS_TO_TRY)
}

impl<E: Errand> Errands<E> {
    pub fn new(errand: E, sweep: Sweep, desk: &Desk, filters: &NodeFilters) -> Self {
        let may_give = |node| filters.takes_part(node) && filters.sources.admits(node);
        let may_give = desk.snapshot.nodes.iter().map(may_give).collect();
        Self { errand, sweep: Some(sweep), waiting: VecDeque::new(), may_give, bytes_left: 0 }
    }

    fn refill(&mut self, desk: &mut Desk) {
        if let Some(sweep) = self.sweep.as_mut().filter(|_| self.waiting.len() < WAITING_BLOCKS) {
            let part = sweep.next(desk, WAITING_BLOCKS, |desk, block| self.errand.wants(desk, block));
            self.waiting.extend(part.blocks.into_iter().map(|block| (block, part.listed_at)));
            self.sweep.take_if(|_| part.is_last);
        }
    }

    fn attempt(&mut self, desk: &mut Desk, block: &Block, listed_at: Duration) -> Attempt {
        let now = desk.now();
        let mut sources: Vec<NodeId> =
            desk.guard.topology().protecting(block).map(|replica| replica.node).collect();
        sources.retain(|node| {
            self.may_give.get(node.index()) == Some(&true) && !desk.pinned.contains(&(block.key, *node))
        });
        self.errand.order_sources(desk, block, &mut sources);

        for targets in self.errand.targets(desk, block) {
            let is_working = |&node: &NodeId| desk.traffic.retired(node).is_none();
            let pairs = targets
                .into_iter()
                .filter(is_working)
                .flat_map(|target| sources.iter().map(move |&source| (source, target)));
            let allowed = pairs.filter(|&(source, target)| {
                self.errand.helps(desk, block, source, target)
                    && desk.guard.check(block, source, target, &desk.ledger.as_of(listed_at)).is_ok()
            });
            let mut ends = allowed
                .flat_map(|(source, target)| {
                    desk.guard
                        .proxies(block, source)
                        .filter(is_working)
                        .map(move |proxy| [source, proxy, target])
                })
                .peekable();
            if ends.peek().is_none() {
                continue;
            }
            let open = ends.find(|&[_, proxy, target]| {
                desk.traffic.is_open(proxy, now) && desk.traffic.is_open(target, now)
            });
            drop(ends);
            return match open.map(|ends| desk.start(block, listed_at, ends)) {
                None => Attempt::Busy,
                Some(Ok(Some(order))) => {
                    self.errand.started(desk, &order, block);
                    Attempt::Started
                }
                Some(_) => Attempt::Impossible,
            };
        }
        Attempt::Impossible
    }
}

impl<E: Errand> Work for Errands<E> {
    fn start_moves(&mut self, desk: &mut Desk) {
        self.refill(desk);
        self.bytes_left = 0;
        for _ in 0..self.waiting.len().min(WAITING_BLOCKS) {
            let Some((block, listed_at)) = self.waiting.pop_front_if(|_| desk.may_start()) else { break };
            if desk.now() < listed_at + SHELF_LIFE
                && matches!(self.attempt(desk, &block, listed_at), Attempt::Busy)
            {
                self.bytes_left += block.replicas.first().map_or(0, |&replica| block.stored_bytes(replica));
                self.waiting.push_back((block, listed_at));
            }
        }
    }

    fn observed(&mut self, _: &mut Desk, upheaval: bool) {
        if upheaval {
            self.waiting.clear();
        }
    }

    fn is_done(&self, _: &Desk) -> bool {
        self.sweep.is_none() && self.waiting.is_empty()
    }

    fn bytes_left(&self) -> u64 {
        self.bytes_left
    }
}
