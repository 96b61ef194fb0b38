//! Finds the separator, the header and the rows in a saved spreadsheet.

use csv::StringRecord;

use super::column::{Column, Heading};
use super::row::Row;
use super::{NodeTable, TableError, too_many_nodes};
use crate::MAX_NODES;
use crate::quantity::{DecimalMark, quoted};

/// The most rows of title and comment above the header, not counting empty lines.
pub const MAX_TITLE_ROWS: usize = 100;
/// As in Excel.
pub const MAX_COLUMNS: usize = 16_384;
const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The header is sought in this much of the text, so that a wrong file is refused quickly.
const HEADER_SEARCH_BYTES: usize = 1 << 20;

struct Record {
    line: usize,
    cells: StringRecord,
    /// An unclosed quote swallows the rows below it.
    has_open_quote: bool,
}

impl Record {
    fn cell(&self, position: usize) -> &str {
        let cell = self.cells.get(position).unwrap_or_default().trim();
        // After a space, a quote is not CSV's quoting, but it was meant to be.
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map_or(cell, str::trim)
    }

    fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#')
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut counted, mut line) = (0, 1);
    let mut cells = StringRecord::new();
    std::iter::from_fn(move || {
        let from = reader.position().byte() as usize;
        // Text in memory, with any number of cells to a row, cannot fail to be read.
        reader.read_record(&mut cells).ok().filter(|&more| more)?;
        let to = reader.position().byte() as usize;
        let raw = text.get(from..to)?.trim_start_matches(['\r', '\n']);
        // The reader's own count is off after empty lines and CRLF.
        let passed = &text[counted..to - raw.len()];
        line += passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count();
        counted += passed.len();
        let has_open_quote = raw.trim_end().contains(['\r', '\n']) && raw.matches('"').count() % 2 == 1;
        Some(Record { line, cells: cells.clone(), has_open_quote })
    })
}

struct Header {
    separator: u8,
    record: Record,
    headings: Vec<Heading>,
}

impl Header {
    /// The first row that has a host column and as many other columns as any.
    fn find(text: &str) -> Result<Self, TableError> {
        let top = &text[..text.floor_char_boundary(HEADER_SEARCH_BYTES)];
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            records(top, separator).take(MAX_TITLE_ROWS + 1).map(move |record| {
                let positions = 0..record.cells.len().min(MAX_COLUMNS);
                let headings = positions.filter_map(|at| Heading::recognise(at, record.cell(at))).collect();
                Self { separator, record, headings }
            })
        });
        let best = candidates
            .filter(|header| header.headings.iter().any(|heading| heading.column == Column::Host))
            .min_by_key(|header| {
                (std::cmp::Reverse(header.headings.len()), header.record.is_comment(), header.record.line)
            });
        best.ok_or_else(|| {
            let cause = if text.trim().is_empty() {
                "the table is empty"
            } else {
                "no header row has a `host` column"
            };
            TableError(format!(
                "{cause}; start it with a row such as host,cores,memory,disk_speed, and save it as CSV"
            ))
        })
    }

    /// Leaves one heading for each column: of `Hostname` and `IP`, the first.
    fn drop_second_choices(&mut self) -> Result<(), TableError> {
        self.headings.sort_by_key(|heading| (heading.column as u8, heading.rank));
        for same in self.headings.chunk_by(|a, b| a.column == b.column) {
            if let [first, second, ..] = same
                && first.rank == second.rank
            {
                let (first, second) = (quoted(&first.title), quoted(&second.title));
                let problem = format!("{first} and {second} are the same column; remove or rename one");
                return Err(TableError::in_line(self.record.line, problem));
            }
        }
        self.headings.dedup_by_key(|heading| heading.column);
        Ok(())
    }

    fn ignored_columns(&self) -> Option<String> {
        const MOST_SHOWN: usize = 12;
        let unused = |&at: &usize| self.headings.iter().all(|heading| heading.position != at);
        let titles = (0..self.record.cells.len()).filter(unused).map(|at| self.record.cell(at));
        let mut shown: Vec<_> =
            titles.filter(|title| !title.is_empty()).take(MOST_SHOWN + 1).map(quoted).collect();
        if let Some(more) = shown.get_mut(MOST_SHOWN) {
            *more = "and more".into();
        }
        (!shown.is_empty())
            .then(|| format!("These columns of the node table are ignored: {}.", shown.join(", ")))
    }

    fn body<'a>(&self, text: &'a str) -> impl Iterator<Item = Record> + use<'a> {
        let header_line = self.record.line;
        records(text, self.separator).skip_while(move |record| record.line <= header_line)
    }

    /// Where commas may be decimal, points may group thousands.
    fn decimal_mark(&self, text: &str) -> DecimalMark {
        let has_comma = |record: Record| {
            self.headings.iter().any(|h| !h.column.is_text() && record.cell(h.position).contains(','))
        };
        let may_have_commas = text.contains(if self.separator == b',' { '"' } else { ',' });
        if self.separator == b';' || (may_have_commas && self.body(text).any(has_comma)) {
            DecimalMark::Unknown
        } else {
            DecimalMark::Point
        }
    }

    fn check_shape(&self, record: &Record) -> Result<(), TableError> {
        let width = self.record.cells.len();
        let problem = if record.has_open_quote {
            "a quote is never closed; close or remove it".to_owned()
        } else if record.cells.len() > MAX_COLUMNS {
            format!("the row has over {MAX_COLUMNS} cells; check that this is a node table")
        } else if let Some(at) = (width..record.cells.len()).find(|&at| !record.cell(at).is_empty())
            && !record.is_comment()
        {
            let (extra, separator) =
                (quoted(record.cell(at)), quoted(&char::from(self.separator).to_string()));
            format!(
                "{extra} lies past the header's last column; put quotes around any cell that holds {separator}"
            )
        } else {
            return Ok(());
        };
        Err(TableError::in_line(record.line, problem))
    }
}

pub(super) fn read(text: &str) -> Result<NodeTable, TableError> {
    let mut header = Header::find(text)?;
    header.check_shape(&header.record)?;
    header.drop_second_choices()?;
    let decimal = header.decimal_mark(text);
    let host = &header.headings[0];
    let mut rows = Vec::new();
    let mut first_total = None;
    for record in header.body(text) {
        header.check_shape(&record)?;
        let cells = || header.headings.iter().map(|heading| (heading, record.cell(heading.position)));
        let is_blank = cells().all(|(_, cell)| cell.is_empty());
        let repeats_header = cells().all(|(heading, cell)| cell == heading.title);
        if is_total(record.cell(host.position)) {
            first_total.get_or_insert(record.line);
        } else if !(is_blank || repeats_header || record.is_comment()) {
            if rows.len() == MAX_NODES {
                return Err(too_many_nodes(record.line));
            }
            rows.push(Row::read(record.line, cells(), decimal)?);
        }
    }
    if rows.is_empty() {
        return Err(TableError::in_line(
            header.record.line,
            "no row follows the header; add one for each node",
        ));
    }
    let totals = first_total.map(|line| format!("Totals in the node table are ignored, as in line {line}."));
    let notes = header.ignored_columns().into_iter().chain(totals).collect();
    Ok(NodeTable { rows, host_title: host.title.clone(), notes })
}

fn is_total(host: &str) -> bool {
    let words = ["total", "totals", "subtotal", "grand total", "sum"];
    words.iter().any(|word| host.trim_end_matches(':').eq_ignore_ascii_case(word))
}
