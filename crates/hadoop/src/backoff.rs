//! Leaves something optional alone for a while after it was last tried.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Backoff(Mutex<Option<Instant>>);

impl Backoff {
    pub fn start(&self) {
        *self.0.lock() = Some(Instant::now());
    }

    pub fn is_waiting(&self) -> bool {
        self.0.lock().is_some_and(|tried| tried.elapsed() < PAUSE)
    }
}
