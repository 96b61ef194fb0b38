//! A cluster and its plan: the figures, the map, the reasons and the table of nodes.

use askama::Template;
use evenkeel_core::forecast::Forecast;
use evenkeel_core::{Cause, NodePlan, Plan, human};

use super::details;
use super::level::Standing;
use super::map::Map;
use super::passage::Passage;
use crate::render::words::percent;
use crate::render::{Page, View, paths, plan};

#[derive(Template)]
#[template(path = "cluster.html")]
pub struct ClusterView<'a> {
    plan: &'a Plan,
    heading: Page,
    /// Each has a title, a figure and a remark.
    tiles: Vec<(&'static str, String, String)>,
    map: Map<'a>,
    summary: Page,
    rows: Vec<Row<'a>>,
    details: String,
}

struct Row<'a> {
    at: usize,
    name: String,
    node: &'a NodePlan,
    standing: Standing,
}

impl<'a> ClusterView<'a> {
    pub fn of(view: &View, plan: &'a Plan, forecast: Option<&Forecast>) -> Self {
        let standings: Vec<Standing> = plan.nodes.iter().map(Standing::of).collect();
        let row = |at: usize| {
            let node = &plan.nodes[at];
            Row { at, name: view.name(node).to_owned(), node, standing: standings[at] }
        };
        let mut heading = Page::default();
        view.heading(&mut heading, plan);
        let forecast = forecast.filter(|_| !plan.is_empty());
        Self {
            plan,
            heading,
            tiles: tiles(plan, &standings, forecast),
            map: Map::of(view, plan, &standings),
            summary: summary(view, plan, forecast),
            rows: view.shown(plan).into_iter().map(row).collect(),
            details: details::json(view, plan, &standings),
        }
    }
}

impl Row<'_> {
    /// In percent of the node's capacity.
    fn along(&self, bytes: &u64) -> f64 {
        ((1000.0 * *bytes as f64 / self.node.capacity_bytes.max(1) as f64).round() / 10.0).min(100.0)
    }

    /// Where the band starts, and its width. A node with several lanes has no one band.
    fn band(&self) -> Option<(f64, f64)> {
        let [share] = self.node.shares[..] else { return None };
        let elsewhere = self.node.used_bytes.saturating_sub(share.used_bytes);
        let width = share.high_bytes.saturating_sub(share.low_bytes);
        Some((self.along(&(elsewhere + share.low_bytes)), self.along(&width)))
    }

    fn sizes(&self) -> [String; 4] {
        let target = self.node.group.map(|_| human::bytes(self.node.target_bytes)).unwrap_or_default();
        [
            human::bytes(self.node.capacity_bytes),
            human::bytes(self.node.used_bytes),
            target,
            change(self.node),
        ]
    }
}

/// `gives 2.00 GB`.
pub fn change(node: &NodePlan) -> String {
    let sides =
        [("gives", node.bytes_out), ("takes", node.bytes_in)].into_iter().filter(|&(_, bytes)| bytes > 0);
    sides.map(|(verb, bytes)| format!("{verb} {}", human::bytes(bytes))).collect::<Vec<_>>().join(", ")
}

fn tiles(
    plan: &Plan,
    standings: &[Standing],
    forecast: Option<&Forecast>,
) -> Vec<(&'static str, String, String)> {
    let total =
        |bytes: fn(&NodePlan) -> u64| plan.nodes.iter().filter(|it| it.group.is_some()).map(bytes).sum();
    let (used, capacity) = (total(|node| node.used_bytes), total(|node| node.capacity_bytes));
    let furthest = standings.iter().max_by(|a, b| a.points.abs().total_cmp(&b.points.abs()));
    let time = match plan.is_empty() {
        true => "nothing planned".to_owned(),
        false => format!("in about {}", human::duration(plan.estimated_seconds)),
    };
    let nodes = human::count(plan.nodes.len() as u64, "node");
    let mut tiles = vec![
        ("Outside their bands", plan::nodes_outside(plan).to_string(), format!("of {nodes}")),
        (
            "Furthest from target",
            furthest.map(Standing::figure).unwrap_or_default(),
            "points of capacity".into(),
        ),
        ("To move", human::bytes(plan.bytes_to_move), time),
        ("Used", percent(used, capacity), format!("of {}", human::bytes(capacity))),
    ];
    tiles.extend(forecast.map(|forecast| {
        let gain = if forecast.gain_expected {
            format!("{:.0}% less", 100.0 * forecast.gain)
        } else {
            "No gain".into()
        };
        ("Scan time, modelled", gain, "once the plan is done".into())
    }));
    tiles
}

fn summary(view: &View, plan: &Plan, forecast: Option<&Forecast>) -> Page {
    let mut page = Page::default();
    page.prose(&plan::summary(plan));
    if let Some(forecast) = forecast {
        page.prose(&forecast.to_string());
    }
    let telling =
        |node: &NodePlan| node.reasons.iter().copied().filter(|it| it.cause != Cause::InBand).collect();
    view.reasons(&mut page, plan.nodes.iter().map(|node| (node, telling(node))));
    paths::write(&mut page, &paths::scans(view.snapshot, plan));
    let assumed = forecast.map(|forecast| forecast.assumed.join("; ")).filter(|assumed| !assumed.is_empty());
    page.notes(
        plan.notes.iter().chain(&assumed.map(|assumed| format!("The forecast assumes that {assumed}."))),
    );
    page
}
