//! The `Cluster` trait, and the loop that turns a plan into moves.

mod balance;
mod check;
mod cluster;
mod desk;
mod engine;
mod errands;
mod ledger;
mod limit;
mod look;
mod pace;
mod repair;
mod scan;
mod settings;
mod settle;
mod sweep;
mod traffic;
mod watch;

pub use balance::{Planner, Report, balance};
pub use check::{ExposedFile, Findings, Loss};
pub use cluster::{
    Cluster, ClusterError, ErrorKind, Event, Health, LimitRecord, Listing, Lock, Outcome, Refusal, Request,
};
pub use desk::rest_after_listing;
pub use evenkeel_core::File;
pub use look::{health, observe, survey, usual_connections};
pub use repair::{RepairReport, repair};
pub use scan::{rules, save_rules, scan};
pub use settings::{Ending, Interrupt, Observer, Progress, Refusals, RunSettings, Tally};
