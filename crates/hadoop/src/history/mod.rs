//! Job history: `.jhist` files and the JobHistory server.

mod counters;
mod datum;
mod events;
mod file;
mod folder;
mod job_settings;
mod pages;
mod server;

use std::fmt;
use std::path::{Path, PathBuf};

use evenkeel_core::history::JobRecord;

use crate::LiveOptions;
use crate::config::Configuration;

#[derive(Clone, Debug)]
pub struct HistoryOptions {
    pub login: LiveOptions,
    /// Leaves out jobs that finished earlier, in epoch milliseconds.
    pub since: Option<u64>,
    /// Without its attempts, a job costs a server one call instead of two for each task.
    pub attempts: bool,
    /// The newest are kept.
    pub most_jobs: usize,
    /// To a server.
    pub most_calls: usize,
}

impl Default for HistoryOptions {
    fn default() -> Self {
        // A server lists 20,000 jobs unless it is told otherwise.
        let most_jobs = 20_000;
        Self { login: LiveOptions::default(), since: None, attempts: true, most_jobs, most_calls: 20_000 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// In the order of submission.
    pub jobs: Vec<JobRecord>,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

/// One line: the place, the cause, and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct HistoryError(String);

impl HistoryError {
    fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string().replace(char::is_control, " "))
    }
}

/// Reads a `.jhist` file, a folder of them, or the server at an `http://` or `https://` address.
/// It blocks, so call it outside any async runtime.
pub fn read(
    source: &Path,
    hadoop: &Configuration,
    options: &HistoryOptions,
) -> Result<History, HistoryError> {
    let mut history = match source.to_str().filter(|_| is_address(source)) {
        Some(address) => server::read(address, hadoop, options)?,
        None if source.is_dir() => folder::read(source, options)?,
        None => {
            let mut notes = Vec::new();
            History { jobs: vec![file::read(source, options, &mut notes)?], notes }
        }
    };
    history.jobs.retain(|job| options.since.is_none_or(|since| job.finished >= since));
    history.jobs.sort_by(|a, b| (a.submitted, &a.id).cmp(&(b.submitted, &b.id)));
    // A job's file is in two folders for a moment, and people keep copies.
    history.jobs.dedup_by(|a, b| a.id == b.id);
    Ok(history)
}

/// Whether [`read`] is the reader for this source.
pub fn is_history(source: &Path) -> bool {
    is_address(source) || source.is_dir() || file::has_extension(source) || file::has_header(source)
}

/// The JobHistory server that the cluster's configuration names.
pub fn configured_server(hadoop: &Configuration) -> Option<PathBuf> {
    let policy = hadoop.get("mapreduce.jobhistory.http.policy").unwrap_or_default();
    let (scheme, key) = if policy.eq_ignore_ascii_case("HTTPS_ONLY") {
        ("https", "mapreduce.jobhistory.webapp.https.address")
    } else {
        ("http", "mapreduce.jobhistory.webapp.address")
    };
    let address = hadoop.get(key).filter(|address| !address.is_empty() && !address.starts_with("0.0.0.0"))?;
    Some(format!("{scheme}://{address}").into())
}

fn is_address(source: &Path) -> bool {
    source.to_string_lossy().contains("://")
}

/// The first few problems, and a count of the rest, so that a folder of bad files does not flood the output.
fn abridged(mut problems: Vec<String>) -> Vec<String> {
    const MOST_SHOWN: usize = 10;
    if problems.len() > MOST_SHOWN {
        let more = problems.drain(MOST_SHOWN..).count();
        problems.push(format!("The job history has {more} more such problems."));
    }
    problems
}
