//! When to stand back from the cluster.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use evenkeel_core::{NodeId, Snapshot};

use crate::ledger::SETTLING;
use crate::{ClusterError, Health};

/// A count is rising when it passes its highest of this long: on a busy cluster it always flickers.
const RISE_WINDOW: Duration = Duration::from_secs(120);
const CALM_AFTER_RISE: Duration = Duration::from_secs(10);
/// A NameNode takes in about this many replicas of a block report each second. We use a fifth of its time.
const REPORTED_BLOCKS_PER_SECOND: f64 = 1e6 / 5.0;
const LEAST_REPORT_GAP: Duration = Duration::from_millis(200);
const WAIT_FOR_REPORTS: Duration = Duration::from_secs(30);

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
    /// Once the reports are in, the deletions that waited for them need time too.
    ends_at: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct Watch {
    pub health: Health,
    error: Option<ClusterError>,
    counts: VecDeque<(Duration, [u64; 2])>,
    calm_at: Duration,
    round: Option<ReportRound>,
    /// Volumes that stayed stale though asked, such as a dead node's.
    excused_volumes: u64,
    has_asked_all: bool,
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

        let stale = health.stale_volumes.unwrap_or(0);
        self.excused_volumes = self.excused_volumes.min(stale);
        let failed_over = health.failovers > self.health.failovers;
        // One restarted node is no reason to ask a whole cluster.
        if failed_over
            || (self.round.is_none()
                && stale > self.excused_volumes
                && (stale - self.excused_volumes) * 10 >= volumes(snapshot))
        {
            self.ask_all(snapshot, now);
        }
        (self.health, self.error) = (health, None);
    }

    /// A node with blocks listed none. Where the NameNode's page is unreadable, that is the only sign of a failover.
    pub fn listed_nothing(&mut self, snapshot: &Snapshot, now: Duration) {
        if self.health.stale_volumes.is_none() && !self.has_asked_all {
            self.ask_all(snapshot, now);
        }
    }

    /// The node to ask for a block report now, if any.
    pub fn report_due(&mut self, now: Duration) -> Option<NodeId> {
        let round = self.round.as_mut()?;
        if let Some(ends_at) = round.ends_at {
            if now >= ends_at {
                (self.round, self.excused_volumes) = (None, self.health.stale_volumes.unwrap_or(0));
            }
            return None;
        }
        let all_in = self.health.stale_volumes == Some(0);
        if !all_in && let Some((node, gap)) = round.to_ask.pop_front_if(|_| now >= round.next_at) {
            round.next_at = now + gap;
            return Some(node);
        }
        let waited = if self.health.stale_volumes.is_some() { WAIT_FOR_REPORTS } else { Duration::ZERO };
        if all_in || (round.to_ask.is_empty() && now >= round.next_at + waited) {
            round.ends_at = Some(now + SETTLING);
        }
        None
    }

    fn ask_all(&mut self, snapshot: &Snapshot, now: Duration) {
        let gap = |blocks: u64| {
            Duration::from_secs_f64(blocks as f64 / REPORTED_BLOCKS_PER_SECOND).max(LEAST_REPORT_GAP)
        };
        let to_ask = snapshot
            .nodes_by_id()
            .filter(|(_, node)| node.state != evenkeel_core::NodeState::Dead)
            .map(|(id, node)| (id, gap(node.blocks.unwrap_or(node.used() / snapshot.block_size))))
            .collect();
        self.round = Some(ReportRound { to_ask, next_at: now, ends_at: None });
        self.has_asked_all = true;
    }
}

fn volumes(snapshot: &Snapshot) -> u64 {
    snapshot.nodes.iter().flat_map(|node| &node.storage).map(|storage| u64::from(storage.volumes)).sum()
}
