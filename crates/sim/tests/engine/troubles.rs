//! Nodes that fail, and jobs that cannot run.

use evenkeel_sim::jobs::{Container, Costs, Data, Failure, Input, Job, Role, TimedTask, Work};
use evenkeel_sim::yarn::SchedulerKind;

use crate::cluster::{Cluster, FREE, GB, MB, assert_takes, job, scan, splits};

/// The first node to run a container in this role, and none in the other.
fn node_with(cluster: &Cluster, job: &Job, role: Role, without: &[Role]) -> usize {
    let spans = cluster.run(job).spans;
    let has_other = |node| spans.iter().any(|span| span.node == node && without.contains(&span.role));
    spans.iter().find(|span| span.role == role && !has_other(span.node)).unwrap().node
}

#[test]
fn a_reader_turns_to_another_replica_and_a_job_without_one_fails() {
    let mut cluster = Cluster::new(4, 2).storing_only(&[1, 2, 3]);
    cluster.failures.push(Failure { node: 2, at_seconds: 50.0 });
    let done = cluster.finish(&scan(splits(1, 10_000 * MB, &[1, 2])));
    assert_takes(&done, 150.0);
    let lost = cluster.finish(&scan(splits(1, 10_000 * MB, &[2])));
    assert_eq!((lost.lost_attempts, lost.failure.unwrap().contains("replica")), (4, true));
}

#[test]
fn a_dead_nodes_replicas_are_restored_in_time_for_the_next_failure() {
    let mut cluster = Cluster::new(4, 1).storing_only(&[1, 2]);
    let late = Job { submit_seconds: 2000.0, ..scan(splits(3, 100 * MB, &[1, 2])) };
    for (second, restored) in [(1000.0, true), (600.0, false)] {
        cluster.failures =
            vec![Failure { node: 1, at_seconds: 0.0 }, Failure { node: 2, at_seconds: second }];
        let outcome = cluster.run(&late);
        assert_eq!(outcome.jobs[0].failure.is_none(), restored);
        assert_eq!(outcome.replicas_restored, if restored { 6 } else { 0 });
    }
}

#[test]
fn a_new_master_keeps_the_tasks_that_were_done() {
    let mut cluster = Cluster::new(2, 1);
    let maps = vec![TimedTask { seconds: 100.0, hosts: Vec::new() }; 20];
    let work = Job { costs: FREE, ..Job::new("trace", Work::Timed { maps, reduces: Vec::new() }) };
    cluster.failures.push(Failure { node: node_with(&cluster, &work, Role::Master, &[]), at_seconds: 150.0 });
    let outcome = cluster.run(&work);
    assert_takes(&outcome.jobs[0], 150.0 + 600.0 + 100.0);
    assert_eq!((outcome.jobs[0].master_restarts, outcome.jobs[0].lost_attempts), (1, 6));
    assert_eq!(outcome.spans.iter().filter(|span| span.role == Role::Map && span.completed).count(), 20);
}

#[test]
fn tasks_on_a_dead_node_are_tried_again_and_speculation_does_it_sooner() {
    let mut cluster = Cluster::new(4, 1);
    let costs = Costs { map_cycles: 10e9 / MB as f64, ..FREE };
    let work = Job { costs, ..scan(splits(30, MB, &[0, 1, 2, 3])) };
    let node = node_with(&cluster, &work, Role::Map, &[Role::Master]);
    cluster.failures.push(Failure { node, at_seconds: 10.0 });
    let done = cluster.finish(&work);
    assert!(done.seconds() > 610.0 && done.lost_attempts == 8, "{done:?}");
    assert!(cluster.finish(&Job { speculative: true, ..work }).seconds() < 200.0);
}

#[test]
fn maps_whose_output_is_lost_run_again() {
    let mut cluster = Cluster::new(4, 1);
    cluster.machines.nodes.iter_mut().for_each(|machine| machine.network_speed = MB as f64);
    let work = job(Data { reduces: Some(1), ..Data::new(splits(29, 0, &[]), GB, 0) });
    let node = node_with(&cluster, &work, Role::Map, &[Role::Master, Role::Reduce]);
    cluster.failures.push(Failure { node, at_seconds: 50.0 });
    let outcome = cluster.run(&work);
    let maps = || outcome.spans.iter().filter(|span| span.role == Role::Map && span.completed);
    assert_eq!((maps().filter(|map| map.node != node).count(), &outcome.jobs[0].failure), (29, &None));
    assert!(maps().count() > 29);
}

#[test]
fn a_job_that_can_never_run_is_named_under_every_scheduler() {
    for kind in SchedulerKind::ALL {
        let mut cluster = Cluster { kind, ..Cluster::new(2, 1) };
        let fits = scan(Input::file("f", GB));
        let too_large = Job { id: "giant".into(), map: Container::of_mb(100_000), ..fits.clone() };
        let message = cluster.try_run(&[fits.clone(), too_large]).unwrap_err().to_string();
        assert!(message.starts_with("job giant can never be scheduled"), "{message}");

        cluster.failures = (0..2).map(|node| Failure { node, at_seconds: 3.0 }).collect();
        let message = cluster.try_run(&[fits]).unwrap_err().to_string();
        assert!(message.starts_with("job job can never be scheduled"), "{message}");
    }
}

#[test]
fn masters_that_fill_the_cluster_end_the_run() {
    let message = Cluster::new(1, 1).try_run(&vec![scan(Input::file("f", GB)); 4]).unwrap_err().to_string();
    assert!(message.contains("fewer ApplicationMasters"), "{message}");
}

#[test]
fn nonsense_is_refused_and_a_slow_run_does_not_spin() {
    let mut cluster = Cluster { kind: SchedulerKind::Fair, ..Cluster::new(2, 1) };
    let refusal = |cluster: &Cluster, job: Job| cluster.try_run(&[job]).unwrap_err().to_string();
    assert!(refusal(&cluster, Job::terasort("huge", "f", u64::MAX)).contains("the limit is 10000000"));
    assert!(refusal(&cluster, scan(splits(1, MB, &[2]))).contains("a node that the cluster lacks"));
    assert!(refusal(&cluster, Job { submit_seconds: f64::NAN, ..Job::grep("g", "f", 1) }).contains("a time"));
    cluster.machines.nodes.iter_mut().for_each(|machine| machine.disk_speed = 1e-3);
    assert!(refusal(&cluster, Job::grep("g", "f", GB)).contains("over a century"));
    assert!(cluster.try_run(&[]).unwrap().jobs.is_empty());
}
