//! Paths, rules and the order of moves. What lies where is read from the model's files, not from a plan.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::{Block, DataOptions, Fact, Node, NodeId, PoolId, Rules, Wish};
use evenkeel_mover::{Ending, ErrorKind, save_rules};

use super::properties::{Watchdog, assert_none_pushed_past_the_ceiling, case, for_each_seed};
use super::*;

const GIB: u64 = 1 << 30;

/// Three fast nodes, then three that are four times slower, each with its capacity and use in GiB.
fn two_kinds(replication: u16, fast: (u64, u64), slow: (u64, u64)) -> Snapshot {
    let node = |at: usize| {
        let ((capacity, used), speed) = if at < 3 { (fast, 4e8) } else { (slow, 1e8) };
        let mut node = Node::with_disk(&format!("n{at}"), "/r", capacity * GIB, used * GIB);
        node.hardware.disk_speed = Some(Fact::given(speed));
        Node { syncs_on_close: true, ..node }
    };
    Snapshot { replication, ..Snapshot::of((0..6).map(node).collect()) }
}

fn under(model: &mut ModelCluster, path: &str) -> BTreeMap<u64, Block> {
    model.run_until(model.now() + Duration::from_secs(15));
    let mut blocks = BTreeMap::new();
    for pool in 0..model.truth().pools.len() as u16 {
        let _ = model.walk(PoolId(pool), path, &mut |file| {
            blocks.extend(file.blocks.into_iter().map(|block| (block.key.id, block)));
            ControlFlow::Continue(())
        });
    }
    blocks
}

fn is_fast(node: NodeId) -> bool {
    node.index() < 3
}

fn part_on_fast(blocks: &BTreeMap<u64, Block>) -> f64 {
    let replicas = || blocks.values().flat_map(|block| &block.replicas);
    replicas().filter(|replica| is_fast(replica.node)).count() as f64 / replicas().count() as f64
}

fn stranded(blocks: &BTreeMap<u64, Block>) -> usize {
    blocks.values().filter(|block| !block.replicas.iter().any(|replica| is_fast(replica.node))).count()
}

fn with(data: DataOptions) -> PlanOptions {
    PlanOptions { data, ..PlanOptions::default() }
}

fn only(paths: &[&str]) -> PlanOptions {
    with(DataOptions { paths: paths.iter().map(|&path| path.to_owned()).collect(), ..DataOptions::default() })
}

fn read_on(path: &str, hosts: impl IntoIterator<Item = String>) -> Rules {
    Rules {
        paths: [(path.to_owned(), Wish::ReadOn("x".to_owned()))].into(),
        partitions: [("x".to_owned(), hosts.into_iter().collect())].into(),
    }
}

#[test]
fn each_path_is_spread_by_speed_and_nothing_else_moves() {
    for replication in [1, 3] {
        let mut model = ModelCluster::new(&two_kinds(replication, (900, 300), (900, 300)), 1);
        let (other, options) = (under(&mut model, "/data/d2"), only(&["/data/d0", "/data/d1", "/gone"]));
        let report = run(&mut model, &options, &RunSettings::default());
        assert_eq!(report.ending, Ending::Done);
        assert_eq!(report.after.notes.iter().filter(|note| note.contains("/gone")).count(), 1);
        for path in ["/data/d0", "/data/d1"] {
            let part = part_on_fast(&under(&mut model, path));
            assert!((0.78..=0.82).contains(&part), "{path}: {part}");
        }
        assert_eq!(under(&mut model, "/data/d2"), other);
        assert!(report.tally.bytes_moved as f64 <= 1.05 * report.before.bytes_to_move as f64);
        assert_eq!(run(&mut model, &options, &RunSettings::default()).tally.moves, 0);
    }
}

#[test]
fn a_path_too_large_to_list_at_once_is_swept_in_parts() {
    let mut model = ModelCluster::new(&two_kinds(3, (9000, 3000), (9000, 3000)), 1);
    let report = run(&mut model, &only(&["/data"]), &RunSettings::default());
    assert!(report.before.sets[0].blocks > 40_000);
    assert_eq!(report.ending, Ending::Done);
    assert!(part_on_fast(&under(&mut model, "/data")) >= 0.78);
}

#[test]
fn the_last_files_of_a_path_gain_as_much_as_the_first() {
    // One listing holds all of the first cluster's blocks, and a few in a hundred of the second's.
    for (copies, used) in [(1, 20), (20, 150)] {
        let six = two_kinds(3, (900, used), (900, used));
        let copy = |(at, node): (usize, &Node)| {
            let mut copy = Node::with_disk(&format!("n{at}"), "/r", node.capacity(), node.used());
            copy.hardware = node.hardware.clone();
            copy
        };
        let nodes = six.nodes.iter().cycle().take(6 * copies).enumerate().map(copy).collect();
        let mut model = ModelCluster::new(&Snapshot { replication: 3, ..Snapshot::of(nodes) }, 1);
        assert_eq!(run(&mut model, &only(&["/data"]), &RunSettings::default()).ending, Ending::Done);
        model.run_until(model.now() + Duration::from_secs(15));
        let mut on_slow = Vec::new();
        let _ = model.walk(PoolId(0), "/data", &mut |file| {
            let replicas = file.blocks.iter().flat_map(|block| &block.replicas);
            on_slow.extend(replicas.map(|replica| replica.node.index() % 6 >= 3));
            ControlFlow::Continue(())
        });
        for third in on_slow.chunks_exact(on_slow.len() / 3) {
            let part = third.iter().filter(|&&is_slow| is_slow).count() as f64 / third.len() as f64;
            assert!((0.16..=0.25).contains(&part), "{part} of a third's replicas are on slow nodes");
        }
    }
}

#[test]
fn a_slow_node_outside_its_band_ends_near_its_target_however_long_the_run() {
    let mut model = ModelCluster::new(&two_kinds(1, (900, 360), (900, 360)), 1);
    let report = run(&mut model, &PlanOptions::default(), &RunSettings::default());
    assert!(report.elapsed > Duration::from_secs(1800));
    for node in &report.after.nodes[3..] {
        let of_target = node.used_bytes as f64 / node.target_bytes as f64;
        assert!((1.0..=1.06).contains(&of_target), "{of_target}");
    }
}

#[test]
fn a_run_whose_paths_are_all_missing_fails() {
    let mut model = ModelCluster::new(&two_kinds(3, (90, 30), (90, 30)), 1);
    let error = try_run(&mut model, &only(&["/gone"]), &RunSettings::default(), &mut ()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::NotFound);
}

#[test]
fn a_run_cut_short_spends_its_bytes_on_stranded_blocks() {
    for options in [PlanOptions::default(), only(&["/data"])] {
        let mut model = ModelCluster::new(&two_kinds(3, (900, 100), (900, 200)), 1);
        let before = stranded(&under(&mut model, "/"));
        let max_bytes = Some(before as u64 * 4 / 5 * (129 << 20));
        let options = PlanOptions { max_bytes, threshold: 2.0, ..options };
        let report = run(&mut model, &options, &RunSettings { max_bytes, ..RunSettings::default() });
        let rescued = before - stranded(&under(&mut model, "/"));
        assert!(
            report.tally.moves > 100 && rescued as f64 >= 0.97 * report.tally.moves as f64,
            "{rescued} of {:?}",
            report.tally
        );
    }
}

#[test]
fn where_space_binds_hot_data_is_exchanged_for_cold() {
    let hot = ["/data/d0".to_owned(), "/data/d1".to_owned()];
    let whole = with(DataOptions { hot: hot.to_vec(), follows_speed: true, ..DataOptions::default() });
    for (replication, options) in [(1, whole.clone()), (3, whole), (1, only(&["/data/d0", "/data/d1"]))] {
        let snapshot = two_kinds(replication, (100, 75), (300, 225));
        let mut model = ModelCluster::new(&snapshot, 1);
        let report = run(&mut model, &options, &RunSettings::default());
        assert_eq!(report.ending, Ending::Done, "{:?}", shortfalls(&report));
        assert_none_pushed_past_the_ceiling(&snapshot, &model.truth());
        assert!(hot.iter().all(|path| part_on_fast(&under(&mut model, path)) >= 0.75));
        let bytes = report.tally.bytes_moved as f64 / report.before.bytes_to_move as f64;
        assert!((0.9..=1.1).contains(&bytes), "{bytes} of the planned bytes");
        assert_eq!(run(&mut model, &options, &RunSettings::default()).tally.moves, 0);
    }
}

#[test]
fn a_run_without_speeds_does_not_undo_a_hot_rule() {
    let mut model = ModelCluster::new(&two_kinds(3, (100, 75), (100, 10)), 1);
    save_rules(&mut model, &Rules { paths: [("/data/d0".into(), Wish::Hot)].into(), ..Rules::default() })
        .unwrap();
    let before = under(&mut model, "/data/d0");
    let report =
        run(&mut model, &PlanOptions::under(evenkeel_core::Policy::Utilization), &RunSettings::default());
    assert!(report.tally.moves > 0);
    assert_eq!(under(&mut model, "/data/d0"), before);
}

#[test]
fn a_labelled_path_gets_one_move_for_each_block_outside_spread_by_speed() {
    let mut model = ModelCluster::new(&two_kinds(1, (900, 0), (900, 300)), 1);
    save_rules(&mut model, &read_on("/data/d0", ["n0".into(), "N3".into()])).unwrap();
    let on = |blocks: &BTreeMap<u64, Block>, node| {
        blocks.values().filter(|it| it.replica_on(NodeId(node)).is_some()).count()
    };
    let before = under(&mut model, "/data/d0");
    let report = run(
        &mut model,
        &with(DataOptions { only_labels: true, ..DataOptions::default() }),
        &RunSettings::default(),
    );
    let after = under(&mut model, "/data/d0");
    assert_eq!((report.ending, report.tally.moves as usize), (Ending::Done, before.len() - on(&before, 3)));
    // The slow node has more than its fifth already.
    assert_eq!((on(&after, 0), on(&after, 3)), (before.len() - on(&before, 3), on(&before, 3)));
}

#[test]
fn on_any_cluster_rules_hold_and_paths_do_no_harm() {
    for_each_seed(0..80, |seed| {
        let (snapshot, model_options, mut options) = case(seed);
        let mut model = ModelCluster::with(&snapshot, model_options);
        let is_inside = |node: NodeId| node.0.is_multiple_of(3) && snapshot.node(node).in_service();
        let hosts = snapshot.nodes.iter().step_by(3).map(|node| node.host.clone());
        let mut rules = read_on("/data/d1", hosts);
        rules.paths.insert("/data/d0".into(), Wish::LeftAlone);
        rules.paths.insert("/data/d2".into(), Wish::Hot);
        save_rules(&mut model, &rules).unwrap();
        options.data.follows_speed = seed.is_multiple_of(2);
        if seed % 4 == 1 {
            options.data.paths = vec!["/data".into()];
        }
        let (left, labelled) = (under(&mut model, "/data/d0"), under(&mut model, "/data/d1"));

        let report = try_run(&mut model, &options, &RunSettings::default(), &mut Watchdog).unwrap();
        assert!(matches!(report.ending, Ending::Done | Ending::FellShort), "{:?}", report.ending);
        assert_eq!((model.harm(), model.harm_from_races()), (vec![], vec![]));
        assert_none_pushed_past_the_ceiling(&snapshot, &model.truth());
        assert_eq!(under(&mut model, "/data/d0"), left);
        let is_home =
            |block: &Block| block.stripe.is_some() || block.replicas.iter().any(|it| is_inside(it.node));
        let must_be_home = report.ending == Ending::Done && options.data.paths.is_empty();
        for (id, block) in under(&mut model, "/data/d1") {
            assert!(is_home(&block) || !(must_be_home || is_home(&labelled[&id])), "{block:?}");
        }
    });
}
