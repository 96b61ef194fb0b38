//! The table of what each node is made of.

use evenkeel_core::{Fact, Hardware, Plan, Policy, Source, human};

use super::table::Column::{Left, Right};
use super::table::Table;
use super::{Page, View};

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

impl View<'_> {
    pub fn hardware(&self, page: &mut Page, plan: &Plan) {
        let weight: Option<(_, Wording)> = match plan.options.policy {
            _ if plan.nodes.iter().all(|node| node.weight.is_none()) => None,
            Policy::NodeFeatures => Some((Right("L"), |load| format!("{load:.2}"))),
            _ => Some((Right("SPEED"), rate)),
        };
        let mut columns = vec![Left("NODE"), Left("RACK")];
        columns.extend(FIGURES.iter().map(|figure| Right(figure.title)));
        columns.push(Right("LIMIT"));
        columns.extend(weight.map(|(column, _)| column));

        let (mut table, mut any_reported) = (Table::new(&columns), false);
        let known = |text: Option<String>| text.unwrap_or_else(|| UNKNOWN.to_owned());
        for at in self.shown(plan) {
            let (node, planned) = (&self.snapshot.nodes[at], &plan.nodes[at]);
            let mut cells = vec![self.name(planned).to_owned(), node.rack.clone()];
            for figure in &FIGURES {
                let fact = (figure.fact)(&node.hardware);
                let is_reported = fact.is_some_and(|fact| fact.source == Source::Reported);
                any_reported |= is_reported;
                cells.push(
                    known(fact.map(|fact| (figure.text)(fact.value))) + if is_reported { "*" } else { "" },
                );
            }
            cells.push(known(node.balance_limit.map(|limit| rate(limit as f64))));
            cells.extend(weight.map(|(_, text)| known(planned.weight.map(text))));
            table.row(cells);
        }
        table.write(page);
        page.line("LIMIT is the DataNode's bandwidth for balancing.");
        if any_reported {
            page.line(
                "* As reported on its /jmx page. It sets no target until a node table (--nodes) confirms it.",
            );
        }
        page.gap();
    }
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
