//! The data that a plan is about.

use std::collections::BTreeMap;

use crate::{BlockClass, Layout, NodePlan, Plan, Share, Snapshot};

/// The plan's data in use, where it has lanes for any, or else all data.
pub struct PlannedData {
    pub name: String,
    /// Each node's bytes of it, over all replicas.
    pub before: Vec<u64>,
    pub after: Vec<u64>,
    pub makeup: Vec<BlockClass>,
}

impl PlannedData {
    pub fn of(snapshot: &Snapshot, plan: &Plan) -> Self {
        let each = |bytes: &dyn Fn(&NodePlan) -> u64| plan.nodes.iter().map(bytes).collect();
        let is_in_set = |share: &&Share| share.lane.set(&plan.sets).is_some();
        if !plan.shares().filter(is_in_set).any(|share| share.used_bytes > 0) {
            let (before, after) = (each(&|node| node.used_bytes), each(&|node| node.planned_bytes));
            return Self { name: "all data".into(), before, after, makeup: snapshot.makeup.clone() };
        }
        let mut stored: BTreeMap<Layout, f64> = BTreeMap::new();
        for share in plan.shares() {
            let classes = share.lane.set(&plan.sets).into_iter().flat_map(|set| &set.makeup);
            for class in classes.filter(|class| class.layout.storage == share.lane.storage) {
                *stored.entry(class.layout).or_default() += class.share * share.used_bytes as f64;
            }
        }
        let total: f64 = stored.values().sum();
        Self {
            name: match &plan.sets[..] {
                [set] => set.name().into(),
                _ => "data in use".into(),
            },
            before: each(&|node| node.shares.iter().filter(is_in_set).map(|share| share.used_bytes).sum()),
            after: each(&|node| node.shares.iter().filter(is_in_set).map(|share| share.planned_bytes).sum()),
            makeup: stored
                .into_iter()
                .map(|(layout, bytes)| BlockClass { layout, share: bytes / total })
                .collect(),
        }
    }
}
