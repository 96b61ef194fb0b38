//! What a finished job's history says, as Hadoop's own parser reads it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sites::history_folder;
use crate::disks::{entries, file_name};
use crate::{Lab, wait_for};

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "UPPERCASE")]
pub enum Phase {
    Map,
    Reduce,
}

/// Times are milliseconds since 1970.
#[derive(Clone, Debug, Deserialize)]
pub struct Attempt {
    pub phase: Phase,
    pub task: usize,
    pub attempt: u32,
    /// Empty, or `UNKNOWN`, if it never got a container.
    #[serde(default)]
    pub host: String,
    pub start_ms: u64,
    pub finish_ms: u64,
    pub shuffle_end_ms: Option<u64>,
    /// `NODE_LOCAL`, `RACK_LOCAL` or `OFF_SWITCH`.
    pub locality: Option<String>,
    /// `SUCCEEDED`, `KILLED` or `FAILED`.
    pub outcome: String,
    pub counters: BTreeMap<String, i64>,
}

/// Times are milliseconds since 1970.
#[derive(Clone, Debug, Deserialize)]
pub struct JobReport {
    pub id: String,
    pub(crate) succeeded: bool,
    #[serde(default)]
    pub(crate) errors: String,
    pub queue: String,
    pub submit_ms: u64,
    /// When the master was ready to ask for containers.
    pub launch_ms: u64,
    pub finish_ms: u64,
    pub master_host: String,
    /// By name without the group, such as `DATA_LOCAL_MAPS`.
    pub counters: BTreeMap<String, i64>,
    /// Maps and then reducers, by task.
    pub attempts: Vec<Attempt>,
    /// The `.jhist` file, under Hadoop's name for it. It goes with the lab.
    #[serde(default)]
    pub history_file: PathBuf,
    /// The job's `_conf.xml`, beside the history file.
    #[serde(default)]
    pub conf_file: PathBuf,
}

impl JobReport {
    /// Hadoop leaves out a counter that is zero.
    pub fn counter(&self, name: &str) -> i64 {
        self.counters.get(name).copied().unwrap_or(0)
    }
}

impl Lab {
    pub(super) fn read_history(&self, id: &str) -> Result<JobReport> {
        let kept = self.scratch.fresh_folder("history-")?;
        let keep = |start: &str, end: &str| -> Result<PathBuf> {
            let mut copy = PathBuf::new();
            // The JobHistory server may move a file at any moment.
            wait_for(&format!("the history of {id}"), || {
                let Some(file) = find(&history_folder(&self.scratch), start, end) else { return Ok(false) };
                copy = kept.join(file_name(&file));
                Ok(fs::copy(file, &copy).is_ok())
            })?;
            Ok(copy)
        };
        let (history_file, conf_file) = (keep(&format!("{id}-"), ".jhist")?, keep(id, "_conf.xml")?);
        let mut report: JobReport =
            self.running_yarn()?.client().call("Jobs.history", json!({ "file": history_file }))?;
        report.attempts.sort_by_key(|attempt| (attempt.phase, attempt.task, attempt.attempt));
        Ok(JobReport { history_file, conf_file, ..report })
    }
}

fn find(folder: &Path, start: &str, end: &str) -> Option<PathBuf> {
    entries(folder).find_map(|path| {
        let name = file_name(&path);
        if name.starts_with(start) && name.ends_with(end) { Some(path) } else { find(&path, start, end) }
    })
}
