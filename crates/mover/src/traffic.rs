//! How many moves each node carries: enough to keep its limit busy, and no more.
//!
//! A DataNode has one throttle and one pool of permits for sending and receiving together. Each
//! move books a part of the slower end's limit at both ends, and a node takes moves until its limit
//! is booked. So a fast node fed by slow ones takes more moves than one fed by its equals.

use std::time::Duration;

use evenkeel_core::{Cause, Move, NodeId, Snapshot};

use crate::{Outcome, Refusal};

/// Enough that a node stays busy while one move ends and the next begins.
const MOVES_PER_NODE: f64 = 4.0;
/// Small blocks spend their time on connecting, so more of them run at once.
const MOST_SMALL_MOVES: f64 = 32.0;
const SECONDS_TO_SET_UP: f64 = 0.05;
/// A node is given up on at this many strikes in a row, and tried again after `RETIREMENT`.
const STRIKES_TO_RETIRE: u32 = 10;
const RETIREMENT: Duration = Duration::from_secs(600);
/// A paced node may start this far ahead of its rate, which covers the loop's own delays.
const PACE_AHEAD: Duration = Duration::from_millis(600);
const MOST_SECONDS: f64 = 86_400.0;
const SUCCESSES_PER_PERMIT: u32 = 16;
/// Long enough to span a few moves and the throttle's own period.
const RATE_WINDOW: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
struct Port {
    /// Bytes per second.
    limit: f64,
    booked: f64,
    moves: u32,
    permits: u32,
    successes: u32,
    strikes: u32,
    rests_until: Duration,
    retired: Option<Cause>,
    /// Seconds that its moves have lately taken.
    usual_seconds: f64,
    /// For a limit that could not be read: when the present measurement began, and the bytes since.
    window: Option<(Duration, u64)>,
    limit_is_read: bool,
    pace: Option<Pace>,
    moves_started: u64,
    last_ended: Option<Duration>,
}

/// A DataNode cannot slow one move down, so a paced node is held to its rate by the gaps between moves.
#[derive(Clone, Copy, Debug)]
struct Pace {
    capacity: f64,
    volumes: u32,
    rate: f64,
    /// When the moves started so far will have been paid for, at that rate.
    paid_at: Duration,
}

#[derive(Default)]
pub(crate) struct Traffic {
    ports: Vec<Port>,
}

/// What a move in flight has booked.
#[derive(Clone, Copy)]
pub(crate) struct Booking {
    rate: f64,
    started: Duration,
}

impl Traffic {
    pub fn observed(&mut self, snapshot: &Snapshot, now: Duration) {
        for (at, (node, limit)) in snapshot.nodes.iter().zip(snapshot.balance_limits()).enumerate() {
            if at == self.ports.len() {
                let permits = node.move_permits.unwrap_or(u32::MAX).max(1);
                self.ports.push(Port { limit: limit as f64, permits, ..Port::default() });
            }
            let port = &mut self.ports[at];
            port.limit_is_read = node.balance_limit.is_some();
            if port.limit_is_read {
                port.limit = (limit as f64).min(port.pace.map_or(f64::MAX, |pace| pace.capacity));
            }
            // A node that comes back has been restarted, and deserves a new start.
            if !node.in_service() || (port.retired.is_some() && port.rests_until <= now) {
                port.pardon(now);
            }
        }
    }

    /// A node may have been full only of the space that moves in flight reserve.
    pub fn retry_full_disks(&mut self, now: Duration) {
        self.ports
            .iter_mut()
            .filter(|port| port.retired == Some(Cause::DiskFull))
            .for_each(|port| port.pardon(now));
    }

    pub fn pace(&mut self, node: NodeId, capacity: f64, volumes: u32, now: Duration) {
        let port = &mut self.ports[node.index()];
        port.pace = Some(Pace { capacity, volumes, rate: capacity, paid_at: now });
        port.limit = capacity;
    }

    /// Sets a paced node's rate. When it falls, the next move waits as if `block_bytes` had just started.
    pub fn allow(&mut self, node: NodeId, rate: f64, block_bytes: u64, now: Duration) {
        if let Some(pace) = &mut self.ports[node.index()].pace {
            let owed = pace.paid_at.saturating_sub(now).as_secs_f64() * pace.rate;
            let owed = match rate {
                rate if rate < pace.rate => owed.max(block_bytes as f64),
                rate if rate >= pace.capacity && rate > pace.rate => 0.0,
                _ => owed,
            };
            (pace.rate, pace.paid_at) =
                (rate, now + Duration::from_secs_f64((owed / rate).min(MOST_SECONDS)));
        }
    }

    /// For [`moves_since`](Self::moves_since). A move's thread outlives its answer by a moment.
    pub fn mark(&self, node: NodeId, now: Duration) -> u64 {
        let port = &self.ports[node.index()];
        let lingering = port.last_ended.is_some_and(|at| now < at + Duration::from_millis(50));
        port.moves_started.saturating_sub(u64::from(port.moves) + u64::from(lingering))
    }

    /// The moves that the node has carried at any time since the mark.
    pub fn moves_since(&self, node: NodeId, mark: u64) -> u32 {
        (self.ports[node.index()].moves_started - mark) as u32
    }

    pub fn limit(&self, node: NodeId) -> f64 {
        self.ports[node.index()].limit
    }

    /// The part of the node's limit that is booked.
    pub fn load(&self, node: NodeId) -> f64 {
        let port = &self.ports[node.index()];
        port.booked / port.limit
    }

    pub fn is_full(&self, node: NodeId) -> bool {
        self.ports[node.index()].is_full()
    }

    pub fn is_open(&self, node: NodeId, now: Duration) -> bool {
        let port = &self.ports[node.index()];
        let is_paid = port.pace.is_none_or(|pace| pace.paid_at <= now + PACE_AHEAD);
        !port.is_full() && port.rests_until <= now && port.retired.is_none() && is_paid
    }

    pub fn retired(&self, node: NodeId) -> Option<Cause> {
        self.ports[node.index()].retired
    }

    /// The seconds that a move takes if both its ends are busy.
    pub fn seconds(&self, proxy: NodeId, target: NodeId, bytes: u64) -> f64 {
        bytes as f64 / self.rate(proxy, target, bytes)
    }

    /// As [`seconds`](Self::seconds), or longer where disks or links have proved slower than the limits.
    pub fn likely_duration(&self, order: &Move) -> Duration {
        let usual = |node: NodeId| self.ports[node.index()].usual_seconds;
        let seconds = self
            .seconds(order.proxy, order.target, order.bytes)
            .max(usual(order.proxy))
            .max(usual(order.target));
        Duration::from_secs_f64(seconds.min(MOST_SECONDS))
    }

    pub fn started(&mut self, order: &Move, now: Duration) -> Booking {
        let rate = self.rate(order.proxy, order.target, order.bytes);
        for node in [order.proxy, order.target] {
            let port = &mut self.ports[node.index()];
            port.booked += rate;
            port.moves += 1;
            port.moves_started += 1;
            if let Some(pace) = &mut port.pace {
                let seconds = (order.bytes as f64 / pace.rate).min(MOST_SECONDS);
                pace.paid_at = pace.paid_at.max(now) + Duration::from_secs_f64(seconds);
            }
            if !port.limit_is_read && port.is_full() {
                port.window.get_or_insert((now, 0));
            }
        }
        Booking { rate, started: now }
    }

    pub fn ended(&mut self, order: &Move, booking: Booking, outcome: &Outcome, now: Duration) {
        let seconds = (now - booking.started).as_secs_f64();
        let Ok([proxy, target]) = self.ports.get_disjoint_mut([order.proxy.index(), order.target.index()])
        else {
            return;
        };
        for port in [&mut *proxy, &mut *target] {
            if *outcome == Outcome::Copied {
                port.succeeded(order.bytes, seconds, now);
            }
            port.moves -= 1;
            port.last_ended = Some(now);
            port.booked = if port.moves == 0 { 0.0 } else { port.booked - booking.rate };
        }
        match outcome {
            Outcome::Copied | Outcome::Refused(Refusal::Pinned, _) => {}
            Outcome::Unknown => {
                target.strike(5, now);
                proxy.strike(2, now);
            }
            Outcome::Refused(Refusal::TargetBusy, _) => target.out_of_permits(now),
            Outcome::Refused(Refusal::ProxyBusy, _) => proxy.out_of_permits(now),
            Outcome::Refused(Refusal::NoSpace, _) => target.retire(Cause::DiskFull, now),
            Outcome::Refused(Refusal::Outdated, _) => target.strike(1, now),
            Outcome::Refused(Refusal::ProxyFailed, _) => proxy.strike(2, now),
            Outcome::Refused(Refusal::TargetUnreachable | Refusal::Denied | Refusal::Other, _) => {
                target.strike(2, now)
            }
        }
    }

    fn rate(&self, proxy: NodeId, target: NodeId, bytes: u64) -> f64 {
        let slower = self.limit(proxy).min(self.limit(target));
        // Unthrottled, one move fills a volume, and fewer moves make way for a client sooner.
        let streams = |node: NodeId| {
            self.ports[node.index()].pace.map_or(MOVES_PER_NODE, |pace| f64::from(pace.volumes))
        };
        let streams = streams(proxy).min(streams(target)).min(MOST_SMALL_MOVES);
        (bytes as f64 / SECONDS_TO_SET_UP).clamp(slower / MOST_SMALL_MOVES, slower / streams)
    }
}

impl Port {
    fn is_full(&self) -> bool {
        self.booked >= self.limit * 0.999 || self.moves >= self.permits
    }

    fn succeeded(&mut self, bytes: u64, seconds: f64, now: Duration) {
        self.strikes = 0;
        self.usual_seconds += (seconds - self.usual_seconds) / 4.0;
        // Permits that another tool held may be free again.
        self.successes += 1;
        if self.successes.is_multiple_of(SUCCESSES_PER_PERMIT) {
            self.permits = self.permits.saturating_add(1);
        }
        if let Some((since, carried)) = &mut self.window {
            *carried += bytes;
            if now - *since >= RATE_WINDOW {
                let seen = *carried as f64 / (now - *since).as_secs_f64();
                // A node that was not kept busy shows only that its limit is at least this.
                let was_busy = self.booked >= self.limit * 0.7;
                self.limit = if was_busy { self.limit.midpoint(seen) } else { self.limit.max(seen) }.max(1.0);
                self.window = None;
            }
        }
    }

    fn out_of_permits(&mut self, now: Duration) {
        self.permits = self.moves.max(1);
        if self.moves == 0 {
            self.strike(1, now);
        }
    }

    /// Moves that fail together count once.
    fn strike(&mut self, weight: u32, now: Duration) {
        if self.rests_until <= now {
            self.strikes += weight;
            self.rests_until = now + Duration::from_millis(250 << self.strikes.min(6));
            if self.strikes >= STRIKES_TO_RETIRE {
                self.retire(Cause::Unresponsive, now);
            }
        }
    }

    fn pardon(&mut self, now: Duration) {
        (self.retired, self.strikes, self.rests_until) = (None, 0, now);
    }

    fn retire(&mut self, cause: Cause, now: Duration) {
        (self.retired, self.rests_until) = (Some(cause), now + RETIREMENT);
    }
}
