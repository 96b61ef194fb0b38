//! A giver's listed blocks, and how to ask for the next ones.
//!
//! A listing holds the NameNode's read lock, so each is sized by block count to what the next moves
//! need. It grows only when it turns up nothing that can move.

use std::time::Duration;

use evenkeel_core::{Block, Lane, NodeId, PoolId, Snapshot};

use crate::Listing;
use crate::desk::SHELF_LIFE;
use crate::look::{listed_bytes, mean_replica_bytes};
use crate::sweep::Part;

const USUAL_BLOCKS: (u64, u64) = (16, 96);
const MOST_BLOCKS: u64 = 8192;
pub(super) const MOST_KEPT: usize = 128;
/// Below this, the next listing has no minimum size at all.
const LEAST_MINIMUM: u64 = 4096;

/// The search through one block pool of the giver.
struct Search {
    pool: PoolId,
    held_bytes: u64,
    asked_bytes: u64,
    /// Large blocks go first; this falls when none of them can move.
    min_block_bytes: u64,
    growth: u64,
    /// The largest listings still to try in vain before giving up.
    tries: u64,
}

#[derive(Default)]
pub(super) struct Stock {
    pub blocks: Vec<Block>,
    pub listed_at: Duration,
    /// How many the last listing gave.
    kept: usize,
    asked: Option<(Listing, Duration)>,
    searches: Vec<Search>,
    mean_bytes: u64,
    node_blocks: Option<u64>,
    /// Whether a listing has shown any block at all.
    pub has_listed: bool,
    pub looks_without_stranded: u8,
    /// Whether a sweep has reached its end since it last gave anything.
    swept_in_vain: bool,
}

impl Stock {
    pub fn new(snapshot: &Snapshot, id: NodeId, lane: Lane, pools: &[PoolId]) -> Self {
        let node = snapshot.node(id);
        let mean_bytes = mean_replica_bytes(snapshot, node);
        let search = |&pool: &PoolId| {
            let held_bytes = *node.storage_of(lane.storage)?.pool_used.get(pool.index())?;
            (held_bytes > 0 && lane.has_pool(pool)).then(|| Search {
                pool,
                held_bytes,
                asked_bytes: 0,
                min_block_bytes: mean_bytes.min(snapshot.block_size) / 2,
                growth: 1,
                // An old NameNode lists every type of storage, so a small one takes more tries to hit.
                tries: (3 * node.used() / lane.used_on(snapshot, id).max(1)).clamp(3, 64),
            })
        };
        Self {
            searches: pools.iter().filter_map(search).collect(),
            mean_bytes,
            node_blocks: node.blocks,
            ..Self::default()
        }
    }

    /// No listing will turn up a block that can move.
    pub fn is_dry(&self) -> bool {
        self.searches.is_empty() && self.blocks.is_empty()
    }

    pub fn can_ask(&self) -> bool {
        self.asked.is_none() && !self.searches.is_empty()
    }

    /// Whether to list now, so that the next blocks arrive before these run out.
    pub fn is_low(&self, wanted_bytes: u64) -> bool {
        let left = self.blocks.len();
        self.can_ask()
            && (left == 0 || (left <= self.kept / 3 && left as u64 * self.mean_bytes < 2 * wanted_bytes))
    }

    pub fn is_expired(&self, now: Duration) -> bool {
        now > self.listed_at + SHELF_LIFE
    }

    pub fn ask(
        &mut self,
        node: NodeId,
        lane: Lane,
        wanted_bytes: u64,
        hot_window: Duration,
        now: Duration,
    ) -> Option<Listing> {
        // Each pool gives in proportion to what it holds.
        let part_asked = |search: &Search| search.asked_bytes as f64 / search.held_bytes as f64;
        let search = self.searches.iter_mut().min_by(|a, b| part_asked(a).total_cmp(&part_asked(b)))?;
        let blocks =
            (3 * wanted_bytes / self.mean_bytes).clamp(USUAL_BLOCKS.0, USUAL_BLOCKS.1) * search.growth;
        // The mean may be far off, so the minimum bounds the reply's length too.
        let bytes = (blocks.min(MOST_BLOCKS) * self.mean_bytes.max(search.min_block_bytes)).min(
            if search.min_block_bytes > 0 { 4 * MOST_BLOCKS * search.min_block_bytes } else { u64::MAX },
        );
        search.asked_bytes += bytes;
        let listing = Listing {
            node,
            pool: search.pool,
            storage: Some(lane.storage),
            bytes,
            min_block_bytes: search.min_block_bytes,
            hot_window,
        };
        self.asked = Some((listing, now));
        Some(listing)
    }

    /// When this listing was asked for, if it is the one awaited.
    pub fn take_asked(&mut self, listing: Listing) -> Option<Duration> {
        self.asked.take_if(|(asked, _)| *asked == listing).map(|(_, at)| at)
    }

    /// Learns from a reply, before the blocks that cannot move are dropped. Says whether it was the whole node.
    pub fn measure(&mut self, listing: Listing, reply: &[Block]) -> bool {
        let bytes: u64 = reply.iter().map(listed_bytes).sum();
        if let Some(mean) = bytes.checked_div(reply.len() as u64) {
            (self.mean_bytes, self.has_listed) = (mean.max(1), true);
        }
        bytes < listing.bytes
    }

    pub fn restock(&mut self, listing: Listing, usable: Vec<Block>, was_whole: bool, asked_at: Duration) {
        let Some(at) = self.searches.iter().position(|search| search.pool == listing.pool) else { return };
        let search = &mut self.searches[at];
        let is_largest = search.growth * USUAL_BLOCKS.0 >= MOST_BLOCKS;
        match usable.len() as u64 {
            0 if !was_whole && !is_largest => search.growth *= 4,
            0 if search.min_block_bytes > 0 => {
                if self.node_blocks.is_none() {
                    self.mean_bytes = self.mean_bytes.min(search.min_block_bytes);
                }
                // Step by step only where listing every small block could make a huge reply.
                let is_small_node = self.node_blocks.is_some_and(|blocks| blocks <= MOST_BLOCKS);
                let lower = search.min_block_bytes / 16;
                search.min_block_bytes = if is_small_node || lower < LEAST_MINIMUM { 0 } else { lower };
            }
            0 if was_whole => search.tries = 0,
            0 => search.tries -= 1,
            found if found < USUAL_BLOCKS.0 / 2 && !was_whole && !is_largest => search.growth *= 2,
            found if found >= MOST_KEPT as u64 => search.growth = (search.growth / 2).max(1),
            _ => {}
        }
        self.searches.retain(|search| search.tries > 0);
        (self.kept, self.blocks, self.listed_at) = (usable.len(), usable, asked_at);
    }

    pub fn look_further(&mut self) {
        self.searches
            .iter_mut()
            .for_each(|search| search.growth = (search.growth * 4).min(MOST_BLOCKS / USUAL_BLOCKS.0));
    }

    /// Takes its share of a sweep, and gives up after a whole round without any.
    pub fn swept(&mut self, usable: Vec<Block>, part: &Part) {
        self.has_listed = true;
        if usable.is_empty() && part.is_last && (part.is_first || self.swept_in_vain) {
            self.searches.clear();
        }
        self.swept_in_vain = usable.is_empty() && (part.is_last || self.swept_in_vain);
        (self.kept, self.blocks, self.listed_at) = (usable.len(), usable, part.listed_at);
    }

    pub fn listing_failed(&mut self, pool: PoolId) {
        self.searches.iter_mut().filter(|search| search.pool == pool).for_each(|search| search.tries -= 1);
        self.searches.retain(|search| search.tries > 0);
    }
}
