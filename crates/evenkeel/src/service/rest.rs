//! The wait after a run that did not finish its work, so that the same attempt is not made over and over.

use std::time::Duration;

use evenkeel_mover::{Ending, Report};
use jiff::Timestamp;

use super::clock::Clock;
use crate::settings::serve::ServeSettings;

/// With the usual rest, a run that keeps falling short is tried once a day.
const MOST_RESTS: u32 = 24;

#[derive(Default)]
pub struct Rest {
    last_run: Timestamp,
    length: Duration,
    why: &'static str,
    /// Runs in a row that failed or fell short.
    setbacks: u32,
    nodes: usize,
}

impl Rest {
    /// With no report, the run failed before it moved anything.
    pub fn begin(&mut self, report: Option<&Report>, settings: &ServeSettings, now: Timestamp) {
        let doubled = 2u32.saturating_pow(self.setbacks);
        (self.length, self.why, self.setbacks) = match report.map(|it| (&it.ending, it.after.is_empty())) {
            Some((Ending::Interrupted, _)) => (Duration::ZERO, "", self.setbacks),
            Some((Ending::Done, _) | (Ending::FellShort, true)) => (Duration::ZERO, "", 0),
            Some((Ending::ByteLimit | Ending::TimeLimit, _)) => (settings.rest, "reached its limit", 0),
            Some((Ending::FellShort, false)) => {
                (settings.rest * doubled.min(MOST_RESTS), "fell short", self.setbacks + 1)
            }
            Some((Ending::Failed(_), _)) | None => {
                (settings.interval.saturating_mul(doubled).min(settings.rest), "failed", self.setbacks + 1)
            }
        };
        self.last_run = now;
    }

    /// A new node changes what a run can do, and ends a rest after a setback. A limit's rest stands.
    pub fn saw(&mut self, nodes: usize) {
        if std::mem::replace(&mut self.nodes, nodes) < nodes && self.setbacks > 0 {
            (self.length, self.setbacks) = (Duration::ZERO, 0);
        }
    }

    /// What the last run did, and when the next may start.
    pub fn lasting(&self, clock: &dyn Clock) -> Option<(&'static str, Timestamp)> {
        (clock.since(self.last_run) < self.length).then(|| (self.why, self.last_run + self.length))
    }

    pub fn since_last_run(&self, clock: &dyn Clock) -> Duration {
        clock.since(self.last_run)
    }
}
