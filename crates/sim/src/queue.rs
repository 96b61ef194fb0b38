//! Virtual time, and the events that wait for it.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::time::Duration;

/// Events come out in order of time, and those due together in the order they went in.
pub struct EventQueue<T> {
    now: Duration,
    scheduled: u64,
    waiting: BinaryHeap<Entry<T>>,
}

impl<T> Default for EventQueue<T> {
    fn default() -> Self {
        Self { now: Duration::ZERO, scheduled: 0, waiting: BinaryHeap::new() }
    }
}

impl<T> EventQueue<T> {
    pub fn now(&self) -> Duration {
        self.now
    }

    /// A time in the past means now.
    pub fn at(&mut self, time: Duration, event: T) {
        self.scheduled += 1;
        self.waiting.push(Entry { order: (time.max(self.now), self.scheduled), event });
    }

    pub fn after(&mut self, delay: Duration, event: T) {
        self.at(self.now.saturating_add(delay), event);
    }

    pub fn peek(&self) -> Option<(Duration, &T)> {
        self.waiting.peek().map(|entry| (entry.order.0, &entry.event))
    }

    /// Takes the next event without moving the clock.
    pub fn take(&mut self) -> Option<T> {
        self.waiting.pop().map(|entry| entry.event)
    }

    /// The clock never goes back.
    pub fn advance_to(&mut self, time: Duration) {
        self.now = self.now.max(time);
    }
}

struct Entry<T> {
    order: (Duration, u64),
    event: T,
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.order.cmp(&self.order)
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<T> Eq for Entry<T> {}
