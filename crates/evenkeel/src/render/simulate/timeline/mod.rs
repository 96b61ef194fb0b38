//! Containers by node over time, as SVG: each one where they are few, and shaded bands where they are many.

mod bands;
mod canvas;
mod colours;
mod lanes;

use evenkeel_core::human;
use evenkeel_sim::jobs::{Machines, Span};

use self::canvas::Canvas;
use self::colours::Colours;
use super::Run;

/// About 100 MB.
pub const MOST_SPANS: usize = 2_000_000;

/// `spans` are the first of the run's `containers` to start.
pub fn svg(run: &Run, machines: &Machines, spans: &[Span], containers: u64) -> String {
    let is_cut = containers > spans.len() as u64;
    let start = spans.first().map_or(0.0, |span| span.start_seconds.floor());
    // Past the last start that was kept, the picture would look emptier than the cluster is.
    let end = spans
        .iter()
        .map(|span| if is_cut { span.start_seconds } else { span.end_seconds })
        .fold(start + 1.0, f64::max);
    let mut nodes: Vec<usize> =
        (0..machines.nodes.len()).filter(|&node| machines.nodes[node].in_service).collect();
    nodes.sort_by_key(|&node| (machines.nodes[node].label.as_ref(), machines.nodes[node].rack));

    let colours = Colours::of(run, spans);
    let mut canvas = Canvas::new(start, end);
    canvas.heading(&format!("Containers by node (modelled): {}", run.describe()));
    canvas.legend(colours.legend());
    let mut caption = match is_cut {
        true => format!("The first {} of {containers} containers, under seed 1.", spans.len()),
        false => format!("{}, under seed 1.", human::count(containers, "container")),
    };
    caption += &match lanes::Lanes::of(&nodes, spans) {
        Some(lanes) => lanes.draw(&mut canvas, machines, run, &colours),
        None => bands::draw(&mut canvas, &nodes, machines, spans, &colours),
    };
    canvas.finish(&caption)
}

fn node_name(machines: &Machines, node: usize) -> String {
    let node = &machines.nodes[node];
    let host = node
        .host
        .parse::<std::net::IpAddr>()
        .map_or(node.host.split('.').next().unwrap_or_default(), |_| &node.host);
    node.label.as_ref().map_or_else(|| host.to_owned(), |label| format!("{host} ({label})"))
}
