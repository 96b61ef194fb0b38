//! Real Hadoop daemons on one machine, and an independent judge of what happened to their data.
//!
//! ```no_run
//! use evenkeel_lab::{MIB, Node, Spec};
//!
//! let lab = Spec::new()
//!     .nodes((1..=3).map(|i| Node::new(format!("old{i}"), 64 * MIB).used(32 * MIB)))
//!     .node(Node::new("new", 64 * MIB))
//!     .start()?;
//! let before = lab.census()?;
//! lab.run_balancer(&["-threshold", "10"])?;
//! lab.assert_unharmed(&before);
//! # anyhow::Ok(())
//! ```

mod census;
mod churn;
mod datanodes;
mod disks;
mod distribution;
mod files;
mod fill;
mod hosts;
mod judge;
mod jvm;
mod lab;
mod maven;
mod meters;
mod namenodes;
mod network;
mod report;
mod saved;
mod scan;
mod scratch;
mod security;
mod settings;
mod spec;
mod standins;
mod tools;
mod wait;
mod yarn;

pub use census::{Block, Census, FileRecord, Replica};
pub use churn::Churned;
pub use datanodes::Address;
pub use files::Contents;
pub use fill::Fill;
pub use hosts::AdminState;
pub use judge::{assert_unharmed, harm};
pub use lab::Lab;
pub use meters::{Calls, Counters, Transfer};
pub use network::{Network, Speeds};
pub use report::{NodeReport, Usage};
pub use scan::Scanned;
pub use security::{Kerberos, Protection, Security};
pub use spec::{DEFAULT_VERSION, Node, Spec, Storage, VERSIONS, Volume};
pub use standins::{StandIns, Traffic};
pub use tools::{Background, Output};
pub use wait::wait_for;
pub use yarn::{Attempt, Job, JobReport, JobState, Phase, Scheduler, YARN_VERSION, Yarn};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;
