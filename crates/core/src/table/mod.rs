//! The node table: an operator's list of machines, as a spreadsheet saves it.

mod apply;
mod cell;
mod cluster;
mod column;
mod globs;
mod host;
mod matching;
mod row;
mod sheet;
mod write;

use std::fmt;

use rustc_hash::FxHashMap;

use crate::MAX_NODES;
use crate::quantity::quoted;
pub use globs::MAX_GLOB_TRIALS;
pub(crate) use matching::Spellings;
pub use row::MAX_NAME_BYTES;
use row::Row;
pub use sheet::{MAX_COLUMNS, MAX_TITLE_ROWS};
pub use write::{HEADER, write};

pub const MAX_TABLE_BYTES: usize = 256 << 20;

/// One line: the line, column and value where there is one, the cause, and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TableError(String);

impl TableError {
    fn in_line(line: usize, problem: impl fmt::Display) -> Self {
        Self(format!("line {line}: {problem}"))
    }

    /// `problem` reads on from the value.
    fn in_cell(line: usize, column: &str, value: &str, problem: impl fmt::Display) -> Self {
        Self(format!("line {line}, column {}: {} {problem}", quoted(column), quoted(value)))
    }
}

#[derive(Clone, Debug)]
pub struct NodeTable {
    rows: Vec<Row>,
    /// The host column's title, as the user wrote it.
    host_title: String,
    notes: Vec<String>,
}

impl NodeTable {
    pub fn parse(text: &str) -> Result<Self, TableError> {
        if text.len() > MAX_TABLE_BYTES {
            let limit = MAX_TABLE_BYTES >> 20;
            return Err(TableError(format!("the table is over {limit} MB; check that it is the right file")));
        }
        let table = sheet::read(text.trim_start_matches('\u{feff}'))?;
        table.refuse_duplicates()?;
        Ok(table)
    }

    /// What was ignored, in words for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether any row holds more than what evenkeel found out for itself.
    pub fn is_typed(&self) -> bool {
        self.rows.iter().any(Row::is_typed)
    }

    fn host_error(&self, row: &Row, problem: impl fmt::Display) -> TableError {
        TableError::in_cell(row.line, &self.host_title, &row.host, problem)
    }

    fn refuse_duplicates(&self) -> Result<(), TableError> {
        let mut nodes = 0;
        if let Some(row) = self.rows.iter().find(|row| {
            nodes += row.count;
            nodes > MAX_NODES
        }) {
            return Err(too_many_nodes(row.line));
        }
        let mut first_lines = FxHashMap::default();
        for row in &self.rows {
            for name in row.hosts() {
                if let Some(first) = first_lines.insert(name.to_lowercase(), row.line) {
                    let problem = format!("repeats {} from line {first}; keep one row for it", quoted(&name));
                    return Err(self.host_error(row, problem));
                }
            }
        }
        Ok(())
    }
}

fn too_many_nodes(line: usize) -> TableError {
    TableError::in_line(line, format!("the table passes {MAX_NODES} nodes here; describe a smaller cluster"))
}
