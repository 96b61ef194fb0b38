//! Stocks the givers of a path's lane. A node's own listing would hardly ever show a small path's blocks.

use std::time::Duration;

use evenkeel_core::{Block, BlockSet, NodeId, Plan, PoolId};
use rustc_hash::FxHashMap;

use super::board::Board;
use crate::desk::Desk;
use crate::sweep::Sweep;

/// The blocks in one part of a sweep: so many for each giver that waits, within these bounds.
const BLOCKS_PER_GIVER: usize = 64;
const BLOCKS: (usize, usize) = (4096, 65_536);
/// While moves are under way, the loop and the NameNode get this many times a part's duration to themselves.
const REST_FACTOR: u32 = 4;
const LEAST_REST: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Supply {
    sweeps: FxHashMap<u16, Sweep>,
    /// The part of its blocks of a set that a node had to give when this round of the sweep began.
    dues: FxHashMap<(u16, NodeId), f64>,
    next_at: Duration,
}

impl Supply {
    pub fn new(plan: &Plan, pools: &[PoolId]) -> Self {
        let paths = (0..).zip(&plan.sets).filter_map(|(at, set)| Some((at, set.path.clone()?)));
        Self {
            sweeps: paths.map(|(at, path)| (at, Sweep::over(&[path], pools))).collect(),
            ..Self::default()
        }
    }

    pub fn serves(&self, blocks: BlockSet) -> bool {
        matches!(blocks, BlockSet::Set(set) if self.sweeps.contains_key(&set))
    }

    /// Restocks `asking`, and every other giver of its lane that is low. Says whether a block had to wait.
    pub fn restock(
        &mut self,
        board: &mut Board,
        desk: &mut Desk,
        asking: usize,
        starved: &[usize],
    ) -> Option<bool> {
        let (table, lane) = (board.seats[asking].table, board.seats[asking].share.lane);
        let BlockSet::Set(set) = lane.blocks else { return None };
        let sweep = self
            .sweeps
            .get_mut(&set)
            .filter(|_| desk.now() >= self.next_at || desk.moves_in_flight() == 0)?;
        let mut givers: Vec<usize> = board.tables[table].low.seats().chain([asking]).collect();
        givers.sort_unstable();
        givers.dedup();
        let count = (givers.len() * BLOCKS_PER_GIVER).clamp(BLOCKS.0, BLOCKS.1);
        let part = sweep.next(desk, count, |desk, block| desk.guard.marks().set_of(block.key) == Some(set));
        desk.tally.listings += 1;
        self.next_at = desk.now() + ((desk.now() - part.listed_at) * REST_FACTOR).max(LEAST_REST);

        let mut held: FxHashMap<_, Vec<Block>> =
            givers.iter().map(|&it| (board.seats[it].node, Vec::new())).collect();
        for block in &part.blocks {
            for replica in &block.replicas {
                held.entry(replica.node).and_modify(|blocks| blocks.push(block.clone()));
            }
        }
        let is_whole = part.is_first && part.is_last;
        if part.is_first {
            self.dues.retain(|&(other, _), _| other != set);
        }
        let mut had_to_wait = false;
        for giver in givers {
            let seat = &board.seats[giver];
            let blocks = held.remove(&seat.node).unwrap_or_default();
            let due = self.dues.entry((set, seat.node));
            let due = *due.or_insert(seat.wants_out() as f64 / seat.share.used_bytes.max(1) as f64);
            let quota = ((blocks.len() as f64 * due).ceil() as usize).max(1);
            let sifted = board.sift(desk, giver, blocks, part.listed_at, starved, is_whole);
            had_to_wait |= sifted.had_to_wait;
            if let Some(mut usable) = sifted.usable {
                // Each part gives its share, or the first folders would make all the moves and the last none.
                if !is_whole {
                    let stranded = usable.iter().filter(|block| board.fast.is_stranded(block)).count();
                    usable.truncate(quota.max(stranded));
                }
                board.seats[giver].stock.swept(usable, &part);
            }
            board.rank(giver);
        }
        Some(had_to_wait)
    }
}
