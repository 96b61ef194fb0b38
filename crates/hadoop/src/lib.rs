//! Hadoop's configuration and protocols, and a live [`Cluster`](evenkeel_mover::Cluster).

pub mod audit;
pub mod config;
pub mod history;
pub mod saved;
pub mod yarn;

mod backoff;
mod datanode;
mod events;
mod http;
mod live;
mod namenode;
mod proto;
mod rpc;
mod settings;
mod text;

#[doc(hidden)]
pub use datanode::reply;
pub use live::{LiveCluster, LiveOptions};
