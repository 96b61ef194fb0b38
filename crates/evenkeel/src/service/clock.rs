//! The time that the service goes by.

use std::time::Duration;

use jiff::Timestamp;

pub trait Clock {
    fn now(&self) -> Timestamp;

    fn sleep(&self, time: Duration);

    /// Zero for a time that is yet to come, as after the clock is set back.
    fn since(&self, then: Timestamp) -> Duration {
        self.now().duration_since(then).try_into().unwrap_or_default()
    }

    /// Zero for a time that has passed.
    fn until(&self, then: Timestamp) -> Duration {
        self.now().duration_until(then).try_into().unwrap_or_default()
    }
}

pub struct WallClock;

impl Clock for WallClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn sleep(&self, time: Duration) {
        std::thread::sleep(time);
    }
}
