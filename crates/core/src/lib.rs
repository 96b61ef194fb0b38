//! The nouns of evenkeel, and every decision that needs no I/O: policies, plans and the guard.

mod block;
mod ceiling;
mod exposure;
mod filter;
mod guard;
mod hardware;
pub mod human;
mod level;
mod node;
mod plan;
mod policy;
mod rules;
mod scan;
mod snapshot;
mod stored;
mod survey;
mod topology;

pub use block::{Block, BlockKey, Move, PoolId, Replica, Stripe, with_checksums};
pub use ceiling::{Ceilings, DEFAULT_CEILING};
pub use exposure::Exposure;
pub use filter::{NodeFilter, NodeFilters, NodeList};
pub use guard::{Guard, Unreported, Veto};
pub use hardware::*;
pub use node::{DEFAULT_RACK, Node, NodeId, NodeState, Storage, StorageType};
pub use plan::{
    BlockSet, Cause, Group, Lane, Mismatch, NodePlan, PartitionTooSmall, Plan, PlanOptions, Reason, Share,
};
pub use policy::{FeatureSettings, Policy, capability::*};
pub use rules::{MAX_RULES, Rules, Wish};
pub use scan::{
    Coverage, DataOptions, DataSet, File, Hold, InUse, Marks, Scan, Scanner, is_under, outermost,
};
pub use snapshot::{
    DEFAULT_BALANCE_LIMIT, DEFAULT_BLOCK_SIZE, DEFAULT_REPLICATION, MAX_NODES, Placement, Pool, Snapshot,
};
pub use stored::{Stored, StoredError};
pub use survey::{BlockClass, Layout, Survey};
pub use topology::{Spread, Topology};

pub mod forecast;
pub mod history;
pub mod labels;
pub mod quantity;
pub mod speeds;
pub mod table;
pub mod weights;
pub mod xml_limits;
