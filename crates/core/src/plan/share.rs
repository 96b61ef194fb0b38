//! One node's part of one block set on one type of storage: the unit that is balanced.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Block, BlockKey, DataSet, Marks, NodeId, PoolId, Snapshot, StorageType};

/// The blocks that a target is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockSet {
    All,
    Pool(PoolId),
    /// The blocks that are in no set of the scan.
    Rest,
    /// By its place in [`Plan::sets`](crate::Plan::sets).
    Set(u16),
}

/// Data moves only between shares of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lane {
    pub storage: StorageType,
    pub blocks: BlockSet,
}

impl Lane {
    pub fn has_pool(self, pool: PoolId) -> bool {
        !matches!(self.blocks, BlockSet::Pool(own) if own != pool)
    }

    pub fn has(self, block: BlockKey, storage: StorageType, marks: &Marks) -> bool {
        storage == self.storage
            && match self.blocks {
                BlockSet::All | BlockSet::Pool(_) => self.has_pool(block.pool),
                BlockSet::Rest => marks.set_of(block).is_none(),
                BlockSet::Set(set) => marks.set_of(block) == Some(set),
            }
    }

    /// What `node`'s replica of the block adds to this lane, if it belongs here.
    pub fn bytes_of(self, block: &Block, node: NodeId, marks: &Marks) -> Option<u64> {
        let replica = block.replica_on(node)?;
        self.has(block.key, replica.storage, marks).then(|| block.stored_bytes(replica))
    }

    pub fn used_on(self, snapshot: &Snapshot, node: NodeId) -> u64 {
        let in_sets = || snapshot.scan.used(node, self.storage);
        snapshot.node(node).storage_of(self.storage).map_or(0, |storage| match self.blocks {
            BlockSet::All => storage.used,
            BlockSet::Pool(pool) => storage.pool_used.get(pool.index()).copied().unwrap_or(0),
            BlockSet::Rest => storage.used.saturating_sub(in_sets().iter().sum()),
            BlockSet::Set(set) => in_sets().get(usize::from(set)).copied().unwrap_or(0),
        })
    }

    /// The scan's set that this lane is about.
    pub fn set(self, sets: &[DataSet]) -> Option<&DataSet> {
        if let BlockSet::Set(set) = self.blocks { sets.get(usize::from(set)) } else { None }
    }

    /// The most that one replica in this lane is expected to take.
    pub fn block_size(self, snapshot: &Snapshot) -> u64 {
        self.set(&snapshot.scan.sets).map_or(snapshot.block_size, |set| set.largest_replica_bytes)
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
    /// Where a share that was outside its band is headed, if that is further than the edge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aim_bytes: Option<u64>,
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

    /// What has to leave, or else to enter, for the share to reach its aim.
    pub fn short_of_aim(&self, gives: bool) -> u64 {
        match self.aim_bytes {
            Some(aim) if gives && self.may_give && aim > self.target_bytes => {
                self.used_bytes.saturating_sub(aim)
            }
            Some(aim) if !gives && self.may_take && aim < self.target_bytes => {
                aim.saturating_sub(self.used_bytes)
            }
            _ => 0,
        }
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
