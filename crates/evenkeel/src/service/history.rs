//! The runs of the past and the pause, which outlive the process.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use evenkeel_core::{Plan, Stored};
use evenkeel_mover::{Refusal, Report};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::State;
use super::state::name_of;
use crate::exit::usage;
use crate::files;
use crate::inputs::Inputs;
use crate::render::{plan, run};
use crate::source::path_in_variable;

const MAX_HISTORY_BYTES: u64 = 128 << 20;
const LONGEST_EXAMPLE: usize = 300;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub started_at: Timestamp,
    pub seconds: f64,
    /// As in `balance --json`, or `unfinished` for a run that goes on or was killed.
    pub ending: String,
    pub verdict: String,
    pub bytes_planned: u64,
    pub bytes_moved: u64,
    pub bytes_left: u64,
    pub seconds_left: f64,
    pub moves: u64,
    pub nodes_outside_before: usize,
    pub nodes_outside_after: Option<usize>,
    pub refusals: BTreeMap<String, Refused>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Refused {
    pub count: u64,
    pub why: String,
    pub example: String,
}

/// Short enough to read out, and unlikely to come twice.
pub fn new_id() -> String {
    format!("{:08x}", rand::random::<u32>())
}

impl Run {
    pub fn of(plan: &Plan, now: Timestamp) -> Self {
        Self {
            id: new_id(),
            started_at: now,
            ending: "unfinished".to_owned(),
            verdict: "Unfinished: its process was killed, or is another one and still at work.".to_owned(),
            bytes_planned: plan.bytes_to_move,
            bytes_left: plan.bytes_to_move,
            seconds_left: plan.estimated_seconds,
            nodes_outside_before: plan::nodes_outside(plan),
            ..Self::default()
        }
    }

    /// Counts a move that made no copy; with no cause, one that was never answered. Returns the cause's name.
    pub fn refused(&mut self, cause: Option<Refusal>, example: &str) -> String {
        let name = cause.map_or("unanswered".to_owned(), name_of);
        let refused = self.refusals.entry(name.clone()).or_default();
        refused.count += 1;
        refused.why = cause.map_or("no answer came", run::why_refused).to_owned();
        refused.example = example.chars().take(LONGEST_EXAMPLE).collect();
        name
    }

    /// `interruption` is why the service stopped the run, if it did.
    pub fn end(&mut self, outcome: &Result<Report>, interruption: Option<&str>) {
        self.seconds_left = 0.0;
        let report = match outcome {
            Ok(report) => report,
            Err(error) => {
                (self.ending, self.verdict) = ("failed".to_owned(), format!("Failed: {error:#}"));
                return;
            }
        };
        self.ending = run::ending_name(&report.ending).to_owned();
        self.verdict = match (run::error_of(&report.ending), interruption) {
            (Some(error), _) => format!("Failed: {error}"),
            (None, Some(why)) => format!("Stopped: {why}."),
            (None, None) => run::verdict(&report.ending).to_owned(),
        };
        self.bytes_left = report.after.bytes_to_move;
        self.nodes_outside_after = Some(plan::nodes_outside(&report.after));
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub paused: bool,
    pub pause_is_new: bool,
    /// Newest first.
    pub runs: Vec<Run>,
}

impl Stored for History {
    const FORMAT: &'static str = "evenkeel-history";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        Ok(())
    }
}

/// The state folder. Two instances may share one.
pub struct Store {
    folder: PathBuf,
    /// What the user calls the cluster.
    pub cluster: String,
}

impl Store {
    /// `named` is the value of `--cluster`.
    pub fn at(inputs: &Inputs, named: Option<&Path>) -> Result<Self> {
        let cluster = match named.and_then(Path::file_name).filter(|_| inputs.is_modelled()) {
            Some(file) => file.to_string_lossy().into_owned(),
            None => inputs.source.hadoop.get("fs.defaultFS").unwrap_or_default(),
        };
        let usual = || {
            let home = path_in_variable("XDG_STATE_HOME")
                .or_else(|| Some(std::env::home_dir()?.join(".local/state")));
            Some(home?.join("evenkeel").join(cluster.replace(|it: char| !it.is_ascii_alphanumeric(), "-")))
        };
        let folder = inputs.settings.serve.state_dir.clone().or_else(|| path_in_variable("STATE_DIRECTORY"));
        let folder =
            folder.or_else(usual).ok_or_else(|| usage("this user has no home; give --state-dir a folder"))?;
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(|error| {
            anyhow!(
                "cannot make {}: {error}; give --state-dir a folder that this user may write",
                folder.display()
            )
        })?;
        Ok(Self { folder, cluster })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn file(&self) -> PathBuf {
        self.folder.join("history.json")
    }

    pub fn read(&self) -> Result<History> {
        let file = self.file();
        if !file.exists() {
            return Ok(History::default());
        }
        History::from_json(&files::read_text(&file, MAX_HISTORY_BYTES)?)
            .with_context(|| format!("{} (without it, the history starts anew)", file.display()))
    }

    /// Puts the run into the state's history, along with another instance's runs, and saves that.
    pub fn update(&self, run: Option<Run>, state: &Mutex<State>) -> Result<()> {
        let turn = File::create(self.folder.join("history.lock")).and_then(|file| file.lock().map(|()| file));
        let mut saved = self.read();
        let on_disk = saved.as_mut().map(|saved| std::mem::take(&mut saved.runs)).unwrap_or_default();
        let mut state = state.lock();
        let mut runs: Vec<Run> =
            run.into_iter().chain(on_disk).chain(state.history.iter().cloned()).collect();
        // Of two accounts of one run, the later is the one that has ended or has lasted longer.
        runs.sort_by_key(|run| {
            (Reverse(run.started_at), run.ending == "unfinished", Reverse(run.seconds as u64))
        });
        let mut seen = HashSet::new();
        runs.retain(|run| seen.insert(run.id.clone()));
        runs.truncate(state.keep_runs);
        state.history = Arc::new(runs.clone());
        let history = History { paused: state.paused, pause_is_new: state.pause_is_new, runs };
        drop(state);
        let _turn = turn.with_context(|| self.folder.display().to_string())?;
        saved.and_then(|_| files::save(&self.file(), &history))
    }
}
