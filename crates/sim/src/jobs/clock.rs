//! Virtual time, in whole nanoseconds so that heartbeats never drift.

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

pub struct Timers<T>(EventQueue<T>);

impl<T> Timers<T> {
    pub fn new() -> Self {
        Self(EventQueue::default())
    }

    pub fn at(&mut self, time: Nanos, event: T) {
        self.0.at(Duration::from_nanos(time), event);
    }

    pub fn next_time(&self) -> Nanos {
        self.0.peek().map_or(NEVER, |(time, _)| time.as_nanos() as Nanos)
    }

    pub fn take(&mut self) -> Option<T> {
        self.0.take()
    }
}
