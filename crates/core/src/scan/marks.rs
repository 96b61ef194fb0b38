//! What is known of each scanned block, in 12 bytes.

use crate::{Block, BlockKey, NodeId};

/// Why a rule keeps a replica where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    LeftAlone,
    /// It is the block's last replica in its label's partition.
    Partition,
    /// The block is newer than the scan, so a rule may cover it.
    Unscanned,
}

pub(super) const NONE: u16 = u16::MAX;
pub(super) const LEFT_ALONE: u16 = u16::MAX - 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Mark {
    pub set: u16,
    /// [`LEFT_ALONE`], or the place of a labelled path in the scan's coverage.
    pub rule: u16,
}

/// The id is in halves, or alignment would make this a third larger.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry([u32; 2], Mark);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// By pool, and sorted once the scan is over.
    entries: Vec<Vec<Entry>>,
    pub(super) sets: u16,
    /// For each labelled path, its partition's nodes in service, sorted.
    pub(super) partitions: Vec<Vec<NodeId>>,
    /// By pool, a generation that was reached before the scan began. Empty if no rule holds any block.
    pub(super) horizons: Vec<u64>,
}

fn halves(key: BlockKey) -> [u32; 2] {
    [(key.id >> 32) as u32, key.id as u32]
}

impl Marks {
    pub(super) fn insert(&mut self, key: BlockKey, mark: Mark) {
        self.entries.resize(self.entries.len().max(key.pool.index() + 1), Vec::new());
        self.entries[key.pool.index()].push(Entry(halves(key), mark));
    }

    pub(super) fn seal(&mut self) {
        for entries in &mut self.entries {
            entries.sort_unstable_by_key(|entry| entry.0);
            entries.shrink_to_fit();
        }
    }

    fn get(&self, key: BlockKey) -> Option<Mark> {
        let entries = self.entries.get(key.pool.index())?;
        entries.binary_search_by_key(&halves(key), |entry| entry.0).ok().map(|at| entries[at].1)
    }

    pub fn set_of(&self, key: BlockKey) -> Option<u16> {
        self.get(key).map(|mark| mark.set).filter(|&set| set < self.sets)
    }

    /// The place in the scan's coverage of the labelled path that wants a replica of this block, and has none.
    pub fn lacking(&self, block: &Block) -> Option<usize> {
        let at = usize::from(self.get(block.key)?.rule);
        (at < self.partitions.len() && self.inside(at, block).next().is_none()).then_some(at)
    }

    pub(super) fn inside<'a>(&'a self, at: usize, block: &'a Block) -> impl Iterator<Item = NodeId> + 'a {
        let holders = block.replicas.iter().map(|replica| replica.node);
        holders.filter(move |node| self.partitions[at].binary_search(node).is_ok())
    }

    /// What forbids this replica to go to `target`, or without one, to most nodes.
    pub fn hold(&self, block: &Block, source: NodeId, target: Option<NodeId>) -> Option<Hold> {
        let horizon = *self.horizons.get(block.key.pool.index())?;
        match self.get(block.key).map(|mark| mark.rule) {
            None => (block.generation > horizon).then_some(Hold::Unscanned),
            Some(NONE) => None,
            Some(LEFT_ALONE) => Some(Hold::LeftAlone),
            Some(at) => {
                let at = usize::from(at);
                let stays_inside =
                    target.is_some_and(|node| self.partitions[at].binary_search(&node).is_ok());
                (!stays_inside && self.inside(at, block).eq([source])).then_some(Hold::Partition)
            }
        }
    }
}
