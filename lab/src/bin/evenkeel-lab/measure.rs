//! Watches one run of one tool, from outside.

use std::collections::HashMap;
use std::fs;
use std::iter::successors;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use evenkeel_lab::{Background, KIB, Output};
use serde::Serialize;

use crate::bound::Bound;
use crate::testbed::Testbed;

pub const POLL: Duration = Duration::from_millis(200);
/// How long after a tool's exit the deletions that it caused may still bring the disks into the band.
const DELETION_GRACE_SECONDS: f64 = 30.0;
/// `/proc` counts CPU time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Debug, Default, Serialize)]
pub struct Measured {
    /// `None` if the disks never stayed inside the band.
    pub seconds_to_band: Option<f64>,
    pub seconds_to_exit: f64,
    pub exit_code: i32,
    pub bytes_moved: u64,
    pub bytes_across_racks: u64,
    pub namenode_calls: u64,
    pub namenode_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_memory_bytes: u64,
}

pub fn measure(
    testbed: &dyn Testbed,
    bound: &Bound,
    spawn: impl FnOnce() -> Result<Background>,
) -> Result<(Measured, Output)> {
    let lab = testbed.lab();
    let (traffic_before, calls_before) = (testbed.traffic()?, lab.namenode_calls(0)?);

    let start = Instant::now();
    let tool = spawn()?;
    let mut run = watch(testbed, bound, tool.id(), start)?;
    let output = tool.wait()?;

    run.exit_code = output.code;
    let traffic = testbed.traffic()?;
    run.bytes_moved = traffic.moved - traffic_before.moved;
    run.bytes_across_racks = traffic.across_racks - traffic_before.across_racks;
    for (name, calls) in lab.namenode_calls(0)? {
        let count = calls.count - calls_before.get(&name).map_or(0, |earlier| earlier.count);
        run.namenode_calls += count;
        run.namenode_seconds += count as f64 * calls.mean_seconds;
    }
    Ok((run, output))
}

fn watch(testbed: &dyn Testbed, bound: &Bound, pid: u32, start: Instant) -> Result<Measured> {
    let mut run = Measured::default();
    loop {
        let now = start.elapsed().as_secs_f64();
        let running = sample_process(pid, &mut run)?;
        if running {
            run.seconds_to_exit = now + POLL.as_secs_f64() / 2.0;
        }
        let in_band = testbed.disks()?.into_values().all(|(used, capacity)| bound.in_band(used, capacity));
        run.seconds_to_band = in_band.then(|| run.seconds_to_band.unwrap_or(now));
        if !running && (in_band || now > run.seconds_to_exit + DELETION_GRACE_SECONDS) {
            return Ok(run);
        }
        std::thread::sleep(POLL);
    }
}

fn read_proc(pid: u32, file: &str) -> Result<String> {
    fs::read_to_string(format!("/proc/{pid}/{file}")).context("the benchmark needs Linux's /proc")
}

struct Process {
    is_running: bool,
    parent: u32,
    cpu_seconds: f64,
    /// Of the children that it has waited for.
    children_cpu_seconds: f64,
}

impl Process {
    fn read(pid: u32) -> Result<Self> {
        let stat = read_proc(pid, "stat")?;
        // After the program's name come its state, its parent and, ten fields on, user and system times.
        let fields: Vec<_> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
        let seconds = |at| {
            let ticks = fields.iter().skip(at).take(2).map(|field| field.parse::<f64>());
            ticks.sum::<Result<f64, _>>().map(|ticks| ticks / TICKS_PER_SECOND)
        };
        Ok(Self {
            is_running: fields.first() != Some(&"Z"),
            parent: fields.get(1).context("a process has no parent")?.parse()?,
            cpu_seconds: seconds(11)?,
            children_cpu_seconds: seconds(13)?,
        })
    }
}

/// Reads CPU time and peak memory, and says whether the process is still running.
pub fn sample_process(pid: u32, run: &mut Measured) -> Result<bool> {
    let process = Process::read(pid)?;
    run.cpu_seconds = process.cpu_seconds;
    if let Some(peak) = read_proc(pid, "status")?.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
        run.peak_memory_bytes = peak.trim_end_matches("kB").trim().parse::<u64>()? * KIB;
    }
    Ok(process.is_running)
}

/// The CPU time so far of this process and all its descendants.
pub fn family_cpu_seconds() -> Result<f64> {
    let pids = fs::read_dir("/proc")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let all: HashMap<u32, Process> = pids.filter_map(|pid| Some((pid, Process::read(pid).ok()?))).collect();
    let is_ours = |pid: u32| {
        successors(Some(pid), |pid| Some(all.get(pid)?.parent)).any(|ancestor| ancestor == std::process::id())
    };
    let ours = all.iter().filter(|(pid, _)| is_ours(**pid));
    Ok(ours.map(|(_, process)| process.cpu_seconds + process.children_cpu_seconds).sum())
}
