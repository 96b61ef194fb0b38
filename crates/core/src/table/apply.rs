//! A table as additions to what a cluster reports.

use super::matching::{Closeness, Match, Matcher};
use super::row::Row;
use super::{NodeTable, TableError};
use crate::quantity::quoted;
use crate::{Fact, Hardware, Node, Snapshot, human, speeds};

/// What the table says of one node.
struct Given<'a> {
    hardware: Hardware,
    label: Option<&'a String>,
    rack: Option<&'a String>,
}

impl NodeTable {
    /// Adds or overrides hardware and labels; on failure, changes nothing.
    ///
    /// Racks, capacity and use stay as the cluster reports them, because the guard depends on them.
    pub fn apply(&self, snapshot: &mut Snapshot) -> Result<(), TableError> {
        let mut matcher = Matcher::new(self, &snapshot.nodes)?;
        let mut matched = vec![0; self.rows.len()];
        let mut all_given = Vec::with_capacity(snapshot.nodes.len());
        for node in &snapshot.nodes {
            let matches = matcher.rows_for(node)?;
            matches.iter().for_each(|found| matched[found.row] += 1);
            all_given.push(self.given(node, &matches)?);
        }
        let unmatched: Vec<&Row> =
            self.rows.iter().zip(&matched).filter(|&(_, &nodes)| nodes == 0).map(|(row, _)| row).collect();
        // A row that evenkeel wrote has no typing mistake: its node has left.
        let is_wrong = |row: &&&Row| {
            row.is_typed() || row.hardware.facts().next().is_none() || unmatched.len() == self.rows.len()
        };
        if let Some(row) = unmatched.iter().find(is_wrong) {
            return Err(self.matches_nothing(row, snapshot));
        }
        snapshot.notes.extend(unmatched.first().map(|first| {
            format!(
                "The cluster lacks {} of the node table, such as {} in line {}.",
                human::count(unmatched.len() as u64, "measured node"),
                quoted(&first.host),
                first.line
            )
        }));
        snapshot.notes.extend(self.short_count_note(&matched));
        snapshot.notes.extend(rack_note(&snapshot.nodes, &all_given));
        for (node, given) in snapshot.nodes.iter_mut().zip(all_given) {
            node.hardware = given.hardware;
            if let Some(label) = given.label {
                node.label = Some(label.clone());
            }
        }
        speeds::level_probed(&mut snapshot.nodes);
        Ok(())
    }

    fn given(&self, node: &Node, matches: &[Match]) -> Result<Given<'_>, TableError> {
        self.refuse_second_name(node, matches)?;
        macro_rules! hardware {
            ($($field:ident),*) => {
                Hardware { $($field: self.fact(node, matches, stringify!($field), |it| it.$field)?),* }
            };
        }
        Ok(Given {
            hardware: hardware!(
                cores,
                cpu_ghz,
                memory,
                memory_ghz,
                disk_speed,
                network_speed,
                yarn_memory,
                yarn_vcores
            ),
            label: self.closest(node, matches, "label", |row| row.label.as_ref())?,
            rack: matches.iter().find_map(|found| self.rows[found.row].rack.as_ref()),
        })
    }

    /// The most trusted source wins, so a typed glob beats a measured host. Among equals the table wins.
    fn fact(
        &self,
        node: &Node,
        matches: &[Match],
        column: &str,
        field: fn(&Hardware) -> Option<Fact>,
    ) -> Result<Option<Fact>, TableError> {
        let own = field(&node.hardware);
        let in_rows = matches.iter().filter_map(|found| field(&self.rows[found.row].hardware));
        let best = in_rows.chain(own).map(|fact| fact.source).max();
        let of_row = |row: &Row| field(&row.hardware).filter(|fact| Some(fact.source) == best);
        Ok(self.closest(node, matches, column, of_row)?.or(own))
    }

    /// A name in one row and the address in another are duplicates that only the cluster can show.
    fn refuse_second_name(&self, node: &Node, matches: &[Match]) -> Result<(), TableError> {
        let twice =
            |pair: &&[Match]| pair[0].closeness == pair[1].closeness && pair[0].closeness >= Closeness::Name;
        let Some(pair) = matches.windows(2).find(twice) else { return Ok(()) };
        let (first, host) = (self.rows[pair[0].row].line, quoted(&node.host));
        Err(self.host_error(
            &self.rows[pair[1].row],
            format!("names {host}, as line {first} does; keep one row for it"),
        ))
    }

    /// The value in the closest row that has one. Rows that are as close must agree.
    fn closest<'a, T: PartialEq>(
        &'a self,
        node: &Node,
        matches: &[Match],
        column: &str,
        value_of: impl Fn(&'a Row) -> Option<T>,
    ) -> Result<Option<T>, TableError> {
        let mut values = matches.iter().filter_map(|found| Some((found, value_of(&self.rows[found.row])?)));
        let Some((best, value)) = values.next() else { return Ok(None) };
        let mut rivals = values.take_while(|(found, _)| found.closeness == best.closeness);
        let Some((rival, _)) = rivals.find(|(_, other)| *other != value) else { return Ok(Some(value)) };
        let (first, host) = (self.rows[best.row].line, quoted(&node.host));
        let problem = format!("and line {first} give {host} a different `{column}`; add a row for that host");
        Err(self.host_error(&self.rows[rival.row], problem))
    }

    fn matches_nothing(&self, row: &Row, snapshot: &Snapshot) -> TableError {
        let numbered = if row.count > 1 { ", once numbered," } else { "" };
        let example =
            snapshot.nodes.first().map(|node| format!(", whose hosts are named like {}", quoted(&node.host)));
        let example = example.unwrap_or_default();
        self.host_error(
            row,
            format!("matches{numbered} no node of the cluster{example}; correct or delete the row"),
        )
    }

    fn short_count_note(&self, matched: &[usize]) -> Option<String> {
        let (row, nodes) =
            self.rows.iter().zip(matched).find(|&(row, &nodes)| (1..row.count).contains(&nodes))?;
        Some(format!(
            "Line {} of the node table has a count of {}, and matches only {nodes}.",
            row.line, row.count
        ))
    }
}

fn rack_note(nodes: &[Node], all_given: &[Given]) -> Option<String> {
    let racks = nodes.iter().zip(all_given).filter_map(|(node, given)| Some((node, given.rack?)));
    let mut differing = racks.filter(|(node, rack)| node.rack != **rack);
    let (node, rack) = differing.next()?;
    Some(format!(
        "The node table and the cluster differ on the rack of {}: {} is in {}, not {rack}. The cluster's racks are used.",
        human::count(1 + differing.count() as u64, "node"),
        node.host,
        node.rack,
    ))
}
