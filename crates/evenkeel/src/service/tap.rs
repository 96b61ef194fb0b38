//! Lends the service's cluster to a session, and lets the attendant see what passes during a run.

use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::PoolId;
use evenkeel_mover::{Cluster, ClusterError, Event, File, LimitRecord, Lock, Request};

use super::attendant::Attendant;

const TICK: Duration = Duration::from_millis(200);

pub struct Tap<'a> {
    pub cluster: &'a mut dyn Cluster,
    pub attendant: Option<&'a Attendant<'a>>,
}

impl Cluster for Tap<'_> {
    fn now(&self) -> Duration {
        self.cluster.now()
    }

    fn send(&mut self, request: Request) {
        if let (Some(attendant), Request::Move { order, .. }) = (self.attendant, &request) {
            attendant.sent(order);
        }
        self.cluster.send(request);
    }

    fn next_event(&mut self, deadline: Duration) -> Option<Event> {
        let event = self.cluster.next_event(deadline);
        if let Some(attendant) = self.attendant {
            event.iter().for_each(|event| attendant.heard(event));
            attendant.attend(self.cluster);
        }
        event
    }

    /// The last holder may have let go because it was paused.
    fn lock(&mut self, pools: &[PoolId]) -> Result<Lock, ClusterError> {
        let lock = self.cluster.lock(pools)?;
        self.attendant.iter().for_each(|attendant| attendant.locked(&lock, self.cluster));
        Ok(lock)
    }

    /// The mover waits only briefly for its moves after an interruption. The next run may start at
    /// once, and must not meet them.
    fn unlock(&mut self) {
        while self.attendant.is_some_and(Attendant::awaits_moves) {
            self.next_event(self.now() + TICK);
        }
        self.attendant.iter().for_each(|attendant| attendant.pass_on_pause(self.cluster));
        self.cluster.unlock();
    }

    fn set_balance_limit(&mut self, bytes_per_second: u64) -> Result<(), ClusterError> {
        self.cluster.set_balance_limit(bytes_per_second)
    }

    fn limit_record(&mut self) -> Result<Option<LimitRecord>, ClusterError> {
        self.cluster.limit_record()
    }

    fn set_limit_record(&mut self, record: Option<LimitRecord>) -> Result<(), ClusterError> {
        self.cluster.set_limit_record(record)
    }

    fn record(&mut self, name: &str) -> Result<Option<String>, ClusterError> {
        self.cluster.record(name)
    }

    fn set_record(&mut self, name: &str, text: Option<&str>) -> Result<(), ClusterError> {
        self.cluster.set_record(name, text)
    }

    fn walk_after(
        &mut self,
        pool: PoolId,
        path: &str,
        after: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError> {
        self.cluster.walk_after(pool, path, after, visit)
    }
}
