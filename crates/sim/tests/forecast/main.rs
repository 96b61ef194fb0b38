//! The scan formula, against the model and against real runs.

mod real_runs;

use evenkeel_core::forecast::{Figures, LEAST_GAIN, Scanners};
use evenkeel_core::table::NodeTable;
use evenkeel_core::{DEFAULT_SCAN_RATE, Snapshot};
use evenkeel_sim::jobs::{self, Job, Layout, Machines, Scenario, Workload};
use evenkeel_sim::yarn::{SchedulerFiles, SchedulerSetup};

const HEADER: &str = "host,count,rack,capacity,used,cores,cpu_ghz,yarn_memory,disk_speed,network_speed";
const INPUT_BYTES: u64 = 300 << 30;

/// Each has two kinds of node, `a` and `b`, with the bytes that each `b` holds for one on an `a`, before and after.
const CLUSTERS: [(&str, &str, [f64; 2]); 6] = [
    (
        "slow disks",
        "a,6,/r1,1t,0,8,2.5,8g,60 MB/s,10 Gbit/s\nb,6,/r1,1t,0,8,2.5,8g,240 MB/s,10 Gbit/s",
        [1.0, 4.0],
    ),
    (
        "large slow disks",
        "a,9,/r1,1t,0,8,2.5,8g,40 MB/s,10 Gbit/s\nb,3,/r1,1t,0,16,2.5,16g,400 MB/s,10 Gbit/s",
        [0.5, 5.0],
    ),
    (
        "slow processors",
        "a,6,/r1,1t,0,4,2.0,8g,900 MB/s,10 Gbit/s\nb,6,/r1,1t,0,16,3.0,16g,900 MB/s,10 Gbit/s",
        [1.0, 6.0],
    ),
    (
        "slow links",
        "a,6,/r1,1t,0,4,2.0,4g,900 MB/s,1 Gbit/s\nb,6,/r1,1t,0,24,3.0,24g,900 MB/s,1 Gbit/s",
        [0.1, 4.0],
    ),
    (
        "an empty rack",
        "a1,4,/r1,1t,0,16,2.5,16g,600 MB/s,2 Gbit/s\na2,4,/r2,1t,0,16,2.5,16g,600 MB/s,2 Gbit/s\nb,8,/r3,1t,0,16,2.5,16g,600 MB/s,2 Gbit/s",
        [0.0, 1.0],
    ),
    (
        "slow racks",
        "a1,4,/r1,1t,0,8,2.5,8g,50 MB/s,10 Gbit/s\na2,4,/r2,1t,0,8,2.5,8g,50 MB/s,10 Gbit/s\nb1,2,/r3,1t,0,16,2.5,16g,400 MB/s,10 Gbit/s\nb2,2,/r4,1t,0,16,2.5,16g,400 MB/s,10 Gbit/s",
        [0.5, 5.0],
    ),
];

/// A scan's seconds by the formula, and in the model.
fn times(snapshot: &Snapshot, ratio: f64) -> (f64, f64) {
    let weights = snapshot.nodes.iter().map(|node| if node.host.starts_with('b') { ratio } else { 1.0 });
    let scale = (INPUT_BYTES * u64::from(snapshot.replication)) as f64 / weights.clone().sum::<f64>();
    let held: Vec<u64> = weights.map(|weight| (weight * scale) as u64).collect();
    let formula = Scanners::new(snapshot, &Figures::of(snapshot), DEFAULT_SCAN_RATE).time(&held, &[]).seconds;
    let scenario = Scenario {
        machines: &Machines::of(snapshot),
        workload: &Workload { jobs: vec![Job::grep("scan", "input", INPUT_BYTES)] },
        layout: &Layout::Weighted(held),
        scheduler: &SchedulerSetup::new(&SchedulerFiles::default(), None, &["default"], &[]).unwrap(),
        seed: 1,
        failures: &[],
        max_spans: 0,
    };
    (formula, jobs::run(&scenario).unwrap().jobs[0].seconds())
}

#[test]
fn the_formula_follows_the_model() {
    let mut errors = Vec::new();
    for (name, rows, ratios) in CLUSTERS {
        for replication in [1, 3] {
            let table = NodeTable::parse(&format!("{HEADER}\n{rows}")).unwrap();
            let snapshot = Snapshot { replication, ..table.to_snapshot().unwrap() };
            let [before, after] = ratios.map(|ratio| times(&snapshot, ratio));
            let (formula, model) = (1.0 - after.0 / before.0, 1.0 - after.1 / before.1);
            println!(
                "{name}, {replication}: {before:.0?} to {after:.0?} s; gains {formula:.2} and {model:.2}"
            );
            assert!(before.0 <= before.1 && after.0 <= after.1, "the formula leaves out the last wave");
            assert_eq!(formula >= LEAST_GAIN, model >= LEAST_GAIN);
            errors.push((formula - model).abs());
        }
    }
    errors.sort_by(f64::total_cmp);
    assert!(errors[errors.len() / 2] < 0.05 && errors[errors.len() - 1] < 0.2, "{errors:.2?}");
}
