//! Refuses a scenario that makes no sense, or is too large to run.

use super::{Input, Job, Layout, Machines, RunError, Scenario, Work};

const MOST_TASKS_IN_A_JOB: u64 = 10_000_000;
const MOST_TASKS: u64 = 200_000_000;
/// About thirty years.
const LONGEST_SECONDS: f64 = 1e9;

pub fn check(scenario: &Scenario) -> Result<(), RunError> {
    check_cluster(scenario).map_err(RunError::BadScenario)?;
    let mut tasks = 0;
    for job in &scenario.workload.jobs {
        tasks += check_job(job, scenario.machines)
            .map_err(|reason| RunError::BadJob { job: job.id.clone(), reason })?;
    }
    ensure(tasks <= MOST_TASKS, || {
        format!("the workload has {tasks} tasks, and the limit is {MOST_TASKS}; run a part of it")
    })
    .map_err(RunError::BadScenario)
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

fn is_time(seconds: f64) -> bool {
    (0.0..=LONGEST_SECONDS).contains(&seconds)
}

fn check_cluster(&Scenario { machines, layout, failures, .. }: &Scenario) -> Result<(), String> {
    let Machines { nodes, racks, .. } = machines;
    ensure(nodes.iter().any(|node| node.in_service), || "no node is in service; add one".to_owned())?;
    ensure(machines.block_size > 0, || "the block size is 0; set dfs.blocksize".to_owned())?;
    for node in nodes {
        let uplink = racks.get(node.rack).map_or(0.0, |rack| rack.uplink_speed);
        let shared_cores = machines.one_computer.map_or(1.0, |computer| computer.cores);
        let figures = [
            node.cores,
            node.ghz,
            node.disk_speed,
            node.disks.into(),
            node.network_speed,
            uplink,
            shared_cores,
        ];
        ensure(figures.iter().all(|figure| figure.is_finite() && *figure > 0.0), || {
            format!("node {} has a speed or count that is not above 0; correct it", node.host)
        })?;
    }
    ensure(!matches!(layout, Layout::Weighted(weights) if weights.len() != nodes.len()), || {
        "the layout is of another cluster; give one figure for each node".to_owned()
    })?;
    ensure(failures.iter().all(|failure| failure.node < nodes.len() && is_time(failure.at_seconds)), || {
        "a failure names a node or time that does not exist; correct it".to_owned()
    })
}

/// Gives the number of tasks.
fn check_job(job: &Job, machines: &Machines) -> Result<u64, String> {
    let costs = &job.costs;
    let (master, task) = (costs.master_start, costs.task_start);
    let mut times =
        vec![job.submit_seconds, master.seconds, task.seconds, costs.commit_seconds, costs.exit_seconds];
    let mut nodes: Vec<usize> = Vec::new();
    match &job.work {
        Work::Timed { maps, reduces } => {
            times.extend(maps.iter().chain(reduces).map(|task| task.seconds));
            nodes.extend(maps.iter().flat_map(|task| &task.hosts));
        }
        Work::Data(data) => {
            if let Input::Splits(splits) = &data.input {
                nodes.extend(splits.iter().flat_map(|split| &split.holders));
            }
        }
    }
    ensure(times.into_iter().all(is_time), || "a time is negative or over 30 years; correct it".to_owned())?;
    ensure(nodes.iter().all(|&node| node < machines.nodes.len()), || {
        "it names a node that the cluster lacks; correct it".to_owned()
    })?;
    let cycles = [master.cycles, task.cycles, costs.map_cycles, costs.sort_cycles, costs.reduce_cycles];
    let parts = [costs.variation, job.slow_start];
    ensure(
        cycles.iter().all(|cycles| (0.0..1e18).contains(cycles))
            && parts.iter().all(|part| (0.0..=1.0).contains(part)),
        || "a cost or its slow start is out of range; correct it".to_owned(),
    )?;
    let tasks = job.work.maps(machines.block_size).saturating_add(job.work.reduces());
    ensure(tasks <= MOST_TASKS_IN_A_JOB, || {
        format!("it has {tasks} tasks, and the limit is {MOST_TASKS_IN_A_JOB}; give it less input")
    })?;
    Ok(tasks)
}
