//! Cells in aligned columns.

use super::{Page, printable};

const GUTTER: usize = 2;

#[derive(Clone, Copy)]
pub enum Column {
    Left(&'static str),
    Right(&'static str),
}

#[derive(Clone)]
pub struct Table {
    pub columns: Vec<Column>,
    widths: Vec<usize>,
    /// The titles first.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: &[Column]) -> Self {
        let mut table = Self { columns: columns.to_vec(), widths: vec![0; columns.len()], rows: Vec::new() };
        table.row(
            columns.iter().map(|&(Column::Left(title) | Column::Right(title))| title.to_owned()).collect(),
        );
        table
    }

    pub fn row(&mut self, cells: Vec<String>) {
        self.widths.iter_mut().zip(&cells).for_each(|(width, cell)| *width = width_of(cell).max(*width));
        self.rows.push(cells);
    }

    /// Where a further column would start.
    pub fn width(&self) -> usize {
        self.widths.iter().map(|width| width + GUTTER).sum()
    }

    /// Adds a last column, whose title is the first cell.
    pub fn append(&mut self, cells: impl Iterator<Item = String>) {
        self.columns.push(Column::Left(""));
        self.widths.push(0);
        self.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    }

    pub fn write(&self, page: &mut Page) {
        page.table(self);
        let mut line = String::new();
        for row in &self.rows {
            line.clear();
            for (at, ((cell, column), width)) in row.iter().zip(&self.columns).zip(&self.widths).enumerate() {
                let padding = width.saturating_sub(width_of(cell));
                let (before, after) =
                    if matches!(column, Column::Left(_)) { (0, padding) } else { (padding, 0) };
                line.extend(std::iter::repeat_n(' ', before));
                line.push_str(cell);
                if at + 1 < row.len() {
                    line.extend(std::iter::repeat_n(' ', after + GUTTER));
                }
            }
            page.put(&line);
        }
    }
}

fn width_of(cell: &str) -> usize {
    printable(cell).chars().count()
}
