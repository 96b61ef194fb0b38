//! The NameNode's choice of which replica to delete when a block has too many.

use evenkeel_core::{Move, NodeId, NodeState, Placement};
use smallvec::SmallVec;

use super::ModelCluster;
use super::blocks::{Held, Holders, Stage};
use super::sites::Site;

impl ModelCluster {
    /// The target tells the NameNode of its copy, with the source as the hint.
    pub(super) fn register_copy(&mut self, serial: u64, order: Move) {
        let id = order.block.id;
        let state = self.blocks.state(id);
        if !state.holders.iter().any(|held| held.node == order.target && held.stage == Stage::Unreported) {
            return self.judge.closed(serial, id);
        }
        if state.deleted || order.generation != u64::from(state.generation) {
            self.stats.hints_ignored += 1;
            self.condemn(id, order.target);
            return self.judge.closed(serial, id);
        }
        let before = self.scene(id);
        self.blocks.set_stage(id, order.target, Stage::Live);
        let victims = self.trim(id, Some(order));
        self.stats.hints_ignored += u64::from(victims.iter().all(|victim| victim.node != order.source));
        let (after, now) = (self.live(id), self.timers.now());
        self.judge.registered(serial, order, &before, &after, &victims, &self.sites, now);
        if !self.postponed.contains(&id) {
            self.judge.decided(id, &victims);
        }
        if self.repairs.short.contains(&id) || (before.striped && after.len() < before.wanted) {
            self.check_replication(id);
        }
    }

    pub(super) fn take_block_report(&mut self, node: NodeId) {
        if self.datanode(node).running {
            self.datanode(node).owes_block_report = false;
            self.retry_postponed(node);
        }
    }

    pub(super) fn retry_postponed(&mut self, node: NodeId) {
        let held = |id: &u64| self.blocks.held(*id, node).is_some();
        for id in self.postponed.iter().copied().filter(held).collect::<Vec<_>>() {
            self.trim_unasked(id);
        }
    }

    /// Deletes a surplus with no hint to go by.
    pub(super) fn trim_unasked(&mut self, id: u64) {
        let victims = self.trim(id, None);
        if !victims.is_empty() {
            self.judge.disturbed(id);
        }
        if !self.postponed.contains(&id) {
            self.judge.decided(id, &victims);
        }
    }

    fn trim(&mut self, id: u64, mut hint: Option<Move>) -> Holders {
        self.postponed.remove(&id);
        let mut live = self.live(id);
        let mut victims = Holders::new();
        loop {
            let candidates = self.surplus(id, &live);
            if !candidates.is_empty()
                && live.iter().any(|held| self.nodes[held.node.index()].owes_block_report)
            {
                self.postponed.insert(id);
                return victims;
            }
            let striped = self.blocks.form(id).stripe.is_some();
            let hinted = hint.take().and_then(|order| {
                let source = candidates.iter().find(|held| held.node == order.source)?;
                let usable =
                    order.source != order.target && (striped || self.hint_keeps_spread(&live, order));
                usable.then_some(*source)
            });
            let Some(victim) = hinted.or_else(|| self.own_choice(&live, candidates, striped)) else {
                return victims;
            };
            live.retain(|held| held.node != victim.node);
            self.condemn(id, victim.node);
            victims.push(victim);
        }
    }

    /// The replicas of which one could go: of a doubled index, or of a storage type in surplus.
    fn surplus(&self, id: u64, live: &[Held]) -> Holders {
        let written = self.blocks.written(id);
        let striped = self.blocks.form(id).stripe.is_some();
        let is_surplus = |held: &Held| {
            if striped {
                return live.iter().filter(|other| other.index == held.index).count() > 1;
            }
            live.len() > written.len()
                && live.iter().filter(|other| other.storage == held.storage).count()
                    > written.iter().filter(|wanted| wanted.storage == held.storage).count()
        };
        live.iter().copied().filter(is_surplus).collect()
    }

    /// Whether another of the replicas is in the same rack, group or domain as this node.
    fn shares(&self, live: &[Held], node: NodeId, part: fn(Site) -> u32) -> bool {
        let own = part(self.sites.of(node));
        live.iter().any(|held| held.node != node && part(self.sites.of(held.node)) == own)
    }

    fn count_parts(&self, live: &[Held], part: fn(Site) -> u32) -> usize {
        let mut parts: SmallVec<[u32; 8]> = live.iter().map(|held| part(self.sites.of(held.node))).collect();
        parts.sort_unstable();
        parts.dedup();
        parts.len()
    }

    fn hint_keeps_spread(&self, live: &[Held], order: Move) -> bool {
        let keeps = |part| self.shares(live, order.source, part) || !self.shares(live, order.target, part);
        match self.settings.placement {
            Placement::NodeGroups => live.iter().all(|held| {
                [order.source, order.target].contains(&held.node)
                    || self.sites.of(held.node).group != self.sites.of(order.target).group
            }),
            Placement::UpgradeDomains { factor } => {
                keeps(|site| site.rack)
                    && (keeps(|site| site.domain)
                        || self.count_parts(live, |site| site.domain) > factor.into())
            }
            Placement::Racks | Placement::Unknown { .. } => keeps(|site| site.rack),
        }
    }

    /// A silent node's replica, or else the one with the least free space, which may be the new copy.
    fn own_choice(&self, live: &[Held], mut candidates: Holders, striped: bool) -> Option<Held> {
        let mut prefer_sharing = |part: fn(Site) -> u32| {
            if candidates.iter().any(|held| self.shares(live, held.node, part)) {
                candidates.retain(|held| self.shares(live, held.node, part));
            }
        };
        if striped || self.count_parts(live, |site| site.rack) == 2 {
            prefer_sharing(|site| site.rack);
        }
        match self.settings.placement {
            Placement::NodeGroups => prefer_sharing(|site| site.group),
            Placement::UpgradeDomains { .. } => prefer_sharing(|site| site.domain),
            Placement::Racks | Placement::Unknown { .. } => {}
        }
        candidates.into_iter().min_by_key(|held| {
            let datanode = &self.nodes[held.node.index()];
            let free = datanode.node.storage_of(held.storage).map(|storage| storage.largest_remaining);
            (datanode.node.state != NodeState::Stale, free)
        })
    }
}
