//! A command's text page as HTML, so that both say the same.

use askama::Template;

use crate::render::table::{Column, Table};
use crate::render::{Page, Part};

/// A browser is slow to open a longer table.
const MOST_ROWS: usize = 10_000;

#[derive(Template)]
#[template(path = "passage.html")]
pub struct Passage<'a> {
    parts: &'a [Part],
}

impl<'a> Passage<'a> {
    pub fn of(page: &'a Page) -> Self {
        Self { parts: page.parts() }
    }

    fn body(table: &Table) -> &[Vec<String>] {
        &table.rows[1..table.rows.len().min(1 + MOST_ROWS)]
    }

    fn left_out(table: &Table) -> usize {
        table.rows.len().saturating_sub(1 + MOST_ROWS)
    }

    /// Each with the class that aligns it.
    fn cells<'r>(table: &Table, row: &'r [String]) -> Vec<(&'r String, &'static str)> {
        let class = |column: &Column| if matches!(column, Column::Right(_)) { "figure" } else { "text" };
        row.iter().zip(table.columns.iter().map(class)).collect()
    }
}
