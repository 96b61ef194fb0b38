//! `LiveCluster` against real Hadoop daemons. A lab is costly, so each test takes one through many steps.

mod child;
mod client;
mod failover;
mod federation;
mod lock;
mod security;
mod stand_ins;
mod wire;
