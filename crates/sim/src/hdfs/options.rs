//! What a snapshot leaves open about a modelled cluster.

use evenkeel_core::{NodeId, Stripe};

use super::Faults;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Redundancy {
    Replicas(u16),
    Striped(Stripe),
}

impl Redundancy {
    /// An erasure code with Hadoop's usual cell of 1 MiB.
    pub fn striped(data: u8, parity: u8) -> Self {
        Self::Striped(Stripe { data, parity, cell: 1 << 20 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockKind {
    pub redundancy: Redundancy,
    /// This kind's part of the stored bytes, relative to the other kinds'.
    pub share: f64,
}

/// A fraction of the replicas that these nodes start with are pinned.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pins {
    pub nodes: Vec<NodeId>,
    pub fraction: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelOptions {
    pub seed: u64,
    /// Empty follows the snapshot's makeup, or else its replication.
    pub mix: Vec<BlockKind>,
    /// Lengths that blocks are drawn from, evenly. Empty follows the snapshot.
    pub block_sizes: Vec<u64>,
    /// The fraction of blocks cut short at a random length, as a file's last block is.
    pub short_blocks: f64,
    /// The fraction of blocks on other storage types that keep all but one replica on DISK.
    pub across_storage_types: f64,
    pub pins: Pins,
    /// A listing holds every storage type, whichever was asked for.
    pub old_namenode: bool,
    /// Observations leave out the nodes' limits and permits, which still apply.
    pub unreadable_limits: bool,
    /// What a volume must have free beyond one block to accept a replica; 1 GiB in Hadoop 3.4.2.
    pub volume_reserve: u64,
    /// Calls that the NameNode says are waiting. They slow nothing.
    pub call_queue: u64,
    pub faults: Faults,
    /// For the judge: the fraction of a storage's capacity that no move may take it past.
    pub ceiling: Option<f64>,
    /// For the judge: an only copy may go to a node that does not sync.
    pub allow_unsynced_only_copies: bool,
}
