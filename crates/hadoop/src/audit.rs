//! The files that were opened, from a NameNode's audit log.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use memchr::memmem::Finder;

/// HDFS allows a path of 8,000 characters, which escaping can make six times as long, and a record has two.
pub const MAX_LINE_BYTES: usize = 128 << 10;

/// What a log held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub lines: u64,
    pub opens: u64,
    /// Lines that are cut, too long, or no audit record with a date.
    pub skipped: u64,
    first_skipped: u64,
}

impl Tally {
    /// One sentence on all the lines that were skipped, if any were. `log` names the log.
    pub fn note(&self, log: &str) -> Option<String> {
        let Self { lines, skipped, first_skipped, .. } = *self;
        match skipped {
            0 => None,
            _ if skipped == lines => Some(format!(
                "No line of {log} is an audit record that starts with its date. Give the NameNode's \
                 hdfs-audit.log, uncompressed."
            )),
            1 => Some(format!("Line {first_skipped} of {log} is cut or is no audit record, and is skipped.")),
            _ => Some(format!(
                "{skipped} lines of {log} are cut or are no audit records, and are skipped. The first is \
                 line {first_skipped}."
            )),
        }
    }
}

/// Shows `visit` the path and the time, in epoch milliseconds, of each `open` that was allowed.
///
/// The log gives the NameNode's local time and no zone, so its times are read in `zone`.
pub fn read_opens(
    mut log: impl BufRead,
    zone: &TimeZone,
    mut visit: impl FnMut(&str, u64),
) -> io::Result<Tally> {
    let mut parser = Parser { start: Finder::new("allowed="), zone, minute: None };
    let mut tally = Tally::default();
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        if log.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let record = if line.len() > MAX_LINE_BYTES {
            if !line.ends_with(b"\n") {
                log.skip_until(b'\n')?;
            }
            None
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            parser.record(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))
        };
        tally.lines += 1;
        match record {
            Some(Record::Open { path, at }) => {
                tally.opens += 1;
                visit(&path, at);
            }
            Some(Record::Other) => {}
            None => {
                if tally.skipped == 0 {
                    tally.first_skipped = number;
                }
                tally.skipped += 1;
            }
        }
    }
    Ok(tally)
}

enum Record<'a> {
    Open { path: Cow<'a, str>, at: u64 },
    Other,
}

struct Parser<'a> {
    start: Finder<'static>,
    zone: &'a TimeZone,
    /// The last minute that was converted, and its start. Converting costs more than the rest of a line.
    minute: Option<([u16; 5], u64)>,
}

impl Parser<'_> {
    fn record<'a>(&mut self, line: &'a [u8]) -> Option<Record<'a>> {
        let (prefix, mut rest) = line.split_at(self.start.find(line)?);
        // A field counts only with the tab that ends it, so a cut path is never taken for a whole one.
        let mut field = |name: &str| {
            let (field, after) = rest.split_at(memchr::memchr(b'\t', rest)?);
            rest = &after[1..];
            field.strip_prefix(name.as_bytes())
        };
        let (allowed, _, _) = (field("allowed=")?, field("ugi=")?, field("ip=")?);
        let (command, path, _) = (field("cmd=")?, field("src=")?, field("dst=")?);
        let at = self.time(prefix)?;
        if allowed != b"true" || command != b"open" {
            return Some(Record::Other);
        }
        let path = str::from_utf8(path).ok().filter(|path| path.starts_with('/'))?;
        Some(Record::Open { path: unescape(path)?, at })
    }

    /// Reads `2027-01-02 15:04:05,123`, with any separators, and the console's `27/01/02 15:04:05`.
    fn time(&mut self, prefix: &[u8]) -> Option<u64> {
        let prefix = prefix.strip_prefix(b"[").unwrap_or(prefix);
        let mut parts = prefix.split(|byte| !byte.is_ascii_digit());
        let mut number = || {
            let digits = parts.next().filter(|digits| (1..=4).contains(&digits.len()))?;
            Some(digits.iter().fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0')))
        };
        let minute = [number()?, number()?, number()?, number()?, number()?];
        let second = number().filter(|&second| second <= 60)?;
        let millis = number().filter(|&millis| millis < 1000).unwrap_or(0);
        let start = match self.minute {
            Some((known, start)) if known == minute => start,
            _ => self.minute.insert((minute, epoch_millis(minute, self.zone)?)).1,
        };
        Some(start + u64::from(second) * 1000 + u64::from(millis))
    }
}

fn epoch_millis([year, rest @ ..]: [u16; 5], zone: &TimeZone) -> Option<u64> {
    let year = (if year < 100 { year + 2000 } else { year }).try_into().ok()?;
    let [month, day, hour, minute] = rest.map(|part| i8::try_from(part).ok());
    let local = DateTime::new(year, month?, day?, hour?, minute?, 0, 0).ok()?;
    zone.to_timestamp(local).ok()?.as_millisecond().try_into().ok()
}

/// The NameNode escapes a path as a Java string, and a JSON string has the same escapes.
fn unescape(path: &str) -> Option<Cow<'_, str>> {
    if !path.contains('\\') {
        return Some(Cow::Borrowed(path));
    }
    serde_json::from_str(&format!("\"{path}\"")).ok().map(Cow::Owned)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NOON: u64 = 1_798_891_200_000;

    fn line(allowed: bool, command: &str, path: &str) -> String {
        format!(
            "2027-01-02 12:00:05,123 INFO FSNamesystem.audit: allowed={allowed}\tugi=ann (auth:SIMPLE)\t\
             ip=/192.0.2.1\tcmd={command}\tsrc={path}\tdst=null\tperm=null\tproto=rpc\n"
        )
    }

    fn opens(log: &str, zone: &TimeZone) -> (Vec<(String, u64)>, Tally) {
        let mut found = Vec::new();
        let tally = read_opens(log.as_bytes(), zone, |path, at| found.push((path.to_owned(), at))).unwrap();
        (found, tally)
    }

    #[test]
    fn only_allowed_opens_count_and_paths_are_unescaped() {
        let log = [
            line(true, "open", r#"/a b/cmd=x/\u00E9\t\"\\\uD83D\uDE00"#),
            line(false, "open", "/denied"),
            line(true, "getfileinfo", "/cmd=open"),
        ];
        let (found, tally) = opens(&format!("\u{feff}{}", log.join("\r\n")), &TimeZone::UTC);
        assert_eq!(found, [("/a b/cmd=x/\u{e9}\t\"\\\u{1f600}".to_owned(), NOON + 5123)]);
        assert_eq!((tally.lines, tally.opens, tally.note("log")), (3, 1, None));
    }

    #[test]
    fn times_are_read_in_each_usual_layout_and_in_the_zone() {
        let zone = TimeZone::fixed(jiff::tz::offset(2));
        for (stamp, at) in [("2027-01-02T14:00:05.007", NOON + 5007), ("27/01/02 14:01:00", NOON + 60_000)] {
            let log = line(true, "open", "/a").replace("2027-01-02 12:00:05,123", stamp);
            assert_eq!(opens(&log, &zone).0, [("/a".to_owned(), at)]);
        }
    }

    #[test]
    fn cut_and_overlong_lines_are_reported_once_and_the_rest_is_read() {
        let whole = line(true, "open", "/whole");
        let long = line(true, "open", &"/long".repeat(MAX_LINE_BYTES));
        let cut = &whole[..whole.find("ole").unwrap()];
        let (found, tally) = opens(&format!("{whole}{long}{cut}{whole}{whole}{cut}"), &TimeZone::UTC);
        assert_eq!(found.iter().map(|(path, _)| path).collect::<Vec<_>>(), ["/whole", "/whole"]);
        let note = tally.note("log").unwrap();
        assert!(note.starts_with("3 lines of log") && note.ends_with("line 2."), "{note}");
        assert!(opens("a,b\n", &TimeZone::UTC).1.note("log").unwrap().starts_with("No line"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_line_cut_anywhere_never_gives_another_path(from in 0..140_usize, to in 0..140_usize, junk in ".{0,9}") {
            let whole = line(true, "open", "/data/part-0");
            let log = format!("{}\n{junk}{}{whole}", &whole[..to], &whole[from..]);
            let (found, _) = opens(&log, &TimeZone::UTC);
            prop_assert!(!found.is_empty() && found.iter().all(|(path, _)| path == "/data/part-0"));
        }
    }
}
