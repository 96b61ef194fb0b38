//! What each fault does to the model.

use std::time::Duration;

use evenkeel_core::{DEFAULT_BALANCE_LIMIT, Node, NodeId, NodeState, PoolId, Replica, StorageType};
use evenkeel_mover::{ClusterError, ErrorKind, Event};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::blocks::{Form, Held, Holders, Stage};
use super::calls::login_expired;
use super::transfer::Stall;
use super::{Fault, ModelCluster, Timer};

const STALE_AFTER: Duration = Duration::from_secs(30);
const DEAD_AFTER: Duration = Duration::from_secs(630);
/// A node sends a full block report unasked every six hours.
const BLOCK_REPORT_MILLIS: u64 = 6 * 3600 * 1000;
/// Time for deletions and heartbeats to catch up.
const AFTERMATH: Duration = Duration::from_secs(15);

impl ModelCluster {
    pub fn schedule(&mut self, time: Duration, fault: Fault) {
        let lasting = match fault {
            Fault::Kill(_) | Fault::FailVolume(_) => DEAD_AFTER,
            Fault::Failover { outage: lasting }
            | Fault::SafeMode { lasting }
            | Fault::Upgrade { lasting }
            | Fault::RejectTokens { lasting, .. }
            | Fault::OtherBalancer { lasting }
            | Fault::Stall { delay: Some(lasting), .. } => lasting,
            _ => Duration::ZERO,
        };
        self.expect_quiet_at(time.max(self.timers.now()).saturating_add(lasting));
        self.timers.at(time, Timer::Fault(Box::new(fault)));
    }

    /// When the scheduled faults will have run their course. Re-replication pushes it back as it
    /// goes, so run until it stops changing, or call [`run_until_quiet`](Self::run_until_quiet).
    pub fn faults_over_at(&self) -> Duration {
        self.faults_over_at
    }

    pub fn run_until_quiet(&mut self) {
        self.run_until(self.after(AFTERMATH));
        while self.lasts(self.faults_over_at) {
            self.run_until(self.faults_over_at);
        }
    }

    pub(super) fn expect_quiet_at(&mut self, time: Duration) {
        self.faults_over_at = self.faults_over_at.max(time.saturating_add(AFTERMATH));
    }

    pub(super) fn strike(&mut self, fault: Fault) {
        let now = self.timers.now();
        match fault {
            Fault::Kill(node)
            | Fault::Restart(node)
            | Fault::Decommission(node)
            | Fault::FailVolume(node)
            | Fault::Clients { node, .. }
            | Fault::OtherData { node, .. }
                if node.index() >= self.nodes.len() => {}
            Fault::Clients { node, connections } => self.datanode(node).node.connections = Some(connections),
            Fault::Kill(node) => self.kill(node),
            Fault::Restart(node) => self.restart(node),
            Fault::Decommission(node) => self.decommission(node),
            Fault::Join(node) => {
                let limit = node.balance_limit.filter(|&limit| limit > 0).unwrap_or(DEFAULT_BALANCE_LIMIT);
                self.add_node(Node { blocks: Some(0), ..*node }, limit);
                self.retry_repairs();
            }
            Fault::Failover { outage } => self.fail_over(outage),
            Fault::SafeMode { lasting } => {
                self.until.safe_mode = self.until.safe_mode.max(self.after(lasting))
            }
            Fault::Upgrade { lasting } => {
                self.until.upgrading = self.until.upgrading.max(self.after(lasting))
            }
            Fault::Write { blocks } => (0..blocks).for_each(|_| self.write_block()),
            Fault::Append { blocks } => {
                for id in self.some_blocks(blocks, |form| form.stripe.is_none()) {
                    self.blocks.edit(id).generation += 1;
                    self.touched.insert(id, now);
                }
            }
            Fault::Delete { blocks } => {
                self.some_blocks(blocks, |_| true).into_iter().for_each(|id| self.delete_block(id));
            }
            Fault::Stall { node, moves, delay } => {
                self.transfers.stalls.insert(node, Stall { moves, delay });
            }
            Fault::RejectTokens { node, lasting } => {
                self.transfers.rejecting.insert(node, self.after(lasting));
            }
            Fault::FailVolume(node) => self.fail_volume(node),
            Fault::OtherData { node, bytes } => {
                if let Some(kind) = self.datanode(node).node.storage.first().map(|storage| storage.kind) {
                    self.datanode(node).reserve(now, kind, bytes);
                    self.judge.grown(node, bytes, now);
                }
            }
            Fault::ExcessInternalBlock { groups } => {
                for (id, held) in self.some_internal_blocks(groups) {
                    self.add_replica(id, held.storage, held.index);
                }
            }
            Fault::MissingInternalBlock { groups } => {
                self.some_internal_blocks(groups).into_iter().for_each(|(id, held)| self.lose(id, held));
            }
            Fault::LoginExpires => {
                self.client.login_expired = true;
                self.client.inbox.push_back(Event::Halt(login_expired()));
            }
            Fault::OtherBalancer { lasting } => {
                self.until.other_balancer = self.after(lasting);
                if !self.client.locked.is_empty() {
                    let message = "another balancer has taken the lock; wait for it to finish";
                    self.client.inbox.push_back(Event::Halt(ClusterError::new(ErrorKind::LockHeld, message)));
                }
            }
        }
    }

    fn kill(&mut self, node: NodeId) {
        let now = self.timers.now();
        let datanode = self.datanode(node);
        if !datanode.running {
            return;
        }
        datanode.catch_up(now);
        datanode.running = false;
        let life = datanode.life;
        self.break_transfers(node);
        self.timers.after(STALE_AFTER, Timer::Silence(node, life));
        self.timers.after(DEAD_AFTER, Timer::Silence(node, life + 1));
    }

    pub(super) fn notice_silence(&mut self, node: NodeId, life: u32) {
        let datanode = self.datanode(node);
        if life == datanode.life && datanode.node.in_service() {
            datanode.node.state = NodeState::Stale;
        } else if life == datanode.life + 1 {
            datanode.node.state = NodeState::Dead;
            self.review_node(node);
        }
    }

    fn restart(&mut self, node: NodeId) {
        let now = self.timers.now();
        let datanode = self.datanode(node);
        if datanode.running {
            return;
        }
        datanode.catch_up(now);
        (datanode.running, datanode.owes_block_report) = (true, false);
        datanode.life += 2;
        if matches!(datanode.node.state, NodeState::Stale | NodeState::Dead) {
            datanode.node.state = NodeState::InService;
        }
        self.review_node(node);
    }

    fn decommission(&mut self, node: NodeId) {
        if self.datanode(node).counts() {
            self.datanode(node).node.state = NodeState::Decommissioning;
            self.repairs.leaving.push(node);
            self.review_node(node);
        }
    }

    fn fail_over(&mut self, outage: Duration) {
        self.until.unreachable = self.until.unreachable.max(self.after(outage));
        self.failovers += 1;
        for node in (0..self.nodes.len()).map(NodeId::at) {
            self.datanode(node).owes_block_report = true;
            self.set_timer(BLOCK_REPORT_MILLIS / 6..BLOCK_REPORT_MILLIS, Timer::BlockReport(node));
        }
        self.client.inbox.push_back(Event::Notice("the NameNode failed over".to_owned()));
    }

    fn fail_volume(&mut self, node: NodeId) {
        let now = self.timers.now();
        let first = self.datanode(node).node.storage.first().filter(|storage| storage.volumes > 1).cloned();
        let Some(before) = first else { return self.kill(node) };
        for id in self.blocks.on(node) {
            let held = self.blocks.held(id, node).filter(|held| held.storage == before.kind);
            if let Some(held) = held.filter(|_| self.random.random_ratio(1, before.volumes)) {
                self.lose(id, held);
            }
        }
        let lost = before.capacity / u64::from(before.volumes);
        let datanode = self.datanode(node);
        datanode.node.failed_volumes += 1;
        datanode.change(now, before.kind, |storage| {
            storage.volumes -= 1;
            storage.capacity = (storage.capacity - lost).max(storage.used);
            storage.remaining = storage.remaining.saturating_sub(lost);
        });
        self.judge.grown(node, lost, now);
    }

    fn lose(&mut self, id: u64, held: Held) {
        self.erase(id, held);
        self.forget(id, held);
        self.judge.disturbed(id);
        self.check_replication(id);
    }

    fn write_block(&mut self) {
        let pool = PoolId(self.random.random_range(0..self.settings.pools.len().max(1)) as u16);
        let form = Form { pool, bytes: self.settings.block_size.max(1), stripe: None };
        let (now, stored) = (self.timers.now(), form.stored_bytes(0));
        let mut holders = Holders::new();
        for _ in 0..self.settings.replication.max(1) {
            let Some(node) = self.choose_target(&holders, &holders, StorageType::Disk, stored) else { break };
            holders.push(Held::new(Replica { node, storage: StorageType::Disk, index: 0 }, Stage::Live));
            self.datanode(node).store(now, StorageType::Disk, pool, stored);
            self.judge.grown(node, stored, now);
        }
        if !holders.is_empty() {
            let replicas: Vec<Replica> = holders.iter().map(|held| held.replica()).collect();
            self.touched.insert(self.blocks.add_cohort(form, 1, &replicas), now);
        }
    }

    fn delete_block(&mut self, id: u64) {
        self.blocks.edit(id).deleted = true;
        for held in self.blocks.state(id).holders.into_iter().filter(|held| held.stage == Stage::Live) {
            self.condemn(id, held.node);
        }
        self.trim_unasked(id);
        self.check_replication(id);
    }

    fn some_blocks(&mut self, count: u32, wanted: impl Fn(Form) -> bool) -> Vec<u64> {
        let all = (0..self.blocks.cohort_count()).flat_map(|cohort| self.blocks.cohort(cohort));
        let ids: Vec<u64> =
            all.filter(|&id| wanted(self.blocks.form(id)) && !self.blocks.state(id).deleted).collect();
        ids.sample(&mut self.random, count as usize).copied().collect()
    }

    fn some_internal_blocks(&mut self, groups: u32) -> Vec<(u64, Held)> {
        let ids = self.some_blocks(groups, |form| form.stripe.is_some());
        ids.into_iter().filter_map(|id| Some((id, *self.live(id).choose(&mut self.random)?))).collect()
    }
}
