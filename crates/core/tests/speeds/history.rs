use evenkeel_core::history::{Attempt, JobRecord, Locality};
use evenkeel_core::speeds::weigh;
use evenkeel_core::{Fact, Source};

use crate::rig::{MB, Machine, Rig};
use crate::{assert_notes_once, moves_nothing, source, speeds};

/// Each host runs four waves of maps, `slots` at a time, and they share its speed.
fn job(hosts: &[(u32, f64)], cost: f64) -> JobRecord {
    let mut attempts = Vec::new();
    for (host, &(slots, speed)) in hosts.iter().enumerate() {
        let millis = (128.0 * f64::from(slots) / speed * cost * 1000.0) as u64;
        let attempt = |wave: u64| Attempt {
            host: format!("DN{host}.example.com"),
            started: wave * millis,
            finished: (wave + 1) * millis,
            succeeded: true,
            locality: Some(Locality::Node),
            bytes_read: 128 << 20,
            ..Attempt::default()
        };
        attempts.extend((0..4).flat_map(|wave| vec![attempt(wave); slots as usize]));
        let remote = Attempt { locality: Some(Locality::Rack), finished: 50 * millis, ..attempt(0) };
        attempts.extend(vec![remote; 20]);
    }
    JobRecord { attempts, ..JobRecord::default() }
}

const UNEQUAL: [(u32, f64); 4] = [(4, 400.0), (4, 380.0), (2, 100.0), (2, 105.0)];

#[test]
fn history_alone_ranks_nodes_across_jobs_of_any_cost() {
    let mut snapshot = Rig::of(&[(4, Machine::new(1, MB))]).snapshot();
    weigh(&mut snapshot, None, &[1.0, 9.0, 0.3].map(|cost| job(&UNEQUAL, cost)));
    let speeds: Vec<f64> = speeds(&snapshot).into_iter().flatten().collect();
    assert!(
        speeds[0] == speeds[1] && speeds[2] == speeds[3] && (3.4..4.6).contains(&(speeds[0] / speeds[2]))
    );
    assert_eq!(source(&snapshot, 0), Some(Source::History));
}

#[test]
fn history_sets_nothing_for_equal_nodes_or_beside_disk_speeds() {
    let mut snapshot = Rig::of(&[(4, Machine::new(1, MB))]).snapshot();
    weigh(&mut snapshot, None, &[job(&[(4, 400.0), (4, 330.0), (4, 440.0), (4, 390.0)], 1.0)]);
    assert!(moves_nothing(&snapshot));
    assert_notes_once(&snapshot, "equal percent");
    snapshot.nodes[0].hardware.disk_speed = Some(Fact::given(MB));
    weigh(&mut snapshot, None, &[job(&UNEQUAL, 1.0)]);
    assert_eq!(speeds(&snapshot), [Some(MB), None, None, None]);
}

#[test]
fn history_tells_which_of_its_like_a_silent_node_matches() {
    let (fast, slow) = (Machine::new(1, 400.0 * MB), Machine::new(1, 100.0 * MB));
    // Its own counters are those of a fast node, as after reads from memory.
    let mut rig = Rig::of(&[(2, fast), (1, slow), (1, Machine { is_silent: true, ..fast })]);
    let snapshot = rig.measure_into(rig.snapshot(), &[job(&UNEQUAL, 1.0)]);
    assert_eq!((speeds(&snapshot)[3], source(&snapshot, 3)), (Some(100.0 * MB), Some(Source::Inferred)));
}

#[test]
fn a_node_that_ran_fewer_maps_for_want_of_data_is_not_slower() {
    let mut snapshot = Rig::of(&[(4, Machine::new(1, MB))]).snapshot();
    weigh(&mut snapshot, None, &[job(&[(8, 400.0), (8, 400.0), (8, 400.0), (1, 50.0)], 1.0)]);
    assert_eq!(speeds(&snapshot), [None; 4]);
}
