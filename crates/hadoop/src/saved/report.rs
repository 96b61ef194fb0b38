//! The output of `hdfs dfsadmin -report`, from Hadoop 1 to 3.

use std::borrow::Cow;

use evenkeel_core::{Node, NodeState, Snapshot, human};
use rustc_hash::FxHashSet;

use super::report_record::{CAPACITY, Field, Record};
use super::{SavedError, check_node_count, checked_snapshot, lacks_nodes, within_limit};

pub(super) const SAVE_AGAIN: &str = "save one whole report, with `hdfs dfsadmin -report > report.txt`";

/// Whether the text is a report or a part of one. It may still be refused.
pub fn looks_like_report(text: &str) -> bool {
    let starts_with_digit = |value: &str| value.starts_with(|c: char| c.is_ascii_digit());
    fields(&plain(text.trim_start_matches('\u{feff}'))).any(|field| {
        field.is("Decommission Status")
            || (field.is(CAPACITY) && starts_with_digit(field.value))
            || heading(&field).is_some()
    })
}

/// Refuses a report that shows itself to be cut, and notes one that cannot show that it is whole.
pub fn parse_report(text: &str) -> Result<Snapshot, SavedError> {
    let text = plain(within_limit(text)?);
    let mut reader = Reader::default();
    fields(&text).try_for_each(|field| reader.read(field))?;
    reader.finish()
}

/// Without a terminal's colour codes and a web page's non-breaking spaces.
fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{1b}') && !text.contains('\u{a0}') {
        return text.into();
    }
    let mut parts = text.split("\u{1b}[");
    let first = parts.next();
    let uncoloured = parts.map(|part| {
        let after_code = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        after_code.strip_prefix(['m', 'K']).unwrap_or(part)
    });
    first.into_iter().chain(uncoloured).collect::<String>().replace('\u{a0}', " ").into()
}

/// Prompts, warnings and rules pass as fields that nothing asks for, or not at all.
fn fields(text: &str) -> impl Iterator<Item = Field<'_>> {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    text.split(line_end).zip(1..).filter_map(|(text, line)| {
        let (key, value) = text.split_once(':')?;
        // Mail and Markdown quote with `>`.
        Some(Field { line, key: key.trim_start_matches(['>', ' ', '\t']).trim(), value: value.trim() })
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Live,
    Dead,
    /// Decommissioning, in maintenance or slow: nodes that are also listed as live or dead.
    Again,
}

/// `Live datanodes (4):`, or without the count before Hadoop 2.5.
fn heading(field: &Field) -> Option<(Kind, Option<usize>)> {
    let (state, rest) = field.value.is_empty().then_some(field.key)?.split_once(" datanodes")?;
    let kind = match state {
        "Live" => Kind::Live,
        "Dead" => Kind::Dead,
        "Decommissioning" | "Entering maintenance" | "In maintenance" | "Slow" => Kind::Again,
        _ => return None,
    };
    Some((kind, numbers(rest).next()))
}

fn numbers(text: &str) -> impl Iterator<Item = usize> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok())
}

/// A line that says how many records follow.
struct Promise<'a> {
    field: Field<'a>,
    records: usize,
    records_before: usize,
}

impl Promise<'_> {
    fn check(&self, records_now: usize) -> Result<(), SavedError> {
        let listed = records_now - self.records_before;
        if listed == self.records {
            return Ok(());
        }
        let fault = if listed < self.records { "cut" } else { "edited" };
        let (line, promised) = (self.field.line, human::count(self.records as u64, "node"));
        Err(SavedError(format!(
            "the report is {fault}: line {line} counts {promised}, and it lists {listed}; {SAVE_AGAIN}"
        )))
    }
}

#[derive(Default)]
struct Reader<'a> {
    nodes: Vec<Node>,
    addresses: FxHashSet<String>,
    record: Option<Record<'a>>,
    records: usize,
    section: Option<Kind>,
    section_count: Option<Promise<'a>>,
    /// From `Datanodes available: 3 (4 total, 1 dead)`, which older versions print.
    whole_count: Option<Promise<'a>>,
    live_count: Option<usize>,
    header_capacity: Option<Field<'a>>,
    /// Kept until the counts are checked, since they tell better what is wrong.
    first_bad_record: Option<SavedError>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, field: Field<'a>) -> Result<(), SavedError> {
        let second_report = || Err(field.error("starts a second report"));
        if field.is("Name") {
            self.close_record();
            self.records += 1;
            check_node_count(self.nodes.len() + 1)?;
            self.record = Some(Record::new(field));
        } else if let Some((kind, count)) = heading(&field) {
            self.close_section()?;
            if kind == Kind::Live && self.records > 0 {
                return second_report();
            }
            self.section = Some(kind);
            self.section_count =
                count.map(|records| Promise { field, records, records_before: self.records });
            self.live_count = self.live_count.or(count.filter(|_| kind == Kind::Live));
        } else if field.is("Datanodes available") {
            if self.records > 0 {
                return second_report();
            }
            let mut counts = numbers(field.value);
            self.live_count = counts.next();
            let total = counts.next().or(self.live_count);
            self.whole_count = total.map(|records| Promise { field, records, records_before: 0 });
        } else if let Some(record) = &mut self.record {
            record.add(field)?;
        } else if field.is(CAPACITY) {
            self.header_capacity = Some(field);
        } else if field.is("Last contact") {
            return Err(field.error("ends a node's record whose start is cut"));
        }
        Ok(())
    }

    fn close_record(&mut self) {
        if let Some(record) = self.record.take()
            && let Err(error) = self.add_node(&record)
        {
            self.first_bad_record.get_or_insert(error);
        }
    }

    fn add_node(&mut self, record: &Record) -> Result<(), SavedError> {
        let mut node = record.to_node()?;
        // Hadoop 1 has no sections, and lists its dead nodes last.
        let past_the_live = self.section.is_none() && self.live_count.is_some_and(|live| self.records > live);
        let section = if past_the_live { Some(Kind::Dead) } else { self.section };
        if section == Some(Kind::Dead) {
            node.state = NodeState::Dead;
        }
        if self.addresses.insert(node.uuid.clone()) {
            self.nodes.push(node);
        } else if matches!(section, None | Some(Kind::Live)) {
            return Err(record.name.error("is listed twice"));
        }
        Ok(())
    }

    fn close_section(&mut self) -> Result<(), SavedError> {
        self.close_record();
        self.section_count.take().map_or(Ok(()), |count| count.check(self.records))
    }

    fn finish(mut self) -> Result<Snapshot, SavedError> {
        self.close_section()?;
        if let Some(count) = &self.whole_count {
            count.check(self.records)?;
        }
        if let Some(error) = self.first_bad_record {
            return Err(error);
        }
        let is_counted = self.live_count.is_some();
        match self.header_capacity {
            Some(capacity) if !is_counted && lacks_nodes(&self.nodes, capacity.bytes()?) => {
                return Err(capacity.error("is more than the live nodes listed have, so the report is cut"));
            }
            None if !is_counted && self.nodes.is_empty() => {
                return Err(SavedError(format!("the text lists no DataNode; {SAVE_AGAIN}")));
            }
            _ => {}
        }
        let mut snapshot = checked_snapshot(self.nodes)?;
        if !is_counted && self.header_capacity.is_none() {
            snapshot
                .notes
                .insert(0, "The report has no header, so nothing shows whether it is whole.".into());
        }
        Ok(snapshot)
    }
}
