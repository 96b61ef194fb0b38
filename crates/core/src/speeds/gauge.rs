//! What a measurement needs of a cluster.

use std::ops::Range;
use std::time::Duration;

use crate::NodeId;

/// Each method answers for all its nodes, in their order, within a bounded time. An error is a few words.
pub trait Gauge {
    fn now(&self) -> Duration;

    /// Finds cold blocks on up to this many volumes of each node, and says on how many it did.
    /// The blocks that an earlier call found are forgotten.
    fn find_blocks(&mut self, wanted: &[(NodeId, usize)]) -> Vec<Result<usize, String>>;

    /// Carries out these reads at the same time, for a second or so.
    fn read(&mut self, reads: &[Read]) -> Vec<Result<Sample, String>>;

    fn counters(&mut self, nodes: &[NodeId]) -> Vec<Counters>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub node: NodeId,
    /// Positions among the volumes on which blocks were found.
    pub volumes: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// Bytes per second, over all the volumes of the read.
    pub rate: f64,
    /// All that was read, inside the timed span or not.
    pub bytes: u64,
    /// The node had so few blocks that one was read again.
    pub repeated: bool,
    /// The bytes passed through SASL's own wrapping, which is slower than most disks.
    pub wrapped: bool,
}

/// What a DataNode says of its own work. `None` is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counters {
    /// Open now, idle ones included.
    pub transfers: Option<u32>,
    /// Read and written since it started. A block counts when it ends.
    pub bytes: Option<u64>,
    /// The mean bytes per second of one read since it started, which its clients limit too.
    pub read_rate: Option<f64>,
}
