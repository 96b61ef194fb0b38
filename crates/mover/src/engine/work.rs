//! What the engine runs: anything that chooses moves, and the two kinds of waiting.

use std::time::Duration;

use evenkeel_core::{Block, Move};

use crate::desk::Desk;
use crate::settle::Settling;
use crate::{ClusterError, Listing, Outcome};

/// Chooses moves. The engine starts it only while the cluster is fit for them.
pub(crate) trait Work {
    fn start_moves(&mut self, _desk: &mut Desk) {}

    fn listed(&mut self, _desk: &mut Desk, _listing: Listing, _blocks: Result<Vec<Block>, ClusterError>) {}

    fn ended(&mut self, _desk: &mut Desk, _order: &Move, _outcome: &Outcome) {}

    /// The desk has a new snapshot. After an upheaval, what the work knew of blocks and nodes is void.
    fn observed(&mut self, _desk: &mut Desk, _upheaval: bool) {}

    /// Nothing more can start, unless a move in flight fails.
    fn is_done(&self, desk: &Desk) -> bool;

    /// Not counting moves in flight.
    fn bytes_left(&self) -> u64 {
        0
    }

    fn least_seconds_left(&self) -> f64 {
        0.0
    }
}

/// No moves, until this time.
pub(super) struct Pause(pub Duration);

impl Work for Pause {
    fn is_done(&self, desk: &Desk) -> bool {
        desk.now() >= self.0
    }
}

/// No moves, until a fresh snapshot shows the last ones.
pub(super) struct Settle(pub Settling);

impl Work for Settle {
    fn observed(&mut self, desk: &mut Desk, _: bool) {
        let now = desk.now();
        self.0 = match desk.expected.judge(&desk.snapshot, desk.watch.health.pending_deletions, now) {
            Settling::DeletionsLate if desk.watch.deletions_are_late(&desk.snapshot, now) => {
                Settling::Waiting
            }
            settling => settling,
        };
    }

    fn is_done(&self, _: &Desk) -> bool {
        self.0 != Settling::Waiting
    }
}
