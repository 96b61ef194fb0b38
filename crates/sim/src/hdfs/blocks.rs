//! The block map: cohorts of blocks that began on the same nodes, and an overlay of what has changed.

use std::cmp::Reverse;
use std::ops::Range;

use evenkeel_core::{Block, BlockKey, NodeId, PoolId, Replica, StorageType, Stripe, with_checksums};
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Pins;
use crate::Random;

/// An id is, from the top: the sign of a group, a row, a cohort, and a group's internal index.
const INDEX_BITS: u32 = 4;
const COHORT_BITS: u32 = 27;
const GROUP_SIGN: u64 = 1 << 63;
const FIRST_GENERATION: u32 = 1001;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// On disk, and not yet known to the NameNode.
    Unreported,
    Live,
    /// Chosen for deletion, which hides it from listings.
    Condemned,
    /// The order to delete has gone out, and listings show it again.
    Ordered,
    /// Off the disk, and still listed.
    Erased,
}

/// A replica as it truly is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    pub node: NodeId,
    pub storage: StorageType,
    pub index: u8,
    pub stage: Stage,
    pub pinned: bool,
}

impl Held {
    pub fn new(Replica { node, storage, index }: Replica, stage: Stage) -> Self {
        Self { node, storage, index, stage, pinned: false }
    }

    pub fn replica(self) -> Replica {
        Replica { node: self.node, storage: self.storage, index: self.index }
    }
}

pub type Holders = SmallVec<[Held; 4]>;

#[derive(Clone)]
pub struct BlockState {
    pub holders: Holders,
    pub generation: u32,
    pub deleted: bool,
}

/// What the blocks of a cohort have in common, besides their first holders.
#[derive(Clone, Copy)]
pub struct Form {
    pub pool: PoolId,
    pub bytes: u64,
    pub stripe: Option<Stripe>,
}

impl Form {
    pub fn replica_bytes(self, index: u8) -> u64 {
        self.stripe.map_or(self.bytes, |stripe| stripe.internal_bytes(self.bytes, index))
    }

    pub fn stored_bytes(self, index: u8) -> u64 {
        with_checksums(self.replica_bytes(index))
    }
}

struct Cohort {
    form: Form,
    rows: u32,
    replicas: Range<u32>,
}

#[derive(Default)]
struct Shelf {
    /// The cohorts that began on this node, longest first.
    cohorts: Vec<u32>,
    /// Blocks that came later.
    arrived: Vec<u64>,
    pinned_fraction: f64,
}

#[derive(Default)]
pub struct BlockMap {
    cohorts: Vec<Cohort>,
    replicas: Vec<Replica>,
    shelves: Vec<Shelf>,
    changed: FxHashMap<u64, BlockState>,
}

fn split(id: u64) -> (usize, u32) {
    let place = (id & !GROUP_SIGN) >> INDEX_BITS;
    ((place & ((1 << COHORT_BITS) - 1)) as usize, (place >> COHORT_BITS) as u32)
}

impl BlockMap {
    pub fn add_node(&mut self) {
        self.shelves.push(Shelf::default());
    }

    /// Adds `rows` blocks with the same holders, and gives the id of the first. Once the map is
    /// [sealed](Self::seal), a cohort has one row.
    pub fn add_cohort(&mut self, form: Form, rows: u32, replicas: &[Replica]) -> u64 {
        let (cohort, start) = (self.cohorts.len() as u32, self.replicas.len() as u32);
        self.replicas.extend_from_slice(replicas);
        self.cohorts.push(Cohort { form, rows, replicas: start..self.replicas.len() as u32 });
        for replica in replicas {
            self.shelves[replica.node.index()].cohorts.push(cohort);
        }
        self.id(cohort, 0)
    }

    /// Ends the first layout.
    pub fn seal(&mut self, pins: &Pins) {
        for shelf in &mut self.shelves {
            shelf.cohorts.sort_by_key(|&cohort| Reverse(self.cohorts[cohort as usize].rows));
            shelf.cohorts.shrink_to_fit();
        }
        for node in &pins.nodes {
            if let Some(shelf) = self.shelves.get_mut(node.index()) {
                shelf.pinned_fraction = pins.fraction;
            }
        }
    }

    fn id(&self, cohort: u32, row: u32) -> u64 {
        let sign = if self.cohorts[cohort as usize].form.stripe.is_some() { GROUP_SIGN } else { 0 };
        sign | (u64::from(row) << COHORT_BITS | u64::from(cohort)) << INDEX_BITS
    }

    /// Whether the key names a block that exists, or once did.
    pub fn knows(&self, key: BlockKey) -> bool {
        let (cohort, row) = split(key.id);
        self.cohorts.get(cohort).is_some_and(|found| {
            row < found.rows && found.form.pool == key.pool && self.id(cohort as u32, row) == key.id
        })
    }

    pub fn form(&self, id: u64) -> Form {
        self.cohorts[split(id).0].form
    }

    /// The replicas that the block was written with, which is what its file asks for.
    pub fn written(&self, id: u64) -> &[Replica] {
        let range = &self.cohorts[split(id).0].replicas;
        &self.replicas[range.start as usize..range.end as usize]
    }

    pub fn state(&self, id: u64) -> BlockState {
        self.changed.get(&id).cloned().unwrap_or_else(|| {
            let held = |&replica: &Replica| {
                let fraction = self.shelves[replica.node.index()].pinned_fraction;
                let dice = || Random::seed_from_u64(id ^ u64::from(replica.node.0).rotate_right(24));
                let pinned = fraction > 0.0 && dice().random::<f64>() < fraction;
                Held { pinned, ..Held::new(replica, Stage::Live) }
            };
            let holders = self.written(id).iter().map(held).collect();
            BlockState { holders, generation: FIRST_GENERATION, deleted: false }
        })
    }

    pub fn edit(&mut self, id: u64) -> &mut BlockState {
        let first = (!self.changed.contains_key(&id)).then(|| self.state(id));
        self.changed.entry(id).or_insert_with(|| first.expect("made above for an absent entry"))
    }

    pub fn held(&self, id: u64, node: NodeId) -> Option<Held> {
        self.state(id).holders.iter().copied().find(|held| held.node == node)
    }

    /// The node must hold nothing of the block.
    pub fn insert(&mut self, id: u64, held: Held) {
        self.edit(id).holders.push(held);
        if !self.began_on(id, held.node) {
            self.shelves[held.node.index()].arrived.push(id);
        }
    }

    pub fn remove(&mut self, id: u64, node: NodeId) {
        self.edit(id).holders.retain(|held| held.node != node);
        if !self.began_on(id, node) {
            self.shelves[node.index()].arrived.retain(|&arrived| arrived != id);
        }
    }

    pub fn set_stage(&mut self, id: u64, node: NodeId, stage: Stage) {
        if let Some(held) = self.edit(id).holders.iter_mut().find(|held| held.node == node) {
            held.stage = stage;
        }
    }

    fn began_on(&self, id: u64, node: NodeId) -> bool {
        self.written(id).iter().any(|replica| replica.node == node)
    }

    pub fn first_count(&self, node: NodeId) -> u64 {
        let cohorts = self.shelves[node.index()].cohorts.iter();
        cohorts.map(|&cohort| u64::from(self.cohorts[cohort as usize].rows)).sum()
    }

    /// Every block of a wanted form that is on the node, and those that began there and left: once
    /// each, from the point `start` (0 to 1) of the way through. Neighbours are of different cohorts.
    pub fn run(&self, node: NodeId, start: f64, wanted: impl Fn(Form) -> bool) -> impl Iterator<Item = u64> {
        let shelf = &self.shelves[node.index()];
        let columns: Vec<(u64, u32)> = (shelf.cohorts.iter())
            .map(|&cohort| (cohort, &self.cohorts[cohort as usize]))
            .filter(|(_, found)| wanted(found.form))
            .map(|(cohort, found)| (self.id(cohort, 0), found.rows))
            .collect();
        let in_grid: u64 = columns.iter().map(|&(_, rows)| u64::from(rows)).sum();
        let total = in_grid + shelf.arrived.len() as u64;
        let first = ((total as f64 * start) as u64).min(total.saturating_sub(1));
        let (mut row, mut column, mut skip) = (0, 0, first);
        for &(_, rows) in &columns {
            if skip < u64::from(rows) {
                row = skip as u32;
                break;
            }
            skip -= u64::from(rows);
            column += 1;
        }
        // Past the grid, `late` walks the arrivals.
        let mut late = (first >= in_grid).then_some(skip as usize);
        let next = move |_| loop {
            match late {
                Some(at) if at < shelf.arrived.len() => {
                    late = Some(at + 1);
                    return shelf.arrived[at];
                }
                Some(_) => (late, row, column) = (None, 0, 0),
                None => match columns.get(column) {
                    Some(&(id, rows)) if row < rows => {
                        column += 1;
                        return id | u64::from(row) << (COHORT_BITS + INDEX_BITS);
                    }
                    _ if column == 0 => late = Some(0),
                    _ => (row, column) = (row + 1, 0),
                },
            }
        };
        (0..total).map(next).filter(move |&id| wanted(self.form(id)))
    }

    /// The blocks that the node holds now.
    pub fn on(&self, node: NodeId) -> Vec<u64> {
        self.run(node, 0.0, |_| true).filter(|&id| self.held(id, node).is_some()).collect()
    }

    pub fn cohort_count(&self) -> u32 {
        self.cohorts.len() as u32
    }

    pub fn cohort(&self, cohort: u32) -> impl Iterator<Item = u64> {
        (0..self.cohorts[cohort as usize].rows).map(move |row| self.id(cohort, row))
    }

    /// The block with the replicas that `shown` passes; `None` once its file is deleted.
    pub fn block(&self, id: u64, shown: impl Fn(&Held) -> bool) -> Option<Block> {
        let (form, state) = (self.form(id), self.state(id));
        (!state.deleted).then(|| Block {
            key: BlockKey { pool: form.pool, id },
            generation: state.generation.into(),
            bytes: form.bytes,
            stripe: form.stripe,
            replicas: state.holders.iter().filter(|held| shown(held)).map(|held| held.replica()).collect(),
        })
    }
}
