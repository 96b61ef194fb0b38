//! Raising the DataNodes' limit for a paced run, and putting it back.
//!
//! The old limit goes on record in HDFS before anything changes, and the record goes only once the
//! nodes show that limit again. So whenever a run is killed, the next one can finish the job.

use std::time::Duration;

use evenkeel_core::{NodeState, Snapshot, human};

use crate::{Cluster, ClusterError, ErrorKind, Interrupt, LimitRecord, Observer, look, pace};

/// The NameNode refuses more.
const HIGHEST_LIMIT: u64 = 1 << 40;
/// A new limit reaches each node with its next heartbeat.
const WAIT_FOR_NODES: Duration = Duration::from_secs(30);

/// The limit that a paced run must put back. A busy node is given time to tell its own.
pub(crate) fn old_limit(
    cluster: &mut dyn Cluster,
    snapshot: &Snapshot,
    observer: &mut dyn Observer,
) -> Result<u64, ClusterError> {
    let all_told = |snapshot: &Snapshot| {
        snapshot.nodes.iter().all(|node| node.state == NodeState::Dead || node.balance_limit.is_some())
    };
    if all_told(snapshot) {
        return shared_limit(snapshot);
    }
    shared_limit(&observe_until(cluster, observer, all_told)?)
}

/// The first snapshot that passes, or the last one if time runs out.
fn observe_until(
    cluster: &mut dyn Cluster,
    observer: &mut dyn Observer,
    passes: impl Fn(&Snapshot) -> bool,
) -> Result<Snapshot, ClusterError> {
    let deadline = cluster.now() + WAIT_FOR_NODES;
    loop {
        let snapshot = look::observe(cluster)?;
        if passes(&snapshot) || cluster.now() >= deadline || observer.interrupt() == Interrupt::Now {
            return Ok(snapshot);
        }
        let until = cluster.now() + Duration::from_millis(500);
        while cluster.next_event(until).is_some() {}
    }
}

/// One command sets every node, so only a limit that all share can be put back.
fn shared_limit(snapshot: &Snapshot) -> Result<u64, ClusterError> {
    let refuse = |cause: String| {
        ClusterError::new(
            ErrorKind::Configuration,
            format!("--pace auto could not restore the DataNodes' limits: {cause}"),
        )
    };
    let mut first = None;
    for node in snapshot.nodes.iter().filter(|node| node.state != NodeState::Dead) {
        let limit = node.balance_limit.ok_or_else(|| {
            refuse(format!(
                "that of {} cannot be read; make its IPC port reachable, or run without pacing",
                node.host
            ))
        })?;
        let (host, shared) = *first.get_or_insert((&node.host, limit));
        if limit != shared {
            return Err(refuse(format!(
                "{host} has {} and {} has {}; give all one with `hdfs dfsadmin -setBalancerBandwidth`, or run without pacing",
                human::rate(shared as f64),
                node.host,
                human::rate(limit as f64)
            )));
        }
    }
    first.map(|(_, limit)| limit).ok_or_else(|| refuse("no DataNode is live".to_owned()))
}

/// What the ablest node can do, unless the limit is there already.
pub(crate) fn to_raise(snapshot: &Snapshot, old: u64) -> Option<LimitRecord> {
    let ablest =
        snapshot.nodes.iter().filter(|node| node.in_service()).map(pace::capacity).fold(0.0, f64::max);
    Some(LimitRecord { old, raised: (ablest as u64).min(HIGHEST_LIMIT) }).filter(|record| record.raised > old)
}

pub(crate) fn raise(
    cluster: &mut dyn Cluster,
    record: LimitRecord,
    observer: &mut dyn Observer,
) -> Result<(), ClusterError> {
    cluster.set_limit_record(Some(record))?;
    cluster.set_balance_limit(record.raised)?;
    let (old, raised) = (human::rate(record.old as f64), human::rate(record.raised as f64));
    observer.notice(&format!(
        "raised the DataNodes' limit from {old} to {raised} for this run, and pacing each node"
    ));
    Ok(())
}

/// `is_ours` is set when this run raised the limit, since the nodes may not show that yet.
pub(crate) fn restore(
    cluster: &mut dyn Cluster,
    LimitRecord { old, raised }: LimitRecord,
    is_ours: bool,
    observer: &mut dyn Observer,
) -> Result<(), ClusterError> {
    // If someone has set another limit since, theirs stands.
    let shows_another = |snapshot: &Snapshot| {
        // Nodes that show the old limit may only have restarted, while absent ones keep the raised one.
        limits(snapshot).all(|limit| limit.is_some_and(|limit| limit != raised))
            && limits(snapshot).any(|limit| limit != Some(old))
    };
    if is_ours || !shows_another(&look::observe(cluster)?) {
        cluster.set_balance_limit(old)?;
        let is_back = |snapshot: &Snapshot| limits(snapshot).flatten().all(|limit| limit == old);
        if !is_back(&observe_until(cluster, observer, is_back)?) {
            return Err(ClusterError::new(
                ErrorKind::Other,
                "not every DataNode shows its old limit again; check their heartbeats",
            ));
        }
        let whose = if is_ours { "" } else { ", which an earlier run had left raised" };
        observer.notice(&format!("restored the DataNodes' limit of {}{whose}", human::rate(old as f64)));
    }
    cluster.set_limit_record(None)
}

fn limits(snapshot: &Snapshot) -> impl Iterator<Item = Option<u64>> {
    snapshot.nodes.iter().filter(|node| node.in_service()).map(|node| node.balance_limit)
}
