//! One file for each command.

pub mod apply;
pub mod balance;
pub mod balancer;
pub mod check;
pub mod demo;
pub mod generate;
pub mod labels;
pub mod plan;
pub mod probe;
pub mod publish;
pub mod rules;
pub mod serve;
pub mod simulate;
pub mod status;
