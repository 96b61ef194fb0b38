//! Which data a run is about, besides the standing rules.

use serde::{Deserialize, Serialize};

/// Paths are absolute, without a trailing slash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DataOptions {
    /// Spread each of these by itself, and move other blocks only to make room for them.
    pub paths: Vec<String>,
    /// Spread each of these by itself, while balancing the rest too.
    pub hot: Vec<String>,
    pub leave: Vec<String>,
    /// Left alone too, but it is no news if they do not exist.
    pub leave_if_present: Vec<String>,
    pub move_hbase: bool,
    /// Whether targets follow speed. Any other run leaves hot paths as they lie, or it would undo them.
    pub follows_speed: bool,
    /// Set where fast nodes cannot hold their share of everything.
    pub in_use: Option<InUse>,
    /// Only bring labelled paths to their partitions.
    pub only_labels: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InUse {
    /// Files written or read since then are in use.
    pub since: jiff::Timestamp,
    /// So is everything under these paths.
    pub read: Vec<String>,
}
