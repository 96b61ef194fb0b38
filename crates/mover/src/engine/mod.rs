//! The loop. It has no rounds: whenever a move ends or a listing arrives, the work may start more.

mod tenure;
mod work;

use std::time::Duration;

use evenkeel_core::{DataOptions, PoolId, Snapshot, human};

pub(crate) use self::work::Work;
use self::work::{Pause, Settle};
use crate::desk::Desk;
use crate::pace::Pacer;
use crate::settle::Settling;
use crate::watch::Hold;
use crate::{ClusterError, Ending, ErrorKind, Event, Interrupt, LimitRecord, Progress, Request, look, scan};

/// How soon an interruption is noticed.
const TICK: Duration = Duration::from_millis(200);
const HEALTH_PERIOD: Duration = Duration::from_secs(3);
/// A storage report holds the NameNode's lock for a time that grows with the cluster.
const OBSERVE_PERIOD_PER_NODE: Duration = Duration::from_millis(15);
const OBSERVE_PERIODS: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(60));
const WAIT_FOR_NAMENODE: Duration = Duration::from_secs(900);
const WAIT_AFTER_INTERRUPT: Duration = Duration::from_secs(10);

/// A question that is asked again and again, one at a time.
#[derive(Default)]
struct Poll {
    asked_at: Duration,
    is_open: bool,
    is_urgent: bool,
}

impl Poll {
    fn is_due(&mut self, period: Duration, now: Duration) -> bool {
        let due = !self.is_open && (self.is_urgent || now >= self.asked_at + period);
        if due {
            *self = Self { asked_at: now, is_open: true, is_urgent: false };
        }
        due
    }
}

/// Holds the lock from [`begin`](Self::begin) until it is dropped.
pub(crate) struct Engine<'a> {
    pub desk: Desk<'a>,
    health: Poll,
    usage: Poll,
    hold: Option<(Hold, Duration)>,
    /// When a hold ended. No move starts until a snapshot from after that time has come.
    resumed_at: Option<Duration>,
    stopped_at: Option<Duration>,
    next_progress: Duration,
    pacer: Option<Pacer>,
    raised: Option<LimitRecord>,
}

impl Engine<'_> {
    /// For a call that waits for its own answer, and passes over every other.
    fn forget_polls(&mut self) {
        (self.health.is_open, self.usage.is_open) = (false, false);
        self.pacer.iter_mut().for_each(Pacer::forget_looks);
    }

    /// The latest snapshot with a survey and a scan, once the cluster is fit for them. Only while nothing
    /// moves. If the run fails or is interrupted, the usage is projected and there is no survey.
    pub fn surveyed(&mut self, pools: &[PoolId], data: &DataOptions) -> Snapshot {
        while !matches!(self.desk.stop, Some(Ending::Interrupted | Ending::Failed(_))) {
            self.forget_polls();
            let desk = &mut self.desk;
            let mut snapshot = desk.snapshot.clone();
            let correct = |block: &mut _| desk.ledger.drop_doomed(block);
            let scanned = look::survey_with(desk.cluster, &mut snapshot, pools, correct).and_then(|()| {
                let rules = scan::rules(desk.cluster)?;
                scan::scan_with(
                    desk.cluster,
                    &snapshot,
                    (data, &rules),
                    desk.horizons.clone(),
                    desk.observer,
                    correct,
                )
            });
            match scanned {
                Ok(scan) => {
                    snapshot.scan = scan.clone();
                    desk.set_scan(scan);
                    desk.watch.surveyed(&snapshot, desk.cluster.now());
                    if desk.stop.is_some() || desk.watch.hold(desk.now()).is_none() {
                        return snapshot;
                    }
                }
                Err(_) if desk.observer.interrupt() > Interrupt::None => {
                    desk.stop = Some(Ending::Interrupted)
                }
                Err(error) if desk.stop.is_some() => self.fail(error),
                Err(error) => self.troubled(error),
            }
            self.pause(Duration::from_secs(1));
        }
        self.desk.projected()
    }

    pub fn pause(&mut self, time: Duration) {
        self.drive(&mut Pause(self.desk.now() + time));
    }

    /// Waits until the NameNode's figures show the moves made since `desk.expected` was set.
    pub fn settle(&mut self) {
        let mut settle = Settle(Settling::Waiting);
        // A limit that the user set ends the moves, and the report should still show them.
        let limit = self.desk.stop.take_if(|stop| matches!(stop, Ending::ByteLimit | Ending::TimeLimit));
        self.run(&mut settle, true);
        if settle.0 == Settling::DeletionsStalled {
            let message = "the NameNode is not deleting the replicas that were moved; \
                           check dfs.namenode.startup.delay.block.deletion.sec, and run again once it has";
            self.fail(ClusterError::new(ErrorKind::Other, message));
        }
        self.desk.ledger.all_reported();
        self.desk.stop = self.desk.stop.take().or(limit);
    }

    /// Runs the work until it is done or the run must stop, and its last move has ended.
    pub fn drive(&mut self, work: &mut dyn Work) {
        self.run(work, false);
    }

    fn run(&mut self, work: &mut dyn Work, settling: bool) {
        self.stopped_at = None;
        self.usage.is_urgent |= settling;
        loop {
            let now = self.desk.now();
            self.check_limits(now, settling);
            self.check_hold(now);
            self.poll(now, settling);
            let is_fit = self.desk.stop.is_none() && self.hold.is_none() && self.resumed_at.is_none();
            if is_fit {
                work.start_moves(&mut self.desk);
            }
            let is_quiet = self.desk.moves_in_flight() == 0;
            let is_over = match self.desk.stop {
                Some(_) => is_quiet || self.is_abandoning(now),
                None => {
                    is_fit
                        && is_quiet
                        && !self.desk.is_listing()
                        && !self.usage.is_open
                        && work.is_done(&self.desk)
                }
            };
            if is_over || now >= self.next_progress {
                self.report_progress(work, now);
            }
            if is_over {
                return;
            }
            let paced = Some(self.desk.next_move_at()).filter(|&at| at > now);
            let mut deadline = paced.unwrap_or(Duration::MAX).min(now + TICK);
            // Whatever else has arrived is taken first, so that the choice of moves sees all the room.
            for _ in 0..1024 {
                let Some(event) = self.desk.cluster.next_event(deadline) else { break };
                self.handle(event, work);
                deadline = Duration::ZERO;
            }
        }
    }

    fn check_limits(&mut self, now: Duration, settling: bool) {
        let desk = &mut self.desk;
        if desk.observer.interrupt() > Interrupt::None && !matches!(desk.stop, Some(Ending::Failed(_))) {
            desk.stop = Some(Ending::Interrupted);
        }
        if !settling && desk.settings.max_time.is_some_and(|most| now - desk.began >= most) {
            desk.stop.get_or_insert(Ending::TimeLimit);
        }
    }

    /// Whether to leave without waiting for the moves in flight. Each then lands or fails; none is left half done.
    fn is_abandoning(&mut self, now: Duration) -> bool {
        let waited = now - *self.stopped_at.get_or_insert(now);
        match self.desk.observer.interrupt() {
            Interrupt::None => false,
            Interrupt::Gently => waited >= WAIT_AFTER_INTERRUPT,
            Interrupt::Now => true,
        }
    }

    fn check_hold(&mut self, now: Duration) {
        let Some(hold) = self.desk.watch.hold(now) else {
            if self.hold.take().is_some() {
                self.desk.observer.notice("carrying on");
                self.resumed_at = Some(now);
            }
            return;
        };
        let kind = std::mem::discriminant::<Hold>;
        if self.hold.as_ref().is_none_or(|(held, _)| kind(held) != kind(&hold)) {
            self.desk.observer.notice(&format!("standing back: {hold}"));
            self.hold = Some((hold.clone(), now));
        }
        let waited = self.hold.as_ref().map_or(Duration::ZERO, |(_, since)| now - *since);
        match hold {
            Hold::Unreachable(error) if waited >= WAIT_FOR_NAMENODE.min(self.desk.settings.patience) => {
                self.fail(error)
            }
            hold if waited >= self.desk.settings.patience => {
                let waited = human::duration(waited.as_secs_f64());
                self.fail(ClusterError::new(
                    ErrorKind::Other,
                    format!("gave up after {waited}: {hold}; run again once that is over"),
                ));
            }
            _ => {}
        }
    }

    fn poll(&mut self, now: Duration, settling: bool) {
        let desk = &mut self.desk;
        if self.health.is_due(HEALTH_PERIOD, now) {
            desk.cluster.send(Request::Health);
        }
        let period = (OBSERVE_PERIOD_PER_NODE * desk.snapshot.nodes.len() as u32)
            .clamp(OBSERVE_PERIODS.0, OBSERVE_PERIODS.1);
        let is_awaited = settling || self.resumed_at.is_some();
        if self.usage.is_due(if is_awaited { period / 8 } else { period }, now) {
            desk.cluster.send(Request::Observe);
        }
        if let Some(pacer) = &mut self.pacer {
            pacer.add_nodes(&desk.snapshot, &mut desk.traffic, now);
            pacer.look(desk.cluster, &desk.snapshot, &desk.traffic);
        }
        if desk.stop.is_none()
            && let Some(node) = desk.watch.report_due(now)
        {
            desk.cluster.send(Request::BlockReport(node));
        }
    }

    fn handle(&mut self, event: Event, work: &mut dyn Work) {
        let now = self.desk.now();
        match event {
            Event::Moved(key, outcome) => {
                if let Some(order) = self.desk.ended(key, &outcome) {
                    work.ended(&mut self.desk, &order, &outcome);
                }
            }
            Event::Listed(listing, blocks) => {
                self.desk.listing_answered();
                blocks.iter().flatten().for_each(|block| self.desk.saw(block, Some(listing.node)));
                self.health.is_urgent |= blocks.is_err();
                work.listed(&mut self.desk, listing, blocks);
            }
            Event::Observed(result) => {
                self.usage.is_open = false;
                match result {
                    Ok(snapshot) => {
                        let changed = self.desk.observed(*snapshot, self.usage.asked_at);
                        if self.hold.is_none() {
                            self.desk.ledger.forget_old(now);
                            let resumed = self.resumed_at.take_if(|at| *at <= self.usage.asked_at).is_some();
                            work.observed(&mut self.desk, changed || resumed);
                        }
                    }
                    Err(error) => self.troubled(error),
                }
            }
            Event::Health(result) => {
                self.health.is_open = false;
                match result {
                    Ok(health) => self.desk.watch.sampled(health, &self.desk.snapshot, now),
                    Err(error) => self.troubled(error),
                }
                if self.desk.moves_in_flight() > 0 {
                    self.refuse_upgrade();
                }
            }
            // A node that cannot be asked reports by itself when it comes back.
            Event::BlockReportAsked(..) => {}
            Event::Transfers(node, transfers) => {
                self.pacer
                    .iter_mut()
                    .for_each(|pacer| pacer.answered(node, transfers, &mut self.desk.traffic, now));
            }
            Event::Notice(text) => {
                self.health.is_urgent = true;
                self.desk.observer.notice(&text);
            }
            Event::Halt(error) => self.fail(error),
        }
    }

    pub fn refuse_upgrade(&mut self) {
        if self.desk.watch.health.upgrading && !self.desk.settings.during_upgrade {
            let message = "an upgrade is not finalized, so DataNodes keep what they delete and a move would free nothing; \
                           finalize it, or pass --run-during-upgrade";
            self.fail(ClusterError::new(ErrorKind::Upgrading, message));
        }
    }

    /// Stands back from an error that may pass, and stops for one that will not.
    pub fn troubled(&mut self, error: ClusterError) {
        match error.kind {
            ErrorKind::Unreachable | ErrorKind::SafeMode => self.desk.watch.failed(error),
            _ => self.fail(error),
        }
    }

    pub fn fail(&mut self, error: ClusterError) {
        if !matches!(self.desk.stop, Some(Ending::Failed(_))) {
            self.desk.stop = Some(Ending::Failed(error));
        }
    }

    fn report_progress(&mut self, work: &dyn Work, now: Duration) {
        let desk = &mut self.desk;
        self.next_progress = now + TICK;
        desk.observer.progress(Progress {
            elapsed: now - desk.began,
            moves: desk.tally.moves,
            bytes_moved: desk.tally.bytes_moved,
            bytes_left: work.bytes_left() + desk.bytes_in_flight,
            bytes_in_flight: desk.bytes_in_flight,
            least_seconds_left: work.least_seconds_left(),
        });
    }
}
