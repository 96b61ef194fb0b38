//! Invents blocks that add up to each node's usage.

mod kinds;
pub(crate) mod placer;
mod urn;

use std::collections::BTreeSet;

use evenkeel_core::{Node, NodeState, PoolId, Replica, Snapshot, Storage, StorageType, with_checksums};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use smallvec::SmallVec;

use self::kinds::Kind;
use self::placer::{Chosen, Floor, Spread, Unexplained};
use super::blocks::{BlockMap, Form};
use super::sites::Sites;
use crate::{ModelOptions, Random, Redundancy};

/// Up to this many replicas, each block is a cohort of its own.
const SINGLE_BLOCK_REPLICAS: u64 = 200_000;
const COHORTS_PER_NODE: u64 = 100;
const MOST_COHORT_REPLICAS: u64 = 4_000_000;
/// Blocks grow where a node would hold more than two to this power.
const MOST_BLOCKS_LOG2: u32 = 28;
/// A node's last few blocks, or last fiftieth, are not worth breaking a rule for.
const SMALL_BLOCKS: u64 = 3;
const SMALL_PART: u64 = 50;

pub fn lay_out(
    snapshot: &Snapshot,
    sites: &Sites,
    options: &ModelOptions,
    map: &mut BlockMap,
    random: &mut Random,
) {
    let floor = Floor::new(snapshot, sites);
    let storages = || snapshot.nodes.iter().flat_map(|node| &node.storage);
    let types: BTreeSet<StorageType> = storages().map(|storage| storage.kind).collect();
    let total: f64 = storages().map(|storage| storage.used as f64).sum();
    let budget =
        (COHORTS_PER_NODE * snapshot.nodes.len() as u64).clamp(SINGLE_BLOCK_REPLICAS, MOST_COHORT_REPLICAS);
    let mut layout = Layout {
        snapshot,
        options,
        floor: &floor,
        map,
        random,
        cohort_bytes: (total / budget as f64) as u64,
        least_block: (storages().map(|storage| storage.used).max().unwrap_or(0) >> MOST_BLOCKS_LOG2).max(1),
    };
    for pool in (0..snapshot.pools.len().max(1)).map(|pool| PoolId(pool as u16)) {
        let mut disk = layout.unexplained(pool, StorageType::Disk);
        for &storage in types.iter().filter(|&&storage| storage != StorageType::Disk) {
            layout.fill(pool, storage, &mut layout.unexplained(pool, storage), Some(&mut disk));
        }
        layout.fill(pool, StorageType::Disk, &mut disk, None);
    }
    map.seal(&options.pins);
}

fn pool_bytes(storage: &Storage, pool: PoolId) -> u64 {
    let unsplit = storage.pool_used.is_empty() && pool.index() == 0;
    storage
        .pool_used
        .get(pool.index())
        .map_or(if unsplit { storage.used } else { 0 }, |&used| used.min(storage.used))
}

/// The data in one of the node's replicas, on average, where its count of them shows it.
fn mean_block(node: &Node) -> Option<u64> {
    let used = node.storage.iter().fold(0u64, |sum, storage| sum.saturating_add(storage.used));
    let stored = used.checked_div(node.blocks?).filter(|&stored| stored > 0)?.saturating_sub(7);
    Some(stored - stored.div_ceil(516) * 4.min(stored))
}

struct Layout<'a> {
    snapshot: &'a Snapshot,
    options: &'a ModelOptions,
    floor: &'a Floor,
    map: &'a mut BlockMap,
    random: &'a mut Random,
    /// What one cohort puts on each of its nodes, at most.
    cohort_bytes: u64,
    least_block: u64,
}

impl Layout<'_> {
    fn unexplained(&self, pool: PoolId, storage: StorageType) -> Unexplained {
        let summable = u64::MAX / 2 / self.floor.seats.len().max(1) as u64;
        let bytes = self.floor.seats.iter().map(|seat| {
            let node = self.snapshot.node(seat.node);
            let gone = matches!(node.state, NodeState::Dead | NodeState::Decommissioned);
            node.storage_of(storage).filter(|_| !gone).map_or(0, |held| pool_bytes(held, pool).min(summable))
        });
        Unexplained::new(self.floor, bytes.collect())
    }

    fn fill(
        &mut self,
        pool: PoolId,
        storage: StorageType,
        left: &mut Unexplained,
        mut disk: Option<&mut Unexplained>,
    ) {
        let kinds = Kind::all_on(storage, self.snapshot, self.options);
        let mean_copies = kinds.iter().map(|kind| kind.share).sum::<f64>()
            / kinds.iter().map(|kind| kind.share / kind.copies as f64).sum::<f64>();
        let mut placed = vec![0.0; kinds.len()];
        while let Some(fullest) = left.seats.heaviest() {
            let behind = |at: &usize| placed[*at] / kinds[*at].share;
            let turn = (0..kinds.len()).min_by(|a, b| behind(a).total_cmp(&behind(b))).unwrap_or(0);
            let mut kind = kinds[turn];
            let (most, total) = (left.seats.weight(fullest), left.seats.total());
            let small = self.small_remainder(left, fullest);
            let across = disk.as_deref_mut().filter(|disk| {
                disk.seats.total() > 0
                    && kind.stripe.is_none()
                    && self.random.random::<f64>() < self.options.across_storage_types
            });
            if across.is_none()
                && kind.stripe.is_none()
                && most.saturating_sub(small) as f64 * mean_copies > total as f64
            {
                // This node cannot be in enough blocks. Two replicas of many beat one of a few.
                kind.copies = kind.copies.min((total / most).max(2) as usize);
            }
            self.add_cohort(pool, storage, kind, left, across);
            placed[turn] += (total - left.seats.total()) as f64;
        }
    }

    fn small_remainder(&self, left: &Unexplained, seat: usize) -> u64 {
        let at_first = left.at_first[seat];
        let blocks = with_checksums(self.usual_block(seat)).saturating_mul(SMALL_BLOCKS + 1);
        blocks.min(at_first / 2).max(at_first / SMALL_PART)
    }

    fn usual_block(&self, seat: usize) -> u64 {
        let mean = mean_block(self.snapshot.node(self.floor.seats[seat].node));
        let largest = self.options.block_sizes.iter().copied().max();
        largest.unwrap_or(self.snapshot.block_size.min(mean.unwrap_or(u64::MAX)))
    }

    fn draw_form(&mut self, pool: PoolId, kind: Kind, seat: usize) -> Form {
        let length = self.options.block_sizes.choose(self.random).copied();
        let length = length.unwrap_or_else(|| self.usual_block(seat)).max(self.least_block);
        let mut bytes = length.saturating_mul(kind.stripe.map_or(1, |stripe| stripe.data.into()));
        if self.random.random::<f64>() < self.options.short_blocks {
            bytes =
                (self.random.random_range(1..=bytes) >> self.random.random_range(0..8)).max(self.least_block);
        }
        // Small blocks have small cells, so that a full group still has every index.
        let cell = length.min(u32::MAX.into()) as u32;
        let stripe =
            kind.stripe.map(|stripe| evenkeel_core::Stripe { cell: stripe.cell.min(cell), ..stripe });
        Form { pool, bytes, stripe }
    }

    /// Always lowers what is left to explain: by adding blocks, or by giving up a remainder.
    fn add_cohort(
        &mut self,
        pool: PoolId,
        storage: StorageType,
        kind: Kind,
        left: &mut Unexplained,
        mut disk: Option<&mut Unexplained>,
    ) {
        let floor = self.floor;
        let mut chosen = Chosen::new();
        let mut own = kind.copies;
        if let Some(disk) = &mut disk {
            floor.place(left, 1, Spread::Racks(1), &mut chosen, self.random);
            own = 1;
            if !floor.place(disk, kind.copies, kind.spread, &mut chosen, self.random) {
                return self.add_cohort(pool, storage, kind, left, None);
            }
        } else if !floor.place(left, kind.copies, kind.spread, &mut chosen, self.random) {
            let Some(fullest) = left.seats.heaviest() else { return };
            if left.seats.weight(fullest) <= self.small_remainder(left, fullest) {
                return left.give_up(floor, fullest);
            }
            if kind.stripe.is_some() && chosen.len() < kind.copies {
                let replicated = Kind::new(Redundancy::Replicas(self.snapshot.replication), 1.0);
                return self.add_cohort(pool, storage, replicated, left, None);
            }
        }
        let form = self.draw_form(pool, kind, chosen[0]);
        let mut indices: SmallVec<[u8; 16]> = match form.stripe {
            Some(stripe) => stripe.indices(form.bytes).collect(),
            None => SmallVec::from_elem(0, chosen.len()),
        };
        if form.stripe.is_some() {
            indices.shuffle(self.random);
        }
        // Cohorts shrink towards the end, so that little is left over.
        let cohort_bytes = self.cohort_bytes.min(left.seats.total() / 64);
        let mut rows = cohort_bytes.div_ceil(form.stored_bytes(0)).clamp(1, u32::MAX.into());
        for (at, (&seat, &index)) in chosen.iter().zip(&indices).enumerate() {
            let from = disk.as_deref_mut().filter(|_| at >= own).unwrap_or(left);
            rows = rows.min(from.seats.weight(seat) / form.stored_bytes(index));
            if rows == 0 {
                return from.give_up(floor, seat);
            }
        }
        let mut replicas: SmallVec<[Replica; 16]> = SmallVec::new();
        for (at, (&seat, &index)) in chosen.iter().zip(&indices).enumerate() {
            let from = disk.as_deref_mut().filter(|_| at >= own).unwrap_or(left);
            from.take(floor, seat, rows * form.stored_bytes(index));
            let storage = if at < own { storage } else { StorageType::Disk };
            replicas.push(Replica { node: floor.seats[seat].node, storage, index });
        }
        self.map.add_cohort(form, rows as u32, &replicas);
    }
}
