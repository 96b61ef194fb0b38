//! Snapshots from what operators save and paste: `hdfs dfsadmin -report`, and a NameNode's `/jmx` page.

mod jmx;
mod report;
mod report_record;

use evenkeel_core::quantity::quoted;
use evenkeel_core::{DEFAULT_RACK, MAX_NODES, Node, NodeState, Snapshot, Storage, StorageType};
pub use jmx::{looks_like_jmx, parse_jmx};
pub use report::{looks_like_report, parse_report};
use rustc_hash::FxHashSet;

/// The largest report or JMX page. 100,000 nodes take about 60 MB.
pub const MAX_SAVED_BYTES: usize = 512 << 20;

/// One line: the cause, and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SavedError(String);

fn within_limit(text: &str) -> Result<&str, SavedError> {
    if text.len() > MAX_SAVED_BYTES {
        let limit = MAX_SAVED_BYTES >> 20;
        return Err(SavedError(format!("the input is over {limit} MB; check that it is the right file")));
    }
    Ok(text.trim_start_matches('\u{feff}'))
}

fn check_node_count(nodes: usize) -> Result<(), SavedError> {
    if nodes > MAX_NODES {
        return Err(SavedError(format!(
            "the input lists over {MAX_NODES} nodes; check that it is the right file"
        )));
    }
    Ok(())
}

/// A node known by its transfer address, `ip:port`, which is unique even where host names are not.
fn node_at(transfer_address: &str, host: Option<&str>, rack: Option<&str>) -> Node {
    let (address, port) = split_port(transfer_address);
    Node {
        uuid: transfer_address.to_owned(),
        host: host.filter(|host| !host.is_empty()).unwrap_or(address).to_owned(),
        address: address.to_owned(),
        port,
        rack: rack.filter(|rack| !rack.is_empty()).unwrap_or(DEFAULT_RACK).to_owned(),
        ..Node::default()
    }
}

fn split_port(address: &str) -> (&str, u16) {
    let split = address.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = split.unwrap_or((address, 0));
    (host.trim_matches(['[', ']']), port)
}

/// Neither input splits a node by volume or by storage type.
fn one_disk(capacity: u64, used: u64, remaining: u64) -> Vec<Storage> {
    vec![Storage {
        remaining,
        largest_remaining: remaining,
        ..Storage::single(StorageType::Disk, capacity, used)
    }]
}

/// Reads the wording of both inputs.
fn admin_state(text: &str) -> Option<NodeState> {
    match text.to_lowercase().as_str() {
        "normal" | "in service" => Some(NodeState::InService),
        "decommission in progress" => Some(NodeState::Decommissioning),
        "decommissioned" => Some(NodeState::Decommissioned),
        "entering maintenance" | "in maintenance" => Some(NodeState::Maintenance),
        _ => None,
    }
}

/// Whether the live nodes fall short of the NameNode's own total by enough to hide one of them.
/// The two are read moments apart, so they need not agree to the byte.
fn lacks_nodes(nodes: &[Node], total_capacity: u64) -> bool {
    let capacities = || nodes.iter().filter(|node| node.state != NodeState::Dead).map(Node::capacity);
    let smallest = capacities().filter(|&capacity| capacity > 0).min().unwrap_or(0);
    total_capacity.saturating_sub(capacities().fold(0, u64::saturating_add)) > smallest / 2
}

fn checked_snapshot(nodes: Vec<Node>) -> Result<Snapshot, SavedError> {
    let mut total: u64 = 0;
    for node in &nodes {
        let names = [&node.uuid, &node.host, &node.rack]
            .into_iter()
            .chain(&node.upgrade_domain)
            .chain([&node.address]);
        names.map(String::as_str).try_for_each(check_name)?;
        let largest_figures =
            node.storage.iter().map(|disk| disk.capacity.max(disk.used).max(disk.remaining));
        total = largest_figures.fold(total, u64::saturating_add);
    }
    // Hadoop counts bytes in signed longs.
    if i64::try_from(total).is_err() {
        return Err(SavedError("the nodes add up to 8 EB or more; save the input again, unedited".into()));
    }
    let mut snapshot = Snapshot::of(nodes);
    let mut hosts = FxHashSet::default();
    if let Some(node) = snapshot.nodes.iter().find(|node| !hosts.insert(&node.host)) {
        snapshot
            .notes
            .push(format!("Several nodes are named {}. Pick one by its address and port.", node.host));
    }
    snapshot.notes.push(match snapshot.nodes.len() {
        0 => "The cluster has no DataNodes.".into(),
        _ => "Saved input shows no storage types, so each node is taken as one DISK.".into(),
    });
    Ok(snapshot)
}

/// Names end up on terminals, where a control character could rewrite the output.
fn check_name(name: &str) -> Result<(), SavedError> {
    if name.contains(char::is_control) {
        return Err(SavedError(format!("{} holds a control character; remove it", quoted(name))));
    }
    Ok(())
}
