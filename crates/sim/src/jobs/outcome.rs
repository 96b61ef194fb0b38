//! What a run found. Every figure is modelled, and times are seconds from the start of the run.

use std::fmt;

use evenkeel_core::history::Locality;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// In the workload's order.
    pub jobs: Vec<JobOutcome>,
    /// The first containers to start, up to [`Scenario::max_spans`](super::Scenario), in that order.
    pub spans: Vec<Span>,
    /// All containers that ran, whether or not they have a span.
    pub containers: u64,
    /// Replicas copied again after nodes failed.
    pub replicas_restored: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobOutcome {
    pub id: String,
    pub submit_seconds: f64,
    /// When the ApplicationMaster got its container.
    pub start_seconds: f64,
    pub finish_seconds: f64,
    /// How long the job wanted a container while none of its tasks ran.
    pub waiting_seconds: f64,
    pub maps: u32,
    pub reduces: u32,
    /// Attempts of maps that asked for hosts, by where they ran.
    pub node_local: u32,
    pub rack_local: u32,
    pub off_switch: u32,
    pub speculative_attempts: u32,
    /// Attempts lost to a failure or to preemption.
    pub lost_attempts: u32,
    pub master_restarts: u32,
    pub bottleneck: Bottleneck,
    /// Why the job gave up, if it did.
    pub failure: Option<String>,
}

impl JobOutcome {
    /// From submission to the end.
    pub fn seconds(&self) -> f64 {
        self.finish_seconds - self.submit_seconds
    }
}

/// What most of a job's time went on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bottleneck {
    /// Waiting for containers.
    Queue,
    /// Starting the ApplicationMaster and the tasks.
    #[default]
    StartUp,
    /// Also the tasks of a trace, whose durations are given.
    Processors,
    Disks,
    Network,
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Queue => "queue",
            Self::StartUp => "start-up",
            Self::Processors => "processors",
            Self::Disks => "disks",
            Self::Network => "network",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Master,
    Map,
    Reduce,
}

/// One container's time on a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// A position in [`Outcome::jobs`].
    pub job: usize,
    pub node: usize,
    pub role: Role,
    /// As granted, so rounded up by the scheduler.
    pub memory: u64,
    pub vcores: u32,
    pub start_seconds: f64,
    pub end_seconds: f64,
    /// Only for a map that asked for hosts.
    pub locality: Option<Locality>,
    /// False if it was killed, preempted or lost.
    pub completed: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RunError {
    #[error("job {job} can never be scheduled: {reason}")]
    Unschedulable { job: String, reason: String },
    #[error("job {job} cannot be modelled: {reason}")]
    BadJob { job: String, reason: String },
    #[error("{0}")]
    BadScenario(String),
}
