//! Watches one run of one tool, from outside.

use std::collections::HashMap;
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use evenkeel_lab::{Background, KIB, Lab, Output};
use serde::Serialize;

use crate::bound::Bound;

const POLL: Duration = Duration::from_millis(200);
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
    lab: &Lab,
    bound: &Bound,
    spawn: impl FnOnce() -> Result<Background>,
) -> Result<(Measured, Output)> {
    let racks: HashMap<_, _> = lab.report()?.into_iter().map(|node| (node.name, node.rack)).collect();
    let written = || racks.keys().map(|name| Ok(lab.counters(name)?.bytes_written)).sum::<Result<u64>>();
    let moves = || -> Result<(u64, u64)> {
        let all = lab.transfers()?;
        Ok((
            all.len() as u64,
            all.iter().filter(|moved| racks[&moved.proxy] != racks[&moved.target]).count() as u64,
        ))
    };
    let (written_before, moves_before, calls_before) = (written()?, moves()?, lab.namenode_calls(0)?);

    let start = Instant::now();
    let tool = spawn()?;
    let mut run = watch(lab, bound, tool.id(), start)?;
    let output = tool.wait()?;

    run.exit_code = output.code;
    run.bytes_moved = written()? - written_before;
    let (all, crossing) = moves()?;
    // A shape's blocks are all of one length.
    run.bytes_across_racks = run.bytes_moved / (all - moves_before.0).max(1) * (crossing - moves_before.1);
    for (name, calls) in lab.namenode_calls(0)? {
        let count = calls.count - calls_before.get(&name).map_or(0, |earlier| earlier.count);
        run.namenode_calls += count;
        run.namenode_seconds += count as f64 * calls.mean_seconds;
    }
    Ok((run, output))
}

fn watch(lab: &Lab, bound: &Bound, pid: u32, start: Instant) -> Result<Measured> {
    let mut run = Measured::default();
    loop {
        let now = start.elapsed().as_secs_f64();
        let running = sample_process(pid, &mut run)?;
        if running {
            run.seconds_to_exit = now + POLL.as_secs_f64() / 2.0;
        }
        let in_band = lab.disk_usage()?.values().all(|disk| bound.in_band(disk.used, disk.capacity));
        run.seconds_to_band = in_band.then(|| run.seconds_to_band.unwrap_or(now));
        if !running && (in_band || now > run.seconds_to_exit + DELETION_GRACE_SECONDS) {
            return Ok(run);
        }
        std::thread::sleep(POLL);
    }
}

/// Reads CPU time and peak memory, and says whether the process is still running.
fn sample_process(pid: u32, run: &mut Measured) -> Result<bool> {
    let read =
        |file| fs::read_to_string(format!("/proc/{pid}/{file}")).context("the benchmark needs Linux's /proc");
    let stat = read("stat")?;
    // After the program's name come its state and, ten fields on, its user and system time.
    let fields: Vec<_> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
    let ticks = fields.iter().skip(11).take(2).map(|field| field.parse::<f64>()).sum::<Result<f64, _>>()?;
    run.cpu_seconds = ticks / TICKS_PER_SECOND;
    if let Some(peak) = read("status")?.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
        run.peak_memory_bytes = peak.trim_end_matches("kB").trim().parse::<u64>()? * KIB;
    }
    Ok(fields.first() != Some(&"Z"))
}
