//! What starts a run, and what keeps one from starting.

use std::time::Duration;

use evenkeel_core::weights::Weights;
use evenkeel_core::{Node, NodeId};
use evenkeel_mover::Cluster;
use evenkeel_sim::{Fault, ModelCluster, ModelOptions, Pins};

use super::{DAY, HOUR, Instance, MINUTE, strike};
use crate::service::{Phase, Warning};

const NOW: Duration = Duration::ZERO;

fn joining(host: &str) -> Fault {
    Fault::Join(Box::new(Node::with_disk(host, "/a", 20 << 30, 0)))
}

#[test]
fn a_run_keeps_to_its_window_and_the_next_finishes_the_job() {
    let it = Instance::new("--max-rate 50MB/s", "windows = 'Mon,Tue 01:00-01:04'\ninterval = '6h'");
    let (keeper, model) = (&mut it.keeper(), &mut it.model());
    assert_eq!((it.pass(keeper, model, HOUR), it.moves()), (Phase::OutsideWindow, 0));
    assert_eq!(it.pass(keeper, model, HOUR), Phase::OutsideWindow);
    let first = it.shared.state().history[0].clone();
    assert!(first.verdict.contains("window closed") && first.moves > 0 && first.seconds < 260.0, "{first:?}");
    assert_eq!(it.pass(keeper, model, 9 * DAY), Phase::Balanced);
    assert_eq!(it.endings().last().unwrap(), "done");
    assert_eq!(model.harm(), []);
}

#[test]
fn a_node_inside_the_slack_starts_no_run() {
    let furthest = |flags| {
        let it = Instance::new(flags, "");
        (it.pass(&mut it.keeper(), &mut it.model(), HOUR), it.moves() > 0)
    };
    // The fast nodes are 37.3 points under their targets.
    assert_eq!(furthest("--threshold 32"), (Phase::Balanced, false));
    assert_eq!(furthest("--threshold 30"), (Phase::Balanced, true));
}

#[test]
fn watching_writes_nothing_and_the_other_modes_publish_weights() {
    for (mode, phase, writes) in
        [("watch", Phase::Drifted, false), ("approve", Phase::AwaitingApproval, true)]
    {
        let it = Instance::new(&format!("--mode {mode}"), "");
        let model = &mut it.model();
        assert_eq!((it.pass(&mut it.keeper(), model, HOUR), it.moves()), (phase, 0));
        assert_eq!(model.record(Weights::RECORD).unwrap().is_some(), writes);
        assert_eq!(it.shared.set_paused(true).is_ok(), writes);
    }
}

#[test]
fn an_approval_holds_only_for_the_plan_that_it_names() {
    let it = Instance::new("--mode approve --policy utilization", "");
    let (keeper, model) = (&mut it.keeper(), &mut it.model());
    let id = || it.shared.state().proposal.clone().unwrap().id;
    it.step(keeper, model);
    let first = id();
    strike(model, NOW, Fault::Write { blocks: 1 });
    it.pass(keeper, model, HOUR);
    assert_eq!(id(), first);

    it.shared.approve(&first).unwrap();
    strike(model, NOW, joining("late"));
    assert_eq!((it.pass(keeper, model, HOUR), it.moves()), (Phase::AwaitingApproval, 0));
    assert!(it.shared.approve(&first).is_err());
    it.shared.approve(&id()).unwrap();
    assert_eq!(it.pass(keeper, model, HOUR), Phase::Balanced);
    assert!(it.endings() == ["done"] && it.shared.state().proposal.is_none());
}

#[test]
fn it_stands_back_from_a_cluster_in_trouble_and_then_carries_on() {
    let lasting = 20 * MINUTE;
    for (fault, phase, cause) in [
        (Fault::SafeMode { lasting }, Phase::StandingBack, "safe mode"),
        (Fault::Upgrade { lasting }, Phase::StandingBack, "upgrade"),
        (Fault::OtherBalancer { lasting }, Phase::WaitingForLock, "another balancer"),
    ] {
        let it = Instance::new("", "");
        let (keeper, model) = (&mut it.keeper(), &mut it.model());
        strike(model, NOW, fault);
        assert_eq!((it.pass(keeper, model, 15 * MINUTE), it.moves()), (phase, 0));
        assert!(it.shared.state().detail.contains(cause), "{cause}");
        assert_eq!(it.pass(keeper, model, HOUR), Phase::Balanced);
    }
}

#[test]
fn heavy_re_replication_stops_a_run() {
    let it = Instance::new("--max-rate 10MB/s", "interval = '10m'");
    let (keeper, model) = (&mut it.keeper(), &mut it.model());
    strike(model, MINUTE, Fault::Kill(NodeId(0)));
    it.pass(keeper, model, 4 * HOUR);
    let history = it.shared.state().history.clone();
    assert!(history.last().unwrap().verdict.contains("re-replicating"), "{history:?}");
    assert_eq!(history[0].ending, "done");
}

#[test]
fn a_limit_is_followed_by_a_rest() {
    let it = Instance::new("--max-bytes 1GB --policy utilization", "rest = '6h'\ninterval = '1h'");
    let (keeper, model) = (&mut it.keeper(), &mut it.model());
    assert_eq!(it.pass(keeper, model, 7 * HOUR), Phase::Resting);
    assert_eq!(it.endings(), ["byte_limit"; 2]);
}

#[test]
fn runs_that_keep_falling_short_come_ever_more_seldom_until_a_node_joins() {
    let it = Instance::new("--policy utilization", "interval = '10m'");
    let pins = Pins { nodes: (0..6).map(NodeId).collect(), fraction: 1.0 };
    let options = ModelOptions { pins, ..ModelOptions::default() };
    let (keeper, model) =
        (&mut it.keeper(), &mut ModelCluster::with(it.inputs.source.saved.as_ref().unwrap(), options));
    // After rests of 1 and 2 hours.
    assert_eq!(it.pass(keeper, model, 6 * HOUR), Phase::Resting);
    assert_eq!(it.endings(), ["fell_short"; 3]);
    let pinned = it.shared.state().history[0].refusals["pinned"].clone();
    assert!(pinned.count > 0 && pinned.example.starts_with('f'), "{pinned:?}");
    strike(model, NOW, joining("late"));
    it.pass(keeper, model, 30 * MINUTE);
    assert_eq!(it.endings().len(), 4);
}

#[test]
fn a_pause_holds_for_every_instance() {
    let (first, second) = (Instance::new("", ""), Instance::new("", ""));
    let (one, other, model) = (&mut first.keeper(), &mut second.keeper(), &mut first.model());
    first.shared.set_paused(true).unwrap();
    assert_eq!(first.pass(one, model, MINUTE), Phase::Paused);
    assert_eq!((second.pass(other, model, HOUR), second.moves()), (Phase::Paused, 0));
    second.shared.set_paused(false).unwrap();
    assert_eq!(second.pass(other, model, HOUR), Phase::Balanced);
    assert_eq!(first.pass(one, model, MINUTE), Phase::Balanced);
}

#[test]
fn a_rival_that_moves_the_data_back_is_noticed() {
    let [it, rival] = ["capability", "utilization"]
        .map(|policy| Instance::new(&format!("--policy {policy} --threshold 2"), "interval = '30m'"));
    let (keeper, model) = (&mut it.keeper(), &mut it.model());
    let is_warned = || it.shared.state().warnings.contains_key(&Warning::Undone);
    rival.pass(&mut rival.keeper(), model, HOUR);
    assert_eq!(it.pass(keeper, model, HOUR), Phase::Balanced);
    assert!(!is_warned());
    rival.pass(&mut rival.keeper(), model, HOUR);
    it.pass(keeper, model, HOUR);
    assert!(is_warned());
    it.pass(keeper, model, DAY);
    assert!(!is_warned());
}
