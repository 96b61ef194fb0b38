//! MapReduce jobs on modelled machines: HDFS, NodeManagers and ApplicationMasters around a scheduler.
//! See `docs/job-model.md`.

mod attempt;
mod blocks;
mod calibrate;
mod check;
mod clock;
mod costs;
mod engine;
mod failures;
mod heartbeat;
mod job;
mod lifecycle;
mod machines;
mod managers;
mod master;
mod outcome;
mod phases;
mod restore;
mod rig;
mod scenario;
mod sharing;
mod shuffle;
mod speculation;
mod tally;
mod tasks;
mod waiting;

pub use calibrate::calibrate;
pub use costs::{Costs, Overhead};
pub use engine::run;
pub use evenkeel_core::forecast::USUAL_GHZ;
pub use job::{Container, Data, Input, Job, Split, TimedTask, Work, Workload};
pub use machines::{Computer, Machine, Machines, Rack};
pub use outcome::{Bottleneck, JobOutcome, Outcome, Role, RunError, Span};
pub use scenario::{Failure, Layout, Scenario};
