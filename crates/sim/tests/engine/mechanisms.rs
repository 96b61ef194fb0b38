//! Each part of the model, on a job whose time can be worked out by hand.

use evenkeel_sim::jobs::{Bottleneck, Costs, Data, Input, Job, Layout, Outcome, Role, Span, TimedTask, Work};

use crate::cluster::{Cluster, FREE, GB, MB, assert_takes, job, scan, splits};

fn spans(outcome: &Outcome, role: Role) -> impl Iterator<Item = &Span> {
    outcome.spans.iter().filter(move |span| span.role == role)
}

#[test]
fn local_readers_share_the_disk() {
    let done = Cluster::new(1, 1).finish(&scan(splits(4, 2500 * MB, &[0])));
    assert_takes(&done, 100.0);
    assert_eq!((done.bottleneck, done.node_local), (Bottleneck::Disks, 4));
}

#[test]
fn a_task_has_one_core_at_most_and_tasks_share_the_cores() {
    let costs = Costs { map_cycles: 100e9 / MB as f64, ..FREE };
    for (maps, seconds) in [(1, 100.0), (4, 100.0), (6, 150.0)] {
        let done = Cluster::new(1, 1).finish(&Job { costs, ..scan(splits(maps, MB, &[0])) });
        assert_takes(&done, seconds);
        assert_eq!(done.bottleneck, Bottleneck::Processors);
    }
}

#[test]
fn remote_readers_share_the_link_and_between_racks_the_uplink() {
    let reads = scan(splits(4, 250 * MB, &[1]));
    let mut rack = Cluster::new(2, 1).storing_only(&[1]);
    rack.machines.nodes[1].network_speed = (10 * MB) as f64;
    let done = rack.finish(&reads);
    assert_takes(&done, 100.0);
    assert_eq!((done.bottleneck, done.rack_local), (Bottleneck::Network, 4));

    let mut racks = Cluster::new(2, 2).storing_only(&[1]);
    racks.machines.racks[1].uplink_speed = (5 * MB) as f64;
    let done = racks.finish(&reads);
    assert_takes(&done, 200.0);
    assert_eq!(done.off_switch, 4);
}

#[test]
fn a_reader_takes_the_replica_in_its_own_rack() {
    let mut cluster = Cluster::new(4, 2).storing_only(&[1, 2, 3]);
    cluster.machines.racks[1].uplink_speed = MB as f64;
    assert_takes(&cluster.finish(&scan(splits(5, 1000 * MB, &[1, 2, 3]))), 50.0);
}

#[test]
fn a_pipeline_is_as_slow_as_its_slowest_node() {
    let mut cluster = Cluster::new(3, 1).storing_only(&[1, 2]);
    cluster.machines.nodes[2].disk_speed = (10 * MB) as f64;
    for (replicas, seconds) in [(1, 10.0), (3, 100.0)] {
        let data = Data { output_replication: Some(replicas), ..Data::new(splits(1, 0, &[]), 0, 1000 * MB) };
        assert_takes(&cluster.finish(&job(data)), seconds);
    }
}

#[test]
fn a_shuffle_crosses_the_links_once() {
    for nodes in [4, 40] {
        let mut cluster = Cluster::new(nodes, 1);
        for machine in &mut cluster.machines.nodes {
            (machine.yarn_memory, machine.disk_speed) = (2 * GB, 1e15);
        }
        let maps = 2 * (nodes - 1);
        let data = Data { reduces: Some(1), ..Data::new(splits(maps, 0, &[]), 30_000 * MB, 0) };
        let done = cluster.finish(&Job { slow_start: 1.0, ..job(data) });
        // What the reduce's own node holds stays there.
        let remote = 300.0 * (1.0 - 1.0 / (nodes - 1) as f64);
        assert!((remote * 0.8..310.0).contains(&done.seconds()), "{nodes}: {}", done.seconds());
        assert_eq!(done.bottleneck, Bottleneck::Network);
    }
}

#[test]
fn a_file_is_cut_as_hadoop_cuts_it() {
    let maps = |bytes: u64| Cluster::new(3, 1).finish(&scan(Input::file("f", bytes))).maps;
    assert_eq!([0, 128 * MB, 140 * MB, 141 * MB, 1280 * MB].map(maps), [1, 1, 1, 2, 10]);
}

#[test]
fn reduces_wait_for_slow_start_and_take_half_the_room_at_most_while_maps_wait() {
    let data = Data { reduces: Some(40), ..Data::new(Input::file("f", 50 * GB), GB, 0) };
    let outcome = Cluster::new(4, 1).run(&Job { slow_start: 0.25, ..job(data) });
    let first = spans(&outcome, Role::Reduce).next().unwrap().start_seconds;
    let done_by_then = spans(&outcome, Role::Map).filter(|map| map.end_seconds <= first).count();
    assert!((100..140).contains(&done_by_then), "{done_by_then}");
    let late_map = spans(&outcome, Role::Map).nth(370).unwrap().start_seconds;
    assert_eq!(spans(&outcome, Role::Reduce).filter(|reduce| reduce.start_seconds <= late_map).count(), 15);
}

#[test]
fn a_copy_overtakes_a_task_on_a_slow_node() {
    let mut cluster = Cluster::new(4, 1);
    cluster.machines.nodes[3].ghz = 0.01;
    cluster.machines.nodes[3].yarn_memory = GB;
    let work = Job { costs: Costs { map_cycles: 5e9 / MB as f64, ..FREE }, ..scan(splits(23, MB, &[0])) };
    assert_takes(&cluster.finish(&work), 500.0);
    let helped = cluster.finish(&Job { speculative: true, ..work });
    assert!(helped.seconds() < 30.0 && helped.speculative_attempts == 1, "{helped:?}");
}

#[test]
fn a_traces_tasks_keep_their_durations_and_reduces_follow_the_maps() {
    let tasks = |count: usize, seconds: f64| vec![TimedTask { seconds, hosts: Vec::new() }; count];
    let work = Work::Timed { maps: tasks(12, 100.0), reduces: tasks(2, 50.0) };
    assert_takes(&Cluster::new(1, 1).finish(&Job { costs: FREE, ..Job::new("trace", work) }), 250.0);
}

#[test]
fn data_laid_out_by_speed_is_read_at_the_summed_speed() {
    let mut cluster = Cluster::new(6, 1);
    cluster.machines.replication = 1;
    cluster.machines.nodes[..3].iter_mut().for_each(|machine| machine.disk_speed = (25 * MB) as f64);
    let reads = scan(Input::file("f", 1024 * 128 * MB));
    let even = cluster.finish(&reads).seconds();
    cluster.layout = Layout::Weighted(vec![1, 1, 1, 4, 4, 4]);
    let weighted = cluster.finish(&reads).seconds();
    assert!((870.0..920.0).contains(&even) && (349.0..400.0).contains(&weighted), "{even} {weighted}");
}

#[test]
fn a_job_that_waits_for_room_is_held_by_its_queue() {
    let mut cluster = Cluster::new(1, 1);
    cluster.machines.nodes[0].yarn_memory = 3 * GB;
    let later = Job { submit_seconds: 10.0, ..scan(splits(1, MB, &[0])) };
    let outcome = cluster.try_run(&[scan(splits(1, 10_000 * MB, &[0])), later]).unwrap();
    assert_eq!(outcome.jobs[1].bottleneck, Bottleneck::Queue);
    assert!((90.0..100.0).contains(&outcome.jobs[1].waiting_seconds), "{:?}", outcome.jobs[1]);
}
