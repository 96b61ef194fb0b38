//! Replicas coming onto a disk, and their slow way off it.

use evenkeel_core::{NodeId, NodeState};

use super::blocks::{Held, Stage};
use super::{ModelCluster, Timer};

impl ModelCluster {
    pub(super) fn store(&mut self, id: u64, held: Held) {
        let (now, form) = (self.timers.now(), self.blocks.form(id));
        self.datanode(held.node).store(now, held.storage, form.pool, form.stored_bytes(held.index));
        self.blocks.insert(id, held);
    }

    /// Frees the replica's bytes, unless they are free already.
    pub(super) fn erase(&mut self, id: u64, held: Held) {
        if held.stage != Stage::Erased {
            let (now, form) = (self.timers.now(), self.blocks.form(id));
            self.datanode(held.node).erase(now, held.storage, form.pool, form.stored_bytes(held.index));
        }
    }

    /// Takes the replica out of the NameNode's map.
    pub(super) fn forget(&mut self, id: u64, held: Held) {
        self.pending_deletions -= u64::from(held.stage == Stage::Condemned);
        self.blocks.remove(id, held.node);
        self.judge.unlisted(id, held.node);
    }

    /// The replica must be live or unreported.
    pub(super) fn condemn(&mut self, id: u64, node: NodeId) {
        self.blocks.set_stage(id, node, Stage::Condemned);
        self.pending_deletions += 1;
        self.set_timer(700..2600, Timer::Deletion(id, node));
    }

    pub(super) fn advance_deletion(&mut self, id: u64, node: NodeId) {
        let Some(held) = self.blocks.held(id, node) else { return };
        let datanode = &self.nodes[node.index()];
        let halted = self.until.safe_mode.max(self.until.upgrading).max(self.until.unreachable);
        let again = Timer::Deletion(id, node);
        match held.stage {
            Stage::Unreported | Stage::Live => {}
            Stage::Condemned if self.lasts(halted) => self.timers.at(halted, again),
            _ if datanode.node.state == NodeState::Dead => {
                self.erase(id, held);
                self.forget(id, held);
            }
            _ if !datanode.running => self.repairs.undeleted.push((id, node)),
            Stage::Condemned => {
                self.pending_deletions -= 1;
                self.blocks.set_stage(id, node, Stage::Ordered);
                self.set_timer(1800..2400, again);
            }
            Stage::Ordered => {
                self.erase(id, held);
                self.blocks.set_stage(id, node, Stage::Erased);
                self.set_timer(1500..6800, again);
            }
            Stage::Erased => self.forget(id, held),
        }
    }
}
