//! The job model's own cost: a day of a large cluster's jobs, under each scheduler.
//!
//! `cargo bench -p evenkeel-sim --bench jobs` runs a generated trace. After `--`, a scheduler's name runs
//! that one alone, and a file's name runs that trace instead.

use std::fs;
use std::time::Instant;

use evenkeel_core::{Node, Snapshot};
use evenkeel_sim::jobs::{Data, Input, Job, Layout, Machines, Scenario, Work, Workload, run};
use evenkeel_sim::workload::{JobDefaults, Trace};
use evenkeel_sim::yarn::{SchedulerFiles, SchedulerKind, SchedulerSetup};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const NODES: usize = 3000;
const NODES_PER_RACK: usize = 40;
const JOBS: usize = 25_000;
const DAY: f64 = 86_400.0;
/// The part of all jobs that reads less than a size: most are tiny, and a few read most of the bytes.
const INPUT_SIZES: [(f64, f64); 9] = [
    (0.0, 1e2),
    (0.25, 1e4),
    (0.5, 5e6),
    (0.75, 3e9),
    (0.85, 7e9),
    (0.95, 1.5e11),
    (0.99, 1e12),
    (0.999, 5e12),
    (1.0, 2e13),
];

fn generated() -> Vec<Job> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let job = |index: usize| {
        let part = (index as f64 + 0.5) / JOBS as f64;
        let above = INPUT_SIZES.partition_point(|size| size.0 < part);
        let (low, high) = (INPUT_SIZES[above - 1], INPUT_SIZES[above]);
        let bytes = low.1 * (high.1 / low.1).powf((part - low.0) / (high.0 - low.0));
        let mut fraction = |most: f64| (bytes * most * random.random::<f64>().powi(3)) as u64;
        let (shuffle, output) = (if index.is_multiple_of(3) { 0 } else { fraction(2.0) }, fraction(1.2));
        let id = format!("job{index}");
        let data = Data::new(Input::file(&id, bytes as u64), shuffle, output);
        Job { submit_seconds: random.random_range(0.0..DAY), ..Job::new(&id, Work::Data(data)) }
    };
    (0..JOBS).map(job).collect()
}

/// Linux alone tells: the thread's seconds on a processor, and the process's most memory.
fn usage() -> Option<(f64, String)> {
    let nanos: f64 =
        fs::read_to_string("/proc/thread-self/schedstat").ok()?.split(' ').next()?.parse().ok()?;
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some((nanos / 1e9, status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().to_owned()))
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let kind_named = |name: &str| SchedulerKind::ALL.into_iter().find(|kind| kind.name() == name);
    let node = |index| Node::with_disk(&format!("n{index}"), &format!("/r{}", index / NODES_PER_RACK), 1, 0);
    let machines = Machines::of(&Snapshot::of((0..NODES).map(node).collect()));
    let jobs = match arguments.iter().find(|argument| kind_named(argument).is_none()) {
        Some(file) => {
            let text = fs::read_to_string(file).expect("the trace's file");
            Trace::parse(&text, &machines, &JobDefaults::default()).expect("a trace").jobs
        }
        None => generated(),
    };
    let workload = Workload { jobs };
    let chosen = arguments.iter().find_map(|argument| kind_named(argument));
    for kind in SchedulerKind::ALL.into_iter().filter(|&kind| chosen.is_none_or(|chosen| chosen == kind)) {
        let scheduler = SchedulerSetup::new(&SchedulerFiles::default(), Some(kind), &["default"], &[]);
        let scenario = Scenario {
            machines: &machines,
            workload: &workload,
            layout: &Layout::Even,
            scheduler: &scheduler.expect("Hadoop's defaults"),
            seed: 1,
            failures: &[],
            max_spans: 0,
        };
        let (started, before) = (Instant::now(), usage());
        let outcome = run(&scenario).expect("jobs that fit");
        let took = started.elapsed().as_secs_f64();
        let modelled = outcome.jobs.iter().map(|job| job.finish_seconds).fold(0.0, f64::max);
        let (jobs, containers) = (outcome.jobs.len(), outcome.containers);
        print!(
            "{:9}{jobs} jobs, {containers} containers, {modelled:.0} modelled s in {took:.1} s",
            kind.name()
        );
        match before.zip(usage()) {
            Some(((before, _), (after, memory))) => {
                println!(", {:.1} s of processor, {memory}", after - before)
            }
            None => println!(),
        }
    }
}
