//! Runs the real binary on saved input, in a scratch folder.

mod bad_input;
mod balance;
mod balancer;
mod check;
mod demo;
mod manual;
mod paths;
mod plan;
mod scratch;
mod settings;
mod status;
mod stored;
