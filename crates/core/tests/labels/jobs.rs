use evenkeel_core::history::{Attempt, JobRecord};
use evenkeel_core::labels::{Bound, recurring_jobs};

const GB: u64 = 1 << 30;

/// One map of 100 s that reads 1 GB in a container of 2 GB.
fn job(name: &str, map: Attempt) -> JobRecord {
    let map = Attempt {
        finished: 100_000,
        succeeded: true,
        bytes_read: GB,
        cpu_millis: map.cpu_millis.max(1),
        ..map
    };
    JobRecord {
        name: name.into(),
        succeeded: true,
        map_memory: Some(2 * GB),
        attempts: vec![map],
        ..JobRecord::default()
    }
}

#[test]
fn each_recurring_job_is_bound_by_one_thing() {
    let busy = Attempt { cpu_millis: 90_000, ..Attempt::default() };
    let kinds = [
        ("count", busy.clone(), Bound::Cpu),
        ("collect", Attempt { gc_millis: 20_000, ..busy.clone() }, Bound::Memory),
        ("fill", Attempt { peak_memory: 2 * GB, ..busy.clone() }, Bound::Memory),
        ("sort", Attempt { bytes_shuffled: GB, ..busy.clone() }, Bound::Memory),
        ("scan", Attempt { cpu_millis: 20_000, ..Attempt::default() }, Bound::Reads),
    ];
    for (name, map, bound) in kinds {
        let failed = JobRecord { succeeded: false, ..job(&format!("{name} 2026-01-8"), map.clone()) };
        let runs = ["9", "10"].map(|day| job(&format!("{name} 2026-01-{day}"), map.clone()));
        let history = [&[job("once", busy.clone()), failed], &runs[..]].concat();
        let found: Vec<_> =
            recurring_jobs(&history).into_iter().map(|job| (job.name, job.runs, job.bound)).collect();
        assert_eq!(found, [(format!("{name} #-#-#"), vec![2, 3], bound)]);
    }
}
