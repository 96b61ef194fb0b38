//! Hadoop's own example jobs.

use evenkeel_core::human;

use super::JobDefaults;
use crate::jobs::{Job, Machines};

/// Enough for the start and the end of a job not to outweigh the rest.
const USUAL_WAVES: u64 = 8;
/// Keeps the default quick to model on a cluster of any size.
const MOST_USUAL_BLOCKS: u64 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltIn {
    WordCount,
    Grep,
    TeraSort,
}

impl BuiltIn {
    pub const ALL: [Self; 3] = [Self::WordCount, Self::Grep, Self::TeraSort];

    pub fn name(self) -> &'static str {
        match self {
            Self::WordCount => "wordcount",
            Self::Grep => "grep",
            Self::TeraSort => "terasort",
        }
    }

    /// Jobs with the same `file` read the same blocks.
    pub fn job(self, file: &str, bytes: u64, defaults: &JobDefaults) -> Job {
        let job = match self {
            Self::WordCount => Job::wordcount,
            Self::Grep => Job::grep,
            Self::TeraSort => Job::terasort,
        };
        defaults.applied_to(job(self.name(), file, bytes))
    }

    pub fn describe(self, bytes: u64) -> String {
        format!("{} of {}", self.name(), human::bytes(bytes))
    }
}

/// An input that keeps every container of the cluster busy for several waves of maps.
pub fn usual_input_bytes(machines: &Machines, defaults: &JobDefaults) -> u64 {
    let serving = machines.nodes.iter().filter(|node| node.in_service);
    let containers =
        serving.map(|node| node.yarn_memory / defaults.map_memory()).fold(0, u64::saturating_add);
    containers
        .saturating_mul(USUAL_WAVES)
        .clamp(USUAL_WAVES, MOST_USUAL_BLOCKS)
        .saturating_mul(machines.block_size)
}
