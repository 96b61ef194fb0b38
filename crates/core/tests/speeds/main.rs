//! The weighing of speeds, on modelled machines whose true speeds are known.

mod history;
mod rig;
mod tables;
mod timings;

use evenkeel_core::{Plan, PlanOptions, Snapshot, Source};
use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn speeds(snapshot: &Snapshot) -> Vec<Option<f64>> {
    snapshot.nodes.iter().map(|node| Some(node.hardware.disk_speed?.value)).collect()
}

fn source(snapshot: &Snapshot, node: usize) -> Option<Source> {
    Some(snapshot.nodes[node].hardware.disk_speed?.source)
}

fn moves_nothing(snapshot: &Snapshot) -> bool {
    Plan::new(snapshot, &PlanOptions { threshold: 1.0, ..PlanOptions::default() }).is_empty()
}

#[track_caller]
fn assert_notes_once(snapshot: &Snapshot, phrase: &str) {
    assert_eq!(snapshot.notes.join("\n").matches(phrase).count(), 1, "{:?}", snapshot.notes);
}
