//! What a run takes from the cluster and must give back: the lock, and the DataNodes' limit.

use std::time::Duration;

use evenkeel_core::{PoolId, Snapshot};

use super::{Engine, Poll};
use crate::desk::Desk;
use crate::pace::Pacer;
use crate::{Cluster, ClusterError, ErrorKind, Lock, Observer, RunSettings, limit, look};

impl<'a> Engine<'a> {
    /// Takes the lock of the pools that `pools` picks, and waits until the cluster is fit for moves.
    pub fn begin(
        cluster: &'a mut dyn Cluster,
        observer: &'a mut dyn Observer,
        settings: &'a RunSettings,
        pools: impl FnOnce(&Snapshot) -> Result<Vec<PoolId>, ClusterError>,
    ) -> Result<(Self, Vec<PoolId>), ClusterError> {
        let mut snapshot = look::observe(cluster)?;
        let pools = pools(&snapshot)?;
        let health = look::health(cluster, &mut snapshot.notes)?;
        if health.safe_mode {
            let message =
                "the NameNode is in safe mode; wait until it leaves (`hdfs dfsadmin -safemode wait`)";
            return Err(ClusterError::new(ErrorKind::SafeMode, message));
        }
        let now = cluster.now();
        let poll = || Poll { asked_at: now, ..Poll::default() };
        let mut engine = Self {
            desk: Desk::new(cluster, observer, settings, snapshot),
            health: poll(),
            usage: poll(),
            hold: None,
            resumed_at: None,
            stopped_at: None,
            next_progress: now,
            pacer: None,
            raised: None,
        };
        // A failover before the run began shows as stale volumes, if it still matters.
        engine.desk.watch.health.failovers = health.failovers;
        engine.desk.watch.sampled(health, &engine.desk.snapshot, now);
        engine.take_lock(&pools)?;
        engine.forget_polls();
        if engine.desk.stop.is_none()
            && let Some(record) = engine.desk.cluster.limit_record()?
        {
            limit::restore(engine.desk.cluster, record, false, engine.desk.observer)?;
            engine.resumed_at = Some(engine.desk.now());
        }
        engine.pause(Duration::ZERO);
        Ok((engine, pools))
    }

    /// Starts pacing if the user asked for it. `snapshot` has the hardware that the user gave.
    pub fn start_pacing(&mut self, snapshot: &Snapshot, pools: &[PoolId]) -> Result<(), ClusterError> {
        if !self.desk.settings.pace || self.pacer.is_some() || self.desk.stop.is_some() {
            return Ok(());
        }
        if pools.len() < snapshot.pools.len() {
            let message = "--pace auto changes the limit for every block pool, so it needs all their locks; drop --blockpools";
            return Err(ClusterError::new(ErrorKind::Configuration, message));
        }
        self.forget_polls();
        let desk = &mut self.desk;
        let old = limit::old_limit(desk.cluster, snapshot, desk.observer)?;
        let pacer = self.pacer.insert(Pacer::new(old, snapshot.block_size, desk.now()));
        pacer.add_nodes(snapshot, &mut desk.traffic, desk.cluster.now());
        self.raised = limit::to_raise(snapshot, old);
        self.raised.map_or(Ok(()), |record| limit::raise(desk.cluster, record, desk.observer))
    }

    fn take_lock(&mut self, pools: &[PoolId]) -> Result<(), ClusterError> {
        // A live holder shows itself within a few seconds, and is then refused in one line.
        let mut say_at = Some(self.desk.now() + Duration::from_secs(8));
        while let Lock::Waiting { holder } = self.desk.cluster.lock(pools)? {
            if say_at.take_if(|at| *at <= self.desk.now()).is_some() {
                self.desk.observer.notice(&format!(
                    "{holder} holds the lock and seems dead; waiting out its lease, about a minute"
                ));
            }
            self.pause(Duration::from_secs(1));
            if self.desk.stop.is_some() {
                break;
            }
            // The dead holder's last moves have changed the figures.
            self.resumed_at = Some(self.desk.now());
        }
        Ok(())
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        if let Some(record) = self.raised
            && let Err(error) = limit::restore(self.desk.cluster, record, true, self.desk.observer)
        {
            self.desk.observer.notice(&format!(
                "the DataNodes' limit may still be raised ({error}); the next run restores it"
            ));
        }
        self.desk.cluster.unlock();
    }
}
