//! Policies, plans and the guard, on clusters small enough to check by hand.

mod guard;
mod limits;
mod node_features;
mod policies;
mod saved_plans;

use evenkeel_core::{
    Block, BlockKey, Cause, Fact, Node, NodeId, Plan, PoolId, Replica, Snapshot, StorageType, Stripe,
};

const GB: f64 = (1u64 << 30) as f64;

fn node(host: &str, rack: &str, capacity_gb: f64, used_gb: f64) -> Node {
    Node::with_disk(host, rack, (capacity_gb * GB) as u64, (used_gb * GB) as u64)
}

/// One rack, with as many nodes as there are pairs of capacity and use.
fn cluster(sizes: &[(f64, f64)]) -> Snapshot {
    let nodes =
        sizes.iter().enumerate().map(|(at, &(capacity, used))| node(&format!("n{at}"), "/r", capacity, used));
    Snapshot { replication: 1, ..Snapshot::of(nodes.collect()) }
}

fn with_disk_speeds(mut snapshot: Snapshot, speeds: &[f64]) -> Snapshot {
    for (node, &speed) in snapshot.nodes.iter_mut().zip(speeds) {
        node.hardware.disk_speed = Some(Fact::given(speed * 1e6));
    }
    snapshot
}

fn add_other_data(node: &mut Node, gb: f64) {
    node.storage[0].remaining -= (gb * GB) as u64;
    node.storage[0].largest_remaining = node.storage[0].remaining;
}

fn block(holders: &[u32]) -> Block {
    let replica = |&node| Replica { node: NodeId(node), storage: StorageType::Disk, index: 0 };
    Block {
        key: BlockKey { pool: PoolId(0), id: 1 },
        generation: 1,
        bytes: 128 << 20,
        stripe: None,
        replicas: holders.iter().map(replica).collect(),
    }
}

/// A full group whose internal blocks lie on these nodes, in index order.
fn group(data: u8, parity: u8, holders: &[u32]) -> Block {
    let mut group = block(holders);
    (group.stripe, group.bytes) = (Some(Stripe { data, parity, cell: 1 << 20 }), u64::from(data) << 27);
    group.replicas.iter_mut().zip(0..).for_each(|(replica, index)| replica.index = index);
    group
}

#[track_caller]
fn assert_gb(bytes: impl Iterator<Item = u64>, expected: &[f64]) {
    let found: Vec<f64> = bytes.map(|bytes| bytes as f64 / GB).collect();
    let agrees =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 0.01);
    assert!(agrees, "found {found:.3?}, expected {expected:?}");
}

fn targets(plan: &Plan) -> impl Iterator<Item = u64> {
    plan.nodes.iter().map(|node| node.target_bytes)
}

fn planned(plan: &Plan) -> impl Iterator<Item = u64> {
    plan.nodes.iter().map(|node| node.planned_bytes)
}

fn causes(plan: &Plan, node: usize) -> Vec<Cause> {
    plan.nodes[node].reasons.iter().map(|reason| reason.cause).collect()
}
