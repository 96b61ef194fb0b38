//! SWIM's traces. A row is a job, its submission in seconds, the gap before it, its input, shuffle and
//! output bytes, and perhaps its input's name.

use csv::{ReaderBuilder, StringRecord, Trim};
use evenkeel_core::quantity::{QuantityError, parse_size, quoted};

use super::{JobDefaults, MAX_JOBS, WorkloadError, too_many_jobs};
use crate::jobs::{Data, Input, Job, Work};

const COLUMNS: [&str; 6] = ["job", "submit time", "gap", "input bytes", "shuffle bytes", "output bytes"];
/// SWIM writes no header, but people add one, and a title above it.
const MAX_TITLE_ROWS: usize = 10;
const BYTES_PER_REDUCE: u64 = 1 << 30;
const MAX_REDUCES: u64 = 999;
const SEPARATORS: [u8; 5] = *b"\t;|, ";

pub(super) fn read(text: &str, defaults: &JobDefaults) -> Result<Vec<Job>, WorkloadError> {
    let starts_at = |separator| {
        Some((separator, rows(text, separator).take(MAX_TITLE_ROWS + 1).position(|(_, row)| is_job(&row))?))
    };
    let Some((separator, titles)) = SEPARATORS.into_iter().find_map(starts_at) else {
        return Err(WorkloadError(format!(
            "it is no workload; give a .jhist file, SLS or Rumen JSON, or a SWIM trace with the columns {}",
            COLUMNS.join(", ")
        )));
    };
    let mut jobs = Vec::new();
    for (line, row) in rows(text, separator).skip(titles).filter(|(_, row)| !is_total(row)) {
        if jobs.len() == MAX_JOBS {
            return Err(too_many_jobs(line));
        }
        jobs.push(defaults.applied_to(job(&row).map_err(|problem| WorkloadError::in_line(line, problem))?));
    }
    Ok(jobs)
}

/// The rows that hold anything, each with its line.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All).comment(Some(b'#'));
    let rows = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).map(move |row| {
        let line = row.position().map_or(0, |position| position.line() as usize);
        // A spreadsheet may leave empty columns on the left, and spaces come in runs.
        let cells = row.iter().skip_while(|cell| cell.is_empty());
        (line, cells.filter(|cell| separator != b' ' || !cell.is_empty()).collect())
    })
}

/// Lenient, so that a first row with one bad cell is reported and not taken for a title.
fn is_job(row: &StringRecord) -> bool {
    let figures = row.iter().skip(1).take(COLUMNS.len() - 1);
    row.len() >= COLUMNS.len()
        && figures.filter(|cell| cell.parse::<f64>().is_ok() || parse_bytes(cell).is_ok()).count() >= 3
}

fn is_total(row: &StringRecord) -> bool {
    ["total", "totals", "grand total", "sum"].iter().any(|word| row[0].eq_ignore_ascii_case(word))
}

/// There is no part of a byte, so `22.679` is thousands too.
fn parse_bytes(cell: &str) -> Result<u64, QuantityError> {
    let is_group = |digits: &str| digits.len() == 3 && digits.bytes().all(|byte| byte.is_ascii_digit());
    match cell.split(['.', ',']).skip(1).all(is_group) {
        true => parse_size(&cell.replace(['.', ','], "")),
        false => parse_size(cell),
    }
}

fn job(row: &StringRecord) -> Result<Job, String> {
    if row.len() < COLUMNS.len() {
        return Err(format!("the row has no {}; restore the rest of it, or remove it", COLUMNS[row.len()]));
    }
    let bytes =
        |column: usize| parse_bytes(&row[column]).map_err(|error| format!("{} {error}", COLUMNS[column]));
    let seconds = row[1].parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0);
    let submit_seconds = seconds.ok_or_else(|| {
        format!("submit time {} is no number of seconds; write one such as 90", quoted(&row[1]))
    })?;
    let file = row.get(COLUMNS.len()).filter(|name| !name.is_empty()).unwrap_or(&row[0]);
    let (input, shuffle, output) = (bytes(3)?, bytes(4)?, bytes(5)?);
    let mut data = Data::new(Input::file(file, input), shuffle, output);
    // The trace has no counts of tasks, and the one map of a small input must not write a terabyte alone.
    if output > input.max(shuffle).saturating_add(BYTES_PER_REDUCE) {
        data.reduces = Some(output.div_ceil(BYTES_PER_REDUCE).min(MAX_REDUCES) as u32);
    }
    Ok(Job { submit_seconds, ..Job::new(&row[0], Work::Data(data)) })
}
