use std::time::Duration;

use evenkeel_core::{Fact, NodeId, Policy};
use evenkeel_mover::{Ending, ErrorKind, Refusal};
use evenkeel_sim::{Fault, Faults, ModelOptions, Pins, clusters};

use super::*;

const MIB: u64 = 1 << 20;

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn utilization() -> PlanOptions {
    PlanOptions::under(Policy::Utilization)
}

fn paper_with(options: ModelOptions) -> ModelCluster {
    ModelCluster::with(&clusters::paper(), options)
}

fn paper_struck(at: u64, fault: Fault) -> ModelCluster {
    paper_with(ModelOptions { faults: Faults::default().at(seconds(at), fault), ..ModelOptions::default() })
}

#[derive(Default)]
struct Notices(Vec<String>);

impl Observer for Notices {
    fn notice(&mut self, text: &str) {
        self.0.push(text.to_owned());
    }
}

fn notices_of_a_finished_run(model: &mut ModelCluster) -> String {
    let mut notices = Notices::default();
    let report = try_run(model, &utilization(), &RunSettings::default(), &mut notices).unwrap();
    assert_eq!((report.ending, model.harm()), (Ending::Done, vec![]));
    notices.0.join("\n")
}

#[test]
fn every_shape_moves_little_more_than_the_least_in_about_the_estimated_time() {
    for name in clusters::SHAPES.into_iter().filter(|&name| name != "big-drift") {
        let mut model = ModelCluster::new(&clusters::shape(name).unwrap(), 1);
        let report = run(&mut model, &utilization(), &RunSettings::default());
        let bytes = report.tally.bytes_moved as f64 / report.before.bytes_to_move as f64;
        let time = report.elapsed.as_secs_f64() / report.before.estimated_seconds;
        assert_eq!(report.ending, Ending::Done, "{name}");
        assert!(
            bytes <= 1.05 && (0.9..=1.1).contains(&time),
            "{name}: {bytes:.3} of the bytes, {time:.3} of the modelled time"
        );
    }
}

#[test]
fn each_policy_balances_the_papers_cluster_and_a_second_run_moves_nothing() {
    for policy in Policy::ALL {
        let (mut model, options) = (paper_with(ModelOptions::default()), PlanOptions::under(policy));
        assert_eq!(run(&mut model, &options, &RunSettings::default()).ending, Ending::Done, "{policy}");
        assert_eq!(run(&mut model, &options, &RunSettings::default()).tally.moves, 0, "{policy}");
    }
}

#[test]
fn small_blocks_move_when_they_are_all_there_is_and_last_otherwise() {
    let mean_moved = |block_sizes: &[u64]| {
        let mut model =
            paper_with(ModelOptions { block_sizes: block_sizes.to_vec(), ..ModelOptions::default() });
        let report = run(&mut model, &utilization(), &RunSettings::default());
        assert_eq!(report.ending, Ending::Done);
        report.tally.bytes_moved / report.tally.moves / MIB
    };
    assert_eq!(mean_moved(&[4 * MIB]), 4);
    assert!(mean_moved(&[4 * MIB, 4 * MIB, 4 * MIB, 128 * MIB]) >= 100);
}

#[test]
fn limits_on_bytes_time_and_rate_hold() {
    let limited =
        |settings: RunSettings| run(&mut paper_with(ModelOptions::default()), &utilization(), &settings);
    let report = limited(RunSettings { max_bytes: Some(1000 * MIB), ..RunSettings::default() });
    assert_eq!((report.ending, report.tally.moves), (Ending::ByteLimit, 7));

    let report = limited(RunSettings { max_time: Some(seconds(30)), ..RunSettings::default() });
    assert!(report.ending == Ending::TimeLimit && report.elapsed < seconds(55), "{:?}", report.elapsed);

    let report = limited(RunSettings { max_rate: Some(50 * MIB), ..RunSettings::default() });
    let rate = report.tally.bytes_moved as f64 / report.elapsed.as_secs_f64() / MIB as f64;
    assert!(report.ending == Ending::Done && (47.0..=50.0).contains(&rate), "{rate}");
}

#[test]
fn permits_and_limits_that_cannot_be_read_are_learned() {
    let mut snapshot = clusters::shape("mixed").unwrap();
    snapshot.nodes.iter_mut().for_each(|node| node.move_permits = Some(3));
    let mut model =
        ModelCluster::with(&snapshot, ModelOptions { unreadable_limits: true, ..ModelOptions::default() });
    let report = run(&mut model, &utilization(), &RunSettings::default());
    let refused: u64 = report.tally.refusals.values().map(|refusals| refusals.count).sum();
    assert_eq!(report.ending, Ending::Done);
    assert!(refused > 0 && refused < report.tally.moves / 5, "{refused} of {}", report.tally.moves);
}

#[test]
fn a_namenode_with_a_queue_is_asked_for_few_listings() {
    let listings_in_five_seconds = |call_queue| {
        let mut model = ModelCluster::with(
            &clusters::drift(300, 1),
            ModelOptions { call_queue, ..ModelOptions::default() },
        );
        run(&mut model, &utilization(), &RunSettings { max_time: Some(seconds(5)), ..RunSettings::default() })
            .tally
            .listings
    };
    let (idle, busy) = (listings_in_five_seconds(0), listings_in_five_seconds(500));
    assert!(busy <= 30 && busy < idle / 2, "{busy} against {idle}");
}

#[test]
fn each_pinned_replica_is_tried_once() {
    let pins = Pins { nodes: vec![NodeId(2)], fraction: 0.9 };
    let report = run(
        &mut paper_with(ModelOptions { pins, ..ModelOptions::default() }),
        &utilization(),
        &RunSettings::default(),
    );
    assert_eq!(shortfalls(&report), [Cause::Pinned]);
    assert!(report.tally.pinned_bytes <= clusters::paper().nodes[2].used());
    assert!(
        report.tally.refusals[&Refusal::Pinned].count <= report.tally.pinned_bytes.div_ceil(128 * MIB) + 9
    );
}

#[test]
fn a_target_that_never_answers_is_given_up_while_the_rest_finish() {
    let mut model = paper_struck(0, Fault::Stall { node: NodeId(1), moves: u32::MAX, delay: None });
    let report = run(&mut model, &utilization(), &RunSettings::default());
    assert_eq!(shortfalls(&report), [Cause::Unresponsive]);
    assert!(report.tally.unanswered > 0);
}

#[test]
fn after_a_failover_each_node_is_asked_once_and_no_block_is_copied_twice() {
    let mut model = paper_struck(40, Fault::Failover { outage: seconds(10) });
    let least = next_plan(&mut model, &utilization()).bytes_to_move;
    assert!(notices_of_a_finished_run(&mut model).contains("block reports"));
    assert_eq!(model.stats().block_reports, 9);
    assert!((model.stats().bytes as f64) < 1.05 * least as f64);
}

#[test]
fn a_failover_before_the_run_shows_in_the_listings() {
    let mut model = paper_struck(0, Fault::Failover { outage: seconds(1) });
    model.run_until(seconds(5));
    assert!(notices_of_a_finished_run(&mut model).contains("block reports"));
    assert_eq!(model.stats().block_reports, 9);
}

#[test]
fn it_stands_back_while_blocks_lose_replicas() {
    assert!(
        notices_of_a_finished_run(&mut paper_struck(20, Fault::Decommission(NodeId(7)))).contains("rising")
    );
}

#[test]
fn a_dead_lease_is_waited_out_and_a_live_one_is_respected() {
    let mut model = paper_with(ModelOptions::default());
    model.lock(&[Default::default()]).unwrap();
    model.abandon();
    assert!(notices_of_a_finished_run(&mut model).contains("waiting out its lease"));

    let mut model = paper_struck(0, Fault::OtherBalancer { lasting: seconds(999) });
    let error = try_run(&mut model, &utilization(), &RunSettings::default(), &mut ()).unwrap_err();
    assert_eq!((error.kind, model.stats().moves), (ErrorKind::LockHeld, 0));
}

#[test]
fn pacing_speeds_up_idle_nodes_spares_busy_ones_and_restores_the_limit() {
    let mut snapshot = clusters::shape("few-join").unwrap();
    snapshot
        .nodes
        .iter_mut()
        .for_each(|node| node.hardware.disk_speed = Some(Fact::given(1000.0 * MIB as f64)));
    let paced = RunSettings { pace: true, max_time: Some(seconds(60)), ..RunSettings::default() };
    let mut model = ModelCluster::new(&snapshot, 1);
    model.schedule(Duration::ZERO, Fault::Clients { node: NodeId(14), connections: 1 });
    let report = run(&mut model, &utilization(), &paced);
    let [idle, busy] = [13, 14].map(|node| &report.after.nodes[node]);
    assert_eq!(idle.shares[0].deficit(), 0, "the old limit would need 283 s");
    assert!(busy.used_bytes > 0 && busy.used_bytes <= 60 * 45 * MIB, "{}", busy.used_bytes / MIB);
    assert!(model.truth().nodes.iter().all(|node| node.balance_limit == Some(100 * MIB)));
}

#[test]
fn pacing_refuses_limits_that_it_could_not_restore() {
    let mut model = ModelCluster::new(&clusters::shape("mixed").unwrap(), 1);
    let paced = RunSettings { pace: true, ..RunSettings::default() };
    let error = try_run(&mut model, &utilization(), &paced, &mut ()).unwrap_err();
    assert_eq!((error.kind, model.stats().moves), (ErrorKind::Configuration, 0));
}

#[test]
fn safe_mode_and_an_upgrade_move_nothing() {
    for (fault, kind) in [
        (Fault::SafeMode { lasting: seconds(999) }, ErrorKind::SafeMode),
        (Fault::Upgrade { lasting: seconds(999) }, ErrorKind::Upgrading),
    ] {
        let mut model = paper_struck(0, fault);
        let error = try_run(&mut model, &utilization(), &RunSettings::default(), &mut ()).unwrap_err();
        assert_eq!((error.kind, model.stats().moves), (kind, 0));
    }
}

#[test]
fn a_limit_on_full_nodes_relieves_them_all_in_turn() {
    let options = PlanOptions { most_over_nodes: Some(1), ..utilization() };
    let mut model = paper_with(ModelOptions::default());
    assert_eq!(run(&mut model, &options, &RunSettings::default()).ending, Ending::Done);
    assert!(next_plan(&mut model, &utilization()).is_empty());
}
