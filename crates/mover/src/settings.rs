//! What the user asks of a run, and how a run talks back.

use std::collections::BTreeMap;
use std::time::Duration;

use evenkeel_core::Plan;
use serde::Serialize;

use crate::{ClusterError, Refusal};

#[derive(Clone, Debug)]
pub struct RunSettings {
    pub max_bytes: Option<u64>,
    pub max_time: Option<Duration>,
    /// Bytes per second, for the whole run.
    pub max_rate: Option<u64>,
    /// Raise the DataNodes' limit for the run, and pace each node by its hardware and its clients.
    pub pace: bool,
    /// A move gets this long, plus several times what it should take.
    pub move_timeout: Duration,
    /// How long to stand back from a troubled cluster before giving up.
    pub patience: Duration,
    /// How many passes in a row may move nothing before the run ends; `None` for no end.
    pub idle_passes: Option<u32>,
    pub during_upgrade: bool,
    /// Blocks of files touched this recently are listed last.
    pub hot_window: Duration,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            max_bytes: None,
            max_time: None,
            max_rate: None,
            pace: false,
            move_timeout: Duration::from_secs(60),
            patience: Duration::from_secs(6 * 3600),
            idle_passes: Some(1),
            during_upgrade: false,
            hot_window: Duration::ZERO,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interrupt {
    #[default]
    None,
    /// Start no more moves, and let those in flight end.
    Gently,
    Now,
}

pub trait Observer {
    /// A pass is about to start on this plan.
    fn planned(&mut self, _plan: &Plan, _so_far: &Tally) {}

    fn progress(&mut self, _progress: Progress) {}

    fn notice(&mut self, _text: &str) {}

    fn interrupt(&self) -> Interrupt {
        Interrupt::None
    }
}

/// For a run that nobody watches.
impl Observer for () {}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub elapsed: Duration,
    pub moves: u64,
    pub bytes_moved: u64,
    /// Those in flight among them.
    pub bytes_left: u64,
    pub bytes_in_flight: u64,
    /// What the receiver with the most left to take needs at its limit.
    pub least_seconds_left: f64,
}

/// Bytes count checksums too, as a node's usage does.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    pub moves: u64,
    pub bytes_moved: u64,
    pub bytes_across_racks: u64,
    /// Moves that were never answered. Their blocks were left alone afterwards.
    pub unanswered: u64,
    pub pinned_bytes: u64,
    pub refusals: BTreeMap<Refusal, Refusals>,
    pub listings: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Refusals {
    pub count: u64,
    /// The last one: the node, and its words.
    pub example: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Done,
    FellShort,
    ByteLimit,
    TimeLimit,
    Interrupted,
    Failed(ClusterError),
}
