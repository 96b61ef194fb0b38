//! Weighing the evidence of how fast each node is.
//!
//! [`time`] decides what to read and when, through a [`Gauge`]. [`weigh`] turns those timings, and job
//! history, into disk speeds that noise cannot shift.

mod classes;
mod estimate;
mod gauge;
mod kinds;
mod notes;
mod tasks;
mod timing;
mod verdict;
mod weigh;

pub(crate) use classes::level_probed;
pub use estimate::median;
pub use gauge::{Counters, Gauge, Read, Sample};
pub use kinds::main_storage;
pub use timing::{Timings, time};
pub use weigh::weigh;
