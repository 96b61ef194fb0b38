//! One `.jhist` file: a line that names the encoding, a line with the writer's schema, then the events.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use evenkeel_core::history::JobRecord;

use super::events::Events;
use super::{HistoryError, HistoryOptions, job_settings};

/// An event is a few kilobytes, or a few hundred with a long list of errors.
const MAX_EVENT_BYTES: u64 = 16 << 20;
const MAX_HEADER_BYTES: u64 = 64;

enum Encoding {
    Json,
    Binary,
}

enum Problem {
    Unreadable(io::Error),
    NotHistory,
    /// With the place: a line or a byte offset.
    Damaged(String),
    Unfinished(String),
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

pub(super) fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jhist"))
}

pub(super) fn has_header(path: &Path) -> bool {
    // A pipe can be read only once.
    path.is_file() && File::open(path).is_ok_and(|file| encoding(&mut BufReader::new(file)).is_ok())
}

/// Settings that cannot be read leave a note, since the job's times are still good.
pub(super) fn read(
    path: &Path,
    options: &HistoryOptions,
    notes: &mut Vec<String>,
) -> Result<JobRecord, HistoryError> {
    let name = path.display();
    let mut job = read_events(path).map_err(|problem| {
        HistoryError::new(match problem {
            Problem::Unreadable(error) => {
                format!("cannot read {name}: {error}; check the path and its permissions")
            }
            Problem::NotHistory => {
                format!("{name} does not start with Avro-Json or Avro-Binary; give a job's .jhist file")
            }
            Problem::Damaged(place) => format!("{name} is cut or damaged at {place}; copy it again"),
            Problem::Unfinished(place) => {
                format!("{name} ends at {place}, before its job does; copy it again once the job has ended")
            }
        })
    })?;
    if !options.attempts {
        job.attempts = Vec::new();
    }
    notes.extend(job_settings::read_beside(path, &mut job).err());
    Ok(job)
}

fn read_events(path: &Path) -> Result<JobRecord, Problem> {
    let mut input = BufReader::with_capacity(1 << 16, File::open(path)?);
    let encoding = encoding(&mut input)?;
    let mut schema = Vec::new();
    read_line(&mut input, MAX_EVENT_BYTES, &mut schema)?;
    let mut events = Events::default();
    let end = match encoding {
        Encoding::Json => read_json(&mut input, &mut events)?,
        Encoding::Binary => read_binary(&mut input, &schema, &mut events)?,
    };
    events.into_job().ok_or(Problem::Unfinished(end))
}

fn encoding(input: &mut impl BufRead) -> Result<Encoding, Problem> {
    let mut line = Vec::new();
    read_line(input, MAX_HEADER_BYTES, &mut line)?;
    match String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim() {
        "Avro-Json" => Ok(Encoding::Json),
        "Avro-Binary" => Ok(Encoding::Binary),
        _ => Err(Problem::NotHistory),
    }
}

fn read_line(input: &mut impl BufRead, most_bytes: u64, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    Ok(input.take(most_bytes).read_until(b'\n', line)? > 0)
}

/// Gives the place where the file ends. JSON names its own fields, so it needs no schema.
fn read_json(input: &mut impl BufRead, events: &mut Events) -> Result<String, Problem> {
    let (mut line, mut number) = (Vec::new(), 2_u64);
    while read_line(input, MAX_EVENT_BYTES, &mut line)? {
        number += 1;
        for event in serde_json::Deserializer::from_slice(&line).into_iter::<serde_json::Value>() {
            events.add(&event.map_err(|_| Problem::Damaged(format!("line {number}")))?);
        }
    }
    Ok(format!("line {number}"))
}

/// Gives the place where the file ends.
fn read_binary(input: &mut BufReader<File>, schema: &[u8], events: &mut Events) -> Result<String, Problem> {
    let bad_schema = || Problem::Damaged("line 2, its schema".into());
    let schema = Schema::parse_str(&String::from_utf8_lossy(schema)).map_err(|_| bad_schema())?;
    let reader = GenericDatumReader::builder(&schema).build().map_err(|_| bad_schema())?;
    let mut offset = input.stream_position()?;
    while !input.fill_buf()?.is_empty() {
        let mut rest = input.take(MAX_EVENT_BYTES);
        let event = reader.read_value(&mut rest);
        let length = MAX_EVENT_BYTES - rest.limit();
        // Under a schema whose events take no bytes, the file would never end.
        events.add(
            &event.ok().filter(|_| length > 0).ok_or_else(|| Problem::Damaged(format!("byte {offset}")))?,
        );
        offset += length;
    }
    Ok(format!("byte {offset}"))
}
