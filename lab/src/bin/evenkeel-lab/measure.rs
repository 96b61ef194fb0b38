//! Watches one run of one tool, from outside.

use std::fs;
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
