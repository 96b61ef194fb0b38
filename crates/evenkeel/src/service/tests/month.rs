//! A modelled month of writes, deletions, new nodes and outages.

use evenkeel_core::Node;
use evenkeel_sim::Fault;

use super::{DAY, HOUR, Instance, MINUTE, MONDAY};
use crate::service::Phase;
use crate::service::clock::Clock;

const KEPT_RUNS: usize = 5;
/// Far less than a month of looks would take, were they kept.
const MOST_GROWTH_KB: u64 = 4096;

/// Linux alone tells it this simply.
fn resident_kb() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok())
}

#[test]
fn a_month_passes_without_churn_harm_or_growth() {
    let settings = format!("windows = '22:00-06:00'\ninterval = '30m'\nkeep_runs = {KEPT_RUNS}");
    let it = Instance::new("--policy utilization --threshold 5", &settings);
    let (keeper, model) = (&mut it.keeper(), &mut it.model());
    // Nothing happens in the last four days.
    for day in 0..27 {
        let at = |hour| day * DAY + hour * HOUR;
        model.schedule(at(10), Fault::Write { blocks: 30 });
        model.schedule(at(15), Fault::Delete { blocks: 25 });
        let newcomer =
            Node::with_disk(&format!("new{day}"), ["/a", "/b", "/c"][day as usize / 7 % 3], 20 << 30, 0);
        match day % 7 {
            1 => model.schedule(at(12), Fault::Join(Box::new(newcomer))),
            3 => model.schedule(at(21), Fault::SafeMode { lasting: 3 * HOUR }),
            5 => model.schedule(at(9), Fault::Failover { outage: 20 * MINUTE }),
            _ => {}
        }
    }
    let (mut resident, mut moves) = (Vec::new(), Vec::new());
    for day in 1..=31 {
        while it.clock.now() < MONDAY + day * DAY {
            let (was_open, before) = (it.inputs.settings.serve.schedule.is_open(it.clock.now()), it.moves());
            it.step(keeper, model);
            assert!(was_open || it.moves() == before, "blocks moved at {}", it.clock.now());
            assert!(it.shared.state().warnings.is_empty(), "{:?}", it.shared.state().warnings);
        }
        resident.extend(resident_kb());
        moves.push(it.moves());
    }
    let state = it.shared.state().clone();
    let runs: u64 = state.totals.runs.values().sum();
    println!("{runs} runs; moves by day: {moves:?}; resident KB by day: {resident:?}");
    assert_eq!((state.phase, state.history.len()), (Phase::Balanced, KEPT_RUNS));
    assert!(runs <= 27, "{runs} runs for 27 days of change");
    assert_eq!(moves[27], moves[30]);
    assert_eq!(model.harm(), []);
    if let [.., last] = resident[..] {
        assert!(last <= resident[..10].iter().max().unwrap() + MOST_GROWTH_KB, "{resident:?}");
    }
}
