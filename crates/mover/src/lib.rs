//! The `Cluster` trait, and the loop that turns a plan into moves.

mod cluster;

pub use cluster::{
    Cluster, ClusterError, ErrorKind, Event, File, Health, Listing, Lock, Outcome, Refusal, Request,
};
