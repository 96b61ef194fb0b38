//! The pacing benchmark's results as text: a column for each run, then the comparison.

use evenkeel_lab::{KIB, MIB};
use serde::Serialize;

use super::reader::Reading;
use super::trial::Trial;
use crate::table::{Row, grid};

const ROWS: [Row<Trial>; 10] = [
    ("Fixed limit, KiB/s", 0, |trial| Some(kib(trial.limit? as f64))),
    ("Seconds until inside the band", 1, |trial| (!trial.was_cut).then_some(trial.seconds)),
    ("Or cut short after", 0, |trial| trial.was_cut.then_some(trial.seconds)),
    ("  lower bound on the seconds", 0, |trial| trial.least_seconds),
    ("  extrapolated seconds", 0, |trial| trial.extrapolated_seconds),
    ("MiB moved", 1, |trial| Some(trial.bytes_moved as f64 / MIB as f64)),
    ("Visits of the reader", 0, |trial| Some(trial.reading.visits.into())),
    ("Reader's KiB/s", 0, |trial| Some(kib(trial.reading.rate()))),
    ("  percent lost", 2, |trial| Some(100.0 * trial.reader_loss)),
    ("  on the worst host", 2, |trial| Some(100.0 * trial.worst_host_loss)),
];

#[derive(Serialize)]
pub struct Results {
    pub alone: Reading,
    pub evenkeel: Trial,
    pub hadoop: Vec<Trial>,
}

fn kib(bytes: f64) -> f64 {
    bytes / KIB as f64
}

impl Results {
    /// Hadoop's runs must be in order of their limits.
    pub fn render(&self) -> String {
        let trials: Vec<_> = std::iter::once(&self.evenkeel).chain(&self.hadoop).collect();
        let name = |trial: &Trial| if trial.limit.is_some() { "hadoop" } else { "evenkeel" }.to_owned();
        let is_gentle = |trial: &&Trial| trial.reader_loss <= self.evenkeel.reader_loss;
        let gentle = self.hadoop.iter().rfind(is_gentle);
        let next = self.hadoop.iter().find(|trial| trial.limit > gentle.and_then(|gentle| gentle.limit));
        format!(
            "Alone, the reader gets {:.0} KiB/s\n{}\
             The highest limit tried that slows the reader no more than evenkeel: {}\n\
             The next limit tried, which slows it more: {}",
            kib(self.alone.rate()),
            grid(&trials, name, &ROWS),
            self.compare(gentle),
            self.compare(next),
        )
    }

    fn compare(&self, trial: Option<&Trial>) -> String {
        trial.map_or("none".into(), |trial| {
            format!(
                "{:.0} KiB/s, where Hadoop's balancer takes {}{:.2} times as long",
                kib(trial.limit.unwrap_or_default() as f64),
                if trial.was_cut { "at least " } else { "" },
                trial.seconds_at_least() / self.evenkeel.seconds
            )
        })
    }
}
