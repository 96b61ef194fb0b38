//! Sizes, rates and durations as people type them.

use std::time::Duration;

/// One line: the text, what is wrong with it, and how to write it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} {problem}", quoted(.text))]
pub struct QuantityError {
    text: String,
    /// Reads on from the text.
    problem: String,
}

impl QuantityError {
    fn new(text: &str, problem: impl Into<String>) -> Self {
        Self { text: text.to_owned(), problem: problem.into() }
    }
}

/// A user's text, made short and harmless enough for a one-line message.
pub fn quoted(text: &str) -> String {
    const MOST_CHARACTERS: usize = 80;
    let mut shown = String::from('`');
    for character in text.chars().take(MOST_CHARACTERS) {
        if character.is_control() { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown + if text.chars().nth(MOST_CHARACTERS).is_some() { "...`" } else { "`" }
}

/// Bytes. Every prefix is binary, as Hadoop prints them: `80 GB`, `80g`, `1.5TiB`, `4096`.
pub fn parse_size(text: &str) -> Result<u64, QuantityError> {
    parse_bytes(text, size_unit, "is not a size; write one such as 80 GB, 1.5t or a number of bytes")
}

/// Bytes per second. Bytes are binary (`900 MB/s`, `100m`), and bits decimal (`10 Gbit/s`, `10Gbps`, `10 GbE`).
pub fn parse_rate(text: &str) -> Result<u64, QuantityError> {
    let unit = |name: &str| rate_unit(name).map(|unit| unit.bytes_per_second);
    parse_bytes(text, unit, "is not a rate; write one such as 900 MB/s or 10 Gbit/s")
}

/// `90s`, `1h 30m`, `2 days`. A number needs its unit, unless it is 0.
pub fn parse_duration(text: &str) -> Result<Duration, QuantityError> {
    let refuse = || QuantityError::new(text, "is not a duration; write one such as 90s, 15m or 1h 30m");
    if text.trim() == "0" {
        return Ok(Duration::ZERO);
    }
    // Days count as 24 hours. Months and years have no fixed length, and fail here.
    let span = jiff::fmt::friendly::SpanParser::new().parse_span(text.trim().to_lowercase());
    let duration = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    duration.ok().and_then(|duration| duration.try_into().ok()).ok_or_else(refuse)
}

fn parse_bytes(text: &str, unit: fn(&str) -> Option<f64>, problem: &str) -> Result<u64, QuantityError> {
    let refuse = |problem: &str| QuantityError::new(text, problem);
    let (digits, unit_name) = split_unit(text);
    let unit = unit(unit_name).filter(|_| !digits.is_empty()).ok_or_else(|| refuse(problem))?;
    let number = Number::parse(digits, DecimalMark::Point).map_err(|problem| refuse(&problem))?;
    number.whole_times(unit).ok_or_else(|| refuse("is too large; check its unit"))
}

/// Splits `1.5e3 GB` into its number and its unit.
pub(crate) fn split_unit(text: &str) -> (&str, &str) {
    let starts_exponent = |rest: &str| {
        let digits = rest.strip_prefix(['e', 'E']).map(|rest| rest.trim_start_matches(['+', '-']));
        digits.is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit()))
    };
    let starts_unit =
        |&(at, c): &(usize, char)| (c.is_alphabetic() || c == '%') && !starts_exponent(&text[at..]);
    let (number, unit) =
        text.split_at(text.char_indices().find(starts_unit).map_or(text.len(), |(at, _)| at));
    (number.trim(), unit.trim())
}

/// The bytes in one of this unit.
pub(crate) fn size_unit(unit: &str) -> Option<f64> {
    let unit = unit.to_lowercase();
    let prefix = ["bytes", "byte", "b"].iter().find_map(|name| unit.strip_suffix(name)).unwrap_or(&unit);
    Some(1024_f64.powi(prefix_power(prefix.strip_suffix('i').filter(|p| !p.is_empty()).unwrap_or(prefix))?))
}

pub(crate) struct RateUnit {
    pub bytes_per_second: f64,
    pub counts_bits: bool,
    /// False where only habit tells bits from bytes: `10G`, `mb/s`, `GBPS`.
    pub is_explicit: bool,
}

pub(crate) fn rate_unit(unit: &str) -> Option<RateUnit> {
    let unit: String = unit.split_whitespace().collect();
    let lower = unit.to_ascii_lowercase();
    let per_second = ["/second", "/sec", "/s", "ps"].iter().find_map(|ending| lower.strip_suffix(ending));
    let amount = per_second.unwrap_or(&lower);
    let bits = |prefix, is_explicit| {
        Some(RateUnit {
            bytes_per_second: 1000_f64.powi(prefix_power(prefix)?) / 8.0,
            counts_bits: true,
            is_explicit,
        })
    };
    if let Some(prefix) = ["bits", "bit", "be", "ige"].iter().find_map(|name| amount.strip_suffix(name)) {
        return bits(prefix, true);
    }
    // Only the letter's case tells Gb from GB.
    let has_case = unit.contains(char::is_uppercase) && unit.contains(char::is_lowercase);
    let is_explicit = amount.len() > 2 || (has_case && amount.ends_with('b'));
    match amount.strip_suffix('b').filter(|prefix| prefix.len() <= 1) {
        Some(prefix) if has_case && unit.contains('b') => bits(prefix, true),
        Some(prefix) if !has_case && lower.ends_with("bps") => bits(prefix, false),
        _ => Some(RateUnit { bytes_per_second: size_unit(amount)?, counts_bits: false, is_explicit }),
    }
}

fn prefix_power(prefix: &str) -> Option<i32> {
    (0..)
        .zip(["", "k", "m", "g", "t", "p", "e"])
        .find_map(|(power, known)| (known == prefix).then_some(power))
}

/// What the surroundings of a number show to be its decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DecimalMark {
    /// `1.250` is a fraction, and `1,250` is in doubt.
    Point,
    /// Both are in doubt.
    Unknown,
}

/// A number of zero or more.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub value: f64,
    /// Byte counts can need more digits than a float has.
    whole: Option<u64>,
}

impl Number {
    /// Reads either decimal mark, and digits grouped in threes. The error reads on from the text.
    pub fn parse(text: &str, decimal: DecimalMark) -> Result<Self, String> {
        let malformed = || "is not a number; write digits such as 12 or 2.5".to_owned();
        if text.starts_with(['-', '\u{2212}']) {
            return Err("is negative; write a number above zero".into());
        }
        let text = text.strip_prefix('+').unwrap_or(text);
        let last_mark = text.rfind(['.', ',']).filter(|&at| !text[..at].contains(&text[at..=at]));
        let (whole, fraction) = last_mark.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let leads_groups =
            |text: &str| (1..=3).contains(&text.len()) && is_digits(text) && !text.starts_with('0');
        if let Some(at) =
            last_mark.filter(|_| leads_groups(whole) && fraction.len() == 3 && is_digits(fraction))
        {
            let mark = &text[at..=at];
            if mark == "," || decimal == DecimalMark::Unknown {
                let as_fraction = match fraction.trim_end_matches('0') {
                    "" => whole.to_owned(),
                    short if short.len() < 3 => format!("{whole}{mark}{short}"),
                    _ => format!("{text}0"),
                };
                return Err(format!(
                    "could mean thousands or a fraction; write {whole}{fraction} or {as_fraction}"
                ));
            }
        }
        let mut groups = whole.split(|c: char| c.is_whitespace() || ".,_'\u{2019}".contains(c));
        let mut digits = groups.next().unwrap_or_default().to_owned();
        let may_be_grouped = leads_groups(&digits);
        for group in groups {
            if !(may_be_grouped && group.len() == 3) {
                return Err(malformed());
            }
            digits += group;
        }
        let plain = if last_mark.is_some() { format!("{digits}.{fraction}") } else { digits };
        let value = plain.parse().ok().filter(|value: &f64| value.is_finite() && value.is_sign_positive());
        Ok(Self { value: value.ok_or_else(malformed)?, whole: plain.parse().ok() })
    }

    /// The nearest whole number of bytes, unless that overflows.
    pub fn whole_times(self, unit: f64) -> Option<u64> {
        match self.whole {
            Some(whole) if unit.fract() == 0.0 => whole.checked_mul(unit as u64),
            _ => Some((self.value * unit).round())
                .filter(|&bytes| bytes < u64::MAX as f64)
                .map(|bytes| bytes as u64),
        }
    }
}
