//! What the judge can find.

use std::fmt;
use std::time::Duration;

use evenkeel_core::Move;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HarmKind {
    FewerReplicas,
    FewerRacks,
    FewerUpgradeDomains,
    TwoInNodeGroup,
    TwoOnNode,
    FullerRack,
    LostIndex,
    AcrossRacksUnderUnknownPlacement,
    ChangedStorageType,
    NodeOutOfService,
    Unsettled,
    PinnedRemoved,
    OnlyCopyUnsynced,
    PastCapacity,
    PastCeiling,
    WithoutLock,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Harm {
    pub kind: HarmKind,
    pub at: Duration,
    pub order: Move,
}

impl fmt::Display for HarmKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FewerReplicas => "left fewer replicas",
            Self::FewerRacks => "left the block in fewer racks",
            Self::FewerUpgradeDomains => "left the block in too few upgrade domains",
            Self::TwoInNodeGroup => "put two replicas in one node group",
            Self::TwoOnNode => "put two of a group's blocks on one node",
            Self::FullerRack => "left more of the group in its fullest rack",
            Self::LostIndex => "lost one of the group's blocks",
            Self::AcrossRacksUnderUnknownPlacement => "crossed racks under an unknown placement policy",
            Self::ChangedStorageType => "changed the storage type",
            Self::NodeOutOfService => "used a node known to be out of service",
            Self::Unsettled => "began before the block's last move had settled",
            Self::PinnedRemoved => "removed a pinned replica",
            Self::OnlyCopyUnsynced => "sent an only copy to a node that does not sync",
            Self::PastCapacity => "would take the target past its capacity",
            Self::PastCeiling => "took the target past the ceiling",
            Self::WithoutLock => "was ordered without the lock",
        })
    }
}

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Move { block, source, proxy, target, .. } = self.order;
        write!(
            f,
            "at {:.3} s, the move of block {} from node {} through {} to {} {}",
            self.at.as_secs_f64(),
            block.id.cast_signed(),
            source.0,
            proxy.0,
            target.0,
            self.kind
        )
    }
}
