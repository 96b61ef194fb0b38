//! Published weights, judged by drawing blocks as Hadoop's default placement does.

use evenkeel_core::weights::{Intake, NodeWeights, Weights};
use evenkeel_core::{Fact, Node, NodeState, Plan, PlanOptions, Snapshot, StorageType, Stored};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TB: u64 = 1 << 40;

/// Empty nodes with these speeds, rack by rack.
fn cluster(racks: &[&[f64]], replication: u16) -> Snapshot {
    let mut nodes = Vec::new();
    for (rack, speeds) in racks.iter().enumerate() {
        for speed in *speeds {
            let mut node = Node::with_disk(&format!("n{}", nodes.len()), &format!("/r{rack}"), TB, 0);
            node.hardware.disk_speed = Some(Fact::given(speed * 1e8));
            nodes.push(node);
        }
    }
    Snapshot { replication, ..Snapshot::of(nodes) }
}

fn weigh(snapshot: &Snapshot) -> (Weights, Vec<Intake>) {
    Weights::of(snapshot, &Plan::new(snapshot, &PlanOptions::default()), Timestamp::UNIX_EPOCH)
}

/// Each node's part of all replicas, summed over every sequence of draws.
fn drawn(snapshot: &Snapshot, weights: &Weights) -> Vec<f64> {
    let mut shares = vec![0.0; snapshot.nodes.len()];
    let own = |node: &Node| weights.storage[&StorageType::Disk].nodes[&node.uuid];
    draw(snapshot, &snapshot.nodes.iter().map(own).collect::<Vec<_>>(), &[], 1.0, &mut shares);
    shares
}

fn draw(snapshot: &Snapshot, weights: &[NodeWeights], chosen: &[usize], chance: f64, shares: &mut [f64]) {
    let copies = usize::from(snapshot.replication).min(weights.len());
    if chosen.len() == copies {
        return chosen.iter().for_each(|&at| shares[at] += chance / copies as f64);
    }
    let rack = |at: usize| &snapshot.nodes[at].rack;
    let free = |is_in: &dyn Fn(usize) -> bool| -> Vec<usize> {
        (0..weights.len()).filter(|&at| !chosen.contains(&at) && is_in(at)).collect()
    };
    let scopes = match *chosen {
        [first] => vec![free(&|at| rack(at) != rack(first))],
        [first, second] => vec![free(&|at| rack(at) == rack(second)), free(&|at| rack(at) == rack(first))],
        _ => Vec::new(),
    };
    let scope = scopes.into_iter().find(|scope| !scope.is_empty()).unwrap_or_else(|| free(&|_| true));
    let weight = |at: usize| match snapshot.replication {
        1 => weights[at].of_one,
        2 => weights[at].of_two[chosen.len()],
        _ => weights[at].of_three[chosen.len()],
    };
    let total: f64 = scope.iter().map(|&at| f64::from(weight(at))).sum();
    for &at in &scope {
        let part = if total > 0.0 { f64::from(weight(at)) / total } else { 1.0 / scope.len() as f64 };
        draw(snapshot, weights, &[chosen, &[at]].concat(), chance * part, shares);
    }
}

#[track_caller]
fn assert_shares(racks: &[&[f64]], replication: u16, wanted: &[f64]) {
    let snapshot = cluster(racks, replication);
    let (shares, total) = (drawn(&snapshot, &weigh(&snapshot).0), wanted.iter().sum::<f64>());
    let is_close =
        shares.iter().zip(wanted).all(|(share, wanted)| (share * total / wanted - 1.0).abs() < 0.02);
    assert!(is_close, "{racks:?} with {replication} replicas gave {shares:?}");
}

#[test]
fn every_node_gets_its_share_where_the_rules_allow() {
    let three_racks: &[&[f64]] = &[&[4.0, 4.0, 1.0], &[4.0, 1.0, 1.0], &[1.0, 1.0, 1.0]];
    let fast_rack_and_slow_rack: &[&[f64]] = &[&[2.0, 2.0, 2.0], &[1.0, 1.0, 1.0, 1.0, 1.0, 1.0]];
    let one_rack: &[&[f64]] = &[&[4.0, 4.0, 2.0, 1.0, 1.0, 1.0, 1.0]];
    let no_shared_rack: &[&[f64]] = &[&[3.0], &[3.0], &[2.0], &[1.0], &[1.0], &[1.0]];
    for racks in [three_racks, fast_rack_and_slow_rack, one_rack, no_shared_rack] {
        (1..=3).for_each(|replication| assert_shares(racks, replication, &racks.concat()));
    }
    // The heavier of two racks has to lose the first replica to win the other two.
    assert_shares(
        &[&[3.0, 3.0, 3.0, 3.0], &[2.0, 2.0, 2.0, 1.0]],
        3,
        &[3.0, 3.0, 3.0, 3.0, 2.0, 2.0, 2.0, 1.0],
    );
    let many = [[8.0; 5].as_slice(), &[1.0; 200]].concat();
    assert_shares(&[&many], 3, &many);
}

#[test]
fn a_share_out_of_reach_stops_at_the_limit() {
    assert_shares(&[&[50.0, 2.0, 2.0, 1.0, 1.0]], 3, &[3.0, 2.0, 2.0, 1.0, 1.0]);
    assert_shares(&[&[9.0, 9.0, 9.0, 9.0], &[3.0, 1.0]], 3, &[2.0, 2.0, 2.0, 2.0, 3.0, 1.0]);
    assert_shares(&[&[9.0, 1.0]], 3, &[1.0, 1.0]);
}

#[test]
fn nodes_that_are_full_or_leaving_get_no_weight_and_unknown_speeds_follow_capacity() {
    let mut snapshot = cluster(&[&[9.0, 2.0, 2.0, 2.0, 2.0]], 1);
    snapshot.nodes[0].storage = Node::with_disk("", "", TB, TB / 100 * 86).storage;
    snapshot.nodes[1].state = NodeState::Decommissioning;
    snapshot.nodes[2] = Node::with_disk("n2", "/r0", 2 * TB, TB);
    snapshot.nodes[3].storage = Node::with_disk("", "", TB, TB / 10 * 8).storage;
    snapshot.nodes[4].storage = snapshot.nodes[3].storage.clone();
    let shares: Vec<_> = weigh(&snapshot).1.into_iter().map(|it| (it.host, it.target_share)).collect();
    assert_eq!(shares, [("n2".into(), 0.5), ("n3".into(), 0.25), ("n4".into(), 0.25)]);
}

#[test]
fn version_1_opens_and_nonsense_does_not() {
    let text = include_str!("weights-v1.json");
    let weights = Weights::from_json(text).unwrap();
    let shares = drawn(&cluster(&[&[3.0, 2.0], &[2.0, 2.0]], 3), &weights);
    assert!((shares[0] / shares[3] - 1.5).abs() < 0.01, "{shares:?}");
    assert!(Weights::from_json(&text.replace("0.85", "85")).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_expected_shares_are_what_hadoops_draws_give(
        racks in prop::collection::vec(prop::collection::vec((-3.0..3.0).prop_map(f64::exp), 1..5), 1..5),
        replication in 1..=3_u16,
    ) {
        let snapshot = cluster(&racks.iter().map(Vec::as_slice).collect::<Vec<_>>(), replication);
        let (weights, intakes) = weigh(&snapshot);
        prop_assert_eq!(&Weights::from_json(&weights.to_json())?, &weights);
        for (intake, share) in intakes.iter().zip(drawn(&snapshot, &weights)) {
            prop_assert!(intake.expected_share.is_none_or(|it| (it - share).abs() < 1e-3), "{intake:?}, {share}");
        }
    }
}
