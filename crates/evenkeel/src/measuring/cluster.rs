//! `status --measure`: gathers the evidence, has it weighed, and saves the node table.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use evenkeel_core::speeds::{self, Timings};
use evenkeel_core::table::{self, NodeTable};
use evenkeel_core::{Node, Snapshot, human};
use evenkeel_hadoop::LiveCluster;
use evenkeel_mover::Cluster;

use crate::args::StatusArgs;
use crate::exit::usage;
use crate::files::{self, MAX_INPUT_BYTES};
use crate::inputs::Inputs;
use crate::render::shell_word;
use crate::{output, source};

const USUAL_BUDGET: Duration = Duration::from_secs(180);

pub struct Measurement<'a> {
    file: Option<&'a Path>,
    budget: Duration,
}

impl<'a> Measurement<'a> {
    /// Refuses now what would otherwise fail after minutes of timing.
    pub fn asked_for(args: &'a StatusArgs, inputs: &Inputs) -> Result<Option<Self>> {
        let Some(file) = args.measuring.measure.as_ref().map(Option::as_deref) else { return Ok(None) };
        if inputs.is_modelled() && inputs.settings.data.history.is_none() {
            return Err(usage(
                "a saved cluster has no disks to time; give --cluster a live one, or add --history",
            ));
        }
        if let Some(file) = file {
            check_replaceable(file, args.cluster.nodes.as_deref())?;
        }
        Ok(Some(Self { file, budget: args.measuring.measure_for.unwrap_or(USUAL_BUDGET) }))
    }

    pub fn take(&self, inputs: &Inputs, snapshot: &mut Snapshot) -> Result<()> {
        let jobs = inputs.history(&mut snapshot.notes)?;
        let timings = if inputs.is_modelled() { None } else { Some(self.time(inputs, snapshot)?) };
        speeds::weigh(snapshot, timings.as_ref(), &jobs);
        Ok(())
    }

    fn time(&self, inputs: &Inputs, snapshot: &Snapshot) -> Result<Timings> {
        let mut cluster = LiveCluster::open(inputs.source.hadoop.clone(), source::login(&inputs.settings))?;
        evenkeel_mover::observe(&mut cluster)?;
        let budget = human::duration(self.budget.as_secs_f64());
        output::log(&format!("Timing reads from the DataNodes, for up to {budget}."));
        let start = cluster.now();
        let timings = speeds::time(snapshot, &mut cluster.gauge(snapshot), self.budget);
        let took = human::duration((cluster.now() - start).as_secs_f64());
        output::log(&format!("Read {} in {took}.", human::bytes(timings.bytes_read())));
        Ok(timings)
    }

    /// Only typed labels are saved: one from YARN would hide YARN's own when the table is read.
    pub fn save(&self, snapshot: &Snapshot, typed_labels: Vec<Option<String>>) -> Result<()> {
        let Some(file) = self.file else { return Ok(()) };
        let nodes: Vec<Node> = snapshot
            .nodes
            .iter()
            .zip(typed_labels)
            .map(|(node, label)| Node { label, ..node.clone() })
            .collect();
        files::save_text(file, &table::write(&nodes))?;
        let name = shell_word(&file.to_string_lossy());
        output::log(&format!("Saved the node table. Use it with --nodes {name}"));
        Ok(())
    }
}

/// What the user typed into a table is lost unless that table is also read, and has only our columns.
fn check_replaceable(file: &Path, read_too: Option<&Path>) -> Result<()> {
    let name = file.display();
    if !file.exists() {
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(Path::is_dir), "cannot save {name}; make its folder first");
        return Ok(());
    }
    ensure!(file.is_file(), "{name} is not a regular file; give --measure a file's name");
    let text = files::read_text(file, MAX_INPUT_BYTES)?;
    let is_read_too = read_too.is_some_and(|other| other.canonicalize().ok() == file.canonicalize().ok());
    let is_ours = text.trim_start_matches('\u{feff}').lines().next() == Some(table::HEADER);
    let loses_nothing = |table: NodeTable| !table.is_typed() && table.notes().is_empty();
    if text.trim().is_empty() || is_ours && is_read_too || NodeTable::parse(&text).is_ok_and(loses_nothing) {
        return Ok(());
    }
    Err(usage(format!(
        "{name} holds more than an earlier measurement, and would be replaced; give --measure another file, \
         and --nodes any table whose figures should carry over"
    )))
}
