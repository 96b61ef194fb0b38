use evenkeel_core::{Fact, Snapshot, Source};
use proptest::prelude::*;

use crate::rig::{BUDGET, MB, Machine, READ_TIME, Rig, gbits};
use crate::{assert_notes_once, moves_nothing, seeded, source, speeds};

fn is_within_15_percent(rig: &Rig, snapshot: &Snapshot) -> bool {
    let is_near = |(speed, machine): (Option<f64>, &Machine)| {
        speed.is_some_and(|speed| (speed / machine.speed() - 1.0).abs() <= 0.15)
    };
    speeds(snapshot).into_iter().zip(&rig.machines).all(is_near)
}

/// From a host of the job lab to 24 flash disks.
fn machines() -> impl Strategy<Value = Machine> {
    prop_oneof![
        (0.1..1.0).prop_map(|speed| Machine::new(1, speed * MB)),
        (1..=24_u32, 130.0..430.0).prop_map(|(volumes, speed)| Machine::new(volumes, speed * MB)),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn equal_machines_move_nothing_however_noisy(
        machine in machines(), count in 2..200_usize, noise in 0.0..0.6, seed: u64,
    ) {
        let snapshot = Rig::of(&[(count, machine)]).noisy(noise, seed).measure();
        prop_assert!(moves_nothing(&snapshot), "{:?}", speeds(&snapshot));
    }

    #[test]
    fn other_work_on_some_equal_machines_moves_nothing(
        machine in machines(), counts in (0..20_usize, 1..20_usize), busy in 0.01..0.9, seed: u64,
    ) {
        let mut rig = Rig::of(&[(counts.0, machine), (counts.1, Machine { busy, ..machine })]).noisy(0.05, seed);
        let snapshot = rig.measure();
        prop_assert!(moves_nothing(&snapshot), "{:?}", speeds(&snapshot));
    }

    #[test]
    fn unlike_machines_come_within_15_percent(
        one in machines(), other in machines(), counts in (3..20_usize, 3..20_usize), seed: u64,
    ) {
        let ratio = one.speed() / other.speed();
        prop_assume!(!(0.7..1.4).contains(&ratio));
        let mut rig = Rig::of(&[(counts.0, one), (counts.1, other)]).noisy(0.05, seed);
        let snapshot = rig.measure();
        prop_assert!(is_within_15_percent(&rig, &snapshot), "{:?} {:?}", speeds(&snapshot), snapshot.notes);
    }

    #[test]
    fn measuring_again_changes_no_speed(seeds: (u64, u64)) {
        let rig = || Rig::of(&[(4, Machine::new(12, 150.0 * MB)), (4, Machine::new(4, 400.0 * MB)), (3, Machine::new(4, 100.0 * MB))]);
        let first = rig().noisy(0.04, seeds.0).measure();
        let again = rig().noisy(0.04, seeds.1).measure_into(first.clone(), &[]);
        prop_assert_eq!(speeds(&again), speeds(&first));
    }
}

#[test]
fn volumes_that_share_a_limit_are_not_added_up() {
    let shared = |speed| Machine { controller: speed * MB, ..Machine::new(8, 250.0 * MB) };
    for limit in [100.0, 600.0] {
        let mut rig = Rig::of(&[(8, shared(limit)), (4, Machine::new(12, 200.0 * MB))]).noisy(0.03, 1);
        let snapshot = rig.measure();
        assert!(is_within_15_percent(&rig, &snapshot), "{:?}", speeds(&snapshot));
    }
}

#[test]
fn a_slow_link_at_either_end_is_not_taken_for_the_disks() {
    let kinds = [Machine::new(12, 200.0 * MB), Machine::new(2, 500.0 * MB)];
    let ours = Rig { our_link: gbits(1.0), ..Rig::of(&kinds.map(|machine| (5, machine))) };
    let theirs = Rig::of(&kinds.map(|machine| (5, Machine { link: gbits(1.0), ..machine })));
    for mut rig in [ours, theirs] {
        let snapshot = rig.measure();
        assert_eq!(speeds(&snapshot), [None; 10]);
        assert_notes_once(&snapshot, "that of a link");
        assert_notes_once(&snapshot, "equal percent");
    }
}

#[test]
fn disks_that_outrun_our_link_get_a_lower_bound() {
    let snapshot = Rig::of(&[(5, Machine::new(6, 150.0 * MB)), (2, Machine::new(4, 3000.0 * MB))]).measure();
    assert_eq!(speeds(&snapshot)[6], Some(4.0 * gbits(10.0)));
    assert_notes_once(&snapshot, "may be faster");
}

#[test]
fn data_that_fits_in_memory_is_no_evidence() {
    let cached = |speed| Machine { used: 1 << 30, ..Machine::new(1, speed * MB) };
    let snapshot = Rig::of(&[(3, cached(900.0)), (3, cached(500.0))]).measure();
    assert_eq!(speeds(&snapshot), [None; 6]);
    assert_notes_once(&snapshot, "from memory");
}

#[test]
fn silent_and_empty_nodes_follow_their_like_and_typed_speeds_stand() {
    let disks = Machine::new(12, 150.0 * MB);
    let mut rig =
        Rig::of(&[(2, Machine { is_silent: true, ..disks }), (1, Machine { used: 0, ..disks }), (4, disks)]);
    let mut snapshot = rig.snapshot();
    snapshot.nodes[6].hardware.disk_speed = Some(Fact::given(MB));
    let snapshot = rig.measure_into(snapshot, &[]);
    assert_eq!(speeds(&snapshot)[..6], [Some(disks.speed()); 6]);
    let sources = [0, 2, 3, 6].map(|node| source(&snapshot, node).unwrap());
    assert_eq!(sources, [Source::Inferred, Source::Inferred, Source::Measured, Source::Given]);
    assert_notes_once(&snapshot, "did not answer the timing: connection refused");
    assert_notes_once(&snapshot, "no block");
}

#[test]
fn thousands_of_nodes_take_bounded_time_and_their_counters_place_the_untimed() {
    let groups = [(3000, (12, 180.0)), (1000, (12, 60.0)), (1000, (24, 420.0))];
    let mut rig =
        Rig::of(&groups.map(|(count, (volumes, speed))| (count, Machine::new(volumes, speed * MB))));
    rig.noise = 0.05;
    let snapshot = rig.measure();
    assert!(rig.now <= BUDGET + 2 * READ_TIME && rig.most_nodes_at_once <= 16);
    assert!(is_within_15_percent(&rig, &snapshot), "{:?}", snapshot.notes);
    assert_notes_once(&snapshot, "Time ran out");
}
