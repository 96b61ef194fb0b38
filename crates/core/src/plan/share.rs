//! One node's part of one block set on one type of storage: the unit that is balanced.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Block, Node, PoolId, StorageType};

/// The blocks that a target is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockSet {
    All,
    Pool(PoolId),
}

/// Data moves only between shares of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lane {
    pub storage: StorageType,
    pub blocks: BlockSet,
}

impl Lane {
    pub fn has_pool(self, pool: PoolId) -> bool {
        self.blocks == BlockSet::All || self.blocks == BlockSet::Pool(pool)
    }

    /// What `node`'s replica of the block adds to this lane, if it belongs here.
    pub fn bytes_of(self, block: &Block, node: crate::NodeId) -> Option<u64> {
        let replica = block.replica_on(node)?;
        (replica.storage == self.storage && self.has_pool(block.key.pool))
            .then(|| block.stored_bytes(replica))
    }

    pub fn used_on(self, node: &Node) -> u64 {
        node.storage_of(self.storage).map_or(0, |storage| match self.blocks {
            BlockSet::All => storage.used,
            BlockSet::Pool(pool) => storage.pool_used.get(pool.index()).copied().unwrap_or(0),
        })
    }
}

/// Where a node stands. The edges of the band are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Over,
    Above,
    Below,
    Under,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Over => "over",
            Self::Above => "above",
            Self::Below => "below",
            Self::Under => "under",
        })
    }
}

/// Every figure counts the lane's bytes alone, without other data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    #[serde(flatten)]
    pub lane: Lane,
    pub capacity_bytes: u64,
    pub used_bytes: u64,
    /// What the policy would give it if replica and rack rules set no limit.
    pub ideal_bytes: u64,
    pub target_bytes: u64,
    pub tolerance_bytes: u64,
    pub low_bytes: u64,
    pub high_bytes: u64,
    pub ceiling_bytes: u64,
    /// What it holds once the plan is carried out.
    pub planned_bytes: u64,
    pub may_give: bool,
    pub may_take: bool,
}

impl Share {
    pub fn group(&self) -> Group {
        match self.used_bytes {
            used if used > self.high_bytes => Group::Over,
            used if used < self.low_bytes => Group::Under,
            used if used > self.target_bytes => Group::Above,
            _ => Group::Below,
        }
    }

    /// What has to leave for the share to be inside its band.
    pub fn excess(&self) -> u64 {
        if self.may_give { self.used_bytes.saturating_sub(self.high_bytes) } else { 0 }
    }

    /// What has to enter for the share to be inside its band.
    pub fn deficit(&self) -> u64 {
        if self.may_take { self.low_bytes.saturating_sub(self.used_bytes) } else { 0 }
    }

    /// The most that can leave without the share falling out of its band.
    pub fn spare(&self) -> u64 {
        if self.may_give { self.used_bytes.saturating_sub(self.low_bytes) } else { 0 }
    }

    /// The most that can enter without the share passing its band or its ceiling.
    pub fn room(&self) -> u64 {
        if self.may_take {
            self.high_bytes.min(self.ceiling_bytes).saturating_sub(self.used_bytes)
        } else {
            0
        }
    }

    /// Whether the move brings one side nearer its band and takes neither past it. Each such move
    /// lowers the total distance from the bands, which is why a run ends.
    pub fn gains_by_giving(&self, taker: &Self, bytes: u64) -> bool {
        (self.excess() > 0 || taker.deficit() > 0) && bytes <= self.spare().min(taker.room())
    }

    pub fn bytes_in(&self) -> u64 {
        self.planned_bytes.saturating_sub(self.used_bytes)
    }

    pub fn bytes_out(&self) -> u64 {
        self.used_bytes.saturating_sub(self.planned_bytes)
    }
}
