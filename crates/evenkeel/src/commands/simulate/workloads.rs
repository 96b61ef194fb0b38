//! The jobs that `--workload` names.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use evenkeel_core::human;
use evenkeel_hadoop::history::{self, HistoryOptions};
use evenkeel_sim::jobs::{Job, Machines, Workload};
use evenkeel_sim::workload::{BuiltIn, JobDefaults, MAX_JOBS, Origin, Spec, Trace, usual_input_bytes};

use crate::files::{self, MAX_INPUT_BYTES};
use crate::inputs::Inputs;
use crate::render::some_of;

/// Stands for the JobHistory server that the cluster's configuration names.
const OWN_SERVER: &str = "history";

/// The jobs, and their description. With no `specs`, one scan.
pub fn read(
    specs: &[Spec],
    inputs: &Inputs,
    machines: &Machines,
    defaults: &JobDefaults,
    notes: &mut Vec<String>,
) -> Result<(Workload, String)> {
    let scan = [Spec::of(Origin::BuiltIn(BuiltIn::Grep, None))];
    let (mut jobs, mut names) = (Vec::new(), Vec::new());
    for (number, spec) in (if specs.is_empty() { &scan } else { specs }).iter().enumerate() {
        let mut trace = match &spec.origin {
            Origin::BuiltIn(job, bytes) => {
                let bytes = bytes.unwrap_or_else(|| usual_input_bytes(machines, defaults));
                names.push(job.describe(bytes));
                Trace { jobs: vec![job.job(&format!("input{number}"), bytes, defaults)], notes: Vec::new() }
            }
            Origin::Path(path) => read_trace(path, inputs, machines, defaults)?,
        };
        spec.adjust(&mut trace.jobs);
        if let Origin::Path(path) = &spec.origin {
            names.push(format!("{} from {}", human::count(trace.jobs.len() as u64, "job"), short_name(path)));
        }
        jobs.append(&mut trace.jobs);
        notes.append(&mut trace.notes);
        ensure!(jobs.len() <= MAX_JOBS, "the workloads hold over {MAX_JOBS} jobs together; give fewer");
    }
    number_namesakes(&mut jobs);
    let mut workload = Workload { jobs };
    if workload.has_assumed_costs() && inputs.settings.data.history.is_some() {
        let past = inputs.history(notes)?;
        let learned_from = human::count(workload.learn_overheads(past, machines) as u64, "past job");
        notes
            .push(format!("The times to start and end a job and its tasks are learned from {learned_from}."));
    }
    Ok((workload, some_of(&names, 4)))
}

fn read_trace(path: &Path, inputs: &Inputs, machines: &Machines, defaults: &JobDefaults) -> Result<Trace> {
    if path == OWN_SERVER && !path.exists() {
        let server = history::configured_server(&inputs.source.hadoop).context(
            "mapreduce.jobhistory.webapp.address names no server; give --workload an address such as http://host:19888",
        )?;
        return read_trace(&server, inputs, machines, defaults);
    }
    if history::is_history(path) {
        let history = inputs.past_jobs(path, HistoryOptions::default())?;
        let trace = Trace::replaying(&history.jobs, machines, defaults);
        let trace = trace.with_context(|| [&[short_name(path)], &history.notes[..]].concat().join(": "))?;
        return Ok(Trace { notes: [history.notes, trace.notes].concat(), ..trace });
    }
    ensure!(
        path.try_exists().unwrap_or(true),
        "{} does not exist; give --workload a file, a folder, an address such as http://host:19888, or \
         wordcount, grep or terasort",
        path.display()
    );
    Trace::parse(&files::read_text(path, MAX_INPUT_BYTES)?, machines, defaults)
        .with_context(|| path.display().to_string())
}

/// An address may hold a password, so it is not repeated.
fn short_name(path: &Path) -> String {
    match path.to_string_lossy().contains("://") {
        true => "the JobHistory server".into(),
        false => path.file_name().unwrap_or(path.as_os_str()).display().to_string(),
    }
}

/// The second job of one name becomes `name-2`.
fn number_namesakes(jobs: &mut [Job]) {
    let mut seen: HashMap<String, u32> = HashMap::new();
    for job in jobs {
        let name = job.id.clone();
        while let Some(count) = seen.contains_key(&job.id).then(|| seen.entry(name.clone()).or_default()) {
            *count += 1;
            job.id = format!("{name}-{count}");
        }
        seen.insert(job.id.clone(), 1);
    }
}
