//! The mover against the bound in the model, and the planner's and the mover's own cost at scale.
//!
//! `cargo bench -p evenkeel-sim` runs the shapes, and `cargo bench -p evenkeel-sim -- NODES` one large
//! cluster of 100,000 replicas a node.

use std::time::{Duration, Instant};

use evenkeel_core::{Plan, PlanOptions, Policy, Snapshot, Storage, human};
use evenkeel_mover::{Report, RunSettings, balance};
use evenkeel_sim::{ModelCluster, clusters};

const REPLICAS_PER_NODE: u64 = 100_000;

fn run(model: &mut ModelCluster, settings: &RunSettings) -> Report {
    let options = PlanOptions::under(Policy::Utilization);
    let mut planner = |snapshot: &mut Snapshot, margin| Ok(Plan::aiming_inside(snapshot, &options, margin));
    let report = balance(model, &options, &mut planner, settings, &mut ()).expect("the model has no faults");
    assert_eq!(model.harm(), []);
    report
}

/// The seconds that the limits allow at best: for the slowest receiver, or for all nodes together.
fn bound(snapshot: &Snapshot, plan: &Plan) -> f64 {
    let limits = snapshot.balance_limits();
    let slowest =
        plan.nodes.iter().zip(&limits).map(|(node, &limit)| node.shares[0].deficit() as f64 / limit as f64);
    slowest.fold(2.0 * plan.bytes_to_move as f64 / limits.iter().sum::<u64>() as f64, f64::max)
}

fn shapes() {
    println!("Modelled. Times are until the last copy.");
    println!(
        "{:10} {:>7} {:>7} {:>6} {:>6} {:>7} {:>9} {:>8}",
        "shape", "bound", "time", "ratio", "bytes", "across", "listed", "estimate"
    );
    for name in clusters::SHAPES {
        let snapshot = clusters::shape(name).expect("a listed shape");
        let mut model = ModelCluster::new(&snapshot, 1);
        let report = run(&mut model, &RunSettings::default());
        let (stats, bound) = (model.stats(), bound(&snapshot, &report.before));
        let time = stats.last_copy_at.unwrap_or_default().as_secs_f64();
        println!(
            "{name:10} {bound:7.0} {time:7.0} {:6.3} {:6.3} {:7.2} {:9} {:8.2}",
            time / bound,
            report.tally.bytes_moved as f64 / report.before.bytes_to_move as f64,
            stats.bytes_across_racks as f64 / stats.bytes as f64,
            stats.blocks_listed,
            report.before.estimated_seconds / report.elapsed.as_secs_f64(),
        );
    }
}

fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
    kib.map_or("unknown".to_owned(), |kib| human::bytes(kib << 10))
}

fn at_scale(nodes: usize) {
    let mut snapshot = clusters::drift(nodes, 1);
    let used: u64 = snapshot.nodes.iter().map(|node| node.used()).sum();
    let factor = (nodes as u64 * REPLICAS_PER_NODE * snapshot.block_size).div_ceil(used);
    for (at, node) in snapshot.nodes.iter_mut().enumerate() {
        let storage = &node.storage[0];
        node.storage = vec![Storage::single(storage.kind, storage.capacity * factor, storage.used * factor)];
        node.rack = format!("/rack{}", at / 40);
    }
    let started = Instant::now();
    let plan = Plan::new(&snapshot, &PlanOptions::under(Policy::Utilization));
    println!("{nodes} nodes, {} replicas, modelled", used * factor / snapshot.block_size);
    println!(
        "plan: {} in {:.3?}, peak memory {}",
        human::bytes(plan.bytes_to_move),
        started.elapsed(),
        peak_memory()
    );

    let mut model = ModelCluster::new(&snapshot, 1);
    println!("model built: peak memory {}", peak_memory());
    let started = Instant::now();
    let report =
        run(&mut model, &RunSettings { max_time: Some(Duration::from_secs(600)), ..RunSettings::default() });
    let per_second = report.tally.moves as f64 / started.elapsed().as_secs_f64();
    println!(
        "mover and model together: {} moves in ten modelled minutes, {per_second:.0} a second of real time, peak memory {}",
        report.tally.moves,
        peak_memory()
    );
}

fn main() {
    match std::env::args().find_map(|argument| argument.parse().ok()) {
        Some(nodes) => at_scale(nodes),
        None => shapes(),
    }
}
