//! The NameNode's re-replication of blocks that faults have left short.

use std::collections::{BTreeSet, VecDeque};

use evenkeel_core::{NodeId, NodeState, Replica, StorageType};
use rand::RngExt;

use super::blocks::{Held, Stage};
use super::datanode::HEARTBEAT;
use super::sites::Site;
use super::{ModelCluster, Timer};

/// Hadoop's `dfs.namenode.replication.work.multiplier.per.iteration`.
const REPAIRS_PER_NODE: usize = 2;
/// How many suitable nodes are compared for one new replica.
const TARGETS_COMPARED: usize = 64;

#[derive(Default)]
pub struct Repairs {
    pub short: BTreeSet<u64>,
    /// The short blocks that cannot be read.
    pub missing: BTreeSet<u64>,
    /// Nodes that began decommissioning during the run.
    pub leaving: Vec<NodeId>,
    /// Deletions that wait for their node to come back or be declared dead.
    pub undeleted: Vec<(u64, NodeId)>,
    queue: VecDeque<u64>,
    timer_set: bool,
}

impl ModelCluster {
    /// Looks again at every block of a node whose state has changed.
    pub(super) fn review_node(&mut self, node: NodeId) {
        for (id, holder) in std::mem::take(&mut self.repairs.undeleted) {
            self.advance_deletion(id, holder);
        }
        for id in self.blocks.on(node) {
            self.judge.disturbed(id);
            self.trim_unasked(id);
            self.check_replication(id);
        }
        self.retry_repairs();
    }

    pub(super) fn retry_repairs(&mut self) {
        self.repairs.queue = self.repairs.short.iter().copied().collect();
        self.wake_repairs();
    }

    fn wake_repairs(&mut self) {
        if !std::mem::replace(&mut self.repairs.timer_set, true) {
            self.timers.after(HEARTBEAT, Timer::Repair);
            self.expect_quiet_at(self.after(HEARTBEAT));
        }
    }

    /// One replica that the block lacks. A node in maintenance is expected back.
    fn lacking(&self, id: u64) -> Option<Replica> {
        let mut state = self.blocks.state(id);
        state.holders.retain(|held| {
            let datanode = &self.nodes[held.node.index()];
            held.stage == Stage::Live && (datanode.counts() || datanode.node.state == NodeState::Maintenance)
        });
        let (written, kept) = (self.blocks.written(id), &state.holders);
        let striped = self.blocks.form(id).stripe.is_some();
        written.iter().copied().filter(|_| !state.deleted).find(|wanted| {
            if striped {
                return kept.iter().all(|held| held.index != wanted.index);
            }
            kept.len() < written.len()
                && kept.iter().filter(|held| held.storage == wanted.storage).count()
                    < written.iter().filter(|other| other.storage == wanted.storage).count()
        })
    }

    fn is_readable(&self, id: u64) -> bool {
        let indices: BTreeSet<u8> = (self.blocks.state(id).holders.iter())
            .filter(|held| {
                held.stage == Stage::Live && self.nodes[held.node.index()].node.state != NodeState::Dead
            })
            .map(|held| held.index)
            .collect();
        let stripe = self.blocks.form(id).stripe;
        indices.len() >= stripe.map_or(1, |stripe| self.blocks.written(id).len() - usize::from(stripe.parity))
    }

    pub(super) fn check_replication(&mut self, id: u64) {
        self.repairs.missing.remove(&id);
        if self.lacking(id).is_none() {
            self.repairs.short.remove(&id);
            return;
        }
        if !self.is_readable(id) {
            self.repairs.missing.insert(id);
        }
        if self.repairs.short.insert(id) {
            self.repairs.queue.push_back(id);
            self.wake_repairs();
        }
    }

    /// A block with nowhere to go stays short until the cluster's nodes change.
    pub(super) fn repair_some(&mut self) {
        self.repairs.timer_set = false;
        if self.lasts(self.until.safe_mode) {
            return self.wake_repairs();
        }
        let quota = REPAIRS_PER_NODE * self.nodes.iter().filter(|datanode| datanode.running).count().max(1);
        for _ in 0..quota {
            let Some(id) = self.repairs.queue.pop_front() else { return self.finish_decommissioning() };
            while let Some(lacking) = self.lacking(id).filter(|_| self.is_readable(id)) {
                if !self.add_replica(id, lacking.storage, lacking.index) {
                    break;
                }
            }
            self.check_replication(id);
        }
        self.wake_repairs();
    }

    fn finish_decommissioning(&mut self) {
        for node in std::mem::take(&mut self.repairs.leaving) {
            if self.repairs.short.iter().any(|&id| self.blocks.held(id, node).is_some()) {
                self.repairs.leaving.push(node);
            } else if self.datanode(node).node.state == NodeState::Decommissioning {
                self.datanode(node).node.state = NodeState::Decommissioned;
            }
        }
    }

    pub(super) fn add_replica(&mut self, id: u64, storage: StorageType, index: u8) -> bool {
        let stored = self.blocks.form(id).stored_bytes(index);
        let target = self.choose_target(&self.blocks.state(id).holders, &self.live(id), storage, stored);
        let Some(node) = target else { return false };
        self.store(id, Held::new(Replica { node, storage, index }, Stage::Live));
        self.judge.disturbed(id);
        self.judge.grown(node, stored, self.timers.now());
        true
    }

    /// A node with room that adds most to the spread of the `live` replicas.
    pub(super) fn choose_target(
        &mut self,
        holders: &[Held],
        live: &[Held],
        storage: StorageType,
        bytes: u64,
    ) -> Option<NodeId> {
        let count = self.nodes.len();
        let start = self.random.random_range(0..count.max(1));
        let beside = |node, part: fn(Site) -> u32| {
            live.iter().filter(|held| part(self.sites.of(held.node)) == part(self.sites.of(node))).count()
        };
        let suitable = (0..count).map(|step| NodeId::at((start + step) % count)).filter(|&node| {
            let datanode = &self.nodes[node.index()];
            datanode.running
                && datanode.node.in_service()
                && datanode.has_room(storage, bytes)
                && holders.iter().all(|held| held.node != node)
                && beside(node, |site| site.group) == 0
        });
        suitable
            .take(TARGETS_COMPARED)
            .min_by_key(|&node| (beside(node, |site| site.domain), beside(node, |site| site.rack)))
    }
}
