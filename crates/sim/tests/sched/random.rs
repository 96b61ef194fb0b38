//! Clusters, queues and jobs drawn from a seed. Every job can run.

use evenkeel_sim::yarn::SchedulerKind;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::case::{Case, Job, job, size};
use crate::cases::DOMINANT;

const LEAVES: [&str; 3] = ["root.p.a", "root.p.b", "root.c"];

fn pick<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

/// `timers` allows preemption and sweeps, which a real ResourceManager does not repeat exactly.
pub fn case(kind: SchedulerKind, seed: u64, timers: bool) -> Case {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let nodes = random.random_range(8..=12);
    let mut case = Case::new(kind, nodes);
    for node in &mut case.nodes {
        node.size = size(pick(random, &[8, 8, 12, 16]), pick(random, &[8, 12]));
    }
    let mut case = match kind {
        SchedulerKind::Fifo => case,
        SchedulerKind::Capacity => capacity(case, random, timers),
        SchedulerKind::Fair => fair(case, random, timers),
    };
    let mut submit = 0;
    for _ in 0..random.random_range(3..=6) {
        submit += random.random_range(0..6);
        let labels: &[_] =
            if case.labels.is_empty() { &[None] } else { &[None, None, None, Some("X"), Some("Y")] };
        case.jobs.push(Job {
            user: pick(random, &["ann", "bob", "eve"]),
            label: pick(random, labels),
            task: size(pick(random, &[1, 1, 2, 3]), pick(random, &[1, 1, 2])),
            hosts: (0..pick(random, &[0, 2, 5])).map(|_| random.random_range(0..nodes)).collect(),
            ..job(pick(random, &LEAVES), submit, random.random_range(10..80), random.random_range(3..9))
        });
    }
    case
}

fn capacity(case: Case, random: &mut ChaCha8Rng, timers: bool) -> Case {
    let mut case = case.capacity("root.queues=p,c root.p.queues=a,b").capacity(pick(random, &["", DOMINANT]));
    let mut partitions = vec![""];
    if random.random_bool(0.5) {
        case = case.label("X", true, 0..2).label("Y", false, 2..4);
        case = case.capacity(
            "root.accessible-node-labels.X.capacity=100 root.accessible-node-labels.Y.capacity=100",
        );
        partitions.extend(["accessible-node-labels.X.", "accessible-node-labels.Y."]);
    }
    for of in partitions {
        for (first, second) in [("root.p", "root.c"), ("root.p.a", "root.p.b")] {
            let part = pick(random, &[30, 50, 70]);
            case =
                case.capacity(&format!("{first}.{of}capacity={part} {second}.{of}capacity={}", 100 - part));
        }
    }
    for leaf in LEAVES {
        let settings = [
            format!("maximum-capacity={}", pick(random, &[75, 100])),
            format!("user-limit-factor={}", pick(random, &[1, 2, 10, -1])),
            format!("minimum-user-limit-percent={}", pick(random, &[25, 100])),
            format!("maximum-am-resource-percent={}", pick(random, &[0.1, 0.25])),
            format!("ordering-policy={}", pick(random, &["fifo", "fair"])),
        ];
        case = settings.iter().fold(case, |case, setting| case.capacity(&format!("{leaf}.{setting}")));
    }
    let [sweeps, preempts] = [(); 2].map(|()| random.random_bool(0.5) && timers);
    case.capacity(&format!("schedule-asynchronously.enable={sweeps}"))
        .site(&format!("yarn.resourcemanager.scheduler.monitor.enable={preempts}"))
        .site("yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=2000")
}

fn fair(case: Case, random: &mut ChaCha8Rng, timers: bool) -> Case {
    let mut queue = |name: &str, children: &str| {
        let weight = pick(random, &[1, 2, 3]);
        let bounds = [
            "",
            "<minResources>16384 mb, 16 vcores</minResources>",
            "<maxResources>32768 mb, 32 vcores</maxResources>",
            "<maxRunningApps>2</maxRunningApps>",
        ];
        format!(
            r#"<queue name="{name}"><weight>{weight}</weight>{}{children}</queue>"#,
            pick(random, &bounds)
        )
    };
    let children = queue("a", "") + &queue("b", "");
    let queues = queue("p", &children) + &queue("c", "");
    let policy = pick(random, &["fair", "drf"]);
    let settings = format!(
        "{} {} preemption={} waitTimeBeforeKill=1000",
        pick(
            random,
            &["", "assignmultiple=true", "assignmultiple=true dynamic.max.assign=false max.assign=4"]
        ),
        pick(random, &["", "locality.threshold.node=0.5 locality.threshold.rack=0.5"]),
        random.random_bool(0.5) && timers,
    );
    let defaults = format!(
        "<defaultQueueSchedulingPolicy>{policy}</defaultQueueSchedulingPolicy>
         <defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
         <defaultMinSharePreemptionTimeout>1</defaultMinSharePreemptionTimeout>"
    );
    case.fair(&settings, &(queues + &defaults))
}
