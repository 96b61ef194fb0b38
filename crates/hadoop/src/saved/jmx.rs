//! The `NameNodeInfo` bean of a NameNode's `/jmx` page, alone or as Ambari wraps it.

use std::collections::BTreeMap;

use evenkeel_core::quantity::quoted;
use evenkeel_core::{Node, NodeState, Snapshot};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use super::{
    SavedError, admin_state, check_name, check_node_count, checked_snapshot, lacks_nodes, node_at, one_disk,
    split_port, within_limit,
};

const SAVE_AGAIN: &str =
    "save the whole of the active NameNode's /jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo";
/// Hadoop's default for `dfs.namenode.stale.datanode.interval`.
const STALE_SECONDS: i64 = 30;

/// A bean, or any of the wrappers around one. Other beans use some of these names, with other types.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Bean {
    #[serde(rename = "beans")]
    beans: Vec<Bean>,
    #[serde(rename = "metrics", alias = "dfs", alias = "namenode")]
    wrapped: Option<Box<Bean>>,
    live_nodes: Value,
    dead_nodes: Value,
    total: Value,
    cluster_id: Value,
    block_pool_id: Value,
    version: Value,
}

impl Bean {
    /// The bean that lists nodes. A Router's page has several, and only one of them has the total.
    fn name_node_info(self) -> Option<Self> {
        if !self.live_nodes.is_null() {
            return Some(self);
        }
        let inner = self.beans.into_iter().chain(self.wrapped.map(|bean| *bean));
        inner.filter_map(Self::name_node_info).min_by_key(|bean| bean.total.is_null())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    xferaddr: Option<String>,
    uuid: Option<String>,
    location: Option<String>,
    upgrade_domain: Option<String>,
    admin_state: Option<String>,
    last_contact: i64,
    capacity: Option<u64>,
    used: Option<u64>,
    used_space: Option<u64>,
    remaining: Option<u64>,
    block_pool_used: Option<u64>,
    num_blocks: Option<u64>,
    volfails: u32,
}

impl Entry {
    /// `name` is the host, with a port from Hadoop 2.7.
    fn identity(&self, name: &str) -> Node {
        let address = self.xferaddr.as_deref().unwrap_or(name);
        let mut node = node_at(address, Some(split_port(name).0), self.location.as_deref());
        if let Some(uuid) = self.uuid.as_ref().filter(|uuid| !uuid.is_empty()) {
            node.uuid.clone_from(uuid);
        }
        node
    }

    fn live_node(&self, name: &str) -> Result<Node, SavedError> {
        let refuse = |problem: &str| SavedError(format!("{} {problem}; {SAVE_AGAIN}", quoted(name)));
        let (Some(capacity), Some(used), Some(remaining)) =
            (self.capacity, self.used.or(self.used_space), self.remaining)
        else {
            return Err(refuse("lacks its capacity, used or remaining bytes"));
        };
        let state = match self.admin_state.as_deref().map_or(Some(NodeState::InService), admin_state) {
            Some(NodeState::InService) if self.last_contact > STALE_SECONDS => NodeState::Stale,
            state => state.ok_or_else(|| refuse("is in a state that Hadoop does not have"))?,
        };
        let mut storage = one_disk(capacity, used, remaining);
        storage[0].pool_used = vec![self.block_pool_used.unwrap_or(used).min(used)];
        Ok(Node {
            state,
            storage,
            upgrade_domain: self.upgrade_domain.clone(),
            blocks: self.num_blocks,
            failed_volumes: self.volfails,
            ..self.identity(name)
        })
    }
}

/// Whether the text is a JMX page or a part of one. A saved snapshot has neither of these keys.
pub fn looks_like_jmx(text: &str) -> bool {
    let has_key = |json: &str, key| json.split(key).skip(1).any(|after| after.trim_start().starts_with(':'));
    json_in(text).is_some_and(|json| has_key(json, "\"beans\"") || has_key(json, "\"LiveNodes\""))
}

pub fn parse_jmx(text: &str) -> Result<Snapshot, SavedError> {
    let refuse = |cause: &str| SavedError(format!("{cause}; {SAVE_AGAIN}"));
    let text = within_limit(text)?;
    let json = json_in(text).ok_or_else(|| refuse("the text holds no JSON"))?;
    let lines_above = text[..text.len() - json.len()].matches('\n').count();
    // Only the first document is read, so a prompt may follow it.
    let page = Bean::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let fault = if error.is_eof() { "is cut" } else { "is not as Hadoop writes it" };
        refuse(&format!("the JMX page {fault} at line {}", lines_above + error.line()))
    })?;
    let bean = page.name_node_info().ok_or_else(|| refuse("the JMX page has no `LiveNodes`"))?;

    let (live, dead) = (entries("LiveNodes", bean.live_nodes)?, entries("DeadNodes", bean.dead_nodes)?);
    check_node_count(live.len() + dead.len())?;
    let mut nodes = live.iter().map(|(name, entry)| entry.live_node(name)).collect::<Result<Vec<_>, _>>()?;
    let mut uuids = FxHashSet::default();
    if let Some(node) = nodes.iter().find(|node| !uuids.insert(node.uuid.clone())) {
        return Err(refuse(&format!("`LiveNodes` lists {} twice", quoted(&node.uuid))));
    }
    let dead_nodes = dead.iter().map(|(name, entry)| Node { state: NodeState::Dead, ..entry.identity(name) });
    nodes.extend(dead_nodes.filter(|node| uuids.insert(node.uuid.clone())));
    if bean.total.as_u64().is_some_and(|total| lacks_nodes(&nodes, total)) {
        let cause = "`Total` is more than the nodes in `LiveNodes` have, so some are missing";
        return Err(SavedError(format!("{cause}; give the output of `hdfs dfsadmin -report` instead")));
    }

    let mut snapshot = checked_snapshot(nodes)?;
    let name = |value: &Value| {
        let name = value.as_str().unwrap_or_default();
        check_name(name).map(|()| name.to_owned())
    };
    snapshot.cluster_id = name(&bean.cluster_id)?;
    snapshot.pools[0].id = name(&bean.block_pool_id)?;
    snapshot.hadoop_version =
        name(&bean.version)?.split(',').next().filter(|v| !v.is_empty()).map(str::to_owned);
    if live.values().any(|entry| entry.location.is_none()) {
        snapshot.notes.push("This JMX page shows no racks, so all nodes are taken to share one.".into());
    }
    Ok(snapshot)
}

/// From the first line that opens an object, past any prompt or HTTP headers.
fn json_in(text: &str) -> Option<&str> {
    let text = text.trim_start_matches('\u{feff}');
    let starts_line =
        |at: usize| text[..at].chars().rev().find(|c| !matches!(c, ' ' | '\t')).is_none_or(|c| c == '\n');
    text.match_indices('{').find(|&(at, _)| starts_line(at)).map(|(at, _)| &text[at..])
}

/// Hadoop writes these lists as JSON inside a string, which people unpack with `jq`.
fn entries(key: &str, list: Value) -> Result<BTreeMap<String, Entry>, SavedError> {
    let entries = match list {
        Value::Null => Ok(BTreeMap::new()),
        Value::String(json) => serde_json::from_str(&json),
        unpacked => serde_json::from_value(unpacked),
    };
    entries.map_err(|_| SavedError(format!("`{key}` is cut, or is not as Hadoop writes it; {SAVE_AGAIN}")))
}
