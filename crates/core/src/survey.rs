//! What a look at the blocks themselves adds to a snapshot: usage figures alone cannot tell three
//! replicas from one, or from an erasure-coded group.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Block, NodeId, Replica, Snapshot, StorageType, Topology};

/// Blocks listed from some or all nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    pub listed: BTreeMap<NodeId, Vec<Block>>,
    /// Every block of every node in service is here, so what is worked out from it is exact.
    pub complete: bool,
}

/// How blocks are laid out, as far as it limits what one node or rack can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Layout {
    pub storage: StorageType,
    pub erasure_coded: bool,
    /// A block's replicas on this type of storage.
    pub copies: u16,
    /// The most of those that one rack can hold without weakening the block's spread.
    pub most_in_rack: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockClass {
    #[serde(flatten)]
    pub layout: Layout,
    /// This class's part of the bytes on its type of storage, from 0 to 1.
    pub share: f64,
}

/// Bytes by layout.
#[derive(Default)]
pub(crate) struct Makeup(BTreeMap<Layout, f64>);

impl Makeup {
    fn add(&mut self, block: &Block, replica: Replica, weight: f64, topology: &Topology) {
        *self.0.entry(layout_of(block, replica.storage, topology)).or_default() +=
            block.stored_bytes(replica) as f64 * weight;
    }

    pub fn add_whole(&mut self, block: &Block, topology: &Topology) {
        topology.protecting(block).for_each(|replica| self.add(block, replica, 1.0, topology));
    }

    pub fn classes(&self) -> Vec<BlockClass> {
        let total_on = |storage| -> f64 {
            self.0.iter().filter(|(layout, _)| layout.storage == storage).map(|(_, bytes)| bytes).sum()
        };
        (self.0.iter())
            .filter(|&(_, &bytes)| bytes > 0.0)
            .map(|(&layout, &bytes)| BlockClass { layout, share: bytes / total_on(layout.storage) })
            .collect()
    }
}

impl Snapshot {
    pub fn set_survey(&mut self, survey: Survey) {
        let topology = Topology::of(self);
        let mut makeup = Makeup::default();
        for (&node, blocks) in &survey.listed {
            let held = || blocks.iter().filter_map(|block| Some((block, block.replica_on(node)?)));
            let listed: u64 = held().map(|(block, replica)| block.stored_bytes(replica)).sum();
            // A sample stands for all that its node holds.
            let weight =
                if survey.complete { 1.0 } else { self.node(node).used() as f64 / listed.max(1) as f64 };
            held().for_each(|(block, replica)| makeup.add(block, replica, weight, &topology));
        }
        self.makeup = makeup.classes();
        self.survey = survey;
    }
}

fn layout_of(block: &Block, storage: StorageType, topology: &Topology) -> Layout {
    let racks = topology.spread(topology.protecting(block));
    let copies = topology.protecting(block).filter(|replica| replica.storage == storage).count().max(1);
    let most_in_rack = match block.stripe {
        Some(_) => racks.fullest(),
        // Each of the block's other racks has to keep one.
        None => racks.total() + 1 - racks.distinct(),
    };
    Layout {
        storage,
        erasure_coded: block.stripe.is_some(),
        copies: copies as u16,
        most_in_rack: most_in_rack.clamp(1, copies) as u16,
    }
}
