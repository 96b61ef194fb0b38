//! One bar for each container, stacked in lanes within its node's row.

use std::collections::HashMap;

use evenkeel_sim::jobs::{Machines, Span};

use super::canvas::Canvas;
use super::colours::{Colours, PALETTE, kind_name};
use super::node_name;
use crate::render::simulate::Run;

// Past these, bars are too thin to see, or too many for a browser.
const MOST_NODES: usize = 60;
const MOST_LANES: usize = 600;
const MOST_BARS: usize = 20_000;
const PLOT_HEIGHT: f64 = 620.0;
/// Room for the node's name.
const LEAST_ROW_HEIGHT: f64 = 13.0;

pub struct Lanes<'a> {
    /// Each node, and its lanes of containers that follow one another.
    nodes: Vec<(usize, Vec<Vec<&'a Span>>)>,
}

impl<'a> Lanes<'a> {
    /// `None` if there are too many to draw so.
    pub fn of(nodes: &[usize], spans: &'a [Span]) -> Option<Self> {
        if nodes.len() > MOST_NODES || spans.len() > MOST_BARS {
            return None;
        }
        let mut by_node: HashMap<usize, Vec<Vec<&Span>>> = HashMap::new();
        for span in spans {
            let lanes = by_node.entry(span.node).or_default();
            let is_free = |lane: &&mut Vec<&Span>| {
                lane.last().is_none_or(|last| last.end_seconds <= span.start_seconds)
            };
            match lanes.iter_mut().find(is_free) {
                Some(lane) => lane.push(span),
                None => lanes.push(vec![span]),
            }
        }
        let lanes = Self {
            nodes: nodes.iter().map(|&node| (node, by_node.remove(&node).unwrap_or_default())).collect(),
        };
        (lanes.count() <= MOST_LANES).then_some(lanes)
    }

    fn count(&self) -> usize {
        self.nodes.iter().map(|(_, lanes)| lanes.len().max(1)).sum()
    }

    /// Gives the rest of the caption.
    pub fn draw(&self, canvas: &mut Canvas, machines: &Machines, run: &Run, colours: &Colours) -> String {
        let pitch = (PLOT_HEIGHT / self.count() as f64).clamp(2.0, 14.0).floor();
        let thickness = pitch - if pitch > 3.0 { 1.0 } else { 0.4 };
        for (node, lanes) in &self.nodes {
            let height = (pitch * lanes.len() as f64).max(LEAST_ROW_HEIGHT);
            let top = canvas.row(Some(&node_name(machines, *node)), height, 6.0);
            for (lane, spans) in lanes.iter().enumerate() {
                for span in spans {
                    let (times, place) =
                        ((span.start_seconds, span.end_seconds), (top + pitch * lane as f64, thickness));
                    let tip = format!(
                        "{}: {}, {:.0}s to {:.0}s",
                        run.jobs[span.job].id,
                        kind_name(span),
                        times.0,
                        times.1
                    );
                    let opacity = if span.completed { 1.0 } else { 0.35 };
                    canvas.bar(times, place, PALETTE[colours.place(span)], opacity, Some(&tip));
                }
            }
        }
        " Each bar is one; a pale one was killed or preempted.".into()
    }
}
