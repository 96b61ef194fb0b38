//! When to stand back from the cluster.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use evenkeel_core::{NodeId, NodeState, Snapshot};

use crate::ledger::SETTLING;
use crate::{ClusterError, Health};

/// A count is rising when it passes its highest of this long: on a busy cluster it always flickers.
const RISE_WINDOW: Duration = Duration::from_secs(120);
const CALM_AFTER_RISE: Duration = Duration::from_secs(10);
/// A NameNode takes in about this many replicas of a block report each second. We use a fifth of its time.
const REPORTED_BLOCKS_PER_SECOND: f64 = 1e6 / 5.0;
/// A node with no more blocks than this may have only open ones, which are never listed.
const OPEN_FILES: u64 = 2;
const LEAST_REPORT_GAP: Duration = Duration::from_millis(200);
/// A report counts only after its node's first heartbeat to the new NameNode.
const WAIT_FOR_HEARTBEATS: Duration = Duration::from_secs(10);
const WAIT_FOR_REPORTS: Duration = Duration::from_secs(5);
/// Rounds that signs alone may start between two failovers. The signs can have other causes.
const MOST_ROUNDS_ON_SUSPICION: u32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hold {
    Unreachable(ClusterError),
    SafeMode,
    Rising,
    BlockReports,
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(error) => error.fmt(f),
            Self::SafeMode => f.write_str("the NameNode is in safe mode"),
            Self::Rising => f.write_str("the count of missing or under-replicated blocks is rising"),
            Self::BlockReports => f.write_str(
                "after a failover the NameNode lists no blocks and deletes none until the DataNodes \
                 send block reports, so they are being asked, one at a time",
            ),
        }
    }
}

struct ReportRound {
    to_ask: VecDeque<(NodeId, Duration)>,
    next_at: Duration,
}

#[derive(Default)]
pub(crate) struct Watch {
    pub health: Health,
    error: Option<ClusterError>,
    counts: VecDeque<(Duration, [u64; 2])>,
    calm_at: Duration,
    round: Option<ReportRound>,
    /// Stale volumes that a round has been started for. A dead node's stay stale.
    excused_volumes: u64,
    rounds_on_suspicion: u32,
    pub rounds: u32,
}

impl Watch {
    pub fn hold(&self, now: Duration) -> Option<Hold> {
        match () {
            () if self.error.is_some() => self.error.clone().map(Hold::Unreachable),
            () if self.health.safe_mode => Some(Hold::SafeMode),
            () if self.round.is_some() => Some(Hold::BlockReports),
            () => (now < self.calm_at).then_some(Hold::Rising),
        }
    }

    pub fn failed(&mut self, error: ClusterError) {
        self.error = Some(error);
    }

    pub fn sampled(&mut self, health: Health, snapshot: &Snapshot, now: Duration) {
        let counts = [health.missing_blocks, health.under_replicated_blocks];
        let passes_highest = |at: usize| {
            self.counts.iter().map(|(_, past)| past[at]).max().is_some_and(|most| counts[at] > most)
        };
        if passes_highest(0) || passes_highest(1) {
            self.calm_at = now + CALM_AFTER_RISE;
        }
        while self.counts.len() > 1 && self.counts.pop_front_if(|(at, _)| *at + RISE_WINDOW < now).is_some() {
        }
        self.counts.push_back((now, counts));

        // The NameNode counts stale volumes only every five minutes, so listings are the better sign where they show it.
        let stale = health.stale_volumes.filter(|_| !hides_stale_volumes(snapshot)).unwrap_or(0);
        self.excused_volumes = self.excused_volumes.min(stale);
        if health.failovers > self.health.failovers {
            self.rounds_on_suspicion = 0;
            self.ask(snapshot, |_| true, now);
        } else if is_widespread(stale - self.excused_volumes, volumes(snapshot)) {
            self.excused_volumes = stale;
            self.suspect_failover(snapshot, |_| true, now);
        }
        (self.health, self.error) = (health, None);
    }

    /// Nodes that hold blocks and list none are the sign of a failover that we did not see.
    pub fn surveyed(&mut self, snapshot: &Snapshot, now: Duration) {
        let holders = || {
            snapshot
                .survey
                .listed
                .iter()
                .filter(|&(&id, _)| snapshot.node(id).blocks.is_none_or(|blocks| blocks > OPEN_FILES))
        };
        let silent: Vec<NodeId> =
            holders().filter(|(_, blocks)| blocks.is_empty()).map(|(&id, _)| id).collect();
        if hides_stale_volumes(snapshot) && !silent.is_empty() {
            let speaks_for_all = is_widespread(silent.len() as u64, holders().count() as u64);
            self.suspect_failover(snapshot, |id| speaks_for_all || silent.contains(&id), now);
        }
    }

    /// So are deletions that do not come. Says whether block reports are now being asked for.
    pub fn deletions_are_late(&mut self, snapshot: &Snapshot, now: Duration) -> bool {
        !hides_stale_volumes(snapshot) && self.rounds == 0 && self.suspect_failover(snapshot, |_| true, now)
    }

    fn suspect_failover(
        &mut self,
        snapshot: &Snapshot,
        owes: impl Fn(NodeId) -> bool,
        now: Duration,
    ) -> bool {
        if self.round.is_none() && self.rounds_on_suspicion < MOST_ROUNDS_ON_SUSPICION {
            self.rounds_on_suspicion += 1;
            self.ask(snapshot, owes, now);
        }
        self.round.is_some()
    }

    /// The node to ask for a block report now, if any.
    pub fn report_due(&mut self, now: Duration) -> Option<NodeId> {
        // Once the reports are in, the deletions that waited for them need time too.
        self.round
            .take_if(|round| round.to_ask.is_empty() && now >= round.next_at + WAIT_FOR_REPORTS + SETTLING);
        let round = self.round.as_mut()?;
        let (node, gap) = round.to_ask.pop_front_if(|_| now >= round.next_at)?;
        round.next_at = now + gap;
        Some(node)
    }

    fn ask(&mut self, snapshot: &Snapshot, owes: impl Fn(NodeId) -> bool, now: Duration) {
        let gap = |blocks: u64| {
            Duration::from_secs_f64(blocks as f64 / REPORTED_BLOCKS_PER_SECOND).max(LEAST_REPORT_GAP)
        };
        let to_ask = snapshot
            .nodes_by_id()
            .filter(|&(id, node)| node.state != NodeState::Dead && owes(id))
            .map(|(id, node)| (id, gap(node.blocks.unwrap_or(node.used() / snapshot.block_size))))
            .collect();
        self.round = Some(ReportRound { to_ask, next_at: now + WAIT_FOR_HEARTBEATS });
        self.rounds += 1;
    }
}

fn volumes(snapshot: &Snapshot) -> u64 {
    snapshot.nodes.iter().flat_map(|node| &node.storage).map(|storage| u64::from(storage.volumes)).sum()
}

/// One restarted node is no reason to ask a large cluster for its reports.
fn is_widespread(affected: u64, all: u64) -> bool {
    affected > 0 && affected * 10 >= all
}

/// From Hadoop 3.3.5, a volume that owes a block report is left out of listings.
fn hides_stale_volumes(snapshot: &Snapshot) -> bool {
    let numbers = |version: &String| {
        version.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>()
    };
    snapshot.hadoop_version.as_ref().is_none_or(|version| numbers(version)[..] >= [3, 3, 5][..])
}
