//! The weights that the NameNode's plugin places new blocks by.

mod draws;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::draws::Draws;
use crate::{
    Ceilings, MAX_NODES, Node, NodeId, NodePlan, NodeState, Plan, Snapshot, Storage, StorageType, Stored,
    Topology,
};

/// Smaller changes than these are not worth a write to the NameNode.
const WEIGHT_SLACK: f32 = 0.05;
const CEILING_SLACK: f64 = 0.005;
/// Of what the ceiling allows.
const NEARLY_FULL: f64 = 0.995;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    /// From then on the plugin ignores them.
    pub expires_at: Timestamp,
    pub storage: BTreeMap<StorageType, StorageWeights>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StorageWeights {
    /// The fraction of a node, other data included, past which it is not drawn by weight.
    pub ceiling: f64,
    /// By the DataNode's UUID. One that is missing here gets the median.
    pub nodes: BTreeMap<String, NodeWeights>,
}

/// A node's weight in the draw of each replica, for blocks of one, two and three replicas.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeWeights {
    pub of_one: f32,
    pub of_two: [f32; 2],
    pub of_three: [f32; 3],
}

/// A node's part of the new data on one type of storage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Intake {
    #[serde(skip)]
    pub node: NodeId,
    pub host: String,
    pub storage: StorageType,
    /// What the policy asks for.
    pub target_share: f64,
    /// What replica and rack rules let it get of blocks that come from outside with the cluster's usual
    /// replication. None where that cannot be worked out.
    pub expected_share: Option<f64>,
}

impl Weights {
    pub const RECORD: &str = "weights";
    /// The class that reads them.
    pub const PLUGIN: &str = "org.apache.hadoop.hdfs.server.blockmanagement.EvenkeelPlacement";

    /// Weights that share new data out as the plan's policy does.
    pub fn of(snapshot: &Snapshot, plan: &Plan, expires_at: Timestamp) -> (Self, Vec<Intake>) {
        let topology = Topology::of(snapshot);
        let mut weights = Self { expires_at, storage: BTreeMap::new() };
        let mut intakes = Vec::new();
        for (storage, ceiling) in plan.ceilings.iter() {
            let members: Vec<_> = (snapshot.nodes_by_id().zip(&plan.nodes))
                .filter(|((_, node), planned)| takes_new_blocks(node, planned, storage, &plan.ceilings))
                .map(|((id, node), planned)| (node, planned.weight, id))
                .collect();
            let capacity = |node: &Node| node.storage_of(storage).map_or(0.0, |it| it.capacity as f64);
            let shares = shares(members.iter().map(|&(node, weight, _)| (weight, capacity(node))).collect());
            let racks: Vec<usize> = members.iter().map(|&(.., id)| topology.rack(id) as usize).collect();
            let (two, three) = (Draws::of_two(&shares, &racks), Draws::of_three(&shares, &racks));
            let expected = match snapshot.replication {
                1 => Some(&shares),
                2 => two.shares.as_ref(),
                3 => three.shares.as_ref(),
                _ => None,
            };
            let mut nodes = BTreeMap::new();
            for (at, &(node, _, id)) in members.iter().enumerate() {
                let own =
                    NodeWeights { of_one: shares[at] as f32, of_two: two.at(at), of_three: three.at(at) };
                nodes.insert(node.uuid.clone(), own);
                intakes.push(Intake {
                    node: id,
                    host: node.host.clone(),
                    storage,
                    target_share: shares[at],
                    expected_share: expected.map(|shares| shares[at]),
                });
            }
            weights.storage.insert(storage, StorageWeights { ceiling, nodes });
        }
        (weights, intakes)
    }

    /// Whether both would place blocks alike, whenever they expire.
    pub fn resemble(&self, other: &Self) -> bool {
        let close = |(a, b): (f32, f32)| (a - b).abs() <= WEIGHT_SLACK * a.max(b);
        let alike = |(a, b): (&StorageWeights, &StorageWeights)| {
            (a.ceiling - b.ceiling).abs() <= CEILING_SLACK
                && a.nodes.keys().eq(b.nodes.keys())
                && a.figures().zip(b.figures()).all(close)
        };
        self.storage.keys().eq(other.storage.keys())
            && self.storage.values().zip(other.storage.values()).all(alike)
    }
}

impl StorageWeights {
    fn figures(&self) -> impl Iterator<Item = f32> {
        self.nodes.values().flat_map(|node| [node.of_one].into_iter().chain(node.of_two).chain(node.of_three))
    }
}

impl Stored for Weights {
    const FORMAT: &'static str = "evenkeel-weights";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        self.storage.values().try_for_each(|it| match () {
            () if it.nodes.len() > MAX_NODES => Err(format!("more than {MAX_NODES} nodes")),
            () if !it.figures().map(f64::from).chain([it.ceiling]).all(|it| (0.0..=1.0).contains(&it)) => {
                Err("a weight or a ceiling is not between 0 and 1".to_owned())
            }
            () => Ok(()),
        })
    }
}

/// A node that is to stay at its ceiling is never drawn, so the others' weights must not count on it.
fn takes_new_blocks(node: &Node, planned: &NodePlan, kind: StorageType, ceilings: &Ceilings) -> bool {
    let shares = || planned.shares.iter().filter(|share| share.lane.storage == kind);
    let leaving = shares()
        .map(|share| share.used_bytes)
        .sum::<u64>()
        .saturating_sub(shares().map(|share| share.target_bytes).sum());
    let has_room = |storage: &Storage| {
        (storage.used.saturating_sub(leaving) as f64) < NEARLY_FULL * ceilings.most_used(storage) as f64
    };
    matches!(node.state, NodeState::InService | NodeState::Stale)
        && node.storage_of(kind).is_some_and(has_room)
}

/// From each node's weight under the policy, if it has one, and its capacity.
fn shares(nodes: Vec<(Option<f64>, f64)>) -> Vec<f64> {
    let known = nodes.iter().filter_map(|&(weight, capacity)| Some((weight?, capacity)));
    let (weight, capacity) = known.fold((0.0, 0.0), |sum, node| (sum.0 + node.0, sum.1 + node.1));
    let per_byte = if weight > 0.0 { weight / capacity } else { 1.0 };
    let weights = nodes.iter().map(|&(weight, capacity)| weight.unwrap_or(capacity * per_byte));
    draws::normalized(weights.map(|weight| weight.max(f64::EPSILON)))
}
