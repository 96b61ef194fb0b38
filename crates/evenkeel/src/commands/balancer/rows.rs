//! Prints Hadoop's rows as a run goes on.

use std::time::{Duration, Instant};

use evenkeel_core::{Plan, PlanOptions, PoolId, Share, Snapshot};
use evenkeel_mover::{Interrupt, Observer, Progress, Tally};

use crate::render::stock;
use crate::{output, signals};

/// A pass can last for days, and monitors take silence for a hang.
const ROW_PERIOD: Duration = Duration::from_secs(60);

pub struct Rows {
    namenodes: Vec<String>,
    iteration: u64,
    printed_at: Instant,
}

impl Rows {
    pub fn new(snapshot: &Snapshot, options: &PlanOptions) -> Self {
        let uri = |pool: PoolId| match snapshot.pools[pool.index()].uri.as_str() {
            "" => "modelled".to_owned(),
            uri => uri.to_owned(),
        };
        let namenodes = options.pool_ids(snapshot).into_iter().map(uri).collect();
        Self { namenodes, iteration: 0, printed_at: Instant::now() }
    }

    pub fn has_no_namenode(&self) -> bool {
        self.namenodes.is_empty()
    }

    pub fn print(&mut self, so_far: &Tally, left: u64, moving: u64) {
        for namenode in &self.namenodes {
            output::line(&stock::row(
                self.iteration,
                [so_far.bytes_moved, left, moving],
                so_far.moves,
                namenode,
            ));
        }
        self.iteration += 1;
        self.printed_at = Instant::now();
    }
}

impl Observer for Rows {
    fn planned(&mut self, plan: &Plan, so_far: &Tally) {
        if !plan.is_empty() {
            self.print(so_far, bytes_left(plan).max(plan.bytes_to_move), plan.bytes_to_move);
        }
    }

    fn progress(&mut self, Progress { moves, bytes_moved, bytes_left, bytes_in_flight, .. }: Progress) {
        if self.printed_at.elapsed() >= ROW_PERIOD {
            self.print(&Tally { moves, bytes_moved, ..Tally::default() }, bytes_left, bytes_in_flight);
        }
    }

    fn notice(&mut self, text: &str) {
        output::log(text);
    }

    fn interrupt(&self) -> Interrupt {
        signals::interrupt()
    }
}

/// The bytes above and below Hadoop's band, which takes no account of replica or rack rules.
/// As in Hadoop, a node that may not give is never over, and one that may not take is never under.
pub fn outside_band(share: &Share) -> (u64, u64) {
    let beyond = |high: u64, low: u64| high.saturating_sub(low).saturating_sub(share.tolerance_bytes);
    (
        if share.may_give { beyond(share.used_bytes, share.ideal_bytes) } else { 0 },
        if share.may_take { beyond(share.ideal_bytes, share.used_bytes) } else { 0 },
    )
}

/// Hadoop's "Bytes Left To Move".
pub fn bytes_left(plan: &Plan) -> u64 {
    let (above, below) = plan.shares().map(outside_band).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    above.max(below)
}
