//! One file for each command.

pub mod apply;
pub mod balance;
pub mod balancer;
pub mod check;
pub mod demo;
pub mod plan;
pub mod status;
