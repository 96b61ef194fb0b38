//! Finding out what machines can do: the whole cluster's from afar, or this one's from within.

mod cluster;
pub mod machine;
pub mod volumes;

pub use cluster::Measurement;
