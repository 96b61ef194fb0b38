//! Virtual time, in whole nanoseconds so that heartbeats never drift.

use std::collections::VecDeque;
use std::time::Duration;

use crate::queue::EventQueue;

pub type Nanos = u64;

pub const SECOND: Nanos = 1_000_000_000;
pub const NEVER: Nanos = Nanos::MAX;

pub fn nanos(seconds: f64) -> Nanos {
    (seconds * 1e9) as Nanos
}

pub fn seconds(time: Nanos) -> f64 {
    time as f64 / 1e9
}

/// The first of `first`, `first + period` and so on that is not before `now`.
pub fn next_beat(first: Nanos, period: Nanos, now: Nanos) -> Nanos {
    first.saturating_add(now.saturating_sub(first).div_ceil(period).saturating_mul(period))
}

pub struct Timers<T> {
    queue: EventQueue<T>,
    in_order: VecDeque<(Nanos, T)>,
}

impl<T> Timers<T> {
    pub fn new() -> Self {
        Self { queue: EventQueue::default(), in_order: VecDeque::new() }
    }

    pub fn at(&mut self, time: Nanos, event: T) {
        self.queue.at(Duration::from_nanos(time), event);
    }

    /// Cheaper for events that mostly come in order of time.
    pub fn in_turn(&mut self, time: Nanos, event: T) {
        match self.in_order.back() {
            Some(&(last, _)) if last > time => self.at(time, event),
            _ => self.in_order.push_back((time, event)),
        }
    }

    fn next_queued(&self) -> Nanos {
        self.queue.peek().map_or(NEVER, |(time, _)| time.as_nanos() as Nanos)
    }

    pub fn next_time(&self) -> Nanos {
        self.in_order.front().map_or(NEVER, |next| next.0).min(self.next_queued())
    }

    pub fn take(&mut self) -> Option<T> {
        let queued = self.next_queued();
        self.in_order.pop_front_if(|next| next.0 < queued).map(|next| next.1).or_else(|| self.queue.take())
    }
}
