//! MapReduce jobs on modelled machines: HDFS, NodeManagers and ApplicationMasters around a scheduler.

mod costs;
mod job;
mod machines;
mod outcome;
mod scenario;

pub use costs::{Costs, Overhead};
pub use job::{Container, Data, Input, Job, Split, TimedTask, Work, Workload};
pub use machines::{Computer, Machine, Machines, Rack, USUAL_GHZ};
pub use outcome::{Bottleneck, JobOutcome, Outcome, Role, RunError, Span};
pub use scenario::{Failure, Layout, Scenario};
