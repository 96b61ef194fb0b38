//! One row of the table.

use super::cell::{Figure, LEAST_BARE_BYTES, needs_unit};
use super::column::{Column, Heading};
use super::{TableError, host};
use crate::quantity::DecimalMark;
use crate::{Fact, Hardware, MAX_NODES, Source, human};

/// The longest host, rack or label.
pub const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    pub line: usize,
    pub host: String,
    pub count: usize,
    pub rack: Option<String>,
    pub label: Option<String>,
    pub capacity: Option<u64>,
    pub used: Option<u64>,
    pub balance_limit: Option<u64>,
    pub hardware: Hardware,
}

impl Row {
    /// `cells` come in the order of [`Column`], so `capacity` is known before `used`.
    pub fn read<'a>(
        line: usize,
        cells: impl Iterator<Item = (&'a Heading, &'a str)>,
        decimal: DecimalMark,
    ) -> Result<Self, TableError> {
        let mut row = Self { line, count: 1, ..Self::default() };
        let mut capacity_is_bare = false;
        for (heading, text) in cells {
            let read = match heading.column {
                Column::Host if is_blank(text) => Err("names no host; fill it in, or delete the row".into()),
                _ if is_blank(text) => Ok(()),
                column if column.is_text() => row.set_name(column, text),
                _ if means_unknown(text) => Ok(()),
                column => Figure::read(heading, text, decimal).and_then(|figure| {
                    capacity_is_bare |= column == Column::Capacity && figure.is_bare;
                    // A new node does hold only a few bytes, but then its capacity is in bytes too.
                    let small = figure.is_bare && figure.value() > 0.0 && figure.value() < LEAST_BARE_BYTES;
                    if column == Column::Used && small && !capacity_is_bare {
                        return Err(needs_unit(text, "TB"));
                    }
                    row.set_figure(column, &figure)
                }),
            };
            read.map_err(|problem| TableError::in_cell(line, &heading.title, text, problem))?;
        }
        Ok(row)
    }

    /// The host, or the numbered hosts of a row with a count.
    pub fn hosts(&self) -> impl Iterator<Item = String> {
        let name =
            |number| if self.count == 1 { self.host.clone() } else { host::numbered(&self.host, number) };
        (1..=self.count).map(name)
    }

    /// Whether it holds anything of the user's own.
    pub fn is_typed(&self) -> bool {
        self.label.is_some()
            || self.rack.is_some()
            || self.capacity.is_some()
            || self.hardware.facts().any(|fact| fact.source == Source::Given)
    }

    fn set_name(&mut self, column: Column, text: &str) -> Result<(), String> {
        let reorders_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if text.contains(char::is_control) || text.contains(reorders_text) {
            return Err("holds a control character; remove it".into());
        }
        if text.len() > MAX_NAME_BYTES {
            return Err(format!("is longer than {MAX_NAME_BYTES} bytes; shorten it"));
        }
        match column {
            Column::Rack => self.rack = Some(format!("/{}", text.trim_matches('/'))),
            Column::Label => self.label = Some(text.to_owned()),
            _ => {
                host::check(text)?;
                self.host = text.to_owned();
            }
        }
        Ok(())
    }

    fn set_figure(&mut self, column: Column, figure: &Figure) -> Result<(), String> {
        let fact = Some(Fact { value: figure.value(), source: figure.source });
        match column {
            Column::Count if figure.whole() > MAX_NODES as u64 => {
                return Err(format!("is over {MAX_NODES} nodes; describe a smaller cluster"));
            }
            Column::Count if figure.whole() > 1 && host::is_address(host::split_port(&self.host).0) => {
                return Err("cannot number an address; give the host a name, or a * for the number".into());
            }
            Column::Count => self.count = figure.whole() as usize,
            Column::Capacity => self.capacity = Some(figure.whole()),
            Column::Used if figure.is_percent => {
                let share =
                    |capacity: u64| capacity.min((capacity as f64 * figure.value() / 100.0).round() as u64);
                self.used = self.capacity.map(share);
            }
            Column::Used => match self.capacity {
                Some(capacity) if figure.whole() > capacity => {
                    return Err(format!(
                        "is above the capacity, {}; correct one of them",
                        human::bytes(capacity)
                    ));
                }
                _ => self.used = Some(figure.whole()),
            },
            Column::BalanceLimit => self.balance_limit = Some(figure.whole()),
            Column::Cores => self.hardware.cores = fact,
            Column::CpuGhz => self.hardware.cpu_ghz = fact,
            Column::Memory => self.hardware.memory = fact,
            Column::MemoryGhz => self.hardware.memory_ghz = fact,
            Column::DiskSpeed => self.hardware.disk_speed = fact,
            Column::NetworkSpeed => self.hardware.network_speed = fact,
            Column::YarnMemory => self.hardware.yarn_memory = fact,
            Column::YarnVcores => self.hardware.yarn_vcores = fact,
            Column::Host | Column::Rack | Column::Label => {}
        }
        Ok(())
    }
}

fn is_blank(text: &str) -> bool {
    ["", "-", "\u{2013}", "\u{2014}", "n/a", "#n/a"].iter().any(|blank| text.eq_ignore_ascii_case(blank))
}

fn means_unknown(text: &str) -> bool {
    ["?", "na", "nan", "none", "null", "unknown"].iter().any(|word| text.eq_ignore_ascii_case(word))
}
