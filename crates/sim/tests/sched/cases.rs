//! The cases that run through both the model and a real ResourceManager.

use evenkeel_sim::yarn::SchedulerKind::{Capacity, Fair, Fifo};

use crate::case::{Case, Job, job, size};
use crate::{chapter, random};

pub const DOMINANT: &str =
    "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";
const ELASTIC: &str = "user-limit-factor=100 maximum-am-resource-percent=0.5";
const TWO_QUEUES: &str = "root.queues=a,b root.a.capacity=70 root.b.capacity=30";
const ONE_QUEUE: &str = "root.queues=default root.default.capacity=100 maximum-am-resource-percent=0.5";
const SEVERAL: &str = "assignmultiple=true dynamic.max.assign=false";

/// For each of Capacity and Fair.
const RANDOM_CASES: u64 = 20;

pub fn all() -> Vec<(String, Case)> {
    let fifo = vec![
        ("fifo-two-jobs", chapter::two_jobs(Fifo)),
        ("fifo-locality", Case::new(Fifo, 6).jobs(with_data("default"))),
    ];
    let named = [fair(), capacity(), fifo, paced()].into_iter().flatten();
    let drawn = (0..RANDOM_CASES).flat_map(|seed| {
        [Capacity, Fair]
            .map(|kind| (format!("{}-random-{seed:02}", kind.name()), random::case(kind, seed, false)))
    });
    named.map(|(name, case)| (name.to_owned(), case)).chain(drawn).collect()
}

/// Each queue's fair share is too small for a master, so none starts.
pub fn stall() -> Case {
    let jobs = (0..10).map(|queue| Job { master: size(2, 1), ..job(&format!("q{queue}"), 0, 1, 1) });
    Case::new(Fair, 4).jobs(jobs)
}

fn competing(queues: [&str; 3]) -> [Job; 3] {
    [job(queues[0], 0, 200, 6), job(queues[1], 5, 120, 6), job(queues[2], 10, 50, 6)]
}

fn by_users(queue: &str) -> Vec<Job> {
    competing([queue; 3])
        .into_iter()
        .zip(["ann", "bob", "eve"])
        .map(|(job, user)| Job { user, ..job })
        .collect()
}

fn with_data(queue: &str) -> [Job; 2] {
    [Job { hosts: vec![0, 1, 2], ..job(queue, 0, 90, 5) }, Job { hosts: vec![1, 3], ..job(queue, 3, 40, 5) }]
}

fn unlike(queues: [&str; 2]) -> [Job; 2] {
    [
        Job { task: size(3, 1), ..job(queues[0], 0, 60, 6) },
        Job { task: size(1, 3), ..job(queues[1], 0, 40, 6) },
    ]
}

fn small_then_large(queues: [&str; 2]) -> [Job; 2] {
    [job(queues[0], 0, 200, 6), Job { task: size(4, 1), ..job(queues[1], 10, 12, 6) }]
}

fn capacity() -> Vec<(&'static str, Case)> {
    let base = |settings: &str| Case::new(Capacity, 6).capacity(settings);
    let elastic = |settings: &str| base(ELASTIC).capacity(settings);
    let tree = "root.queues=p,c root.p.capacity=60 root.c.capacity=40 root.p.maximum-capacity=75 \
                root.p.queues=a,b root.p.a.capacity=25 root.p.b.capacity=75";
    let weights = "root.queues=a,b,c root.a.capacity=1w root.b.capacity=2w root.c.capacity=5w";
    let amounts = "root.queues=a,b root.a.capacity=[memory=10240,vcores=10] root.b.capacity=[memory=30720,vcores=30] \
                   root.a.maximum-capacity=[memory=20480,vcores=20]";
    let urgent =
        competing(["default"; 3]).into_iter().zip([1, 2, 3]).map(|(job, priority)| Job { priority, ..job });
    let many = || (0..8).map(|number| job("default", number / 3, 6 + number, 4));
    let by_default = "root.queues=a,b root.a.capacity=50 root.b.capacity=50 root.accessible-node-labels.X.capacity=100 \
                      root.a.accessible-node-labels.X.capacity=100 root.a.default-node-label-expression=X";
    vec![
        ("capacity-two-jobs", chapter::two_jobs(Capacity)),
        ("capacity-partitions", chapter::partitions()),
        ("capacity-defaults", base(TWO_QUEUES).jobs(competing(["a", "b", "a"]))),
        ("capacity-tree", elastic(tree).jobs(competing(["a", "b", "c"]))),
        ("capacity-weights", elastic(weights).jobs(competing(["a", "b", "c"]))),
        ("capacity-amounts", elastic(amounts).jobs(competing(["a", "b", "b"]))),
        (
            "capacity-user-limits",
            base(ONE_QUEUE).capacity("root.default.minimum-user-limit-percent=25").jobs(by_users("default")),
        ),
        (
            "capacity-user-weights",
            base(ONE_QUEUE)
                .capacity(
                    "root.default.minimum-user-limit-percent=25 root.default.user-settings.bob.weight=2",
                )
                .jobs(by_users("default")),
        ),
        (
            "capacity-fair-order",
            base(ONE_QUEUE).capacity("root.default.ordering-policy=fair").jobs(competing(["default"; 3])),
        ),
        (
            "capacity-job-priorities",
            base(ONE_QUEUE).site("yarn.cluster.max-application-priority=5").jobs(urgent),
        ),
        (
            "capacity-queue-priorities",
            elastic(weights)
                .capacity("root.ordering-policy=priority-utilization root.a.priority=2 root.b.priority=1")
                .jobs(competing(["c", "b", "a"])),
        ),
        (
            "capacity-master-limit",
            base("root.queues=default root.default.capacity=100 maximum-am-resource-percent=0.05")
                .jobs(many()),
        ),
        ("capacity-parallel-jobs", base(ONE_QUEUE).capacity("root.default.max-parallel-apps=2").jobs(many())),
        ("capacity-dominant", elastic(TWO_QUEUES).capacity(DOMINANT).jobs(unlike(["a", "b"]))),
        ("capacity-locality", base(ONE_QUEUE).jobs(with_data("default"))),
        (
            "capacity-rack-delay",
            base(ONE_QUEUE)
                .capacity("node-locality-delay=2 rack-locality-additional-delay=2")
                .jobs(with_data("default")),
        ),
        ("capacity-reservations", elastic(TWO_QUEUES).jobs(small_then_large(["b", "a"]))),
        (
            "capacity-default-label",
            elastic(by_default).label("X", true, 0..2).jobs(competing(["b", "a", "b"])),
        ),
    ]
}

fn fair() -> Vec<(&'static str, Case)> {
    let base = |settings: &str, allocations: &str| Case::new(Fair, 6).fair(settings, allocations);
    let weights = r#"<queue name="p"><weight>3</weight><queue name="a"/><queue name="b"><weight>2</weight></queue></queue>
                     <queue name="c"/>"#;
    let bounds = r#"<queue name="a"><maxResources>20480 mb, 20 vcores</maxResources></queue><queue name="b"/>
                    <queue name="c"><minResources>30720 mb, 30 vcores</minResources></queue>"#;
    let running = r#"<queue name="a"><maxRunningApps>3</maxRunningApps></queue><userMaxAppsDefault>2</userMaxAppsDefault>"#;
    let drf = "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>";
    let many =
        || (0..8).map(|n| Job { user: if n < 5 { "ann" } else { "bob" }, ..job("a", n / 3, 6 + n, 4) });
    let delay = "locality.threshold.node=0.8 locality.threshold.rack=0.8";
    vec![
        ("fair-stall", stall()),
        ("fair-two-jobs", chapter::two_jobs(Fair)),
        ("fair-defaults", base("", "").jobs(by_users("default"))),
        ("fair-weights", base(SEVERAL, weights).jobs(competing(["p.a", "p.b", "c"]))),
        ("fair-bounds", base("assignmultiple=true", bounds).jobs(competing(["a", "b", "c"]))),
        ("fair-running-jobs", base(SEVERAL, running).jobs(many())),
        (
            "fair-master-share",
            base(SEVERAL, "<queueMaxAMShareDefault>0.05</queueMaxAMShareDefault>").jobs(many()),
        ),
        (
            "fair-fifo",
            base(SEVERAL, r#"<queue name="a"><schedulingPolicy>fifo</schedulingPolicy></queue>"#)
                .jobs(competing(["a"; 3])),
        ),
        ("fair-drf", base(SEVERAL, drf).jobs(unlike(["a", "b"]))),
        ("fair-size-weights", base(&format!("{SEVERAL} sizebasedweight=true"), "").jobs(competing(["a"; 3]))),
        ("fair-locality", base(delay, "").jobs(with_data("a"))),
        ("fair-reservations", base(SEVERAL, "").jobs(small_then_large(["a", "b"]))),
    ]
}

fn paced() -> Vec<(&'static str, Case)> {
    let hog = || [job("b", 0, 60, 40), job("a", 12, 40, 8)];
    let monitor = "yarn.resourcemanager.monitor.capacity.preemption";
    let preempting = format!(
        "yarn.resourcemanager.scheduler.monitor.enable=true {monitor}.monitoring_interval=400 \
         {monitor}.max_wait_before_kill=700 {monitor}.total_preemption_per_round=0.3 {monitor}.natural_termination_factor=0.5"
    );
    let capacity = || Case::new(Capacity, 6).capacity(ELASTIC).capacity(TWO_QUEUES).paced(200);
    let sweeping = || capacity().capacity("schedule-asynchronously.enable=true");
    let fair = |allocations: &str| {
        let timers = "preemption=true update-interval-ms=200 waitTimeBeforeKill=600 waitTimeBeforeNextStarvationCheck=600";
        Case::new(Fair, 6).fair(&format!("{SEVERAL} {timers}"), allocations).paced(200).jobs(hog())
    };
    vec![
        ("capacity-paced-preemption", capacity().site(&preempting).jobs(hog())),
        ("capacity-paced-asynchronous", sweeping().jobs(competing(["b", "a", "b"]))),
        ("capacity-paced-asynchronous-locality", sweeping().jobs(with_data("a"))),
        (
            "fair-paced-fair-share-preemption",
            fair("<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>"),
        ),
        (
            "fair-paced-minimum-preemption",
            fair(
                r#"<queue name="a"><minResources>16384 mb, 16 vcores</minResources>
                   <minSharePreemptionTimeout>1</minSharePreemptionTimeout></queue>"#,
            ),
        ),
    ]
}
