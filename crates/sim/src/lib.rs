//! A model of Hadoop on virtual time. One seed gives one result.

pub mod bandwidth;
pub mod clusters;
mod hdfs;
pub mod jobs;
pub mod queue;
pub mod workload;
pub mod yarn;

pub use hdfs::{
    BlockKind, Fault, Faults, Harm, HarmKind, ModelCluster, ModelOptions, Pins, Redundancy, Stats,
};

/// A generator whose stream is the same on every platform.
type Random = rand_chacha::ChaCha8Rng;
