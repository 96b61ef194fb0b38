//! The textbook examples of each scheduler.

use evenkeel_sim::yarn::{Resources, SchedulerKind};

use crate::case::{Case, Job, job, size};
use crate::model::run;

/// A large job in queue `a`, then a small one in `b`, on 32 GB.
pub fn two_jobs(kind: SchedulerKind) -> Case {
    let case = Case::new(kind, 4).jobs([job("a", 0, 300, 8), job("b", 12, 40, 8)]);
    match kind {
        SchedulerKind::Fifo => case,
        SchedulerKind::Capacity => {
            case.capacity("root.queues=a,b root.a.capacity=75 root.b.capacity=25 root.a.user-limit-factor=2")
        }
        SchedulerKind::Fair => case.fair("assignmultiple=true dynamic.max.assign=false", ""),
    }
}

/// Nodes 0 and 1 are X, 2 and 3 are Y, and the last four have no label.
pub fn partitions() -> Case {
    let labelled = |label, tasks| Job { label: Some(label), ..job("A", 0, tasks, 10) };
    Case::new(SchedulerKind::Capacity, 8)
        .label("X", true, 0..2)
        .label("Y", false, 2..4)
        .capacity(
            "root.queues=A,B,C root.A.capacity=40 root.B.capacity=30 root.C.capacity=30
             root.accessible-node-labels.X.capacity=100 root.accessible-node-labels.Y.capacity=100
             root.A.accessible-node-labels=X,Y root.B.accessible-node-labels=Y root.C.accessible-node-labels=
             root.A.accessible-node-labels.X.capacity=100
             root.A.accessible-node-labels.Y.capacity=50 root.B.accessible-node-labels.Y.capacity=50",
        )
        .jobs([
            labelled("X", 8),
            labelled("Y", 6),
            job("A", 0, 80, 10),
            Job { user: "bob", ..job("C", 0, 60, 10) },
        ])
}

#[test]
fn under_fifo_the_second_job_waits_for_the_first() {
    let [first, second] = &run(&two_jobs(SchedulerKind::Fifo))[..] else { panic!() };
    assert_eq!((first.running_at(30), second.running_at(30)), (31, 0));
    let drained = first.running.iter().rposition(|running| *running == 31).unwrap() as u32;
    assert!(second.start.unwrap() > drained && second.finish > first.finish);
}

#[test]
fn under_capacity_the_first_job_borrows_until_the_second_needs_its_share() {
    let [first, second] = &run(&two_jobs(SchedulerKind::Capacity))[..] else { panic!() };
    assert!(first.running_at(11) > 24);
    let tasks =
        |job: &crate::play::Record| (30..50).map(|step| f64::from(job.running_at(step) + 1)).sum::<f64>();
    let share = tasks(second) / (tasks(first) + tasks(second));
    assert!((share - 0.25).abs() < 0.02, "{share}");
    assert!(second.finish < first.finish);
}

#[test]
fn under_fair_both_jobs_get_half_and_the_first_gets_all_back() {
    let [first, second] = &run(&two_jobs(SchedulerKind::Fair))[..] else { panic!() };
    assert_eq!(first.running_at(11), 31);
    assert_eq!((first.running_at(30), second.running_at(30)), (15, 15));
    assert_eq!(first.running_at(second.finish.unwrap() + 1), 31);
}

#[test]
fn labelled_jobs_keep_to_their_partitions_and_the_others_borrow_only_y() {
    let places = run(&partitions())
        .into_iter()
        .map(|job| [0..2, 2..4, 4..8].map(|nodes| job.on_nodes[nodes].iter().sum::<u32>() > 0));
    let (only_x, only_y, y_and_default) = ([true, false, false], [false, true, false], [false, true, true]);
    assert_eq!(places.collect::<Vec<_>>(), [only_x, only_y, y_and_default, y_and_default]);
}

/// Nine cores and 18 GB, and masters too small to count.
#[test]
fn drf_gives_three_tasks_and_two() {
    let master = Resources::new(1, 0);
    let mut case = Case::new(SchedulerKind::Fair, 1)
        .site("yarn.scheduler.minimum-allocation-mb=1 yarn.scheduler.minimum-allocation-vcores=0")
        .site("yarn.scheduler.increment-allocation-mb=1")
        .fair("", "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>")
        .jobs([
            Job { master, task: size(4, 1), ..job("a", 0, 9, 50) },
            Job { master, task: size(1, 3), ..job("b", 0, 9, 50) },
        ]);
    case.nodes[0].size = size(18, 9);
    let jobs = run(&case);
    assert_eq!((jobs[0].running_at(20), jobs[1].running_at(20)), (3, 2));
}
