//! One tool's run beside the reader, watched from outside.

use std::time::Instant;

use anyhow::Result;
use evenkeel_lab::{Background, Lab, Node};
use serde::Serialize;

use super::reader::{Reader, Reading, warm_up};
use crate::bound::Bound;
use crate::measure::POLL;

#[derive(Debug, Serialize)]
pub struct Trial {
    /// The DataNodes' fixed limit, for Hadoop's balancer.
    pub limit: Option<u64>,
    /// Until the band, or until the run was cut short.
    pub seconds: f64,
    pub was_cut: bool,
    /// For a run that was cut short: no balancer reaches the band sooner at its limit.
    pub least_seconds: Option<f64>,
    /// For a run that was cut short: when its slowest receiver would reach the band, at its rate so far.
    pub extrapolated_seconds: Option<f64>,
    pub bytes_moved: u64,
    pub reading: Reading,
    pub reader_loss: f64,
    pub worst_host_loss: f64,
}

impl Trial {
    /// The seconds to the band if they were measured, and else their lower bound.
    pub fn seconds_at_least(&self) -> f64 {
        self.least_seconds.unwrap_or(self.seconds)
    }
}

/// Returns as soon as every disk is inside the band or the time is up, with the tool still running.
pub fn watch(
    lab: &Lab,
    limit: Option<u64>,
    most_seconds: f64,
    alone: &Reading,
    spawn: impl FnOnce() -> Result<Background>,
) -> Result<(Trial, Background)> {
    warm_up(lab)?;
    let mut nodes = Vec::new();
    for (name, disk) in lab.disk_usage()? {
        let mut node = Node::new(name, disk.capacity).used(disk.used);
        node.limit = limit;
        nodes.push(node);
    }
    let bound = Bound::of(&nodes);
    let written = || -> Result<Vec<u64>> {
        nodes.iter().map(|node| Ok(lab.counters(&node.name)?.bytes_written)).collect()
    };
    let written_before = written()?;

    let (start, mut tool, mut reader) = (Instant::now(), spawn()?, Reader::new(lab));
    let (seconds, was_cut) = loop {
        let now = start.elapsed().as_secs_f64();
        let in_band = lab.disk_usage()?.values().all(|disk| bound.in_band(disk.used, disk.capacity));
        if in_band || now >= most_seconds {
            break (now, !in_band);
        }
        if tool.has_failed()? {
            return Err(tool.wait()?.success().expect_err("it has failed"));
        }
        reader.follow_clock(now)?;
        std::thread::sleep(POLL);
    };
    let reading = reader.finish()?;

    // Counted by the packet, so blocks that are still on their way count too.
    let received: Vec<_> = written()?.iter().zip(written_before).map(|(now, before)| now - before).collect();
    let takers = nodes.iter().zip(&received).filter(|(node, _)| bound.deficit(node) > 0.0);
    let slowest = takers.map(|(node, &bytes)| bound.deficit(node) / bytes as f64).fold(1.0, f64::max);
    let trial = Trial {
        limit,
        seconds,
        was_cut,
        least_seconds: was_cut.then_some(bound.seconds.max(seconds)),
        extrapolated_seconds: was_cut.then_some(seconds * slowest),
        bytes_moved: received.iter().sum(),
        reader_loss: reading.loss(alone),
        worst_host_loss: reading.worst_host_loss(alone),
        reading,
    };
    eprintln!("in {seconds:.0} s, the reader lost {:.2}%", 100.0 * trial.reader_loss);
    Ok((trial, tool))
}
