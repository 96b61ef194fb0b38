//! The table of nodes with their bars: one for each storage type and, if they are balanced apart, each pool.

use std::collections::BTreeMap;
use std::iter;

use evenkeel_core::{BlockSet, DataSet, Lane, NodePlan, NodeState, Plan, Share, Storage, human};

use super::bar::Bar;
use super::table::Column::{Left, Right};
use super::table::Table;
use super::words::percent;
use super::{Page, View, WIDTH};

const BAR_WIDTHS: (usize, usize) = (13, 43);

/// What a table compares the nodes' use with.
#[derive(Clone, Copy)]
pub enum Against<'a> {
    Nothing,
    Planned,
    /// The plan made after a run.
    Result(&'a Plan),
}

struct Row<'a> {
    name: &'a str,
    bar: Bar,
    /// The node's group, or why it has none.
    standing: String,
}

impl View<'_> {
    pub fn usage(&self, page: &mut Page, plan: &Plan, against: Against) {
        let shown = self.shown(plan);
        let mut lanes: BTreeMap<Option<Lane>, Vec<Row>> = BTreeMap::new();
        // Under --path, other data is worth a table only if it has to make room.
        let rest_stays = !plan.options.data.paths.is_empty()
            && plan.shares().all(|share| share.lane.blocks != BlockSet::Rest || share.excess() == 0);
        let is_shown = |share: &&Share| !rest_stays || share.lane.blocks != BlockSet::Rest;
        let first_lane = plan.shares().filter(is_shown).map(|share| share.lane).min();
        for &at in &shown {
            let node = &plan.nodes[at];
            let later = if let Against::Result(after) = against { after.nodes.get(at) } else { None };
            for share in node.shares.iter().filter(is_shown) {
                let mut row = self.row(node, share, against, later);
                let storage =
                    self.snapshot.nodes.get(at).and_then(|node| node.storage_of(share.lane.storage));
                row.bar.other =
                    storage.filter(|_| share.lane.set(&plan.sets).is_none()).map_or(0, Storage::other);
                lanes.entry(Some(share.lane)).or_default().push(row);
            }
            if node.shares.is_empty() {
                lanes.entry(first_lane).or_default().push(self.idle_row(node));
            }
        }
        let several = plan.shares().any(|share| Some(share.lane) != first_lane);
        for (lane, rows) in &lanes {
            page.gap();
            if let Some(lane) = lane.filter(|_| several) {
                page.line(&self.lane_title(lane, plan));
            }
            table(rows, against, lane.is_some_and(|lane| lane.set(&plan.sets).is_some())).write(page);
        }
        if !lanes.is_empty() {
            page.line(&legend(against, lanes.values().flatten().any(|row| row.bar.other > 0)));
        }
        if shown.len() < plan.nodes.len() {
            let (shown, all) = (shown.len(), plan.nodes.len());
            page.prose(&format!(
                "These are the {shown} of {all} nodes furthest from their targets; --all shows all."
            ));
        }
        page.gap();
    }

    fn row<'r>(
        &'r self,
        node: &'r NodePlan,
        share: &Share,
        against: Against,
        later: Option<&NodePlan>,
    ) -> Row<'r> {
        let last = later.map_or(Some(share), |later| later.shares.iter().find(|it| it.lane == share.lane));
        let after = match against {
            Against::Planned => share.planned_bytes,
            _ => last.unwrap_or(share).used_bytes,
        };
        let bar = Bar {
            capacity: share.capacity_bytes,
            other: 0,
            before: share.used_bytes,
            after,
            target: last.map(|share| share.target_bytes),
        };
        let standing =
            last.map_or_else(|| why_idle(later.unwrap_or(node)), |share| share.group().to_string());
        Row { name: self.name(node), bar, standing }
    }

    fn idle_row<'r>(&'r self, node: &'r NodePlan) -> Row<'r> {
        let (capacity, other, used) = (node.capacity_bytes, node.other_bytes, node.used_bytes);
        let bar = Bar { capacity, other, before: used, after: used, target: None };
        Row { name: self.name(node), bar, standing: why_idle(node) }
    }

    pub fn lane_title(&self, lane @ Lane { storage, blocks }: Lane, plan: &Plan) -> String {
        match blocks {
            BlockSet::All => format!("{storage} storage"),
            BlockSet::Rest => format!("{storage} storage, other data"),
            BlockSet::Set(_) => {
                format!("{storage} storage, {}", lane.set(&plan.sets).map_or("", DataSet::name))
            }
            BlockSet::Pool(pool) => {
                let pool = self.snapshot.pools.get(pool.index()).cloned().unwrap_or_default();
                format!("{storage} storage, block pool {} {}", pool.id, pool.uri)
            }
        }
    }
}

pub fn why_idle(node: &NodePlan) -> String {
    if node.state == NodeState::InService { "left out".to_owned() } else { node.state.to_string() }
}

/// A set may be a tiny part of each node, so its bars are drawn to the scale of the longest.
fn table(rows: &[Row], against: Against, is_set: bool) -> Table {
    let (node, capacity, target) = (Left("NODE"), Right("CAPACITY"), Right("TARGET"));
    let mut table = Table::new(&match against {
        Against::Nothing => [node, capacity, Right("USED"), Right("USE"), target, Left("GROUP")],
        Against::Planned => [node, capacity, Right("NOW"), Right("PLANNED"), target, Right("CHANGE")],
        Against::Result(_) => [node, capacity, Right("BEFORE"), Right("AFTER"), target, Left("GROUP")],
    });
    for Row { name, bar, standing } in rows {
        let (second, last) = match against {
            Against::Nothing => (percent(bar.before, bar.capacity), standing.clone()),
            Against::Planned => (human::bytes(bar.after), change(bar)),
            Against::Result(_) => (human::bytes(bar.after), standing.clone()),
        };
        let target = bar.target.map_or_else(|| "-".to_owned(), human::bytes);
        table.row(vec![
            (*name).to_owned(),
            human::bytes(bar.capacity),
            human::bytes(bar.before),
            second,
            target,
            last,
        ]);
    }
    let width = WIDTH.saturating_sub(table.width()).clamp(BAR_WIDTHS.0, BAR_WIDTHS.1);
    let longest =
        rows.iter().map(|Row { bar, .. }| bar.before.max(bar.after).max(bar.target.unwrap_or(0))).max();
    let full = longest.filter(|_| is_set);
    let scale = match full {
        Some(bytes) => format!("0{:>1$}", human::bytes(bytes), width - 1),
        None => format!("0%{:>1$}", "100%", width - 2),
    };
    let draw = |row: &Row| Bar { capacity: full.unwrap_or(row.bar.capacity), ..row.bar }.draw(width);
    table.append(iter::once(scale).chain(rows.iter().map(draw)));
    table
}

fn change(bar: &Bar) -> String {
    match bar.after.abs_diff(bar.before) {
        0 => "none".to_owned(),
        bytes => format!("{}{}", if bar.after > bar.before { '+' } else { '-' }, human::bytes(bytes)),
    }
}

fn legend(against: Against, has_other: bool) -> String {
    let cells = match against {
        Against::Nothing => "# used",
        Against::Planned => "# stays   + arrives   - leaves",
        Against::Result(_) => "# stayed   + arrived   - left",
    };
    format!("Bars: {cells}   | target{}", if has_other { "   ~ not HDFS's" } else { "" })
}
