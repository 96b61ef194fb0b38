//! The map of racks. A rack has one SVG path for each level, so 10,000 nodes cost few elements.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use evenkeel_core::Plan;

use super::level::{LEVELS, Level, Standing};
use crate::render::View;

const MOST_NAMED_NODES: usize = 48;
const MOST_LARGE_CELLS: usize = 1000;
const NAMED_ROWS: usize = 6;
const NAME_LETTERS: usize = 22;
/// How far a named node's bar reaches to each side of its target, and the points that stands for at least.
const BAR_REACH: (f64, f64) = (57.0, 40.0);
/// With more racks than a screen shows, those that need work come first.
const MOST_RACKS_BY_NAME: usize = 40;

/// A node's place, in units of which its shape takes 10 by 10.
#[derive(Clone, Copy)]
pub struct Cell {
    pub width: usize,
    pub height: usize,
    pub pixels_per_unit: f64,
    most_columns: usize,
}

const NAMED: Cell = Cell { width: 130, height: 24, pixels_per_unit: 2.2, most_columns: 3 };
const LARGE: Cell = Cell { width: 10, height: 10, pixels_per_unit: 2.0, most_columns: 32 };
const SMALL: Cell = Cell { width: 10, height: 10, pixels_per_unit: 1.0, most_columns: 80 };

pub struct Map<'a> {
    pub cell: Cell,
    pub racks: Vec<Rack<'a>>,
    pub is_worst_first: bool,
    pub legend: Vec<(Level, usize)>,
}

pub struct Rack<'a> {
    pub name: &'a str,
    /// Places in the plan, row by row.
    pub nodes: Vec<usize>,
    pub outside: usize,
    pub columns: usize,
    pub width: usize,
    pub height: usize,
    pub paths: Vec<(&'static str, String)>,
    pub labels: Vec<Label>,
}

pub struct Label {
    pub x: usize,
    pub y: usize,
    pub name: String,
    pub standing: Standing,
    /// Where the bar starts, from the target, and its length.
    pub bar: (f64, f64),
}

impl<'a> Map<'a> {
    pub fn of(view: &View, plan: &'a Plan, standings: &[Standing]) -> Self {
        let is_named = plan.nodes.len() <= MOST_NAMED_NODES;
        let cell = match plan.nodes.len() {
            _ if is_named => NAMED,
            ..=MOST_LARGE_CELLS => LARGE,
            _ => SMALL,
        };
        let furthest = standings.iter().map(|it| it.points.abs()).fold(BAR_REACH.1, f64::max);
        let mut members: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (at, node) in plan.nodes.iter().enumerate() {
            members.entry(in_natural_order(&node.rack)).or_default().push(at);
        }
        let rack = |((.., name), mut nodes): ((_, _, &'a str), Vec<usize>)| {
            if is_named {
                nodes.sort_by_key(|&at| in_natural_order(&plan.nodes[at].host));
            } else {
                nodes.sort_by(|&a, &b| standings[b].points.total_cmp(&standings[a].points));
            }
            let columns = if is_named {
                nodes.len().div_ceil(NAMED_ROWS)
            } else {
                (nodes.len() * 5 / 2).isqrt().max(10)
            };
            let mut rack = Rack::of(name, nodes, columns.min(cell.most_columns), cell, standings);
            if is_named {
                let label = |(place, &at): (usize, &usize)| {
                    let (x, y) = cell.corner(place, rack.columns);
                    let reach = (BAR_REACH.0 * standings[at].points / furthest).round();
                    let name = shortened(view.name(&plan.nodes[at]));
                    Label { x, y, name, standing: standings[at], bar: (reach.min(0.0), reach.abs()) }
                };
                rack.labels = rack.nodes.iter().enumerate().map(label).collect();
            }
            rack
        };
        let mut racks: Vec<Rack> = members.into_iter().map(rack).collect();
        let is_worst_first = racks.len() > MOST_RACKS_BY_NAME;
        if is_worst_first {
            racks.sort_by_key(|rack| Reverse(rack.outside));
        }
        let count = |level| (level, standings.iter().filter(|it| it.level == level).count());
        Self { cell, racks, is_worst_first, legend: LEVELS.map(count).to_vec() }
    }
}

impl Cell {
    fn corner(&self, place: usize, columns: usize) -> (usize, usize) {
        (place % columns * self.width, place / columns * self.height)
    }

    pub fn pixels(&self, units: &usize) -> usize {
        (*units as f64 * self.pixels_per_unit).round() as usize
    }
}

impl<'a> Rack<'a> {
    fn of(name: &'a str, nodes: Vec<usize>, columns: usize, cell: Cell, standings: &[Standing]) -> Self {
        let path = |level: Level| {
            let mut path = String::new();
            for (place, _) in nodes.iter().enumerate().filter(|&(_, &at)| standings[at].level == level) {
                let (x, y) = cell.corner(place, columns);
                let _ = write!(path, "M{x} {}{}", y + (cell.height - 10) / 2, level.shape);
            }
            (!path.is_empty()).then_some((level.class, path))
        };
        Self {
            name,
            outside: nodes.iter().filter(|&&at| standings[at].is_outside).count(),
            columns,
            width: columns * cell.width,
            height: nodes.len().div_ceil(columns) * cell.height,
            paths: LEVELS.into_iter().filter_map(path).collect(),
            labels: Vec::new(),
            nodes,
        }
    }
}

/// Puts `r2` before `r10`.
fn in_natural_order(name: &str) -> (&str, usize, &str) {
    (name.trim_end_matches(|letter: char| letter.is_ascii_digit()), name.len(), name)
}

/// Keeps the end too, where hosts differ.
fn shortened(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    match letters.len() {
        ..=NAME_LETTERS => name.to_owned(),
        count => {
            let (start, end) = (&letters[..NAME_LETTERS / 2], &letters[count + 1 - NAME_LETTERS / 2..]);
            start.iter().chain(&['\u{2026}']).chain(end).collect()
        }
    }
}
