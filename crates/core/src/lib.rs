//! The nouns of evenkeel, and every decision that needs no I/O: policies, plans and the guard.

mod block;
mod hardware;
pub mod human;
mod node;
mod snapshot;
mod survey;
mod topology;

pub use block::{Block, BlockKey, Move, PoolId, Replica, Stripe, with_checksums};
pub use hardware::{Fact, Hardware, Source};
pub use node::{DEFAULT_RACK, Node, NodeId, NodeState, Storage, StorageType};
pub use snapshot::{
    DEFAULT_BALANCE_LIMIT, DEFAULT_BLOCK_SIZE, DEFAULT_REPLICATION, MAX_NODES, Placement, Pool, Snapshot,
};
pub use survey::{BlockClass, Layout, Survey};
pub use topology::{Spread, Topology};

pub mod quantity;
pub mod table;
