//! What a job's code costs to run.

use evenkeel_core::DEFAULT_SCAN_RATE;
use evenkeel_core::forecast::TASK_START_CYCLES;

/// Processor work is counted in cycles, so that a faster clock does it sooner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Costs {
    /// From submission until the ApplicationMaster asks for containers.
    pub master_start: Overhead,
    /// From a task's launch until it reads its first byte.
    pub task_start: Overhead,
    /// From the end of the last task until the job counts as finished.
    pub commit_seconds: f64,
    /// How long the ApplicationMaster keeps its container after that.
    pub exit_seconds: f64,
    /// For each byte of input.
    pub map_cycles: f64,
    /// For each byte that a map hands to the reduces or, with none, writes.
    pub sort_cycles: f64,
    /// For each byte that a reduce fetches.
    pub reduce_cycles: f64,
    /// How much attempts differ in their cycles: the standard deviation of the logarithm.
    pub variation: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overhead {
    pub cycles: f64,
    /// Spent waiting, not computing.
    pub seconds: f64,
}

impl Overhead {
    /// On an idle node with this clock.
    pub fn seconds_at(self, ghz: f64) -> f64 {
        self.seconds + self.cycles / (ghz * 1e9)
    }
}

impl Costs {
    /// Reads at the rate that the `capability` policy assumes.
    pub const GREP: Self = Self {
        master_start: Overhead { cycles: 10e9, seconds: 1.5 },
        task_start: Overhead { cycles: TASK_START_CYCLES, seconds: 0.3 },
        commit_seconds: 0.1,
        exit_seconds: 6.0,
        map_cycles: 1e9 / DEFAULT_SCAN_RATE,
        sort_cycles: 60.0,
        reduce_cycles: 40.0,
        variation: 0.1,
    };
    pub const WORDCOUNT: Self = Self { map_cycles: 400.0, ..Self::GREP };
    pub const TERASORT: Self = Self { map_cycles: 15.0, ..Self::GREP };
}

impl Default for Costs {
    fn default() -> Self {
        Self::GREP
    }
}
