//! Settings as operators write them, and what is said when a setting or a job is wrong.

use evenkeel_sim::yarn::SchedulerKind::{self, Capacity, Fair, Fifo};
use evenkeel_sim::yarn::{Resources, SchedulerFiles, SchedulerSetup};

use crate::case::{Case, Job, job, size};
use crate::model::{Model, run};
use crate::play::{Manager, play};

fn capacity(settings: &str) -> Case {
    Case::new(Capacity, 4).capacity(settings)
}

fn fair(settings: &str, allocations: &str) -> Case {
    Case::new(Fair, 4).fair(settings, allocations)
}

fn fair_file(text: &str) -> Case {
    let mut case = Case::new(Fair, 4);
    case.files.fair_scheduler = Some(text.to_owned());
    case
}

fn placed(case: &Case, job: Job) -> Result<String, String> {
    let mut model = Model::new(case, 0);
    let app = model.try_submit(&job).map_err(|refusal| refusal.to_string())?;
    Ok(model.scheduler.queue_of(app).to_owned())
}

fn small(queue: &str) -> Job {
    job(queue, 0, 1, 1)
}

#[test]
fn a_fault_in_the_settings_names_its_queue_key_or_line() {
    let two = |more: &str| capacity("root.queues=a,b root.a.capacity=60 root.b.capacity=40").capacity(more);
    let faults = [
        (two("root.b.capacity=30"), "the capacities of the queues under root add up to 90%"),
        (two("root.a.queues=x,y"), "under root.a add up to 0%"),
        (two("root.a.accessible-node-labels.gpu.capacity=70"), "under root for label gpu add up to 70%"),
        (two("root.b.capacity=2w"), "under root mix percentages"),
        (two("root.b.capacity=lots"), "yarn.scheduler.capacity.root.b.capacity is \"lots\""),
        (two("root.b.user-limit-factor=NaN"), "root.b.user-limit-factor is \"NaN\""),
        (two("root.queues=a,b,a"), "queue root lists a twice"),
        (
            two("root.a.accessible-node-labels= root.a.default-node-label-expression=gpu"),
            "root.a has no access",
        ),
        (two("").site("yarn.scheduler.minimum-allocation-mb=9000"), "is above the largest"),
        (two("").site("yarn.resourcemanager.scheduler.class=com.example.Own"), "which is not modelled"),
        (capacity("").jobs([small(&"q.".repeat(10_000))]), "has an empty part"),
        (capacity("").jobs([small(&("q.".repeat(10_000) + "q"))]), "levels deep"),
        (fair("", "\n<queue name=\"a\">\n<weight>heavy</weight></queue>"), "line 3: weight is \"heavy\""),
        (fair("", "\n<queue name=\"a\"><minResources>10 gb</minResources></queue>"), "line 2: minResources"),
        (fair("", "\n\n<queue name=\"a\">\n</pool>"), "fair-scheduler.xml line 4"),
        (fair("", "<queue/>"), "line 1: a queue has no name"),
        (
            fair("", "<queue name=\"a\"><schedulingPolicy>drf</schedulingPolicy></queue>"),
            "root.a has the policy drf",
        ),
        (fair("", &"<queue name=\"a\">\n".repeat(100_000)), "line 32: elements nest"),
        (fair_file("<allocations>\n<queue name=\"a\">\n"), "fair-scheduler.xml line 2"),
        (fair_file("<configuration/>"), "it must be allocations"),
    ];
    for (case, wanted) in faults {
        let message = case.setup().unwrap_err().to_string();
        assert!(message.contains(wanted) && !message.contains('\n'), "{message}");
    }
}

#[test]
fn a_job_that_can_never_run_is_refused_with_the_reason() {
    let tree = || {
        capacity("root.queues=p,b root.p.capacity=97 root.b.capacity=3 root.p.queues=a root.p.a.capacity=100")
    };
    let labelled = |label| Job { label: Some(label), ..small("a") };
    let sized = |master, task| Job { master: size(master, 1), task: size(task, 1), ..small("a") };
    let in_a = |element: &str| fair("", &format!("<queue name=\"a\">{element}</queue>"));
    let refusals = [
        (tree(), small("c"), "there is no queue c"),
        (tree(), small("p"), "queue root.p is a parent"),
        (tree(), sized(1, 9), "the limit is 8192 MB"),
        (tree().site("yarn.scheduler.maximum-allocation-mb=99999"), sized(1, 9), "no node can hold"),
        (tree(), labelled("gpu"), "no node has the label gpu"),
        (
            tree().label("gpu", true, 0..1).capacity("root.p.accessible-node-labels="),
            labelled("gpu"),
            "root.p.a has no access",
        ),
        (tree().label("gpu", false, 0..4), small("a"), "no unlabelled node can hold"),
        (tree().capacity("root.p.state=STOPPED"), small("a"), "root.p.a is stopped"),
        (tree().capacity("root.p.maximum-capacity=10"), sized(2, 2), "raise its maximum-capacity"),
        (tree(), Job { master: size(2, 1), ..small("b") }, "over a user's limit in queue root.b"),
        (Case::new(Fifo, 1), sized(2, 7), "its ApplicationMaster leaves no node"),
        (in_a("<maxResources>3072 mb, 4 vcores</maxResources>"), sized(1, 3), "root.a may hold 3072 MB"),
        (in_a("<maxAMShare>0.01</maxAMShare>"), sized(1, 1), "raise its maxAMShare"),
        (in_a("<maxRunningApps>0</maxRunningApps>"), sized(1, 1), "maxRunningApps is 0 for queue root.a"),
        (in_a(""), small("a.b"), "queue root.a is a leaf"),
    ];
    for (case, job, wanted) in refusals {
        let message = placed(&case, job).unwrap_err();
        assert!(message.starts_with("job j1 cannot run: ") && message.contains(wanted), "{message}");
    }
}

#[test]
fn jobs_that_block_each_other_leave_the_scheduler_idle_and_say_why() {
    let case = crate::cases::stall();
    let mut model = Model::new(&case, 0);
    assert!(play(&case, &mut model).iter().all(|job| job.start.is_none()));
    assert!(model.scheduler.is_idle());
    assert_eq!(model.scheduler.obstacle(3), "queue root.q3 lets no more jobs start; raise maxAMShare");
}

#[test]
fn jobs_are_placed_by_the_rules() {
    let mapped = capacity("root.queues=default,ann,b queue-mappings=u:bob:b,u:%user:%user")
        .capacity("root.default.capacity=1w root.ann.capacity=1w root.b.capacity=1w");
    let rules = |last: &str| {
        let policy = format!(
            "<queuePlacementPolicy><rule name=\"specified\" create=\"false\"/>{last}</queuePlacementPolicy>"
        );
        fair("", &format!("<queue name=\"a\"/><queue name=\"people\" type=\"parent\"/>{policy}"))
    };
    let nested = rules(r#"<rule name="nestedUserQueue"><rule name="default" queue="people"/></rule>"#);
    let placements = [
        (&mapped, "default", "ann", "root.ann"),
        (&mapped, "", "bob", "root.b"),
        (&mapped, "b", "ann", "root.b"),
        (&mapped, "default", "eve", "root.default"),
        (&fair("", ""), "default", "ann.lee", "root.ann_dot_lee"),
        (&fair("user-as-default-queue=false", ""), "", "ann", "root.default"),
        (&fair("allow-undeclared-pools=false", ""), "new", "ann", "root.default"),
        (&nested, "a", "ann", "root.a"),
        (&nested, "new", "ann", "root.people.ann"),
    ];
    for (case, queue, user, wanted) in placements {
        assert_eq!(placed(case, Job { user, ..small(queue) }).unwrap(), wanted);
    }
    assert!(
        placed(&rules("<rule name=\"reject\"/>"), small("new")).unwrap_err().contains("reject queue \"new\"")
    );
}

#[test]
fn every_setting_that_is_not_modelled_is_named() {
    let case =
        capacity("root.queues=a root.a.capacity=100 root.a.acl_submit_applications=* root.gone.capacity=5")
            .capacity("queue-mappings=g:staff:a")
            .site("yarn.scheduler.fair.preemption=true");
    let own = ["queue-mappings", "root.a.acl_submit_applications", "root.gone.capacity"];
    let mut wanted = own.map(|key| format!("yarn.scheduler.capacity.{key}")).to_vec();
    wanted.push("yarn.scheduler.fair.preemption".to_owned());
    assert_eq!(case.setup().unwrap().ignored(), wanted);

    let file = r#"<queue name="a"><aclSubmitApps>ann</aclSubmitApps></queue>
                  <queuePlacementPolicy><rule name="primaryGroup"/></queuePlacementPolicy>"#;
    let case = fair("continuous-scheduling-enabled=true assignmultiple=true", file).label("gpu", true, 0..1);
    let wanted = [
        "yarn.scheduler.fair.continuous-scheduling-enabled",
        "aclSubmitApps of queue root.a in fair-scheduler.xml",
        "placement rule primaryGroup in fair-scheduler.xml",
        "node label gpu",
    ];
    assert_eq!(case.setup().unwrap().ignored(), wanted);
}

#[test]
fn an_allocation_file_means_the_same_however_it_is_written() {
    let peak = |element: &str, maximum: &str, start: &str| {
        let text = format!(
            "{start}<allocations>\r\n<{element} name=\"a\">\r\n<!-- cap --><maxResources>\r\n{maximum}\r\n</maxResources>\
             </{element}>\r\n</allocations>\r\n"
        );
        run(&fair_file(&text).jobs([job("a", 0, 40, 9)]))[0].running.iter().copied().max()
    };
    for maximum in
        ["8192 mb, 8 vcores", "8vcores,8192MB", "vcores=8, memory-mb=8192", "25%", "25.0% memory, 50% cpu"]
    {
        assert_eq!(peak("queue", maximum, ""), Some(7), "{maximum}");
    }
    assert_eq!(peak("pool", "25%", "\u{feff}<?xml version=\"1.0\"?>\r\n<!DOCTYPE allocations>"), Some(7));
}

#[test]
fn without_files_hadoops_defaults_hold_and_the_named_queues_share_equally() {
    let files = SchedulerFiles::default();
    let setup = SchedulerSetup::new(&files, None, &[], &[]).unwrap();
    assert_eq!((setup.kind(), setup.node_size()), (Capacity, size(8, 8)));
    assert!(setup.build(0).sweep_interval().is_some());
    for kind in SchedulerKind::ALL {
        assert_eq!(SchedulerSetup::new(&files, Some(kind), &[], &[]).unwrap().kind(), kind);
    }
    let on_gpu = Job { label: Some("gpu"), ..job("etl.daily", 0, 99, 20) };
    let case = Case::new(Capacity, 6).label("gpu", true, 0..2).jobs([job("adhoc", 0, 99, 20), on_gpu]);
    let jobs = run(&case);
    // Half of each partition, less the master, and one container past the user limit.
    assert_eq!((jobs[0].running_at(15), jobs[1].running_at(15)), (16, 8));
}

#[test]
fn headroom_is_what_the_limits_leave() {
    let halves = capacity("root.queues=a,b root.a.capacity=50 root.b.capacity=50");
    let capped = fair("", "<queue name=\"a\"><maxResources>25%</maxResources></queue>");
    for (case, gigabytes) in [(Case::new(Fifo, 4), 30), (halves, 14), (capped, 6)] {
        let case = case.jobs([Job { master: Resources::new(1536, 1), ..small("a") }]);
        let mut model = Model::new(&case, 0);
        model.submit(&case.jobs[0]);
        model.heartbeats(&[Vec::new()]);
        assert_eq!(model.scheduler.headroom(0).memory_mb, gigabytes * 1024);
    }
}
