//! The runs of real Hadoop in `lab/runs`, as the model's input.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use evenkeel_core::history::{Attempt, JobRecord, Locality, TaskKind};
use evenkeel_core::{Node, Snapshot};
use evenkeel_sim::jobs::{
    Computer, Container, Costs, Input, Job, Machines, Overhead, Split, USUAL_GHZ, Work,
};
use evenkeel_sim::yarn::{Label, SchedulerFiles, SchedulerKind};
use serde::Deserialize;

use crate::cluster::Cluster;

/// The lab's limits count whole frames: 1,448 bytes in 1,514 are TCP's payload, and 1 in 129 of those is a checksum.
const PAYLOAD: f64 = 1448.0 / 1514.0 * 128.0 / 129.0;
const UNLIMITED: f64 = 1e9;

#[derive(Deserialize)]
pub struct Run {
    pub name: String,
    machine_cores: f64,
    labs_at_once: f64,
    pub cores_used: f64,
    /// Set where tasks ran in reused JVMs, after a wait in place of a start.
    task_start: Option<f64>,
    replication: u16,
    hosts: Vec<Host>,
    settings: BTreeMap<String, String>,
    fair_allocations: Option<String>,
    pub jobs: Vec<RealJob>,
}

#[derive(Deserialize)]
struct Host {
    name: String,
    rack: String,
    disk: Option<f64>,
    link: Option<f64>,
    memory_mb: u64,
    vcores: u32,
    label: Option<String>,
}

#[derive(Deserialize)]
pub struct RealJob {
    pub kind: String,
    queue: String,
    label: Option<String>,
    submit: f64,
    finish: f64,
    blocks: Vec<Block>,
    attempts: Vec<RealAttempt>,
}

#[derive(Deserialize)]
struct Block {
    bytes: u64,
    holders: Vec<String>,
}

#[derive(Deserialize)]
struct RealAttempt {
    phase: String,
    task: u32,
    host: String,
    start: f64,
    finish: f64,
    shuffle_end: Option<f64>,
    cpu_ms: u64,
    bytes_in: u64,
    bytes_out: u64,
    locality: String,
    outcome: String,
}

fn millis(seconds: f64) -> u64 {
    (seconds * 1000.0).round() as u64
}

impl RealJob {
    pub fn seconds(&self) -> f64 {
        self.finish - self.submit
    }

    pub fn seconds_in_tasks(&self) -> f64 {
        self.finish - self.attempts.iter().map(|attempt| attempt.start).fold(self.finish, f64::min)
    }

    pub fn history(&self) -> JobRecord {
        let attempt = |real: &RealAttempt| {
            let is_map = real.phase == "MAP";
            Attempt {
                kind: if is_map { TaskKind::Map } else { TaskKind::Reduce },
                task: real.task,
                host: real.host.clone(),
                started: millis(real.start),
                shuffle_finished: real.shuffle_end.map(millis),
                finished: millis(real.finish),
                succeeded: real.outcome == "SUCCEEDED",
                locality: (real.locality == "NODE_LOCAL").then_some(Locality::Node),
                bytes_read: if is_map { real.bytes_in } else { 0 },
                bytes_written: if is_map { 0 } else { real.bytes_out },
                bytes_shuffled: if is_map { real.bytes_out } else { real.bytes_in },
                cpu_millis: real.cpu_ms,
                ..Attempt::default()
            }
        };
        JobRecord {
            queue: self.queue.clone(),
            label: self.label.clone(),
            submitted: millis(self.submit),
            finished: millis(self.finish),
            succeeded: true,
            attempts: self.attempts.iter().map(attempt).collect(),
            ..JobRecord::default()
        }
    }
}

impl Run {
    /// Those that ran jobs, by name.
    pub fn all() -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../lab/runs");
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let files = paths.filter(|path| path.extension().is_some_and(|end| end == "json"));
        let mut runs: Vec<Self> =
            files.map(|path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).collect();
        runs.retain(|run| !run.jobs.is_empty());
        runs.sort_by(|a, b| a.name.cmp(&b.name));
        runs
    }

    pub fn machines(&self) -> Machines {
        let nodes = self.hosts.iter().map(|host| Node::with_disk(&host.name, &host.rack, 1, 0)).collect();
        let mut machines = Machines::of(&Snapshot { replication: self.replication, ..Snapshot::of(nodes) });
        for (machine, host) in machines.nodes.iter_mut().zip(&self.hosts) {
            machine.disk_speed = host.disk.map_or(UNLIMITED, |speed| speed * PAYLOAD);
            machine.network_speed = host.link.map_or(UNLIMITED, |speed| speed * PAYLOAD);
            (machine.yarn_memory, machine.yarn_vcores) = (host.memory_mb << 20, host.vcores);
            machine.label = host.label.clone();
        }

        machines
    }

    /// Each other lab that ran at the same time keeps `usual_load` of the cores busy.
    pub fn cluster(&self, usual_load: f64) -> Cluster {
        let cores = (self.machine_cores - (self.labs_at_once - 1.0) * usual_load)
            .max(self.machine_cores / self.labs_at_once);
        let mut files = SchedulerFiles {
            yarn_site: self.settings.clone(),
            fair_scheduler: self.fair_allocations.clone(),
            ..SchedulerFiles::default()
        };
        // The lab's Hadoop is older than the release that made this the default.
        files
            .yarn_site
            .entry("yarn.scheduler.capacity.schedule-asynchronously.enable".into())
            .or_insert("false".into());
        let label = self.hosts.iter().find_map(|host| host.label.clone());
        Cluster {
            machines: Machines { one_computer: Some(Computer { cores }), ..self.machines() },
            kind: SchedulerKind::configured(&files).unwrap(),
            files,
            labels: label.map(|name| Label { name, exclusive: false }).into_iter().collect(),
            ..Cluster::new(1, 1)
        }
    }

    /// Of the real job, this takes the submission, the sizes and the blocks' holders, and no task's time or host.
    pub fn job(&self, real: &RealJob, costs: Costs) -> Job {
        let mut job = Job::replaying(&real.history(), &self.machines());
        let node = |name: &String| self.hosts.iter().position(|host| host.name == *name).unwrap();
        let split =
            |block: &Block| Split { bytes: block.bytes, holders: block.holders.iter().map(node).collect() };
        if let Work::Data(data) = &mut job.work {
            data.input = Input::Splits(real.blocks.iter().map(split).collect());
            data.output_replication = (real.kind == "terasort").then_some(1);
        }
        let master = Container::of_mb(self.settings["yarn.app.mapreduce.am.resource.mb"].parse().unwrap());
        // The lab's own wait is known, so the rest of a start is work for the shared cores.
        let task_start = match self.task_start {
            Some(seconds) => Overhead {
                seconds,
                cycles: (costs.task_start.seconds_at(USUAL_GHZ) - seconds) * USUAL_GHZ * 1e9,
            },
            None => Costs::default().task_start,
        };
        Job { submit_seconds: real.submit, master, costs: Costs { task_start, ..costs }, ..job }
    }
}
