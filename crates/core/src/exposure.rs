//! Whether a block survives the loss of one node or one rack, and which move would make it.

use serde::Serialize;

use crate::{Block, NodeId, Topology};

/// The smallest loss that would take a block with it, from the worst case to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Exposure {
    /// Too little of it is on nodes in service even now.
    Unavailable,
    Node(#[serde(skip)] NodeId),
    Rack(#[serde(skip)] u32),
}

impl Topology {
    /// On a cluster of one rack, the loss of that rack is not counted.
    pub fn exposure(&self, block: &Block) -> Option<Exposure> {
        let short = |lost: &dyn Fn(NodeId) -> bool| self.shortage(block, lost) > 0;
        if short(&|_| false) {
            return Some(Exposure::Unavailable);
        }
        let holders = || self.protecting(block).map(|replica| replica.node);
        let node = holders().find(|&node| short(&|other| other == node)).map(Exposure::Node);
        node.or_else(|| {
            let fatal = |&rack: &u32| self.spans_racks() && short(&|node| self.rack(node) == rack);
            holders().map(|node| self.rack(node)).find(fatal).map(Exposure::Rack)
        })
    }

    /// Whether moving the source's replica to the target brings the block nearer to surviving any one rack.
    pub fn spreads(&self, block: &Block, source: NodeId, target: NodeId) -> bool {
        let racks = self.spread(self.protecting(block));
        let (from, to) = (self.rack(source), self.rack(target));
        self.shortage(block, &|node| self.rack(node) == from) > 0 && racks.count(to) + 1 < racks.count(from)
    }

    /// How many more parts a reader would need with these nodes lost.
    fn shortage(&self, block: &Block, lost: &dyn Fn(NodeId) -> bool) -> u32 {
        let left = self.protecting(block).filter(|replica| !lost(replica.node));
        let parts = left.fold(0u64, |parts, replica| parts | 1 << (replica.index % 64)).count_ones();
        let needed = block
            .stripe
            .map_or(1, |stripe| stripe.indices(block.bytes).filter(|&index| index < stripe.data).count());
        (needed as u32).saturating_sub(parts)
    }
}
