//! What the balancer has cost a modelled cluster.

use std::collections::BTreeMap;
use std::time::Duration;

use evenkeel_mover::Refusal;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stats {
    /// Copies made, whether or not the balancer heard of them.
    pub moves: u64,
    /// Their data, without checksums.
    pub bytes: u64,
    /// The part of `bytes` whose proxy and target were in different racks.
    pub bytes_across_racks: u64,
    pub refusals: BTreeMap<Refusal, u64>,
    /// Moves that were not answered in time.
    pub timeouts: u64,
    /// Copies after which the NameNode did not delete the source's replica.
    pub hints_ignored: u64,
    pub listings: u64,
    pub blocks_listed: u64,
    pub block_reports: u64,
    pub peak_moves_in_flight: usize,
    pub last_copy_at: Option<Duration>,
}
