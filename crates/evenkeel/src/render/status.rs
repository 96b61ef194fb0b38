//! The output of `status`.

use evenkeel_core::{
    Bottleneck, Cause, Ceilings, Hardware, NodePlan, Plan, Policy, Pool, Snapshot, Storage, bottleneck, human,
};
use serde::Serialize;

use super::table::Column::{Left, Right};
use super::table::Table;
use super::usage::Against;
use super::{Page, View, paths, plan};

pub fn page(view: &View, plan: &Plan) -> Page {
    let mut page = Page::default();
    view.heading(&mut page, plan);
    if view.snapshot.pools.len() > 1 {
        pools(&mut page, view.snapshot);
    }
    if !plan.nodes.is_empty() {
        view.hardware(&mut page, plan);
        view.yarn(&mut page, plan);
    }
    view.usage(&mut page, plan, Against::Nothing);
    let telling =
        |node: &NodePlan| node.reasons.iter().copied().filter(|it| it.cause != Cause::InBand).collect();
    view.reasons(&mut page, plan.nodes.iter().map(|node| (node, telling(node))));
    paths::write(&mut page, &paths::scans(view.snapshot, plan));
    page.prose(&plan::summary(plan));
    page.notes(&plan.notes);
    page
}

fn pools(page: &mut Page, snapshot: &Snapshot) {
    let mut table = Table::new(&[Left("BLOCK POOL"), Left("NAMESERVICE"), Right("USED")]);
    for (at, pool) in snapshot.pools.iter().enumerate() {
        let storage = snapshot.nodes.iter().filter(|node| node.in_service()).flat_map(|node| &node.storage);
        let used = storage.filter_map(|storage| storage.pool_used.get(at)).sum();
        table.row(vec![pool.id.clone(), pool.uri.clone(), human::bytes(used)]);
    }
    table.write(page);
    page.gap();
}

#[derive(Serialize)]
struct Document<'a> {
    cluster_id: &'a str,
    observed_at: Option<jiff::Timestamp>,
    hadoop_version: &'a Option<String>,
    pools: &'a [Pool],
    policy: Policy,
    threshold: f64,
    ceilings: &'a Ceilings,
    balanced: bool,
    bytes_to_move: u64,
    estimated_seconds: f64,
    nodes: Vec<NodeStatus<'a>>,
    paths: Vec<paths::PathScan<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct NodeStatus<'a> {
    #[serde(flatten)]
    plan: &'a NodePlan,
    address: &'a str,
    port: u16,
    label: &'a Option<String>,
    containers: Option<u32>,
    connections: Option<u32>,
    balance_limit: Option<u64>,
    hardware: &'a Hardware,
    /// Bytes per second, under any policy.
    speed: Option<f64>,
    limited_by: Option<Bottleneck>,
    storage: &'a [Storage],
}

pub fn document<'a>(snapshot: &'a Snapshot, plan: &'a Plan) -> impl Serialize {
    let limit = |node| bottleneck(node, plan.options.scan_rate);
    let nodes = snapshot.nodes.iter().zip(&plan.nodes).map(|(node, plan)| NodeStatus {
        plan,
        address: &node.address,
        port: node.port,
        label: &node.label,
        containers: node.containers,
        connections: node.connections,
        balance_limit: node.balance_limit,
        hardware: &node.hardware,
        speed: limit(node).map(|(_, speed)| speed),
        limited_by: limit(node).map(|(part, _)| part),
        storage: &node.storage,
    });
    Document {
        cluster_id: &snapshot.cluster_id,
        observed_at: snapshot.taken_at,
        hadoop_version: &snapshot.hadoop_version,
        pools: &snapshot.pools,
        policy: plan.options.policy,
        threshold: plan.options.threshold,
        ceilings: &plan.ceilings,
        balanced: plan::nodes_outside(plan) == 0,
        bytes_to_move: plan.bytes_to_move,
        estimated_seconds: plan.estimated_seconds,
        nodes: nodes.collect(),
        paths: paths::scans(snapshot, plan),
        notes: &plan.notes,
    }
}
