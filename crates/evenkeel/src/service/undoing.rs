//! Noticing that something else moves the data back.
//!
//! Writes only add and deletions only take away. A rival does both at once, and to the wrong nodes:
//! those that a run drained grow, while those that it filled shrink.

use std::collections::HashMap;
use std::time::Duration;

use evenkeel_core::{NodePlan, Plan, human};
use evenkeel_mover::Report;
use jiff::Timestamp;

use super::clock::Clock;

/// Old data giving way to new undoes a layout too, but takes far longer than this.
const PERIOD: Duration = Duration::from_secs(86_400);
const NOTABLE_PART: f64 = 0.25;
/// A day's ordinary writes and deletions can shift this much by chance.
const CHANCE_OF_CAPACITY: f64 = 0.02;
const CHANCE_BLOCKS: f64 = 16.0;

#[derive(Default)]
pub struct Undoing {
    /// By UUID, what each node gained in the last run that moved anything.
    gains: HashMap<String, i64>,
    /// By UUID, what those nodes held at the start of this period.
    held: HashMap<String, u64>,
    period_began: Timestamp,
    found: Option<(Timestamp, String)>,
}

impl Undoing {
    pub fn ran(&mut self, report: &Report) {
        if report.tally.moves > 0 {
            let pairs = report.before.nodes.iter().zip(&report.after.nodes);
            let gains = pairs.map(|(before, after)| {
                (after.uuid.clone(), after.used_bytes as i64 - before.used_bytes as i64)
            });
            self.gains = gains.filter(|&(_, gain)| gain != 0).collect();
            self.held.clear();
        }
    }

    /// The warning, which stays up for a period after the last sign.
    pub fn saw(&mut self, plan: &Plan, block_size: u64, clock: &dyn Clock) -> Option<String> {
        let touched =
            || plan.nodes.iter().filter(|node| node.group.is_some() && self.gains.contains_key(&node.uuid));
        // What one side has given back, and its capacity. Chance changes of its nodes cancel out.
        let side = |sign: i64| {
            let nodes = || touched().filter(|node| self.gains[&node.uuid].signum() == sign);
            let back = |node: &NodePlan| {
                Some((*self.held.get(&node.uuid)? as f64 - node.used_bytes as f64) * sign as f64)
            };
            (
                nodes().filter_map(back).sum::<f64>(),
                nodes().map(|node| node.capacity_bytes as f64).sum::<f64>(),
            )
        };
        let (filled, drained) = (side(1), side(-1));
        let moved: u64 = self.gains.values().map(|&gain| gain.max(0) as u64).sum();
        let chance = (CHANCE_OF_CAPACITY * filled.1.min(drained.1)).max(CHANCE_BLOCKS * block_size as f64);
        let undone = (filled.0.min(drained.0) as u64).min(moved);
        let is_found = undone as f64 > chance.max(NOTABLE_PART * moved as f64);
        if is_found {
            let warning = format!(
                "Another balancer seems to be undoing this one's work: {} of the {} that the last run moved has \
                 gone back. Look for `hdfs balancer` in cron and in your cluster manager, and turn it off.",
                human::bytes(undone),
                human::bytes(moved),
            );
            self.found = Some((clock.now(), warning));
        }
        if is_found || self.held.is_empty() || clock.since(self.period_began) >= PERIOD {
            self.held = touched().map(|node| (node.uuid.clone(), node.used_bytes)).collect();
            self.period_began = clock.now();
        }
        self.found.take_if(|(at, _)| clock.since(*at) >= PERIOD);
        self.found.as_ref().map(|(_, warning)| warning.clone())
    }
}
