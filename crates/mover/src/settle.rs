//! Waiting until the NameNode's usage figures show a pass's moves, so that the result can be checked.

use std::time::Duration;

use evenkeel_core::{Move, NodeId, Snapshot, StorageType};
use rustc_hash::FxHashMap;

/// Where clients write too, the figures never match exactly, and this is the wait.
const USUAL_WAIT: Duration = Duration::from_secs(20);
/// While the NameNode says that it has deletions to order.
const LONGEST_WAIT: Duration = Duration::from_secs(180);

#[derive(Default)]
pub(crate) struct Expected {
    before: Vec<Vec<(StorageType, u64)>>,
    change: FxHashMap<(NodeId, StorageType), i64>,
    smallest_move: u64,
    last_copy: Duration,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Settling {
    Waiting,
    Settled,
    /// The sources seem to hold what they gave, with no deletion pending. Clients' writes can look the same.
    DeletionsLate,
    /// The sources still hold most of what they gave, so another pass would move it all again.
    DeletionsStalled,
}

impl Expected {
    pub fn starting_from(snapshot: &Snapshot) -> Self {
        let usage = |node: &evenkeel_core::Node| {
            node.storage.iter().map(|storage| (storage.kind, storage.used)).collect()
        };
        Self {
            before: snapshot.nodes.iter().map(usage).collect(),
            smallest_move: u64::MAX,
            ..Self::default()
        }
    }

    pub fn copied(&mut self, order: &Move, now: Duration) {
        let bytes = order.stored_bytes();
        *self.change.entry((order.source, order.storage)).or_default() -= bytes as i64;
        *self.change.entry((order.target, order.storage)).or_default() += bytes as i64;
        (self.smallest_move, self.last_copy) = (self.smallest_move.min(bytes), now);
    }

    pub fn judge(&self, snapshot: &Snapshot, pending_deletions: u64, now: Duration) -> Settling {
        let (mut matches, mut given, mut freed) = (true, 0, 0);
        for (&(id, kind), &change) in
            self.change.iter().filter(|((id, _), _)| snapshot.node(*id).in_service())
        {
            let before =
                self.before.get(id.index()).and_then(|usage| usage.iter().find(|(it, _)| *it == kind));
            let used = snapshot.node(id).storage_of(kind).map_or(0, |storage| storage.used);
            let seen = used as i64 - before.map_or(0, |&(_, used)| used as i64);
            matches &= seen.abs_diff(change) <= self.smallest_move / 2;
            if change < 0 {
                (given, freed) = (given - change, freed - seen);
            }
        }
        match now - self.last_copy {
            _ if matches => Settling::Settled,
            waited if waited < USUAL_WAIT => Settling::Waiting,
            _ if pending_deletions == 0 && freed < given / 2 => Settling::DeletionsLate,
            _ if pending_deletions == 0 || freed >= given - given / 10 => Settling::Settled,
            waited if waited < LONGEST_WAIT => Settling::Waiting,
            _ if freed < given / 2 => Settling::DeletionsStalled,
            _ => Settling::Settled,
        }
    }
}
