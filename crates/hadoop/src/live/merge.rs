//! Joins the pools' reports into one description of each DataNode.

use std::time::{Duration, Instant};

use evenkeel_core::{DEFAULT_RACK, Node, NodeState, Storage};
use rustc_hash::FxHashMap;

use crate::proto::{DatanodeId, NodeReport, VolumeReport, storage_type};
use crate::text::host_and_port;

/// A NameNode's time, as told by the newest heartbeat that it has seen. Our own clock may be off.
#[derive(Default)]
pub struct NameNodeClock(Option<(u64, Instant)>);

impl NameNodeClock {
    pub fn read(&mut self, live: &[NodeReport]) -> u64 {
        let newest = live.iter().map(|report| report.info.last_heartbeat()).max().unwrap_or(0);
        // While every node is silent, the time is carried forward.
        self.0.take_if(|(known, _)| *known != newest);
        let (_, seen) = self.0.get_or_insert((newest, Instant::now()));
        newest.saturating_add(seen.elapsed().as_millis() as u64)
    }
}

pub struct PoolReports {
    pub live: Vec<NodeReport>,
    pub dead: Vec<NodeReport>,
    /// Milliseconds on the NameNode's clock.
    pub now: u64,
    pub stale_after: Duration,
}

pub struct Merged {
    pub identity: DatanodeId,
    /// Without what only the DataNode can tell.
    pub node: Node,
    /// Changes when the node restarts, since it then sends a block report.
    pub last_block_report: u64,
    /// Whether every pool's NameNode knows the node.
    pub in_all_pools: bool,
}

/// One pool's word on one node.
struct View<'a> {
    pool: usize,
    report: &'a NodeReport,
    /// Milliseconds since its last heartbeat; `None` if it is dead.
    silence: Option<u64>,
    stale: bool,
    blocks_known: bool,
}

/// In order of host and port.
pub fn merge(pools: &[PoolReports]) -> Vec<Merged> {
    let mut views: FxHashMap<String, Vec<View>> = FxHashMap::default();
    for (pool, reports) in pools.iter().enumerate() {
        // Older NameNodes send 0 for every node.
        let blocks_known = reports.live.iter().any(|report| report.info.blocks() > 0);
        let live =
            (reports.live.iter()).map(|it| (it, Some(reports.now.saturating_sub(it.info.last_heartbeat()))));
        for (report, silence) in reports.dead.iter().map(|it| (it, None)).chain(live) {
            let stale = silence.is_none_or(|silence| Duration::from_millis(silence) > reports.stale_after);
            let of_node = views.entry(uuid(&report.info.id)).or_default();
            // A node that died or came back between the two calls is in both lists.
            of_node.retain(|view| view.pool != pool);
            of_node.push(View { pool, report, silence, stale, blocks_known });
        }
    }
    let mut merged: Vec<_> =
        views.into_iter().filter_map(|(uuid, views)| describe(uuid, &views, pools.len())).collect();
    merged.sort_by(|a, b| {
        (&a.node.host, a.node.port, &a.node.uuid).cmp(&(&b.node.host, b.node.port, &b.node.uuid))
    });
    merged
}

/// A node in the include file that never registered has no UUID.
fn uuid(id: &DatanodeId) -> String {
    if id.uuid.is_empty() { host_and_port(&id.address, id.transfer_port) } else { id.uuid.clone() }
}

fn describe(uuid: String, views: &[View], pools: usize) -> Option<Merged> {
    let freshest = views.iter().min_by_key(|view| view.silence.unwrap_or(u64::MAX))?.report;
    let info = &freshest.info;
    let blocks = |view: &View| view.blocks_known.then(|| u64::from(view.report.info.blocks()));
    let node = Node {
        uuid,
        host: if info.id.host.is_empty() { &info.id.address } else { &info.id.host }.clone(),
        address: info.id.address.clone(),
        port: info.id.transfer_port.try_into().unwrap_or(0),
        rack: info.rack.clone().filter(|rack| !rack.is_empty()).unwrap_or_else(|| DEFAULT_RACK.into()),
        upgrade_domain: info.upgrade_domain.clone().filter(|domain| !domain.is_empty()),
        state: state(views),
        storage: storage(freshest, views, pools),
        failed_volumes: freshest.volumes.iter().filter(|volume| !is_working(volume)).count() as u32,
        blocks: views.iter().filter_map(blocks).reduce(u64::saturating_add),
        connections: info.connections,
        ..Node::default()
    };
    Some(Merged {
        identity: info.id.clone(),
        node,
        last_block_report: views.first()?.report.info.last_block_report(),
        in_all_pools: views.len() == pools,
    })
}

/// A node is in service only if every pool that knows it says so.
fn state(views: &[View]) -> NodeState {
    let dead = views.iter().all(|view| view.silence.is_none());
    match views.iter().map(|view| view.report.info.admin_state()).max().unwrap_or(0) {
        // A node in maintenance is expected to be down.
        3.. => NodeState::Maintenance,
        2 => NodeState::Decommissioned,
        _ if dead => NodeState::Dead,
        1 => NodeState::Decommissioning,
        _ if views.iter().any(|view| view.stale) => NodeState::Stale,
        _ => NodeState::InService,
    }
}

fn is_working(report: &VolumeReport) -> bool {
    const WRITABLE: i32 = 0;
    !report.failed() && report.volume.as_ref().is_none_or(|volume| volume.state() == WRITABLE)
}

fn storage(freshest: &NodeReport, views: &[View], pools: usize) -> Vec<Storage> {
    let kind =
        |report: &VolumeReport| storage_type(report.volume.as_ref().and_then(|volume| volume.storage_type));
    let mut by_kind = std::collections::BTreeMap::new();
    for volume in freshest.volumes.iter().filter(|volume| is_working(volume)) {
        let empty = || Storage { kind: kind(volume), pool_used: vec![0; pools], ..Storage::default() };
        let storage = by_kind.entry(kind(volume)).or_insert_with(empty);
        add(&mut storage.capacity, volume.capacity());
        add(&mut storage.used, volume.used());
        add(&mut storage.remaining, volume.remaining());
        storage.volumes += 1;
        storage.largest_remaining = storage.largest_remaining.max(bytes(volume.remaining()));
    }
    for view in views {
        for volume in view.report.volumes.iter().filter(|volume| is_working(volume)) {
            if let Some(storage) = by_kind.get_mut(&kind(volume)) {
                add(&mut storage.pool_used[view.pool], volume.pool_used());
            }
        }
    }
    by_kind.into_values().collect()
}

/// Hadoop's counters are signed, and can drift below zero.
fn bytes(reported: u64) -> u64 {
    reported.cast_signed().max(0).cast_unsigned()
}

fn add(total: &mut u64, reported: u64) {
    *total = total.saturating_add(bytes(reported));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::{DatanodeInfo, Volume};

    fn report(name: &str, last_heartbeat: u64, volumes: Vec<VolumeReport>) -> NodeReport {
        let id = DatanodeId { uuid: name.into(), host: name.into(), ..DatanodeId::default() };
        NodeReport {
            info: DatanodeInfo { id, last_heartbeat: Some(last_heartbeat), ..Default::default() },
            volumes,
        }
    }

    fn pool(live: Vec<NodeReport>, dead: Vec<NodeReport>) -> PoolReports {
        let now = NameNodeClock::default().read(&live);
        PoolReports { live, dead, now, stale_after: Duration::from_secs(30) }
    }

    #[test]
    fn staleness_follows_each_namenodes_own_clock() {
        let node = |name, heartbeat| report(name, heartbeat, Vec::new());
        let first = pool(vec![node("a", 50_000), node("b", 10_000), node("c", 49_000)], vec![node("d", 0)]);
        let second = pool(vec![node("a", 900_000), node("b", 900_000)], vec![node("c", 0), node("d", 0)]);
        let states: Vec<_> = merge(&[first, second]).iter().map(|merged| merged.node.state).collect();
        assert_eq!(states, [NodeState::InService, NodeState::Stale, NodeState::Stale, NodeState::Dead]);
    }

    #[test]
    fn failed_and_read_only_volumes_are_left_out() {
        let good = VolumeReport { capacity: Some(100), used: Some(-5_i64 as u64), ..Default::default() };
        let failed = VolumeReport { failed: Some(true), ..good.clone() };
        let shared =
            VolumeReport { volume: Some(Volume { state: Some(1), storage_type: None }), ..good.clone() };
        let node =
            merge(&[pool(vec![report("a", 1, vec![good, failed, shared])], Vec::new())]).remove(0).node;
        assert_eq!((node.capacity(), node.used(), node.failed_volumes), (100, 0, 2));
    }
}
