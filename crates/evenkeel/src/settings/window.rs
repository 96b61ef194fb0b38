//! The times of the week at which the service may move blocks.

use std::fmt;
use std::str::FromStr;

use evenkeel_core::quantity::quoted;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY: u16 = 24 * 60;
const EXAMPLE: &str = "write one such as \"Mon-Fri 22:00-06:00\" or \"Sat,Sun\"";

/// Hours that pass midnight belong to the day on which they start.
#[derive(Clone, Debug)]
pub struct Window {
    written: String,
    /// From Monday.
    days: [bool; 7],
    /// Minutes after midnight.
    start: u16,
    end: u16,
}

impl Window {
    fn covers(&self, day: usize, minute: u16) -> bool {
        if self.start < self.end {
            return self.days[day] && (self.start..self.end).contains(&minute);
        }
        (self.days[day] && minute >= self.start) || (self.days[(day + 6) % 7] && minute < self.end)
    }
}

impl FromStr for Window {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Editors turn a hyphen between words into a dash.
        let plain = text.to_lowercase().replace(['\u{2013}', '\u{2014}'], "-");
        let (days, hours) = plain.split_at(plain.find(|it: char| it.is_ascii_digit()).unwrap_or(plain.len()));
        let (start, end) = match hours.split_once('-') {
            Some((start, end)) => (minute(start)? % DAY, minute(end)?),
            None if hours.is_empty() && !days.trim().is_empty() => (0, DAY),
            None => return Err(format!("{} is not a window; {EXAMPLE}", quoted(text))),
        };
        if start == end {
            return Err(format!("{} ends as it starts; for whole days, leave the hours out", quoted(text)));
        }
        Ok(Self { written: text.trim().to_owned(), days: weekdays(days)?, start, end })
    }
}

fn weekdays(text: &str) -> Result<[bool; 7], String> {
    let mut days = [text.trim().is_empty(); 7];
    for part in text.trim().split_terminator(',') {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let (first, last) = (weekday(first.trim())?, weekday(last.trim())?);
        (0..=(last + 7 - first) % 7).for_each(|after| days[(first + after) % 7] = true);
    }
    Ok(days)
}

fn weekday(name: &str) -> Result<usize, String> {
    let found = DAYS.iter().position(|day| name.len() >= 3 && day.starts_with(name));
    found.ok_or_else(|| format!("{} is not a weekday; {EXAMPLE}", quoted(name)))
}

fn minute(text: &str) -> Result<u16, String> {
    let read = || {
        let (hours, minutes) = text.trim().split_once(':').filter(|(_, minutes)| minutes.len() == 2)?;
        let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
        Some(u16::from(hours) * 60 + u16::from(minutes)).filter(|&it| minutes < 60 && it <= DAY)
    };
    read().ok_or_else(|| format!("{} is not a time from 00:00 to 24:00; {EXAMPLE}", quoted(text.trim())))
}

#[derive(Clone, Debug)]
pub struct Schedule {
    /// With none, it is always open.
    pub windows: Vec<Window>,
    pub zone: TimeZone,
}

impl Schedule {
    pub fn is_open(&self, at: Timestamp) -> bool {
        let local = self.zone.to_datetime(at);
        let day = local.weekday().to_monday_zero_offset() as usize;
        let minute = local.hour() as u16 * 60 + local.minute() as u16;
        self.windows.is_empty() || self.windows.iter().any(|window| window.covers(day, minute))
    }

    /// When it next opens or closes. Stepping by the minute gets the days on which clocks change right.
    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        let is_open = self.is_open(now);
        let minute = Timestamp::from_second(now.as_second() / 60 * 60).ok()?;
        let ahead = if self.windows.is_empty() { 0 } else { 8 * i64::from(DAY) };
        (1..=ahead).map(|n| minute + SignedDuration::from_mins(n)).find(|&at| self.is_open(at) != is_open)
    }

    /// `Sat 22:00 CET`.
    pub fn local(&self, at: Timestamp) -> String {
        at.to_zoned_datetime(self.zone.clone()).strftime("%a %H:%M %Z").to_string()
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let windows: Vec<&str> = self.windows.iter().map(|window| window.written.as_str()).collect();
        match windows[..] {
            [] => f.write_str("at any time"),
            _ => write!(f, "{} ({})", windows.join("; "), self.zone.iana_name().unwrap_or("local time")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_berlin(window: &str) -> Schedule {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        Schedule { windows: vec![window.parse().unwrap()], zone }
    }

    fn at(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    #[test]
    fn a_night_belongs_to_the_day_on_which_it_starts() {
        let nights = in_berlin("Mon \u{2013} FRIDAY 22:00 - 6:00");
        let (monday, saturday) = ("2027-01-04T", "2027-01-09T");
        for (day, time, is_open) in [
            (monday, "03:00", false),
            (monday, "21:59", false),
            (monday, "22:00", true),
            (saturday, "05:59", true),
            (saturday, "06:00", false),
            (saturday, "23:00", false),
        ] {
            assert_eq!(nights.is_open(at(&format!("{day}{time}+01"))), is_open, "{day}{time}");
        }
        assert_eq!(nights.next_change(at("2027-01-09T06:00:30+01")), Some(at("2027-01-11T22:00+01")));
        assert_eq!(in_berlin("Fri-Mon").windows[0].days, [true, false, false, false, true, true, true]);
        assert_eq!(in_berlin("00:00-24:00").next_change(at("2027-01-04T00:00Z")), None);
    }

    #[test]
    fn a_window_follows_the_clocks_when_they_change() {
        let skipped = in_berlin("Sun 02:30-04:00");
        assert_eq!(skipped.next_change(at("2027-03-28T00:00+01")), Some(at("2027-03-28T03:00+02")));
        assert_eq!(skipped.next_change(at("2027-03-28T03:00+02")), Some(at("2027-03-28T04:00+02")));
    }

    #[test]
    fn what_is_not_a_window_is_refused() {
        for text in
            ["", ",", "Mo", "Mon 22:00", "22-06", "25:00-06:00", "1:60-2:00", "09:00-09:00", "Mon,,Tue"]
        {
            assert!(text.parse::<Window>().is_err(), "{text}");
        }
    }
}
