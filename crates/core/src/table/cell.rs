//! The figure in one cell.

use super::column::{Column, Heading, is_percent};
use crate::Source;
use crate::quantity::{DecimalMark, Number, quoted, rate_unit, split_unit};

/// Below these, a number without a unit was surely not meant as bytes.
pub(super) const LEAST_BARE_BYTES: f64 = 1e6;
const LEAST_BARE_MEMORY: f64 = (256 << 20) as f64;
const MOST_GHZ: f64 = 20.0;
const MOST_CORES: f64 = 100_000.0;

pub(super) struct Figure {
    number: Number,
    unit: f64,
    /// Neither the cell nor its column's title has a unit.
    pub is_bare: bool,
    pub is_percent: bool,
    pub source: Source,
}

impl Figure {
    /// The error reads on from the cell's text.
    pub fn read(heading: &Heading, text: &str, decimal: DecimalMark) -> Result<Self, String> {
        let column = heading.column;
        let (text, source) = split_source(text);
        let (digits, own_unit) = split_unit(text);
        let unit_name = if own_unit.is_empty() { &heading.unit } else { own_unit };
        let Some(unit) = column.unit(unit_name).filter(|_| !digits.is_empty()) else {
            return Err(format!("is not a figure for this column; write one such as {}", example(column)));
        };
        let number = Number::parse(digits, decimal)?;
        let (is_bare, is_percent) = (unit_name.is_empty(), is_percent(unit_name));
        let figure = Self { number, unit, is_bare, is_percent, source };
        figure.check(column, digits, unit_name)?;
        Ok(figure)
    }

    pub fn value(&self) -> f64 {
        self.number.value * self.unit
    }

    pub fn whole(&self) -> u64 {
        self.number.whole_times(self.unit).unwrap_or(u64::MAX)
    }

    fn check(&self, column: Column, digits: &str, unit_name: &str) -> Result<(), String> {
        use Column::*;
        let value = self.value();
        let add_unit = |unit| Err(needs_unit(digits, unit));
        // Links are quoted in bits and disks in bytes, so a loose unit passes only if it agrees.
        let is_doubtful = |usually_bits| {
            !self.is_bare
                && rate_unit(unit_name).is_some_and(|u| !u.is_explicit && u.counts_bits != usually_bits)
        };
        let least = if matches!(column, CpuGhz | MemoryGhz | Cores | YarnVcores) { 0.001 } else { 1.0 };
        match column {
            Used if self.is_percent && value > 100.0 => Err("is over 100%; correct it".into()),
            _ if value >= i64::MAX as f64 => Err("is too large; check its unit".into()),
            Used => Ok(()),
            Count if value < 1.0 || value.fract() != 0.0 => {
                Err("is not a count; write a whole number from 1".into())
            }
            _ if value < least => {
                Err("is zero or next to it; give the real figure, or leave the cell empty".into())
            }
            Capacity if self.is_bare && value < LEAST_BARE_BYTES => add_unit("TB"),
            Memory | YarnMemory if self.is_bare && value < LEAST_BARE_MEMORY => add_unit("GB"),
            DiskSpeed | BalanceLimit if self.is_bare && value < LEAST_BARE_BYTES => add_unit("MB/s"),
            NetworkSpeed if self.is_bare && value < LEAST_BARE_BYTES => add_unit("Gbit/s"),
            DiskSpeed | BalanceLimit | NetworkSpeed if is_doubtful(column == NetworkSpeed) => Err(format!(
                "is in {}, which could be bits or bytes; write a unit such as Gbit/s or MB/s",
                quoted(unit_name)
            )),
            CpuGhz | MemoryGhz if value > MOST_GHZ => Err(format!(
                "is too high for GHz; if it is in MHz, write {}",
                quoted(&format!("{digits} MHz"))
            )),
            Cores | YarnVcores if value > MOST_CORES => Err("is too many for one node; correct it".into()),
            _ => Ok(()),
        }
    }
}

/// Splits `900 MB/s (measured)`. A figure with no such mark is the user's own.
fn split_source(text: &str) -> (&str, Source) {
    let marked = text.strip_suffix(')').and_then(|text| text.rsplit_once('(')).and_then(|(figure, mark)| {
        let source =
            Source::ALL.into_iter().find(|source| source.name().eq_ignore_ascii_case(mark.trim()))?;
        Some((figure, source))
    });
    marked.unwrap_or((text, Source::Given))
}

pub(super) fn needs_unit(digits: &str, unit: &str) -> String {
    let example = quoted(&format!("{digits} {unit}"));
    format!(
        "has no unit, and is too small to be bytes; add one, as in {example}, or put it in the column's title"
    )
}

fn example(column: Column) -> &'static str {
    match column {
        Column::Capacity => "48 TB",
        Column::Used => "31 TB or 65%",
        Column::Memory | Column::YarnMemory => "64 GB",
        Column::CpuGhz | Column::MemoryGhz => "2.4 or 2400 MHz",
        Column::DiskSpeed | Column::BalanceLimit => "900 MB/s",
        Column::NetworkSpeed => "10 Gbit/s",
        _ => "12",
    }
}
