//! Everything that can be read and checked before a cluster is contacted.

use std::path::Path;

use anyhow::{Context, Result};
use evenkeel_core::Snapshot;
use evenkeel_core::history::JobRecord;
use evenkeel_core::table::NodeTable;
use evenkeel_hadoop::history::{self, History, HistoryError, HistoryOptions};
use evenkeel_mover::{ClusterError, ErrorKind};

use crate::args::ClusterArgs;
use crate::files::{self, MAX_INPUT_BYTES};
use crate::settings::Settings;
use crate::source::{Source, login};

pub struct Inputs {
    pub source: Source,
    pub settings: Settings,
    /// With its file's name.
    table: Option<(String, NodeTable)>,
}

impl Inputs {
    pub fn read(args: &ClusterArgs) -> Result<Self> {
        Self::with(args, Source::find(args, NodeTable::to_snapshot)?)
    }

    /// For a command that is about hardware, so that a node table needs no `capacity` or `used`.
    pub fn read_machines(args: &ClusterArgs) -> Result<Self> {
        Self::with(args, Source::find(args, NodeTable::to_machines)?)
    }

    fn with(args: &ClusterArgs, source: Source) -> Result<Self> {
        let settings = Settings::load(args, &source.hadoop)?;
        let table = args.nodes.as_ref().map(|path| {
            let name = path.display().to_string();
            let table = NodeTable::parse(&files::read_text(path, MAX_INPUT_BYTES)?).context(name.clone())?;
            anyhow::Ok((name, table))
        });
        Ok(Self { source, settings, table: table.transpose()? })
    }

    pub fn is_modelled(&self) -> bool {
        self.source.saved.is_some()
    }

    /// The jobs in a file, a folder or a JobHistory server, read with the cluster's login.
    pub fn past_jobs(&self, place: &Path, options: HistoryOptions) -> Result<History, HistoryError> {
        history::read(place, &self.source.hadoop, &HistoryOptions { login: login(&self.settings), ..options })
    }

    /// The jobs that `--history` names, if any.
    pub fn history(&self, notes: &mut Vec<String>) -> Result<Vec<JobRecord>> {
        let Some(place) = &self.settings.data.history else { return Ok(Vec::new()) };
        let history = self.past_jobs(place, HistoryOptions::default())?;
        notes.extend(history.notes);
        Ok(history.jobs)
    }

    pub fn has_table(&self) -> bool {
        self.table.is_some()
    }

    pub fn add_hardware(&self, snapshot: &mut Snapshot) -> Result<(), ClusterError> {
        let Some((name, table)) = &self.table else { return Ok(()) };
        snapshot.notes.extend_from_slice(table.notes());
        table
            .apply(snapshot)
            .map_err(|error| ClusterError::new(ErrorKind::Configuration, format!("{name}: {error}")))
    }
}
