//! Carrying out a saved plan: whether it still fits the cluster, and what is left of it.

use rustc_hash::FxHashMap;

use crate::{DataSet, Node, NodeId, NodePlan, Plan, Share, Snapshot, human};

/// A node may have strayed this much of its tolerance from the path that the plan set for it.
const STRAY_OF_TOLERANCE: f64 = 0.25;
/// The mover lands on whole blocks.
const STRAY_BLOCKS: u64 = 2;
const CAPACITY_CHANGE: f64 = 0.01;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Mismatch {
    #[error(
        "the plan is for another cluster ({planned}, and this is {found}); make one here with `evenkeel plan`"
    )]
    OtherCluster { planned: String, found: String },
    #[error("the cluster has drifted since the plan was made: {0}; make a new one with `evenkeel plan`")]
    Drifted(String),
}

impl Plan {
    /// A plan that was partly carried out still fits.
    pub fn check_fits(&self, snapshot: &Snapshot) -> Result<(), Mismatch> {
        let present: FxHashMap<&str, NodeId> =
            snapshot.nodes_by_id().map(|(id, node)| (node.uuid.as_str(), id)).collect();
        if self.cluster_id != snapshot.cluster_id
            || !self.nodes.iter().any(|node| present.contains_key(node.uuid.as_str()))
        {
            let name = |id: &str, host: Option<&String>| match (id, host) {
                ("", Some(host)) => format!("a saved one with {host}"),
                _ => id.to_owned(),
            };
            return Err(Mismatch::OtherCluster {
                planned: name(&self.cluster_id, self.nodes.first().map(|node| &node.host)),
                found: name(&snapshot.cluster_id, snapshot.nodes.first().map(|node| &node.host)),
            });
        }
        let paths = |sets: &[DataSet]| sets.iter().map(|set| set.path.clone()).collect::<Vec<_>>();
        if !self.sets.is_empty() && paths(&self.sets) != paths(&snapshot.scan.sets) {
            return Err(Mismatch::Drifted("other data is in use now".to_owned()));
        }
        let planned = self.taking_part();
        let joined = snapshot.nodes.iter().find(|node| {
            let has_storage =
                node.storage.iter().any(|storage| storage.kind.is_balanced() && storage.capacity > 0);
            has_storage && self.options.filters.takes_part(node) && !planned.contains_key(node.uuid.as_str())
        });
        let change = joined.map(|node| format!("{} has joined", node.host)).or_else(|| {
            let mut nodes = self.nodes.iter().filter(|node| !node.shares.is_empty());
            nodes.find_map(|node| change_in(node, present.get(node.uuid.as_str()).copied(), snapshot))
        });
        change.map_or(Ok(()), |change| Err(Mismatch::Drifted(change)))
    }

    /// What is left of this plan on the cluster as it is now. The targets stay as they were approved.
    pub fn remainder(&self, snapshot: &Snapshot, margin: f64) -> Self {
        let planned = self.taking_part();
        let node_plan = |(id, node): (NodeId, &Node)| {
            let mut plan = NodePlan::untouched(node);
            if let Some(approved) = planned.get(node.uuid.as_str()).filter(|_| node.in_service()) {
                plan.weight = approved.weight;
                plan.shares.extend(approved.shares.iter().map(|share| Share {
                    used_bytes: share.lane.used_on(snapshot, id),
                    // A share that the plan left outside its band goes no further than planned.
                    low_bytes: share.low_bytes.min(share.planned_bytes),
                    high_bytes: share.high_bytes.max(share.planned_bytes),
                    ..*share
                }));
            }
            plan
        };
        let mut plan = Self {
            cluster_id: self.cluster_id.clone(),
            observed_at: snapshot.taken_at,
            options: self.options.clone(),
            ceilings: self.ceilings.clone(),
            bytes_to_move: 0,
            estimated_seconds: 0.0,
            sets: self.sets.clone(),
            label_bytes: 0,
            nodes: snapshot.nodes_by_id().map(node_plan).collect(),
            notes: snapshot.notes.clone(),
        };
        plan.schedule(snapshot, margin);
        plan
    }

    fn taking_part(&self) -> FxHashMap<&str, &NodePlan> {
        self.nodes
            .iter()
            .filter(|node| !node.shares.is_empty())
            .map(|node| (node.uuid.as_str(), node))
            .collect()
    }
}

fn change_in(planned: &NodePlan, id: Option<NodeId>, snapshot: &Snapshot) -> Option<String> {
    let host = &planned.host;
    let Some(id) = id else { return Some(format!("{host} is gone")) };
    let node = snapshot.node(id);
    if !node.in_service() {
        return Some(format!("{host} is {}", node.state));
    }
    if node.rack != planned.rack {
        return Some(format!("{host} has moved from {} to {}", planned.rack, node.rack));
    }
    if node.capacity().abs_diff(planned.capacity_bytes) as f64
        > CAPACITY_CHANGE * planned.capacity_bytes as f64
    {
        let (was, is) = (human::bytes(planned.capacity_bytes), human::bytes(node.capacity()));
        return Some(format!("the capacity of {host} went from {was} to {is}"));
    }
    planned.shares.iter().find_map(|share| {
        let used = share.lane.used_on(snapshot, id);
        let on_path =
            used.clamp(share.used_bytes.min(share.planned_bytes), share.used_bytes.max(share.planned_bytes));
        let slack = ((STRAY_OF_TOLERANCE * share.tolerance_bytes as f64) as u64)
            .max(snapshot.block_size.saturating_mul(STRAY_BLOCKS));
        (used.abs_diff(on_path) > slack).then(|| {
            format!("{host} held {} and now holds {}", human::bytes(share.used_bytes), human::bytes(used))
        })
    })
}
