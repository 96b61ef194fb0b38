//! How sure we are that a pool's lock is still ours.

use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

/// Others may take the lock 60 s after its last renewal. The rest is margin.
const TRUSTED_FOR: Duration = Duration::from_secs(50);
const POLL: Duration = Duration::from_millis(200);

/// Both clocks, since the monotonic one stands still while the machine sleeps.
#[derive(Clone, Copy)]
pub struct Moment(Instant, SystemTime);

impl Moment {
    pub fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    pub fn elapsed(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

/// When the last successful renewal was sent; `None` without the lock.
#[derive(Default)]
pub struct Lease(Mutex<Option<Moment>>);

impl Lease {
    pub fn confirm(&self, sent: Moment) {
        *self.0.lock() = Some(sent);
    }

    pub fn end(&self) {
        *self.0.lock() = None;
    }

    pub fn is_held(&self) -> bool {
        self.0.lock().is_some()
    }

    pub fn is_sure(&self) -> bool {
        self.0.lock().is_some_and(|sent| sent.elapsed() < TRUSTED_FOR)
    }

    /// False if the lock is not ours. While that is in doubt, waits for the next renewal to tell.
    pub async fn wait_until_sure(&self) -> bool {
        while self.is_held() && !self.is_sure() {
            tokio::time::sleep(POLL).await;
        }
        self.is_sure()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renewal_as_old_as_the_soft_limit_is_not_trusted() {
        let lease = Lease::default();
        lease.confirm(Moment::now());
        assert!(lease.is_sure());
        lease.confirm(Moment(Instant::now(), SystemTime::now() - Duration::from_secs(60)));
        assert!(lease.is_held() && !lease.is_sure());
    }
}
