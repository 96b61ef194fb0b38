//! What holds for any cluster, workload, scheduler and failures.

use evenkeel_sim::jobs::{Container, Failure, Job, Layout, Outcome, Role, TimedTask, Work};
use evenkeel_sim::yarn::{Label, SchedulerKind};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::cluster::{Cluster, GB, MB};

const CASES: u64 = 120;
/// These nodes never fail, and have room for every master and a task besides.
const STEADY: [Option<&str>; 3] = [None, Some("closed"), Some("open")];
const MOST_JOBS: u64 = 5;

fn cluster(kind: SchedulerKind, seed: u64, random: &mut ChaCha8Rng) -> Cluster {
    let nodes = random.random_range(4..14);
    let mut cluster = Cluster { kind, seed, ..Cluster::new(nodes, random.random_range(1..4)) };
    for (node, machine) in cluster.machines.nodes.iter_mut().enumerate() {
        let steady = STEADY.get(node);
        machine.label = steady.or(STEADY.choose(random)).and_then(|label| label.map(str::to_owned));
        machine.yarn_memory = GB * if steady.is_some() { 8 * MOST_JOBS } else { random.random_range(0..12) };
        machine.yarn_vcores = if steady.is_some() { 32 } else { random.random_range(1..8) };
        machine.ghz = random.random_range(0.5..4.0);
        machine.disk_speed *= random.random_range(0.2..4.0);
    }
    cluster.labels = [("closed", true), ("open", false)]
        .map(|(name, exclusive)| Label { name: name.into(), exclusive })
        .into();
    cluster.layout = Layout::Weighted((0..nodes).map(|_| random.random_range(1..10)).collect());
    cluster.failures = (0..random.random_range(0..3))
        .map(|_| Failure {
            node: random.random_range(STEADY.len()..nodes),
            at_seconds: random.random_range(0.0..90.0),
        })
        .collect();
    let mut set =
        |key: &str| cluster.files.yarn_site.insert(key.to_owned(), random.random::<bool>().to_string());
    set("yarn.resourcemanager.scheduler.monitor.enable");
    set("yarn.scheduler.capacity.schedule-asynchronously.enable");
    set("yarn.scheduler.fair.assignmultiple");
    set("yarn.scheduler.fair.preemption");
    cluster.files.fair_scheduler = Some(
        "<allocations><queue name='a'/><queue name='b'/>\
         <defaultFairSharePreemptionTimeout>2</defaultFairSharePreemptionTimeout></allocations>"
            .to_owned(),
    );
    cluster
}

fn job(index: u64, nodes: usize, random: &mut ChaCha8Rng) -> Job {
    let (id, bytes) = (format!("job{index}"), random.random_range(0..12_000) * MB);
    let file = ["first", "second"][random.random_range(0..2)];
    let mut tasks = |most: usize| -> Vec<TimedTask> {
        let count = random.random_range(0..most);
        (0..count)
            .map(|_| TimedTask {
                seconds: random.random_range(0.0..80.0),
                hosts: vec![random.random_range(0..nodes)],
            })
            .collect()
    };
    let timed = Job::new(&id, Work::Timed { maps: tasks(80), reduces: tasks(4) });
    let kinds = [
        Job::grep(&id, file, bytes),
        Job::wordcount(&id, file, bytes),
        Job::terasort(&id, file, bytes),
        timed,
    ];
    Job {
        submit_seconds: random.random_range(0.0..40.0),
        queue: ["a", "b"][random.random_range(0..2)].to_owned(),
        user: format!("user{}", random.random_range(0..2)),
        label: STEADY.choose(random).and_then(|label| label.map(str::to_owned)),
        map: Container::of_mb(random.random_range(1..3000)),
        reduce: Container {
            vcores: random.random_range(1..3),
            ..Container::of_mb(random.random_range(1..4000))
        },
        slow_start: *[0.0, 0.05, 0.8].choose(random).unwrap(),
        ..kinds.choose(random).unwrap().clone()
    }
}

fn check_room(cluster: &Cluster, outcome: &Outcome) {
    for span in &outcome.spans {
        let machine = &cluster.machines.nodes[span.node];
        let at_start = outcome.spans.iter().filter(|other| {
            other.node == span.node && (other.start_seconds..other.end_seconds).contains(&span.start_seconds)
        });
        let (memory, vcores) =
            at_start.fold((0, 0), |sum, other| (sum.0 + other.memory, sum.1 + other.vcores));
        assert!(memory <= machine.yarn_memory, "{span:?}");
        // The other two count only memory by default.
        assert!(cluster.kind != SchedulerKind::Fair || vcores <= machine.yarn_vcores, "{span:?}");
        let outlived = |failure: &Failure| failure.node == span.node && failure.at_seconds < span.end_seconds;
        assert!(!cluster.failures.iter().any(outlived), "{span:?}");
    }
}

fn check_partitions(cluster: &Cluster, jobs: &[Job], outcome: &Outcome) {
    for span in &outcome.spans {
        let (has, wants) =
            (cluster.machines.nodes[span.node].label.as_deref(), jobs[span.job].label.as_deref());
        assert!(has == wants || (has, wants) == (Some("open"), None), "{span:?}");
    }
}

fn check_ends(cluster: &Cluster, outcome: &Outcome) {
    for (index, job) in outcome.jobs.iter().enumerate() {
        assert!(job.submit_seconds <= job.start_seconds && job.start_seconds < job.finish_seconds, "{job:?}");
        if job.failure.is_some() {
            // Two failures leave a replica of every block, but may take two masters.
            assert_eq!((cluster.failures.len(), job.master_restarts > 0), (2, true), "{job:?}");
            continue;
        }
        let completed = |role| {
            outcome
                .spans
                .iter()
                .filter(|span| (span.job, span.role, span.completed) == (index, role, true))
                .count()
        };
        assert_eq!(completed(Role::Reduce), job.reduces as usize, "{job:?}");
        let maps = completed(Role::Map);
        assert!(
            maps == job.maps as usize || maps > job.maps as usize && !cluster.failures.is_empty(),
            "{job:?}"
        );
    }
}

fn holds_under(kind: SchedulerKind) {
    let (mut lost, mut restarts) = (0, 0);
    for seed in 0..CASES {
        println!("seed {seed}");
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let cluster = cluster(kind, seed, random);
        let count = random.random_range(1..=MOST_JOBS);
        let jobs: Vec<Job> =
            (0..count).map(|index| job(index, cluster.machines.nodes.len(), random)).collect();
        let outcome = cluster.try_run(&jobs).unwrap();
        check_room(&cluster, &outcome);
        check_ends(&cluster, &outcome);
        // Only the Capacity scheduler knows labels.
        if kind == SchedulerKind::Capacity {
            check_partitions(&cluster, &jobs, &outcome);
        }
        if seed % 8 == 0 {
            assert_eq!(cluster.try_run(&jobs).unwrap(), outcome);
        }
        lost += outcome.jobs.iter().map(|job| job.lost_attempts).sum::<u32>();
        restarts += outcome.jobs.iter().map(|job| job.master_restarts).sum::<u32>();
    }
    assert!(lost > 0 && restarts > 0, "the failures never hit anything");
}

#[test]
fn every_job_ends_and_keeps_to_its_room_under_fifo() {
    holds_under(SchedulerKind::Fifo);
}

#[test]
fn every_job_ends_and_keeps_to_its_room_and_partition_under_capacity() {
    holds_under(SchedulerKind::Capacity);
}

#[test]
fn every_job_ends_and_keeps_to_its_room_under_fair() {
    holds_under(SchedulerKind::Fair);
}
