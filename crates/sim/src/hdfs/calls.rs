//! The balancer's calls, and the NameNode's answers.

use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::{NodeId, NodeState, PoolId, Snapshot};
use evenkeel_mover::{Cluster, ClusterError, ErrorKind, Event, File, Health, LimitRecord, Lock, Request};

use super::{ModelCluster, Timer};

impl Cluster for ModelCluster {
    fn now(&self) -> Duration {
        self.timers.now()
    }

    fn send(&mut self, request: Request) {
        match request {
            Request::Move { order, timeout } => self.send_order(order, timeout),
            call => self.set_timer(2..6, Timer::Call(self.client.number, Box::new(call))),
        }
    }

    fn next_event(&mut self, deadline: Duration) -> Option<Event> {
        while self.client.inbox.is_empty() && self.step(deadline) {}
        let event = self.client.inbox.pop_front()?;
        match &event {
            Event::Observed(Ok(snapshot)) => self.judge.shown(snapshot, self.timers.now()),
            Event::Halt(_) => self.judge.halted = true,
            _ => {}
        }
        Some(event)
    }

    fn lock(&mut self, pools: &[PoolId]) -> Result<Lock, ClusterError> {
        self.out_of_safe_mode()?;
        if self.lasts(self.until.other_balancer) {
            let message = "another balancer holds the lock; wait for it to finish";
            return Err(ClusterError::new(ErrorKind::LockHeld, message));
        }
        if self.lasts(self.until.dead_lease) {
            return Ok(Lock::Waiting { holder: "an earlier balancer".to_owned() });
        }
        self.client.locked.extend(pools);
        self.judge.halted = false;
        Ok(Lock::Taken)
    }

    fn unlock(&mut self) {
        self.client.locked.clear();
    }

    fn set_balance_limit(&mut self, bytes_per_second: u64) -> Result<(), ClusterError> {
        self.reachable()?;
        for index in 0..self.nodes.len() {
            self.nodes[index].ordered_limit = Some(bytes_per_second);
            self.set_timer(1..3000, Timer::NewLimit(NodeId::at(index)));
        }
        Ok(())
    }

    fn limit_record(&mut self) -> Result<Option<LimitRecord>, ClusterError> {
        self.reachable().map(|()| self.limit_record)
    }

    fn set_limit_record(&mut self, record: Option<LimitRecord>) -> Result<(), ClusterError> {
        self.out_of_safe_mode().map(|()| self.limit_record = record)
    }

    fn record(&mut self, name: &str) -> Result<Option<String>, ClusterError> {
        self.reachable()?;
        Ok(self.records.get(name).cloned())
    }

    fn set_record(&mut self, name: &str, text: Option<&str>) -> Result<(), ClusterError> {
        self.out_of_safe_mode()?;
        match text {
            Some(text) => self.records.insert(name.to_owned(), text.to_owned()),
            None => self.records.remove(name),
        };
        Ok(())
    }

    fn walk_after(
        &mut self,
        pool: PoolId,
        path: &str,
        after: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError> {
        self.reachable()?;
        self.walk_files(pool, path, after, visit)
    }
}

impl ModelCluster {
    pub(super) fn answer(&mut self, request: Request) {
        let event = match request {
            Request::Observe => Event::Observed(self.reachable().map(|()| Box::new(self.observe()))),
            Request::Health => Event::Health(self.reachable().map(|()| self.health())),
            Request::List(listing) => {
                let allowed = self.out_of_safe_mode().and_then(|()| self.known(listing.node));
                Event::Listed(listing, allowed.and_then(|()| self.list(listing)))
            }
            Request::BlockReport(node) => Event::BlockReportAsked(node, self.ask_for_block_report(node)),
            Request::Transfers(node) => {
                Event::Transfers(node, self.nodes.get(node.index()).and_then(|it| it.transfers()))
            }
            Request::Move { order, timeout } => return self.send_order(order, timeout),
        };
        self.client.inbox.push_back(event);
    }

    pub(super) fn take_new_limit(&mut self, node: NodeId) {
        if let Some(limit) = self.datanode(node).ordered_limit.take() {
            self.datanode(node).node.balance_limit = Some(limit);
            self.throttles.set_speed(self.timers.now(), node.index(), limit as f64);
        }
    }

    fn reachable(&self) -> Result<(), ClusterError> {
        if self.client.login_expired {
            Err(login_expired())
        } else if self.lasts(self.until.unreachable) {
            Err(ClusterError::new(ErrorKind::Unreachable, "no NameNode is active; try again shortly"))
        } else {
            Ok(())
        }
    }

    fn out_of_safe_mode(&self) -> Result<(), ClusterError> {
        self.reachable()?;
        if self.lasts(self.until.safe_mode) {
            let message = "the NameNode is in safe mode; wait until it leaves";
            return Err(ClusterError::new(ErrorKind::SafeMode, message));
        }
        Ok(())
    }

    fn known(&self, node: NodeId) -> Result<(), ClusterError> {
        let message = || format!("there is no DataNode {}; observe the cluster again", node.0);
        self.nodes
            .get(node.index())
            .map(drop)
            .ok_or_else(|| ClusterError::new(ErrorKind::NotFound, message()))
    }

    fn observe(&mut self) -> Snapshot {
        let now = self.timers.now();
        let mut nodes: Vec<_> = self.nodes.iter_mut().map(|datanode| datanode.as_reported(now)).collect();
        if self.options.unreadable_limits {
            for node in &mut nodes {
                (node.balance_limit, node.move_permits) = (None, None);
            }
        }
        Snapshot { nodes, ..self.settings.clone() }
    }

    fn health(&self) -> Health {
        let owing = (self.nodes.iter())
            .filter(|datanode| datanode.owes_block_report && datanode.node.state != NodeState::Dead);
        let volumes = owing.flat_map(|datanode| &datanode.node.storage).map(|storage| storage.volumes.max(1));
        Health {
            missing_blocks: self.repairs.missing.len() as u64,
            under_replicated_blocks: self.repairs.short.len() as u64,
            pending_deletions: self.pending_deletions,
            safe_mode: self.lasts(self.until.safe_mode),
            upgrading: self.lasts(self.until.upgrading),
            failovers: self.failovers,
            stale_volumes: Some(volumes.map(u64::from).sum()),
            call_queue: Some(self.options.call_queue),
        }
    }

    fn ask_for_block_report(&mut self, node: NodeId) -> Result<(), ClusterError> {
        self.known(node)?;
        let datanode = &self.nodes[node.index()];
        if !datanode.running {
            let message = format!("{} does not answer; check that its DataNode runs", datanode.node.host);
            return Err(ClusterError::new(ErrorKind::Other, message));
        }
        self.stats.block_reports += 1;
        self.set_timer(200..2000, Timer::BlockReport(node));
        Ok(())
    }
}

pub(super) fn login_expired() -> ClusterError {
    ClusterError::new(ErrorKind::Denied, "the login has run out; log in again")
}
