//! SLS's and Rumen's traces: JSON objects one after another, or in an array.

use evenkeel_core::quantity::quoted;
use serde_json::{Deserializer, Value};

use super::sls::Sls;
use super::{JobDefaults, MAX_JOBS, Trace, WorkloadError, rumen, too_many_jobs};
use crate::jobs::Machines;

pub(super) fn read(text: &str, machines: &Machines, defaults: &JobDefaults) -> Result<Trace, WorkloadError> {
    let (mut sls, mut records) = (Sls::new(machines), Vec::new());
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let Some(value) = values.next() else { break };
        let value = value.map_err(|error| {
            let problem = if error.is_eof() {
                "the JSON ends early; restore the rest of the file"
            } else {
                "the JSON is not well formed; correct it"
            };
            WorkloadError::in_line(error.line(), problem)
        })?;
        for object in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            let has = |key| object.get(key).is_some();
            let added = match () {
                () if has("job.tasks") => sls.add(object),
                () if has("mapTasks") => rumen::record(object).map(|record| records.push(record)),
                // SLS's own cluster, whose place the user's takes.
                () if has("num.nodes") || has("num.racks") => Ok(()),
                () if has("workloads") => Err("this is a recipe for SLS's SYNTH generator; give a trace of jobs".into()),
                () => Err("this is neither an SLS job, with job.tasks, nor a Rumen job, with mapTasks; give a trace of jobs".into()),
            };
            added.map_err(|problem| WorkloadError::in_line(line, problem))?;
            if sls.job_count() + records.len() > MAX_JOBS {
                return Err(too_many_jobs(line));
            }
        }
    }
    let (mut trace, replayed) = (sls.into_trace(), Trace::of_records(&records, machines, defaults));
    trace.jobs.extend(replayed.jobs);
    trace.notes.extend(replayed.notes);
    Ok(trace)
}

pub(super) fn text(object: &Value, key: &str) -> Option<String> {
    match &object[key] {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A whole number, which may be in quotes. Rumen writes -1 for one that it does not have.
pub(super) fn number(object: &Value, key: &str) -> Result<Option<u64>, String> {
    let value = &object[key];
    match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
        _ if value.is_null() => Ok(None),
        Some(-1.0) => Ok(None),
        Some(number @ 0.0..1e18) => Ok(Some(number.round() as u64)),
        _ => Err(format!("{key} is {}; write a number of zero or more", quoted(&value.to_string()))),
    }
}

pub(super) fn list<'a>(object: &'a Value, key: &str) -> Result<&'a [Value], String> {
    match &object[key] {
        Value::Array(items) => Ok(items),
        Value::Null => Ok(&[]),
        _ => Err(format!("{key} is not a list; put it in square brackets")),
    }
}

/// The host of `/rack/host`.
pub(super) fn host_of(location: &str) -> &str {
    location.rsplit('/').next().unwrap_or(location)
}
