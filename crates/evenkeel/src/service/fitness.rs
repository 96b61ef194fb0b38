//! When the cluster has better things to do than balancing.

use std::time::Duration;

use evenkeel_core::{Snapshot, human};
use evenkeel_mover::Health;
use jiff::Timestamp;

use super::clock::Clock;
use crate::settings::Settings;

/// A count that has hardly changed for this long is of blocks that cannot be mended, and is no load.
const STALLED_AFTER: Duration = Duration::from_secs(3600);
const LEAST_CHANGE: f64 = 0.02;
/// So few are no load, however small the cluster.
const FEW_BLOCKS: u64 = 50;

#[derive(Default)]
pub struct Fitness {
    blocks: u64,
    /// The count of under-replicated blocks when it last changed, and when that was.
    changed: (u64, Timestamp),
}

impl Fitness {
    pub fn saw(&mut self, snapshot: &Snapshot) {
        let replicas =
            snapshot.nodes.iter().map(|node| node.blocks.unwrap_or(node.used() / snapshot.block_size));
        self.blocks = replicas.sum::<u64>() / u64::from(snapshot.replication.max(1));
    }

    pub fn objection(&mut self, health: &Health, settings: &Settings, clock: &dyn Clock) -> Option<String> {
        let count = health.under_replicated_blocks;
        if count.abs_diff(self.changed.0) as f64 > LEAST_CHANGE * count as f64 {
            self.changed = (count, clock.now());
        }
        let is_heavy =
            count > FEW_BLOCKS && count as f64 > settings.serve.max_under_replicated * self.blocks as f64;
        if health.safe_mode {
            Some("the NameNode is in safe mode".to_owned())
        } else if health.upgrading && !settings.run.during_upgrade {
            Some("an upgrade is not finalized, so a move would free nothing".to_owned())
        } else if is_heavy && clock.since(self.changed.1) < STALLED_AFTER {
            Some(format!("the NameNode is re-replicating {}", human::count(count, "block")))
        } else {
            None
        }
    }
}
