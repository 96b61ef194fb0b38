//! What labels would do to the jobs that a cluster has run.

use std::path::Path;

use anyhow::Result;
use evenkeel_core::Snapshot;
use evenkeel_core::labels::{Advice, AdviceOptions, Bound, RecurringJob, recurring_jobs};
use evenkeel_hadoop::history::{self, HistoryOptions};

use crate::render::labels::{Forecast, JobForecast};
use crate::session::Inputs;
use crate::source;

pub fn of_history(
    source: &Path,
    inputs: &Inputs,
    snapshot: &mut Snapshot,
    advice: &Advice,
    options: &AdviceOptions,
) -> Result<Forecast> {
    let reading = HistoryOptions { login: source::login(&inputs.settings), ..HistoryOptions::default() };
    let history = history::read(source, &inputs.source.hadoop, &reading)?;
    snapshot.notes.extend(history.notes);
    let suited = |job: RecurringJob| {
        let label = match job.bound {
            Bound::Cpu => Some(&options.cpu_label),
            Bound::Memory => Some(&options.memory_label),
            Bound::Reads => None,
        };
        let label = label.filter(|label| advice.suggestion.labels.contains_key(*label)).cloned();
        JobForecast { runs: job.runs.len(), job, label, gain: None }
    };
    let jobs = recurring_jobs(&history.jobs).into_iter().map(suited).collect();
    Ok(Forecast {
        modelled: true,
        jobs_replayed: 0,
        seconds_without: 0.0,
        seconds_with: None,
        objects: false,
        jobs,
    })
}
