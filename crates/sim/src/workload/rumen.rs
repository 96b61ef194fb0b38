//! Rumen's jobs, which are job history in another form.

use evenkeel_core::history::{Attempt, JobRecord, TaskKind};
use evenkeel_core::quantity::quoted;
use serde_json::Value;

use super::json::{host_of, list, number, text};

/// A map that reads less has read only its split's description.
const LEAST_INPUT_BYTES: u64 = 1024;

pub(super) fn record(job: &Value) -> Result<JobRecord, String> {
    let id = text(job, "jobID").ok_or("a job has no jobID; give it one")?;
    read_job(&id, job).map_err(|problem| format!("in job {}, {problem}", quoted(&id)))
}

fn read_job(id: &str, job: &Value) -> Result<JobRecord, String> {
    let mut attempts = Vec::new();
    for (key, kind) in [("mapTasks", TaskKind::Map), ("reduceTasks", TaskKind::Reduce)] {
        for (index, task) in (0..).zip(list(job, key)?) {
            for attempt in list(task, "attempts")? {
                attempts.extend(read_attempt(attempt, task, kind, index)?);
            }
        }
    }
    let settings = &job["jobProperties"];
    let setting =
        |key: &str| number(settings, key).ok().flatten().filter(|&figure| (1..1 << 30).contains(&figure));
    let memory =
        |kind: &str| setting(&format!("mapreduce.{kind}.memory.mb")).map(|megabytes| megabytes << 20);
    let vcores = |kind: &str| setting(&format!("mapreduce.{kind}.cpu.vcores")).map(|vcores| vcores as u32);
    Ok(JobRecord {
        id: id.to_owned(),
        name: text(job, "jobName").unwrap_or_default(),
        user: text(job, "user").unwrap_or_default(),
        queue: text(job, "queue").unwrap_or_default(),
        label: text(settings, "mapreduce.job.node-label-expression"),
        submitted: number(job, "submitTime")?.ok_or("there is no submitTime; give it one")?,
        finished: number(job, "finishTime")?.unwrap_or(0),
        succeeded: has_succeeded(job, "outcome"),
        map_memory: memory("map"),
        reduce_memory: memory("reduce"),
        map_vcores: vcores("map"),
        reduce_vcores: vcores("reduce"),
        attempts,
        ..JobRecord::default()
    })
}

fn has_succeeded(object: &Value, key: &str) -> bool {
    text(object, key).is_none_or(|outcome| outcome.eq_ignore_ascii_case("SUCCESS"))
}

/// `None` for one that never ran.
fn read_attempt(
    attempt: &Value,
    task: &Value,
    kind: TaskKind,
    index: u32,
) -> Result<Option<Attempt>, String> {
    let (Some(started), Some(finished)) = (number(attempt, "startTime")?, number(attempt, "finishTime")?)
    else {
        return Ok(None);
    };
    let figure = |object, key| number(object, key).map(Option::unwrap_or_default);
    let usage = &attempt["resourceUsageMetrics"];
    let holder = |location: &Value| Some(location["layers"].as_array()?.last()?.as_str()?.to_owned());
    Ok(Some(Attempt {
        kind,
        task: index,
        host: host_of(&text(attempt, "hostName").unwrap_or_default()).to_owned(),
        started,
        shuffle_finished: number(attempt, "shuffleFinished")?,
        finished: finished.max(started),
        succeeded: has_succeeded(attempt, "result"),
        split_hosts: list(task, "preferredLocations")?.iter().filter_map(holder).collect(),
        bytes_read: Some(figure(attempt, "hdfsBytesRead")?)
            .filter(|&bytes| bytes >= LEAST_INPUT_BYTES)
            .unwrap_or(0),
        bytes_written: figure(attempt, "hdfsBytesWritten")?,
        bytes_shuffled: figure(
            attempt,
            if kind == TaskKind::Map { "mapOutputBytes" } else { "reduceShuffleBytes" },
        )?,
        cpu_millis: figure(usage, "cumulativeCpuUsage")?,
        peak_memory: figure(usage, "physicalMemoryUsage")?,
        ..Attempt::default()
    }))
}
