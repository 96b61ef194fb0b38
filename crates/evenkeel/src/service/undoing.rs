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
    pub fn saw(&mut self, plan: &Plan, clock: &dyn Clock) -> Option<String> {
        let touched =
            || plan.nodes.iter().filter(|node| node.group.is_some() && self.gains.contains_key(&node.uuid));
        let undone_where = |side: i64| {
            let back = |node: &NodePlan| {
                let gain = self.gains[&node.uuid] * side;
                let loss = (*self.held.get(&node.uuid)? as i64 - node.used_bytes as i64) * side;
                Some(loss.min(gain).max(0) as u64)
            };
            touched().filter_map(back).sum::<u64>()
        };
        let undone = undone_where(1).min(undone_where(-1));
        let moved: u64 = self.gains.values().map(|&gain| gain.max(0) as u64).sum();
        let is_found = undone as f64 > NOTABLE_PART * moved as f64;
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
