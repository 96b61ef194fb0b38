//! How fast each node's map tasks have read their input, from job history.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::estimate::{Estimate, median};
use crate::history::{Attempt, JobRecord, Locality, TaskKind};
use crate::table::Spellings;
use crate::{Node, NodeId};

const SAMPLES_PER_JOB: usize = 5;

/// Bytes per second over all the tasks that a node runs at once.
pub(super) fn throughputs(nodes: &[Node], jobs: &[JobRecord]) -> BTreeMap<NodeId, Estimate> {
    by_node(nodes, jobs, rates)
}

/// The usual bytes per second of one task. Unlike throughput, it does not grow with the data that a node holds.
pub(super) fn paces(nodes: &[Node], jobs: &[JobRecord]) -> BTreeMap<NodeId, f64> {
    let each = by_node(nodes, jobs, |attempts| attempts.iter().map(|attempt| pace(attempt)).collect());
    each.into_iter().map(|(id, pace)| (id, pace.middle)).collect()
}

/// `samples` are taken of one job's attempts on one host, and scaled to a job of middling cost.
fn by_node(
    nodes: &[Node],
    jobs: &[JobRecord],
    samples: fn(&[&Attempt]) -> Vec<f64>,
) -> BTreeMap<NodeId, Estimate> {
    let spellings = Spellings::of(nodes);
    // Jobs differ in their cost for a byte, so each sample is taken relative to its own job.
    let (mut relative, mut usual): (FxHashMap<&str, Vec<f64>>, Vec<f64>) = Default::default();
    for job in jobs {
        let mut by_host: FxHashMap<&str, Vec<&Attempt>> = FxHashMap::default();
        for attempt in job.attempts.iter().filter(|attempt| is_telling(attempt)) {
            if let Ok(Some(host)) = spellings.resolve(&attempt.host.to_lowercase()) {
                by_host.entry(host).or_default().push(attempt);
            }
        }
        let rates: Vec<_> = by_host.into_iter().map(|(host, attempts)| (host, samples(&attempts))).collect();
        let of_hosts = rates.iter().filter_map(|(_, rates)| median(rates.iter().copied()));
        let Some(of_job) = median(of_hosts).filter(|_| rates.len() > 1) else { continue };
        usual.push(of_job);
        for (host, rates) in rates {
            relative.entry(host).or_default().extend(rates.iter().map(|rate| rate / of_job));
        }
    }
    let usual = median(usual).unwrap_or(1.0);
    let of = |(at, node): (usize, &Node)| {
        let samples =
            [&node.host, &node.address].into_iter().find_map(|it| relative.get(&*it.to_lowercase()))?;
        Some((NodeId::at(at), Estimate::of(samples.iter().copied())?.times(usual)))
    };
    nodes.iter().enumerate().filter_map(of).collect()
}

/// A map that read from another node shows that node's speed.
fn is_telling(attempt: &Attempt) -> bool {
    attempt.kind == TaskKind::Map
        && attempt.succeeded
        && attempt.bytes_read > 0
        && attempt.finished > attempt.started
        && attempt.locality.is_none_or(|locality| locality == Locality::Node)
}

fn pace(attempt: &Attempt) -> f64 {
    attempt.bytes_read as f64 * 1000.0 / (attempt.finished - attempt.started) as f64
}

/// The host's bytes per second in equal parts of the time for which it ran any of these attempts.
fn rates(attempts: &[&Attempt]) -> Vec<f64> {
    let mut changes = Vec::new();
    for attempt in attempts {
        let rate = pace(attempt);
        changes.extend([(attempt.started, 1, rate), (attempt.finished, -1, -rate)]);
    }
    changes.sort_unstable_by_key(|&(at, ..)| at);
    // Each stretch has its start and end in busy time, and its rate.
    let (mut stretches, mut busy, mut running, mut rate) = (Vec::new(), 0.0, 0, 0.0);
    for (&(from, started, change), &(to, ..)) in changes.iter().zip(&changes[1..]) {
        (running, rate) = (running + started, rate + change);
        if running > 0 {
            stretches.push((busy, busy + (to - from) as f64, rate));
            busy += (to - from) as f64;
        }
    }
    let parts = attempts.len().min(SAMPLES_PER_JOB);
    let length = busy / parts as f64;
    let mean = |part: usize| {
        let (start, end) = (part as f64 * length, (part + 1) as f64 * length);
        let within = |&(from, to, rate): &(f64, f64, f64)| (to.min(end) - from.max(start)).max(0.0) * rate;
        stretches.iter().map(within).sum::<f64>() / length
    };
    (0..parts).map(mean).collect()
}
