//! The model against what a real ResourceManager did with the same cases.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::play::{Record, play};
use crate::real::Real;
use crate::{cases, model};

/// One line of `measured.jsonl`.
#[derive(Serialize, Deserialize)]
struct Measured {
    case: String,
    hadoop: String,
    jobs: Vec<Record>,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sched/real")
}

fn measured() -> BTreeMap<String, Measured> {
    let text = std::fs::read_to_string(folder().join("measured.jsonl")).unwrap();
    let runs = text.lines().map(|line| serde_json::from_str::<Measured>(line).unwrap());
    runs.map(|run| (run.case.clone(), run)).collect()
}

/// Measures the cases that have no line yet, so delete the lines to be renewed.
#[test]
#[ignore = "runs Hadoop for some minutes, and adds to the measurements"]
fn renew() {
    let (mut real, mut runs) = (Real::launch(&folder()), measured());
    for (name, case) in cases::all() {
        if runs.contains_key(&name) {
            continue;
        }
        let hadoop = real.start(&case);
        runs.insert(name.clone(), Measured { case: name, hadoop, jobs: play(&case, &mut real) });
        let lines: String = runs.values().map(|run| serde_json::to_string(run).unwrap() + "\n").collect();
        std::fs::write(folder().join("measured.jsonl"), lines).unwrap();
    }
}

/// Each queue's mean part of the cluster's memory, in percent, over some steps.
fn queue_shares<'a>(case: &'a Case, jobs: &[Record], steps: u32) -> BTreeMap<&'a str, f64> {
    let cluster: u64 = case.nodes.iter().map(|node| node.size.memory_mb).sum();
    let mut shares = BTreeMap::new();
    for (job, record) in case.jobs.iter().zip(jobs) {
        let held: u64 = (0..steps).map(|step| u64::from(record.running_at(step)) * job.task.memory_mb).sum();
        *shares.entry(job.queue.as_str()).or_default() +=
            100.0 * held as f64 / (cluster * u64::from(steps)) as f64;
    }
    shares
}

/// Of the pairs of jobs that the model ends in the other order, the most steps between their real ends.
fn widest_swap(real: &[Record], modelled: &[Record]) -> Option<u32> {
    let end = |job: &Record| job.finish.unwrap_or(u32::MAX);
    let ends = || real.iter().zip(modelled).map(|(real, ours)| (end(real), end(ours)));
    let pairs = ends().flat_map(|first| ends().map(move |second| (first, second)));
    pairs.filter(|(first, second)| first.0 < second.0 && first.1 > second.1).map(|(a, b)| b.0 - a.0).max()
}

#[test]
fn the_model_gives_the_real_queue_shares_and_order_of_finishing() {
    let (measured, mut failures) = (measured(), Vec::new());
    for (name, case) in cases::all() {
        let (real, modelled) = (&measured[&name].jobs, model::run(&case));
        // Over a whole run, every scheduler gives a queue the same total.
        let half = real.iter().filter_map(|job| job.finish).max().unwrap_or(2) / 2;
        let (theirs, ours) = (queue_shares(&case, real, half), queue_shares(&case, &modelled, half));
        let share_gap = theirs.iter().map(|(queue, share)| (share - ours[queue]).abs()).fold(0.0, f64::max);
        let gaps = real
            .iter()
            .zip(&modelled)
            .map(|(real, ours)| real.finish.unwrap_or(0).abs_diff(ours.finish.unwrap_or(0)));
        let swap = widest_swap(real, &modelled);
        let line = format!(
            "{name}: identical {}, widest swap {swap:?}, shares within {share_gap:.1} points, ends within {} of {} steps",
            *real == modelled,
            gaps.max().unwrap(),
            2 * half,
        );
        println!("{line}");
        // In two drawn cases, jobs that ended almost together are swapped.
        if swap > name.contains("random").then_some(2) || share_gap > 3.0 {
            failures.push(line);
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
