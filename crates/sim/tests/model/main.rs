//! The model, driven through the `Cluster` trait as a balancer drives it.

mod bandwidth;
mod driver;
mod faults;
mod judge;
mod layout;
mod moves;
