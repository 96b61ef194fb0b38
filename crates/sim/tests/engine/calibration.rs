//! Costs learned from job history.

use evenkeel_core::history::{Attempt, JobRecord, TaskKind};
use evenkeel_sim::jobs::{Costs, Job, USUAL_GHZ, calibrate};

use crate::cluster::{Cluster, MB};

/// Four maps of 20 s on n0, 17 of them on a core, and then a reduce of 12 s. The first task starts after 8 s.
fn record() -> JobRecord {
    let ran = |task: u32, started: u64, finished: u64, cpu_millis: u64| Attempt {
        task,
        host: "n0".into(),
        started: started * 1000,
        finished: finished * 1000,
        cpu_millis,
        succeeded: true,
        ..Attempt::default()
    };
    let map = |task| Attempt { bytes_read: 100 * MB, bytes_shuffled: 10 * MB, ..ran(task, 108, 128, 17_000) };
    let killed = Attempt { succeeded: false, ..ran(0, 120, 128, 999_000) };
    let reduce = Attempt {
        kind: TaskKind::Reduce,
        bytes_shuffled: 40 * MB,
        bytes_written: MB,
        ..ran(0, 130, 142, 9000)
    };
    let attempts = (0..4).map(map).chain([killed, reduce]).collect();
    JobRecord {
        id: "job".into(),
        submitted: 100_000,
        finished: 143_000,
        succeeded: true,
        attempts,
        ..JobRecord::default()
    }
}

#[test]
fn a_replayed_job_takes_as_long_as_it_did_and_less_on_a_faster_clock() {
    let mut cluster = Cluster::new(1, 1);
    cluster.machines.nodes[0].ghz = USUAL_GHZ;
    let job = Job::replaying(&record(), &cluster.machines);
    let done = cluster.finish(&job);
    assert_eq!((done.maps, done.reduces), (4, 1));
    assert!((done.seconds() - 43.0).abs() < 2.0, "{done:?}");
    cluster.machines.nodes[0].ghz *= 2.0;
    assert!(cluster.finish(&job).seconds() < 28.0);
}

#[test]
fn time_lost_to_a_crowded_node_is_not_learned_as_start_up() {
    let mut machines = Cluster::new(1, 1).machines;
    let mut slow = record();
    slow.attempts.iter_mut().for_each(|attempt| attempt.cpu_millis = 5000);
    let mut start_with = |cores| {
        machines.nodes[0].cores = cores;
        calibrate(std::slice::from_ref(&slow), &machines).task_start.seconds_at(USUAL_GHZ).round()
    };
    assert_eq!([start_with(4.0), start_with(1.0)], [15.0, 2.0]);
}

#[test]
fn a_map_that_ends_alone_was_crowded_all_the_same() {
    let (mut machines, mut record) = (Cluster::new(1, 1).machines, record());
    machines.nodes[0].cores = 1.0;
    record.attempts.iter_mut().for_each(|attempt| attempt.cpu_millis = 5000);
    record.attempts[..3].iter_mut().for_each(|map| map.finished = 117_000);
    assert_eq!(calibrate(&[record], &machines).task_start.seconds_at(USUAL_GHZ).round(), 2.0);
}

#[test]
fn time_spent_in_a_queue_is_not_learned_as_a_cost() {
    let queued = JobRecord { submitted: 0, launched: Some(104_000), ..record() };
    let costs = calibrate(&[queued], &Cluster::new(1, 1).machines);
    assert_eq!(costs.master_start.seconds_at(USUAL_GHZ).round(), 7.0);
}

#[test]
fn a_history_that_tells_nothing_leaves_the_usual_costs() {
    let cluster = Cluster::new(1, 1);
    assert_eq!(calibrate(&[JobRecord::default()], &cluster.machines), Costs::default());
    let blank = JobRecord {
        attempts: vec![Attempt { succeeded: true, ..Attempt::default() }],
        ..JobRecord::default()
    };
    assert_eq!(cluster.finish(&Job::replaying(&blank, &cluster.machines)).maps, 1);
}
