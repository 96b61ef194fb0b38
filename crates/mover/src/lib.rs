//! The `Cluster` trait, and the loop that turns a plan into moves.

mod balance;
mod check;
mod cluster;
mod desk;
mod engine;
mod ledger;
mod limit;
mod look;
mod pace;
mod repair;
mod settings;
mod settle;
mod traffic;
mod watch;

pub use balance::{Planner, Report, balance};
pub use check::{ExposedFile, Findings, Loss};
pub use cluster::{
    Cluster, ClusterError, ErrorKind, Event, File, Health, LimitRecord, Listing, Lock, Outcome, Refusal,
    Request,
};
pub use look::{health, observe, survey, usual_connections};
pub use repair::{RepairReport, repair};
pub use settings::{Ending, Interrupt, Observer, Progress, Refusals, RunSettings, Tally};
