//! The tables of what each node is made of, and of its part in YARN.

use std::collections::BTreeSet;

use evenkeel_core::{Bottleneck, Fact, Hardware, Node, Plan, Policy, Source, bottleneck, human};

use super::table::Column::{Left, Right};
use super::table::Table;
use super::{Page, View, WIDTH};

const UNKNOWN: &str = "unknown";

type Wording = fn(f64) -> String;

struct Figure {
    title: &'static str,
    fact: fn(&Hardware) -> Option<Fact>,
    text: Wording,
}

const FIGURES: [Figure; 5] = [
    Figure { title: "CORES", fact: |it| it.cores, text: short },
    Figure { title: "GHZ", fact: |it| it.cpu_ghz, text: short },
    Figure { title: "MEMORY", fact: |it| it.memory, text: size },
    Figure { title: "DISKS", fact: |it| it.disk_speed, text: rate },
    Figure { title: "NETWORK", fact: |it| it.network_speed, text: |it| format!("{} Gb/s", short(it * 8e-9)) },
];

const YARN_FIGURES: [Figure; 2] = [
    Figure { title: "YARN MEMORY", fact: |it| it.yarn_memory, text: size },
    Figure { title: "VCORES", fact: |it| it.yarn_vcores, text: short },
];

/// The mark that follows a figure from this source, and what it means.
fn mark(source: Source) -> (&'static str, &'static str) {
    match source {
        Source::Reported => {
            ("*", "As reported by its daemon. It sets no target until a node table (--nodes) confirms it.")
        }
        Source::History => ("#", "From job history: the pace of its map tasks."),
        Source::Inferred => ("~", "Inferred from like machines."),
        Source::Measured => ("^", "Measured by timing reads through its DataNode."),
        Source::Probed => ("+", "Probed on the node itself."),
        Source::Given => ("", ""),
    }
}

/// The sources that a table shows.
#[derive(Default)]
struct Legend(BTreeSet<Source>);

impl Legend {
    fn cell(&mut self, figure: &Figure, node: &Node) -> String {
        let fact = (figure.fact)(&node.hardware);
        self.0.extend(fact.map(|fact| fact.source));
        known(fact.map(|fact| (figure.text)(fact.value) + mark(fact.source).0))
    }

    fn write(&self, page: &mut Page) {
        for (mark, meaning) in self.0.iter().filter(|&&it| it != Source::Given).map(|&it| mark(it)) {
            page.line(&format!("{mark} {meaning}"));
        }
        if self.0.contains(&Source::Given) {
            page.line("Figures with no mark are given in the node table.");
        }
    }
}

impl View<'_> {
    pub fn hardware(&self, page: &mut Page, plan: &Plan) {
        let weight: Option<(_, Wording)> = match plan.options.policy {
            _ if plan.nodes.iter().all(|node| node.weight.is_none()) => None,
            Policy::NodeFeatures => Some((Right("L"), |load| format!("{load:.2}"))),
            _ => Some((Right("SPEED"), rate)),
        };
        let by_speed = weight.is_some() && plan.options.policy == Policy::Capability;
        let mut columns = vec![Left("NODE"), Left("RACK")];
        columns.extend(FIGURES.iter().map(|figure| Right(figure.title)));
        columns.push(Right("LIMIT"));
        columns.extend(weight.map(|(column, _)| column));
        columns.extend(by_speed.then_some(Left("BY")));

        let (mut rows, mut legend) = (Vec::new(), Legend::default());
        for at in self.shown(plan) {
            let (node, planned) = (&self.snapshot.nodes[at], &plan.nodes[at]);
            let mut cells = vec![self.name(planned).to_owned(), node.rack.clone()];
            cells.extend(FIGURES.iter().map(|figure| legend.cell(figure, node)));
            cells.push(known(node.balance_limit.map(|limit| rate(limit as f64))));
            cells.extend(weight.map(|(_, text)| known(planned.weight.map(text))));
            let part = match bottleneck(node, plan.options.scan_rate) {
                Some((Bottleneck::Disks, _)) => "disks",
                Some((Bottleneck::Processors, _)) => "CPU",
                None => "",
            };
            cells.extend(by_speed.then(|| part.to_owned()));
            rows.push(cells);
        }
        let table_of = |has: &dyn Fn(usize) -> bool| {
            let kept: Vec<usize> = (0..columns.len()).filter(|&at| at == 0 || has(at)).collect();
            let mut table = Table::new(&kept.iter().map(|&at| columns[at]).collect::<Vec<_>>());
            rows.iter().for_each(|cells| table.row(kept.iter().map(|&at| cells[at].clone()).collect()));
            table
        };
        let (whole, figures) = (table_of(&|_| true), 2..2 + FIGURES.len());
        if whole.width() <= WIDTH {
            whole.write(page);
        } else {
            table_of(&|at| figures.contains(&at)).write(page);
            page.gap();
            table_of(&|at| !figures.contains(&at)).write(page);
        }
        let by = if by_speed { " BY is what limits the node's speed." } else { "" };
        page.line(&format!("LIMIT is the DataNode's bandwidth for balancing.{by}"));
        legend.write(page);
        page.gap();
    }

    /// Nothing, unless YARN or the node table tells of it.
    pub fn yarn(&self, page: &mut Page, plan: &Plan) {
        let is_told = |node: &Node| {
            node.label.is_some()
                || node.containers.is_some()
                || YARN_FIGURES.iter().any(|figure| (figure.fact)(&node.hardware).is_some())
        };
        if !self.snapshot.nodes.iter().any(is_told) {
            return;
        }
        let mut columns = vec![Left("NODE")];
        columns.extend(YARN_FIGURES.iter().map(|figure| Right(figure.title)));
        columns.extend([Right("CONTAINERS"), Left("LABEL")]);
        let (mut table, mut legend) = (Table::new(&columns), Legend::default());
        for at in self.shown(plan) {
            let node = &self.snapshot.nodes[at];
            let mut cells = vec![self.name(&plan.nodes[at]).to_owned()];
            cells.extend(YARN_FIGURES.iter().map(|figure| legend.cell(figure, node)));
            cells.extend([
                known(node.containers.map(|it| it.to_string())),
                node.label.clone().unwrap_or_default(),
            ]);
            table.row(cells);
        }
        table.write(page);
        // Of the marks, only this one means something else here.
        if legend.0.remove(&Source::Reported) {
            page.line("* As reported by the ResourceManager.");
        }
        legend.write(page);
        page.gap();
    }
}

fn known(text: Option<String>) -> String {
    text.unwrap_or_else(|| UNKNOWN.to_owned())
}

/// To two decimals, without trailing zeros.
fn short(number: f64) -> String {
    ((number * 100.0).round() / 100.0).to_string()
}

fn size(bytes: f64) -> String {
    human::bytes(bytes as u64).replace(".00", "")
}

fn rate(bytes_per_second: f64) -> String {
    size(bytes_per_second) + "/s"
}
