//! What is kept of a run: its results, and all that a model needs to replay it.

use std::collections::BTreeMap;

use evenkeel_lab::{Attempt, Census, JobReport, Phase};
use serde::{Deserialize, Serialize};

use super::scenario::{INPUT, Submission};

pub const FORMAT: &str = "evenkeel-lab-run";
pub const VERSION: u32 = 1;

/// Sizes are bytes and rates are bytes a second. Times are seconds, counted from the first submission.
#[derive(Debug, Deserialize, Serialize)]
pub struct Record {
    pub format: String,
    pub version: u32,
    pub name: String,
    pub hadoop: String,
    /// Those of the one real machine, which every task of every host shares.
    pub machine_cores: usize,
    pub labs_at_once: u32,
    /// The cores that this lab kept busy on average, from writing the input to the last job's end.
    pub cores_used: f64,
    /// How long each task waited before it ran in a reused JVM. Absent when each started its own.
    pub task_start: Option<f64>,
    pub replication: usize,
    pub hosts: Vec<HostRecord>,
    /// Those that differ from Hadoop's defaults and bear on scheduling or on jobs.
    pub settings: BTreeMap<String, String>,
    pub fair_allocations: Option<String>,
    pub balancing: Option<Balancing>,
    pub jobs: Vec<JobRecord>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct HostRecord {
    pub name: String,
    pub rack: String,
    /// Absent when the run had no rate limits.
    pub disk: Option<u64>,
    pub link: Option<u64>,
    pub memory_mb: u64,
    pub vcores: u32,
    /// Labels are not exclusive.
    pub label: Option<String>,
    pub capacity: u64,
    pub used: u64,
}

/// A run is recorded only if the judge found no harm.
#[derive(Debug, Deserialize, Serialize)]
pub struct Balancing {
    pub moves: usize,
    pub exit_code: i32,
    /// As `evenkeel status --measure` saved it.
    pub measured_table: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct JobRecord {
    pub kind: String,
    pub queue: String,
    pub label: Option<String>,
    pub reducers: u32,
    pub submit: f64,
    pub launch: f64,
    pub finish: f64,
    /// From the first map's start until every map has succeeded.
    pub map_phase: f64,
    pub master_host: String,
    /// WordCount's map N reads block N. TeraSort orders its maps in its own way.
    pub blocks: Vec<BlockRecord>,
    pub counters: BTreeMap<String, i64>,
    pub attempts: Vec<AttemptRecord>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct BlockRecord {
    pub bytes: u64,
    pub holders: Vec<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct AttemptRecord {
    pub phase: Phase,
    pub task: usize,
    pub host: String,
    pub start: f64,
    pub finish: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shuffle_end: Option<f64>,
    /// Without the start of the JVM.
    pub cpu_ms: i64,
    /// From HDFS for a map, and from the maps for a reducer.
    pub bytes_in: i64,
    pub bytes_out: i64,
    pub locality: Option<String>,
    pub outcome: String,
}

impl JobRecord {
    pub fn new(submission: &Submission, report: JobReport, layout: &Census, zero_ms: u64) -> Self {
        let seconds = |ms: u64| ms.saturating_sub(zero_ms) as f64 / 1000.0;
        let is_read =
            |path: &str| path.starts_with(INPUT) && path.ends_with(|c| submission.digits.contains(c));
        let input = layout.only(|file| is_read(&file.path));
        let blocks = input.blocks().map(|block| BlockRecord {
            bytes: block.length,
            holders: block.nodes().into_iter().map(Into::into).collect(),
        });
        // An attempt that was called off before it got a container has no start.
        let started =
            || report.attempts.iter().filter(|attempt| attempt.start_ms > 0 && attempt.locality.is_some());
        let maps = || started().filter(|attempt| attempt.phase == Phase::Map);
        let first = maps().map(|map| map.start_ms).min().unwrap_or(0);
        let last =
            maps().filter(|map| map.outcome == "SUCCEEDED").map(|map| map.finish_ms).max().unwrap_or(0);
        Self {
            kind: if submission.is_sort { "terasort" } else { "wordcount" }.into(),
            queue: submission.queue.into(),
            label: submission.label.map(Into::into),
            reducers: submission.reducers(),
            submit: seconds(report.submit_ms),
            launch: seconds(report.launch_ms),
            finish: seconds(report.finish_ms),
            map_phase: last.saturating_sub(first) as f64 / 1000.0,
            blocks: blocks.collect(),
            attempts: started().map(|attempt| AttemptRecord::new(attempt, seconds)).collect(),
            master_host: report.master_host,
            counters: report.counters,
        }
    }
}

impl AttemptRecord {
    pub fn is_local(&self) -> bool {
        self.locality.as_deref() == Some("NODE_LOCAL")
    }

    fn new(attempt: &Attempt, seconds: impl Fn(u64) -> f64) -> Self {
        let counter = |name| attempt.counters.get(name).copied().unwrap_or(0);
        let (input, output) = match attempt.phase {
            Phase::Map => ("HDFS_BYTES_READ", "MAP_OUTPUT_MATERIALIZED_BYTES"),
            Phase::Reduce => ("REDUCE_SHUFFLE_BYTES", "HDFS_BYTES_WRITTEN"),
        };
        Self {
            phase: attempt.phase,
            task: attempt.task,
            host: attempt.host.clone(),
            start: seconds(attempt.start_ms),
            finish: seconds(attempt.finish_ms),
            shuffle_end: attempt.shuffle_end_ms.map(&seconds),
            cpu_ms: counter("CPU_MILLISECONDS"),
            bytes_in: counter(input),
            bytes_out: counter(output),
            locality: attempt.locality.clone(),
            outcome: attempt.outcome.clone(),
        }
    }
}
