//! How fast each node's map tasks have read their input, from job history.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::estimate::{Estimate, median};
use crate::history::{Attempt, JobRecord, Locality, TaskKind};
use crate::table::Spellings;
use crate::{Node, NodeId};

/// Bytes per second over all the tasks that a node runs at once, for a job of middling cost.
pub(super) fn task_speeds(nodes: &[Node], jobs: &[JobRecord]) -> BTreeMap<NodeId, Estimate> {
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
        let rates: Vec<_> = by_host.into_iter().map(|(host, attempts)| (host, rates(attempts))).collect();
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

/// Each attempt's own rate, times the number that the host ran at once on average.
fn rates(mut attempts: Vec<&Attempt>) -> Vec<f64> {
    attempts.sort_unstable_by_key(|attempt| attempt.started);
    let seconds = |attempt: &Attempt| (attempt.finished - attempt.started) as f64 / 1000.0;
    let (mut busy, mut until) = (0, 0);
    for attempt in &attempts {
        busy += attempt.finished.saturating_sub(attempt.started.max(until));
        until = until.max(attempt.finished);
    }
    let at_once = attempts.iter().map(|attempt| seconds(attempt)).sum::<f64>() * 1000.0 / busy as f64;
    attempts.iter().map(|attempt| attempt.bytes_read as f64 / seconds(attempt) * at_once).collect()
}
