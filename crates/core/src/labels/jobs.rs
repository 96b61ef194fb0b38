//! The jobs that run again and again, and what holds each back.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::history::{JobRecord, TaskKind};

/// Of the tasks' time, on a processor.
const BUSY_SHARE: f64 = 0.6;
/// Of the tasks' time, collecting garbage.
const COLLECTING_SHARE: f64 = 0.1;
/// Of a container.
const FULL_SHARE: f64 = 0.9;
/// Of the input. Sorting that much spills to disk unless memory holds it.
const SORTED_SHARE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Cpu,
    Memory,
    Reads,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RecurringJob {
    /// With `#` for each number, such as a date.
    pub name: String,
    pub user: String,
    /// Positions in the history.
    #[serde(skip)]
    pub runs: Vec<usize>,
    pub bound: Bound,
    pub evidence: String,
    /// The time that its tasks held containers for, over all runs.
    pub task_seconds: f64,
    /// Those of its last run.
    pub input_paths: Vec<String>,
}

/// Those that succeeded twice or more, or in a history too short for that, once. The most costly come first.
pub fn recurring_jobs(history: &[JobRecord]) -> Vec<RecurringJob> {
    let mut runs: BTreeMap<(String, &str), Vec<usize>> = BTreeMap::new();
    for (position, job) in history.iter().enumerate().filter(|(_, job)| job.is_whole()) {
        runs.entry((without_numbers(&job.name), &job.user)).or_default().push(position);
    }
    if runs.values().any(|runs| runs.len() > 1) {
        runs.retain(|_, runs| runs.len() > 1);
    }
    let describe = |((name, user), runs): ((String, &str), Vec<usize>)| {
        let last = &history[*runs.last()?];
        let usage = Usage::of(runs.iter().map(|&run| &history[run]));
        let (bound, evidence) = usage.bound()?;
        let (user, input_paths) = (user.to_owned(), last.input_paths.clone());
        Some(RecurringJob {
            name,
            user,
            runs,
            bound,
            evidence,
            task_seconds: usage.millis / 1000.0,
            input_paths,
        })
    };
    let mut jobs: Vec<RecurringJob> = runs.into_iter().filter_map(describe).collect();
    jobs.sort_by(|a, b| b.task_seconds.total_cmp(&a.task_seconds));
    jobs
}

fn without_numbers(name: &str) -> String {
    let mut letters: Vec<char> = name.chars().map(|it| if it.is_ascii_digit() { '#' } else { it }).collect();
    letters.dedup_by(|a, b| *a == '#' && *b == '#');
    letters.into_iter().collect()
}

/// Sums over the attempts that succeeded.
#[derive(Default)]
struct Usage {
    millis: f64,
    cpu_millis: f64,
    gc_millis: f64,
    /// The time of the attempts that nearly filled their containers.
    full_millis: f64,
    read: f64,
    shuffled: f64,
}

impl Usage {
    fn of<'a>(runs: impl Iterator<Item = &'a JobRecord>) -> Self {
        let mut usage = Self::default();
        for job in runs {
            for attempt in job.attempts.iter().filter(|attempt| attempt.succeeded) {
                let is_map = attempt.kind == TaskKind::Map;
                // A reduce spends its shuffle waiting for maps, which says nothing of what it needs.
                let started = attempt.shuffle_finished.filter(|_| !is_map).unwrap_or(attempt.started);
                let millis = attempt.finished.saturating_sub(started) as f64;
                let container = if is_map { job.map_memory } else { job.reduce_memory };
                usage.millis += millis;
                usage.cpu_millis += (attempt.cpu_millis as f64).min(millis);
                usage.gc_millis += (attempt.gc_millis as f64).min(millis);
                if container.is_some_and(|size| attempt.peak_memory as f64 >= FULL_SHARE * size as f64) {
                    usage.full_millis += millis;
                }
                if is_map {
                    usage.read += attempt.bytes_read as f64;
                    usage.shuffled += attempt.bytes_shuffled as f64;
                }
            }
        }
        usage
    }

    /// `None` without the counters, or for a job that neither computes nor reads.
    fn bound(&self) -> Option<(Bound, String)> {
        let [busy, collecting, full] =
            [self.cpu_millis, self.gc_millis, self.full_millis].map(|it| it / self.millis);
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        Some(if collecting >= COLLECTING_SHARE {
            (Bound::Memory, format!("collects garbage {} of the time", percent(collecting)))
        } else if full >= 0.5 {
            (Bound::Memory, "fills its containers".to_owned())
        } else if self.read > 0.0 && self.shuffled >= SORTED_SHARE * self.read {
            (Bound::Memory, format!("sorts {} of its input", percent(self.shuffled / self.read)))
        } else if busy >= BUSY_SHARE {
            (Bound::Cpu, format!("computes {} of the time", percent(busy)))
        } else if self.read > 0.0 && self.cpu_millis > 0.0 {
            (Bound::Reads, format!("computes only {} of the time", percent(busy)))
        } else {
            return None;
        })
    }
}
