//! YARN's node labels: which nodes should have one, and the steps that give and take them.

mod advice;
mod apply;
mod audit;
mod hosts;
mod jobs;
mod journal;
mod queues;
mod revert;
mod shares;
mod state;
mod steps;
mod suggestion;

pub use advice::{Advice, AdviceOptions, HardwareGroup, Measure};
pub use audit::{Mismatch, UnusablePartition, mismatches, unusable_partitions};
pub use hosts::HostIndex;
pub use jobs::{Bound, RecurringJob, recurring_jobs};
pub use journal::Journal;
pub use queues::{ANY_LABEL, Capacity, Queue, Queues, ROOT_QUEUE, Settings, UNLABELLED};
pub use shares::Shares;
pub use state::{Application, HostLabels, NodeManager, YarnState, add_yarn_facts};
pub use steps::{Edits, Scene, Steps};
pub use suggestion::{LabelWish, NodeWish, Suggestion, check_name};

/// Why nothing may change. One line: the cause, then what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It passes when the jobs end.
    #[error("{0}, and would lose it; let it finish, or add --wait 1h")]
    InUse(String),
    #[error("{0}")]
    Lasting(String),
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self::Lasting(message)
    }
}
