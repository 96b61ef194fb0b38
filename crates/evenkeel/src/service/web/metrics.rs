//! `/metrics`, written from the state at each scrape.

use std::collections::BTreeMap;
use std::fmt;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use evenkeel_core::NodePlan;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeLabelSet, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use crate::render::View;
use crate::render::plan::nodes_outside;
use crate::service::state::{Look, name_of};
use crate::service::{Phase, State, Warning};

/// Counters that start at zero, so that a query sees their first rise.
const ENDINGS: [&str; 6] = ["done", "fell_short", "byte_limit", "time_limit", "interrupted", "failed"];

pub fn response(state: State) -> Response {
    let (mut registry, mut text) = (Registry::with_prefix("evenkeel"), String::new());
    registry.register_collector(Box::new(Metrics(state)));
    match prometheus_text::encode(&mut text, &registry) {
        Ok(()) => ([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

struct Metrics(State);

impl fmt::Debug for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Metrics")
    }
}

impl Collector for Metrics {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let mut out = Out(encoder);
        out.service(&self.0)?;
        out.work(&self.0)?;
        self.0.look.as_ref().map_or(Ok(()), |look| out.cluster(look))
    }
}

struct Out<'a>(DescriptorEncoder<'a>);

impl Out<'_> {
    fn service(&mut self, state: &State) -> fmt::Result {
        let about = [
            ("version", env!("CARGO_PKG_VERSION").to_owned()),
            ("mode", name_of(state.mode)),
            ("modelled", state.modelled.to_string()),
        ];
        self.gauges("info", "The release and the mode of this instance.", [(about, 1)])?;
        let phases = Phase::ALL.map(|phase| ([("phase", name_of(phase))], u64::from(phase == state.phase)));
        self.gauges("phase", "1 for what the service is doing now.", phases)?;
        let warnings =
            Warning::ALL.map(|it| ([("kind", name_of(it))], u64::from(state.warnings.contains_key(&it))));
        self.gauges("warning", "1 while this warning is up.", warnings)?;
        self.gauge(
            "cluster_reachable",
            "1 if the cluster answered when last asked.",
            f64::from(state.is_reachable()),
        )?;
        self.gauge("paused", "1 while paused.", f64::from(state.paused))?;
        self.gauge(
            "window_open",
            "1 while the time allows moves.",
            f64::from(state.schedule.is_open(jiff::Timestamp::now())),
        )?;
        let looked_at = state.looked_at.map_or(0, |at| at.as_second());
        self.gauge("last_look_timestamp_seconds", "When the cluster was last seen.", looked_at as f64)
    }

    fn work(&mut self, state: &State) -> fmt::Result {
        let (totals, left) = (&state.totals, state.run.as_ref().map_or(0, |run| run.bytes_left));
        self.gauge("run_remaining_bytes", "What the run under way has yet to move.", left as f64)?;
        self.counter("moves", "Replicas moved.", totals.moves)?;
        self.counter("moved_bytes", "Bytes moved.", totals.bytes_moved)?;
        self.counters("refusals", "Moves that made no copy.", "cause", &totals.refusals)?;
        let mut runs: BTreeMap<String, u64> = ENDINGS.map(|ending| (ending.to_owned(), 0)).into();
        runs.extend(totals.runs.clone());
        self.counters("runs", "Runs that have ended.", "ending", &runs)
    }

    fn cluster(&mut self, Look { snapshot, plan, .. }: &Look) -> fmt::Result {
        let mut groups =
            BTreeMap::from(["over", "above", "below", "under", "none"].map(|group| (group.to_owned(), 0)));
        for node in &plan.nodes {
            *groups.entry(node.group.map_or("none".to_owned(), |group| group.to_string())).or_default() += 1;
        }
        self.gauges(
            "nodes",
            "Nodes by where they stand.",
            groups.into_iter().map(|(group, count)| ([("group", group)], count)),
        )?;
        self.gauge("nodes_outside_band", "Nodes over or under their bands.", nodes_outside(plan) as f64)?;
        self.gauge(
            "outside_band_bytes",
            "Bytes above and below the bands, together.",
            plan.distance() as f64,
        )?;
        self.gauge("plan_bytes", "What balancing would move now.", plan.bytes_to_move as f64)?;
        self.gauge("plan_seconds", "The time that would take, as estimated.", plan.estimated_seconds)?;

        // A node that was set up anew leaves a dead twin of the same name, and a series may stand only once.
        let (view, mut nodes) = (View::of(snapshot, true), BTreeMap::new());
        for node in plan.nodes.iter().filter(|node| node.group.is_some()) {
            // The view leaves a shared domain off, which a series must keep.
            let name = view.name(node);
            nodes.insert(if node.host.starts_with(name) { node.host.as_str() } else { name }, node);
        }
        let each = |bytes: fn(&NodePlan) -> u64| {
            nodes
                .iter()
                .map(move |(&name, node)| ([("node", name), ("rack", node.rack.as_str())], bytes(node)))
        };
        self.gauges("node_capacity_bytes", "A node's capacity.", each(|node| node.capacity_bytes))?;
        self.gauges("node_used_bytes", "What HDFS holds on a node.", each(|node| node.used_bytes))?;
        self.gauges(
            "node_target_bytes",
            "What the policy would have a node hold.",
            each(|node| node.target_bytes),
        )
    }

    fn gauge(&mut self, name: &str, help: &str, value: f64) -> fmt::Result {
        self.0.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&value)
    }

    fn gauges(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (impl EncodeLabelSet, u64)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        series.into_iter().try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
    }

    fn counter(&mut self, name: &str, help: &str, value: u64) -> fmt::Result {
        self.0
            .encode_descriptor(name, help, None, MetricType::Counter)?
            .encode_counter::<NoLabelSet, _, u64>(&value, None)
    }

    fn counters(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        counts: &BTreeMap<String, u64>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        counts.iter().try_for_each(|(value, count)| {
            family.encode_family(&[(label, value)])?.encode_counter::<NoLabelSet, _, u64>(count, None)
        })
    }
}
