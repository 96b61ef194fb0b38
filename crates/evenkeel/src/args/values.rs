//! The values of flags and settings, each with its range.

use std::ops::RangeInclusive;
use std::time::Duration;

use evenkeel_core::quantity;

type Parsed<T> = Result<T, String>;

/// Longer than any run, and safe to add to a clock.
const LONGEST: Duration = Duration::from_secs(3650 * 86_400);

pub fn number_in(text: &str, range: RangeInclusive<f64>) -> Parsed<f64> {
    let number = text.trim().parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

fn percent_above(text: &str, floor: f64) -> Option<f64> {
    number_in(text.trim_end_matches('%'), floor..=100.0).ok().filter(|&percent| percent > floor)
}

pub fn threshold(text: &str) -> Parsed<f64> {
    percent_above(text, 0.0).ok_or_else(|| "give a number above 0 and at most 100".to_owned())
}

/// A fraction, from a percentage. `0.85` is refused, since it was surely meant as 85.
pub fn ceiling(text: &str) -> Parsed<f64> {
    let percent = percent_above(text, 1.0).ok_or("give a percentage above 1 and at most 100, such as 85")?;
    Ok(percent / 100.0)
}

pub fn size(text: &str) -> Parsed<u64> {
    quantity::parse_size(text).map_err(|error| error.to_string())
}

pub fn pace(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "auto" => Ok(true),
        "off" => Ok(false),
        _ => Err("choose auto or off".to_owned()),
    }
}

pub fn rate(text: &str) -> Parsed<u64> {
    match quantity::parse_rate(text).map_err(|error| error.to_string())? {
        0 => Err("give a rate above 0, such as 100MB/s".to_owned()),
        rate => Ok(rate),
    }
}

pub fn duration(text: &str) -> Parsed<Duration> {
    let duration = quantity::parse_duration(text).map_err(|error| error.to_string())?;
    if duration <= LONGEST { Ok(duration) } else { Err("give a time of at most 3650 days".to_owned()) }
}

pub fn timeout(text: &str) -> Parsed<Duration> {
    Some(duration(text)?).filter(|time| !time.is_zero()).ok_or_else(|| "give a time above 0".to_owned())
}

pub fn definition(text: &str) -> Parsed<(String, String)> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

pub fn hdfs_path(text: &str) -> Parsed<String> {
    if !text.starts_with('/') {
        return Err("give a path in HDFS that starts with /".to_owned());
    }
    Ok(format!("/{}", text.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")))
}
