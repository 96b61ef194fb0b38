//! Why a node is left alone, left short, or given the target that it has.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::human;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    // Left alone.
    OutOfService,
    Excluded,
    NoStorage,
    InBand,
    NotASource,
    NotATarget,
    Deferred,
    // About the target.
    ImplausibleCapacity,
    FailedVolumes,
    AboveCeiling,
    MakesRoom,
    TargetAtCeiling,
    TargetAtReplicaLimit,
    TargetAtRackLimit,
    // Left short.
    ByteLimit,
    OnlyCopies,
    UnhealthyBlocks,
    PathRules,
    PlacementRules,
    NoRoom,
    NothingToSpare,
    Pinned,
    DiskFull,
    Unresponsive,
    NoBlocksListed,
    NoMoveLeft,
}

impl Cause {
    /// Whether the node stays outside its band although the user wanted it inside.
    pub fn is_shortfall(self) -> bool {
        self > Self::ByteLimit
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Worded")]
pub struct Reason {
    pub cause: Cause,
    /// The amount that the cause is about, or 0.
    pub bytes: u64,
}

/// Programs match on the cause, and can show the text.
#[derive(Serialize)]
struct Worded {
    cause: Cause,
    bytes: u64,
    text: String,
}

impl From<Reason> for Worded {
    fn from(reason: Reason) -> Self {
        Self { cause: reason.cause, bytes: reason.bytes, text: reason.to_string() }
    }
}

impl From<Cause> for Reason {
    fn from(cause: Cause) -> Self {
        Self { cause, bytes: 0 }
    }
}

pub(crate) const ONLY_COPY_REMEDIES: &str =
    "set dfs.datanode.synconclose=true on the DataNodes, or accept the risk with --move-only-copies";

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = human::bytes(self.bytes);
        match self.cause {
            Cause::OutOfService => write!(f, "left alone: not in service"),
            Cause::Excluded => write!(f, "left alone: excluded from this run"),
            Cause::NoStorage => write!(f, "left alone: it has no storage that can be balanced"),
            Cause::InBand => write!(f, "left alone: already inside its band"),
            Cause::NotASource => write!(f, "left above its band: it may not be a source in this run"),
            Cause::NotATarget => write!(f, "left below its band: it may not be a target in this run"),
            Cause::Deferred => write!(f, "waits its turn: fuller nodes are relieved first"),
            Cause::ImplausibleCapacity => write!(
                f,
                "never a target: its capacity is implausible, with {bytes} neither HDFS's nor free; \
                 look for other files on its disks, or one disk listed as several volumes"
            ),
            Cause::FailedVolumes => write!(f, "its failed or read-only volumes are not counted"),
            Cause::AboveCeiling => write!(f, "{bytes} above the ceiling, so it is relieved first"),
            Cause::MakesRoom => write!(f, "gives up {bytes} to keep data in use under the ceiling"),
            Cause::TargetAtCeiling => write!(f, "target held {bytes} lower by the ceiling"),
            Cause::TargetAtReplicaLimit => {
                write!(f, "target held {bytes} lower: a node can hold only one replica of each block")
            }
            Cause::TargetAtRackLimit => {
                write!(
                    f,
                    "target held {bytes} lower: its rack can hold no more without weakening rack spread"
                )
            }
            Cause::ByteLimit => write!(f, "left {bytes} short by --max-bytes"),
            Cause::OnlyCopies => write!(
                f,
                "left {bytes} short: the blocks are only copies, which a power cut just after a move could lose; \
                 {ONLY_COPY_REMEDIES}"
            ),
            Cause::UnhealthyBlocks => write!(
                f,
                "left {bytes} short: the blocks have a replica missing, in excess, or on a node that is out of service; \
                 run again once the NameNode has mended them"
            ),
            Cause::PathRules => write!(
                f,
                "left {bytes} short: its blocks are under paths that are left alone or read on its label"
            ),
            Cause::PlacementRules => {
                write!(
                    f,
                    "left {bytes} short: no more blocks can move without breaking a replica or rack rule"
                )
            }
            Cause::NoRoom => {
                write!(f, "left {bytes} short: no other node has room under its band and the ceiling")
            }
            Cause::NothingToSpare => write!(f, "left {bytes} short: no other node can spare a block"),
            Cause::Pinned => {
                write!(f, "left short: {bytes} of its replicas are pinned there by their writer")
            }
            Cause::DiskFull => write!(f, "left {bytes} short: it refuses blocks for lack of space"),
            Cause::Unresponsive => {
                write!(f, "left {bytes} short: its moves keep failing; see its DataNode's log")
            }
            Cause::NoMoveLeft => {
                write!(
                    f,
                    "left {bytes} short: no safe move is left between it and the nodes that are able to help"
                )
            }
            Cause::NoBlocksListed => write!(
                f,
                "left {bytes} short: the NameNode lists none of its blocks; \
                 on Hadoop 2, lower dfs.balancer.getBlocks.min-block-size on the NameNode"
            ),
        }
    }
}
