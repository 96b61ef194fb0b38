//! Looking at a cluster while nothing is moving.

use std::time::Duration;

use evenkeel_core::{Block, Node, NodeId, PoolId, Snapshot, Survey};

use crate::{Cluster, ClusterError, ErrorKind, Event, Health, Listing, Request};

/// A cluster this small is listed whole, which makes its plan exact.
const WHOLE_NODES: usize = 64;
const WHOLE_REPLICAS: u64 = 30_000;
const SAMPLED_NODES: usize = 24;
const SAMPLED_BLOCKS: u64 = 200;
/// Requests have time-outs of their own; this one only keeps a lost answer from hanging the program.
const LONGEST_WAIT: Duration = Duration::from_secs(900);

/// Sends a request and waits for the event that `answer` takes. Notices go to `notes`.
fn ask<T>(
    cluster: &mut dyn Cluster,
    request: Request,
    notes: &mut Vec<String>,
    answer: impl Fn(Event) -> Option<Result<T, ClusterError>>,
) -> Result<T, ClusterError> {
    cluster.send(request);
    let deadline = cluster.now() + LONGEST_WAIT;
    while let Some(event) = cluster.next_event(deadline) {
        match event {
            Event::Notice(text) => notes.push(text),
            Event::Halt(error) => return Err(error),
            event => {
                if let Some(result) = answer(event) {
                    return result;
                }
            }
        }
    }
    Err(ClusterError::new(
        ErrorKind::Unreachable,
        "the NameNode has stopped answering; check that it is running",
    ))
}

/// The nodes and their usage, without a survey.
pub fn observe(cluster: &mut dyn Cluster) -> Result<Snapshot, ClusterError> {
    let mut notes = Vec::new();
    let mut snapshot = *ask(cluster, Request::Observe, &mut notes, |event| match event {
        Event::Observed(result) => Some(result),
        _ => None,
    })?;
    snapshot.notes.append(&mut notes);
    Ok(snapshot)
}

pub fn health(cluster: &mut dyn Cluster, notes: &mut Vec<String>) -> Result<Health, ClusterError> {
    ask(cluster, Request::Health, notes, |event| match event {
        Event::Health(result) => Some(result),
        _ => None,
    })
}

/// Each node's median count of connections over a few heartbeats. One instant's count is mostly chance.
pub fn usual_connections(
    cluster: &mut dyn Cluster,
    window: Duration,
) -> Result<Vec<Option<u32>>, ClusterError> {
    const SAMPLES: u32 = 3;
    let mut counts: Vec<Vec<u32>> = Vec::new();
    let start = cluster.now();
    for sample in 0..SAMPLES {
        while let Some(event) = cluster.next_event(start + window * sample / (SAMPLES - 1)) {
            if let Event::Halt(error) = event {
                return Err(error);
            }
        }
        let nodes = observe(cluster)?.nodes;
        counts.resize(nodes.len(), Vec::new());
        counts.iter_mut().zip(nodes).for_each(|(counts, node)| counts.extend(node.connections));
    }
    let median = |mut counts: Vec<u32>| {
        counts.sort_unstable();
        counts.get(counts.len() / 2).copied()
    };
    Ok(counts.into_iter().map(median).collect())
}

pub(crate) fn mean_replica_bytes(snapshot: &Snapshot, node: &Node) -> u64 {
    node.blocks.and_then(|blocks| node.used().checked_div(blocks)).unwrap_or(snapshot.block_size).max(1)
}

/// What a block counts toward a listing's size.
pub(crate) fn listed_bytes(block: &Block) -> u64 {
    block.bytes / block.stripe.map_or(1, |stripe| u64::from(stripe.data).max(1))
}

/// Lists a small cluster's blocks, or a sample of a large one's, into the snapshot.
pub fn survey(
    cluster: &mut dyn Cluster,
    snapshot: &mut Snapshot,
    pools: &[PoolId],
) -> Result<(), ClusterError> {
    survey_with(cluster, snapshot, pools, |_| {})
}

pub(crate) fn survey_with(
    cluster: &mut dyn Cluster,
    snapshot: &mut Snapshot,
    pools: &[PoolId],
    correct: impl Fn(&mut Block),
) -> Result<(), ClusterError> {
    let holders: Vec<NodeId> = snapshot
        .nodes_by_id()
        .filter(|(_, node)| node.in_service() && node.used() > 0)
        .map(|(id, _)| id)
        .collect();
    let replicas = |&id: &NodeId| snapshot.node(id).used() / mean_replica_bytes(snapshot, snapshot.node(id));
    let whole =
        snapshot.nodes.len() <= WHOLE_NODES && holders.iter().map(replicas).sum::<u64>() <= WHOLE_REPLICAS;
    let mut survey = Survey { complete: whole, ..Survey::default() };
    let (mut notes, mut all_found, mut all_held) = (Vec::new(), 0, 0);
    for &id in holders.iter().step_by(if whole { 1 } else { holders.len().div_ceil(SAMPLED_NODES).max(1) }) {
        let node = snapshot.node(id);
        for &pool in pools {
            let held: u64 =
                node.storage.iter().filter_map(|storage| storage.pool_used.get(pool.index())).sum();
            let sample = (SAMPLED_BLOCKS * mean_replica_bytes(snapshot, node)) as f64 * held as f64
                / node.used() as f64;
            // Where the NameNode gives no count of blocks, they may be far smaller than assumed.
            let most = if node.blocks.is_some() {
                u64::MAX
            } else {
                WHOLE_REPLICAS / 2 * (snapshot.block_size / 1024).max(1 << 16)
            };
            let bytes =
                if whole { 2 * held + 16 * snapshot.block_size } else { sample as u64 }.clamp(1, most);
            let listing = Listing {
                node: id,
                pool,
                storage: None,
                bytes,
                min_block_bytes: 0,
                hot_window: Duration::ZERO,
            };
            let mut blocks = ask(cluster, Request::List(listing), &mut notes, |event| match event {
                Event::Listed(answered, result) if answered == listing => Some(result),
                _ => None,
            })?;
            let found: u64 = blocks.iter().map(listed_bytes).sum();
            survey.complete &= found < bytes;
            (all_found, all_held) = (all_found + found, all_held + held);
            blocks.iter_mut().for_each(&correct);
            survey.listed.entry(id).or_default().extend(blocks);
        }
    }
    // After a failover the NameNode leaves blocks out without a word, and they will be back.
    survey.complete &= all_found >= all_held / 2;
    snapshot.notes.append(&mut notes);
    snapshot.set_survey(survey);
    Ok(())
}
