//! Blocks, their replicas, and the move of one replica.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{NodeId, StorageType};

/// A pool's position in [`Snapshot::pools`](crate::Snapshot::pools).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PoolId(pub u16);

impl PoolId {
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// Names a replicated block, or a whole erasure-coded group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockKey {
    pub pool: PoolId,
    pub id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replica {
    pub node: NodeId,
    pub storage: StorageType,
    /// Which of a group's internal blocks this is; 0 for a replicated block.
    pub index: u8,
}

/// The shape of an erasure code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stripe {
    pub data: u8,
    pub parity: u8,
    pub cell: u32,
}

impl Stripe {
    /// The length of internal block `index` in a group of `group_bytes`.
    pub fn internal_bytes(self, group_bytes: u64, index: u8) -> u64 {
        let cell = u64::from(self.cell);
        let row = (cell * u64::from(self.data)).max(1);
        // Parity is as long as the first data block.
        let column = if index < self.data { u64::from(index) } else { 0 };
        group_bytes / row * cell + (group_bytes % row).saturating_sub(column * cell).min(cell)
    }

    /// The indices that a whole group has. A short group never wrote its last data blocks.
    pub fn indices(self, group_bytes: u64) -> impl Iterator<Item = u8> {
        (0..self.data.saturating_add(self.parity))
            .filter(move |&index| self.internal_bytes(group_bytes, index) > 0)
    }
}

/// A block as the NameNode listed it. The list of replicas goes stale.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub key: BlockKey,
    pub generation: u64,
    /// The block's length; for a group, that of all its data.
    pub bytes: u64,
    pub stripe: Option<Stripe>,
    pub replicas: SmallVec<[Replica; 4]>,
}

impl Block {
    pub fn replica_on(&self, node: NodeId) -> Option<Replica> {
        self.replicas.iter().copied().find(|replica| replica.node == node)
    }

    /// The length of one replica's data.
    pub fn replica_bytes(&self, replica: Replica) -> u64 {
        self.stripe.map_or(self.bytes, |stripe| stripe.internal_bytes(self.bytes, replica.index))
    }

    /// What one replica adds to its node's usage.
    pub fn stored_bytes(&self, replica: Replica) -> u64 {
        with_checksums(self.replica_bytes(replica))
    }
}

/// A DataNode keeps a 7-byte header, and 4 bytes of checksum for every 512 of data.
pub fn with_checksums(data_bytes: u64) -> u64 {
    data_bytes.saturating_add(7 + data_bytes.div_ceil(512) * 4)
}

/// One replica going from a source to a target, which reads it from a proxy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    pub block: BlockKey,
    pub generation: u64,
    /// The internal block, when `block` names a group.
    pub index: Option<u8>,
    /// The length of the replica's data.
    pub bytes: u64,
    pub storage: StorageType,
    pub source: NodeId,
    pub proxy: NodeId,
    pub target: NodeId,
}

impl Move {
    pub fn stored_bytes(&self) -> u64 {
        with_checksums(self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RS_6_3: Stripe = Stripe { data: 6, parity: 3, cell: 1024 };

    #[test]
    fn data_blocks_add_up_to_the_group() {
        for group_bytes in [1, 1023, 1024, 1025, 6144, 6145, 100_000] {
            assert_eq!(
                (0..6).map(|index| RS_6_3.internal_bytes(group_bytes, index)).sum::<u64>(),
                group_bytes
            );
        }
    }

    #[test]
    fn a_short_group_has_all_its_parity_and_only_the_data_it_wrote() {
        assert_eq!(RS_6_3.indices(1500).collect::<Vec<_>>(), [0, 1, 6, 7, 8]);
        assert_eq!(RS_6_3.internal_bytes(1500, 1), 476);
        assert_eq!(RS_6_3.internal_bytes(1500, 8), 1024);
    }
}
