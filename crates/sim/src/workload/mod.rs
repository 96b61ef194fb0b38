//! The jobs to model: built-in ones, traces, and what job history tells.

mod built_in;
mod defaults;
mod json;
mod rumen;
mod sls;
mod spec;
mod swim;

use evenkeel_core::history::JobRecord;
use evenkeel_core::human;

pub use self::built_in::{BuiltIn, usual_input_bytes};
pub use self::defaults::JobDefaults;
pub use self::spec::{Origin, Spec};
use crate::jobs::{Job, Machines};

/// Forty times the jobs of a day at Facebook.
pub const MAX_JOBS: usize = 1_000_000;

/// One line: the place where it is known, the cause, and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct WorkloadError(String);

impl WorkloadError {
    fn in_line(line: usize, problem: impl std::fmt::Display) -> Self {
        Self(format!("line {line}: {problem}"))
    }
}

/// The jobs of one source. The first is submitted at 0.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub jobs: Vec<Job>,
    /// What was left out or changed, in words for the user.
    pub notes: Vec<String>,
}

impl Trace {
    /// Reads SLS's or Rumen's JSON, or a SWIM trace.
    pub fn parse(text: &str, machines: &Machines, defaults: &JobDefaults) -> Result<Self, WorkloadError> {
        let text = text.trim_start_matches('\u{feff}');
        let trace = match text.trim_start().starts_with(['{', '[']) {
            true => json::read(text, machines, defaults)?,
            false => Self { jobs: swim::read(text, defaults)?, notes: Vec::new() },
        };
        trace.checked()
    }

    /// Each job again, with the costs that its own tasks showed.
    pub fn replaying(
        records: &[JobRecord],
        machines: &Machines,
        defaults: &JobDefaults,
    ) -> Result<Self, WorkloadError> {
        Self::of_records(records, machines, defaults).checked()
    }

    fn of_records(records: &[JobRecord], machines: &Machines, defaults: &JobDefaults) -> Self {
        let whole = records.iter().filter(|record| record.is_whole());
        let first = whole.clone().map(|record| record.submitted).min().unwrap_or(0);
        let replay = |record: &JobRecord| {
            let mut job = Job::replaying(record, machines);
            defaults.complete(&mut job, record);
            Job { submit_seconds: (record.submitted - first) as f64 / 1000.0, ..job }
        };
        let jobs: Vec<Job> = whole.map(replay).collect();
        let left_out = Some((records.len() - jobs.len()) as u64).filter(|&count| count > 0);
        let note = |count| {
            format!("The workload leaves out {} that failed or ran no task.", human::count(count, "job"))
        };
        Self { jobs, notes: left_out.map(note).into_iter().collect() }
    }

    fn checked(self) -> Result<Self, WorkloadError> {
        if self.jobs.is_empty() {
            return Err(WorkloadError(
                "it holds no job that ran to its end; give a trace or history that does".into(),
            ));
        }
        Ok(self)
    }
}

fn too_many_jobs(line: usize) -> WorkloadError {
    WorkloadError::in_line(line, format!("the trace passes {MAX_JOBS} jobs here; give a part of it"))
}
