//! What every kind of work shares: the cluster, the guard, the ledger and the moves in flight.
//! [`Desk::start`] is the only place that sends a move.

use std::time::Duration;

use evenkeel_core::{Block, BlockKey, Ceilings, Guard, Move, NodeId, Scan, Snapshot, Unreported, Veto};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ledger::Ledger;
use crate::scan::Horizons;
use crate::settle::Expected;
use crate::traffic::{Booking, Traffic};
use crate::watch::Watch;
use crate::{Cluster, Ending, Listing, Observer, Outcome, Refusal, Request, RunSettings, Tally};

/// A move's deadline allows for this many times its likely duration.
const DEADLINE_FACTOR: u32 = 8;
const MOST_LISTINGS_AT_ONCE: u32 = 4;
/// A listing holds the NameNode's read lock, so a slow one is a sign to ask less.
const SLOW_LISTING: Duration = Duration::from_millis(200);
const LONG_CALL_QUEUE: u64 = 50;
/// Older lists of replicas are not trusted.
pub(crate) const SHELF_LIFE: Duration = Duration::from_secs(120);

/// How long to ask nothing after a listing, which leaves a NameNode that is slow or has a queue nine
/// tenths of the time to itself. `None` if it is not busy.
pub fn rest_after_listing(latency: Duration, call_queue: Option<u64>) -> Option<Duration> {
    let is_busy = latency > SLOW_LISTING || call_queue.is_some_and(|calls| calls > LONG_CALL_QUEUE);
    is_busy.then(|| (latency * 9).clamp(SLOW_LISTING, Duration::from_secs(30)))
}

pub(crate) struct Desk<'a> {
    pub cluster: &'a mut dyn Cluster,
    pub observer: &'a mut dyn Observer,
    pub settings: &'a RunSettings,
    /// The latest, without a survey. Its scan counts every move that has started and not failed.
    pub snapshot: Snapshot,
    pub guard: Guard,
    pub ledger: Ledger,
    pub traffic: Traffic,
    pub watch: Watch,
    pub expected: Expected,
    pub tally: Tally,
    pub horizons: Horizons,
    /// Set once the run must start no more moves.
    pub stop: Option<Ending>,
    pub began: Duration,
    pub bytes_in_flight: u64,
    pub pinned: FxHashSet<(BlockKey, NodeId)>,
    pub pinned_bytes: FxHashMap<NodeId, u64>,
    rules: (Ceilings, bool),
    in_flight: FxHashMap<BlockKey, (Move, Booking)>,
    /// Nodes that refused a pinned replica although their settings did not show pinning.
    pinning: FxHashSet<NodeId>,
    /// Targets that the user has been told did not answer.
    silent: FxHashSet<NodeId>,
    next_move_at: Duration,
    listings: u32,
    next_listing_at: Duration,
    namenode_is_busy: bool,
}

impl<'a> Desk<'a> {
    pub fn new(
        cluster: &'a mut dyn Cluster,
        observer: &'a mut dyn Observer,
        settings: &'a RunSettings,
        snapshot: Snapshot,
    ) -> Self {
        let now = cluster.now();
        let mut traffic = Traffic::default();
        traffic.observed(&snapshot, now);
        // Without ceilings no node has room, so nothing moves until the rules are set.
        let rules = (Ceilings::default(), false);
        Self {
            guard: Guard::new(&snapshot, &rules.0, rules.1),
            ledger: Ledger::new(now, snapshot.replication),
            cluster,
            observer,
            settings,
            snapshot,
            traffic,
            watch: Watch::default(),
            expected: Expected::default(),
            tally: Tally::default(),
            horizons: Horizons::default(),
            stop: None,
            began: now,
            bytes_in_flight: 0,
            pinned: FxHashSet::default(),
            pinned_bytes: FxHashMap::default(),
            rules,
            in_flight: FxHashMap::default(),
            pinning: FxHashSet::default(),
            silent: FxHashSet::default(),
            next_move_at: now,
            listings: 0,
            next_listing_at: now,
            namenode_is_busy: false,
        }
    }

    pub fn now(&self) -> Duration {
        self.cluster.now()
    }

    pub fn set_rules(&mut self, ceilings: Ceilings, move_only_copies: bool) {
        self.rules = (ceilings, move_only_copies);
        self.renew_guard();
    }

    pub fn set_scan(&mut self, scan: Scan) {
        self.snapshot.scan = scan;
        self.renew_guard();
    }

    /// Takes in a new snapshot, and says whether any node joined, left or changed.
    pub fn observed(&mut self, snapshot: Snapshot, asked_at: Duration) -> bool {
        let shape = |node: &evenkeel_core::Node| (node.state, node.failed_volumes, node.storage.len());
        let changed = !self.snapshot.nodes.iter().map(shape).eq(snapshot.nodes.iter().map(shape));
        self.snapshot = Snapshot { scan: std::mem::take(&mut self.snapshot.scan), ..snapshot };
        self.ledger.reported(asked_at);
        if changed {
            self.ledger.expect_surplus(self.cluster.now());
        }
        self.traffic.observed(&self.snapshot, self.cluster.now());
        self.renew_guard();
        changed
    }

    fn renew_guard(&mut self) {
        self.pinning.iter().for_each(|node| self.snapshot.nodes[node.index()].pins_replicas = true);
        self.guard = Guard::new(&self.snapshot, &self.rules.0, self.rules.1);
    }

    pub fn moves_in_flight(&self) -> usize {
        self.in_flight.len()
    }

    /// The latest snapshot, as the moves under way will leave it.
    pub fn projected(&self) -> Snapshot {
        let mut snapshot = self.snapshot.clone();
        self.ledger.project(&mut snapshot, self.in_flight.values().map(|(order, _)| order), self.now());
        snapshot
    }

    /// When `--max-rate` next allows a move.
    pub fn next_move_at(&self) -> Duration {
        self.next_move_at
    }

    pub fn may_start(&self) -> bool {
        self.stop.is_none() && self.next_move_at <= self.now()
    }

    /// Starts the move if the guard approves and `--max-bytes` has room for it.
    pub fn start(
        &mut self,
        block: &Block,
        listed_at: Duration,
        ends: [NodeId; 3],
    ) -> Result<Option<Move>, Veto> {
        let order = self.guard.approve(block, ends, &self.ledger.as_of(listed_at))?;
        let (bytes, now) = (order.stored_bytes(), self.now());
        if self
            .settings
            .max_bytes
            .is_some_and(|most| self.tally.bytes_moved + self.bytes_in_flight + bytes > most)
        {
            self.stop.get_or_insert(Ending::ByteLimit);
            return Ok(None);
        }
        if let Some(rate) = self.settings.max_rate {
            // A little credit carries over, or the loop's own tick would slow the run.
            let from = self.next_move_at.max(now.saturating_sub(Duration::from_millis(100)));
            self.next_move_at = from + Duration::from_secs_f64(bytes as f64 / rate.max(1) as f64);
        }
        let timeout = self.settings.move_timeout + self.traffic.likely_duration(&order) * DEADLINE_FACTOR;
        self.ledger.started(&order, block);
        self.snapshot.scan.count(&order, false);
        self.in_flight.insert(order.block, (order, self.traffic.started(&order, now)));
        self.bytes_in_flight += bytes;
        self.cluster.send(Request::Move { order, timeout });
        Ok(Some(order))
    }

    pub fn ended(&mut self, key: BlockKey, outcome: &Outcome) -> Option<Move> {
        let (order, booking) = self.in_flight.remove(&key)?;
        let (bytes, now) = (order.stored_bytes(), self.now());
        self.bytes_in_flight -= bytes;
        self.ledger.ended(&order, outcome, now);
        self.traffic.ended(&order, booking, outcome, now);
        if *outcome != Outcome::Copied {
            self.snapshot.scan.count(&order, true);
        }
        match outcome {
            Outcome::Copied => {
                let topology = self.guard.topology();
                self.tally.moves += 1;
                self.tally.bytes_moved += bytes;
                if topology.rack(order.proxy) != topology.rack(order.target) {
                    self.tally.bytes_across_racks += bytes;
                }
                self.expected.copied(&order, now);
            }
            Outcome::Unknown => {
                self.tally.unanswered += 1;
                if self.silent.insert(order.target) {
                    let host = &self.snapshot.node(order.target).host;
                    self.observer.notice(&format!(
                        "{host} never answered a move; that block is left alone until its state is known"
                    ));
                }
            }
            Outcome::Refused(refusal, text) => self.refused(&order, *refusal, text),
        }
        Some(order)
    }

    fn refused(&mut self, order: &Move, refusal: Refusal, text: &str) {
        let refusals = self.tally.refusals.entry(refusal).or_default();
        refusals.count += 1;
        refusals.example = format!("{}: {text}", self.snapshot.node(order.target).host);
        if refusal == Refusal::Pinned {
            if order.proxy == order.source && self.pinned.insert((order.block, order.source)) {
                self.tally.pinned_bytes += order.stored_bytes();
                *self.pinned_bytes.entry(order.source).or_default() += order.stored_bytes();
            }
            if !self.snapshot.node(order.proxy).pins_replicas {
                self.pinning.insert(order.proxy);
                self.renew_guard();
            }
        }
    }

    pub fn may_list(&self) -> bool {
        let most = if self.namenode_is_busy { 1 } else { MOST_LISTINGS_AT_ONCE };
        self.listings < most && self.next_listing_at <= self.now()
    }

    pub fn is_listing(&self) -> bool {
        self.listings > 0
    }

    pub fn list(&mut self, listing: Listing) {
        self.listings += 1;
        self.tally.listings += 1;
        self.cluster.send(Request::List(listing));
    }

    pub fn listing_answered(&mut self) {
        self.listings = self.listings.saturating_sub(1);
    }

    pub fn listing_took(&mut self, latency: Duration) {
        let rest = rest_after_listing(latency, self.watch.health.call_queue);
        self.namenode_is_busy = rest.is_some();
        self.next_listing_at = self.next_listing_at.max(self.now() + rest.unwrap_or_default());
    }

    /// Learns from a block that has just been listed, by this node or by its path.
    pub fn saw(&mut self, block: &Block, listed_from: Option<NodeId>) {
        let now = self.now();
        self.horizons.saw([block]);
        self.ledger.saw(block, now);
        if self.guard.is_unhealthy(block)
            && !self.ledger.as_of(now).is_unsettled(block)
            && let Some(node) = listed_from.or(block.replicas.first().map(|replica| replica.node))
        {
            self.ledger.saw_unhealthy(block, node, now);
        }
    }
}
