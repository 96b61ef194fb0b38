//! Gives each block of a labelled path a replica in its partition, in one move.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use evenkeel_core::{Block, Move, NodeId, Plan, PoolId, outermost};

use crate::desk::Desk;
use crate::errands::{Errand, Errands, first_few};
use crate::sweep::Sweep;

pub(super) struct Bringing {
    /// For each labelled path, its partition's nodes by the bytes that each should still take.
    quotas: Vec<BTreeSet<(Reverse<i64>, NodeId)>>,
    /// How far each node is above its target, or without one, how full it is.
    surplus: Vec<f64>,
}

impl Bringing {
    pub fn work(desk: &mut Desk, plan: &Plan, pools: &[PoolId]) -> Errands<Self> {
        desk.set_rules(plan.ceilings.clone(), plan.options.move_only_copies);
        let (snapshot, filters) = (&desk.snapshot, &plan.options.filters);
        let may_take = |&(node, _): &(NodeId, u64)| {
            filters.takes_part(snapshot.node(node)) && filters.targets.admits(snapshot.node(node))
        };
        let quotas = |coverage| {
            let quotas = plan.quotas(snapshot, &desk.guard, coverage).into_iter().filter(may_take);
            quotas.map(|(node, bytes)| (Reverse(bytes as i64), node)).collect()
        };
        let surplus = plan.nodes.iter().map(|node| {
            let target = if node.shares.is_empty() { 0 } else { node.target_bytes };
            (node.used_bytes as f64 - target as f64) / node.capacity_bytes.max(1) as f64
        });
        let errand =
            Self { quotas: snapshot.scan.coverage.iter().map(quotas).collect(), surplus: surplus.collect() };
        let lacking = snapshot.scan.coverage.iter().filter(|coverage| coverage.blocks_outside > 0);
        let sweep = Sweep::over(&outermost(lacking.map(|coverage| &coverage.path)), pools);
        Errands::new(errand, sweep, desk, filters)
    }
}

impl Errand for Bringing {
    fn wants(&self, desk: &Desk, block: &Block) -> bool {
        desk.guard.marks().lacking(block).is_some()
    }

    fn order_sources(&self, _: &Desk, _: &Block, sources: &mut [NodeId]) {
        let surplus = |node: &NodeId| self.surplus.get(node.index()).copied().unwrap_or(0.0);
        sources.sort_by(|a, b| surplus(b).total_cmp(&surplus(a)));
    }

    fn targets(&self, desk: &Desk, block: &Block) -> Vec<Vec<NodeId>> {
        let Some(quotas) = desk.guard.marks().lacking(block).map(|at| &self.quotas[at]) else {
            return Vec::new();
        };
        // Rounding to whole blocks: a node is due one more while it lacks over half of it.
        let is_due = |&&(Reverse(bytes), _): &&(Reverse<i64>, NodeId)| bytes > block.bytes as i64 / 2;
        let due: Vec<NodeId> = first_few(quotas.iter().take_while(is_due).map(|&(_, node)| node)).collect();
        let others = first_few(quotas.iter().skip(due.len()).map(|&(_, node)| node)).map(|node| vec![node]);
        std::iter::once(due).chain(others).collect()
    }

    fn started(&mut self, desk: &Desk, order: &Move, block: &Block) {
        let Some(quotas) = desk.guard.marks().lacking(block).map(|at| &mut self.quotas[at]) else { return };
        if let Some(&(Reverse(bytes), node)) = quotas.iter().find(|(_, node)| *node == order.target) {
            quotas.remove(&(Reverse(bytes), node));
            quotas.insert((Reverse(bytes - order.bytes as i64), node));
        }
        if let Some(surplus) = self.surplus.get_mut(order.source.index()) {
            *surplus -= order.bytes as f64 / desk.snapshot.node(order.source).capacity().max(1) as f64;
        }
    }
}
