//! Starts a lab of slow hosts, and makes one run on it.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use evenkeel_lab::{Contents, Fill, Job, JobReport, KIB, Lab, Network, Node, Spec, YARN_VERSION};

use super::Options;
use super::cluster::{BLOCK, Host};
use super::layout::Arranger;
use super::record::{FORMAT, HostRecord, JobRecord, Record, VERSION};
use super::scenario::{LABEL, Scenario, Submission, Workload};
use crate::measure::family_cpu_seconds;

const WARM_UP_FILE: u64 = 64 * KIB;

pub fn start_lab(scenario: &Scenario) -> Result<Lab> {
    let hosts = scenario.cluster.hosts();
    let network = Network::new(hosts.iter().map(|host| (host.name.clone(), host.speeds)))?;
    let node = |host: &Host| Node::new(&host.name, host.capacity).rack(host.rack).own_jvm();
    let spec = Spec::new().version(YARN_VERSION).block_size(BLOCK).set("dfs.datanode.synconclose", true);
    let lab = spec.network(network).nodes(hosts.iter().map(node)).yarn(scenario.yarn()).start()?;
    // The first job would pay for loading classes, in the daemons and in each container's reused JVM.
    if let Some(first) = scenario.submissions().first() {
        let maps = |host: &Host| scenario.task_start().map_or(1, |_| u64::from(host.hardware.cores));
        let fill = Fill::new(hosts.iter().map(|host| (&host.name, maps(host) * WARM_UP_FILE)));
        lab.fill(&fill.folder("/warm-up").file_size(WARM_UP_FILE).replication(1).contents(Contents::Words))?;
        lab.run_job(&Job::word_count("/warm-up", "/warmed-up").queue(first.queue))?;
    }
    Ok(lab)
}

pub fn run(lab: &Lab, scenario: &Scenario, options: &Options) -> Result<Record> {
    let (start, cpu_before) = (Instant::now(), family_cpu_seconds()?);
    let hosts = scenario.cluster.hosts();
    let (layout, balancing) =
        Arranger { lab, scenario, hosts: &hosts, evenkeel: &options.evenkeel }.arrange()?;
    let usage = lab.disk_usage()?;
    let submissions = scenario.submissions();
    let is_limited = scenario.workload != Workload::CpuBound;
    let jobs = || run_jobs(lab, &submissions);
    let reports = if is_limited { lab.limit_hosts(jobs)? } else { jobs()? };
    let cores_used = (family_cpu_seconds()? - cpu_before) / start.elapsed().as_secs_f64();

    if let Some(folder) = &options.keep_history {
        let folder = folder.join(&scenario.name);
        fs::create_dir_all(&folder)?;
        for file in reports.iter().flat_map(|report| [&report.history_file, &report.conf_file]) {
            fs::copy(file, folder.join(file.file_name().unwrap_or_default()))?;
        }
    }
    let host = |host: &Host| HostRecord {
        name: host.name.clone(),
        rack: host.rack.into(),
        disk: is_limited.then_some(host.speeds.disk),
        link: is_limited.then_some(host.speeds.link),
        memory_mb: host.memory_mb(),
        vcores: host.hardware.cores,
        label: (host.is_chosen && scenario.workload == Workload::Labelled).then(|| LABEL.into()),
        capacity: host.capacity,
        used: usage[&host.name].used,
    };
    let zero_ms = reports.first().map_or(0, |report| report.submit_ms);
    let yarn = scenario.yarn();
    Ok(Record {
        format: FORMAT.into(),
        version: VERSION,
        name: scenario.name.clone(),
        hadoop: YARN_VERSION.into(),
        machine_cores: std::thread::available_parallelism()?.get(),
        labs_at_once: options.jobs,
        cores_used: (cores_used * 100.0).round() / 100.0,
        task_start: scenario.task_start().map(|start| start.as_secs_f64()),
        replication: scenario.cluster.replication(),
        hosts: hosts.iter().map(host).collect(),
        settings: yarn.settings().map(|(key, value)| (key.clone(), value.clone())).collect(),
        fair_allocations: yarn.allocations().map(Into::into),
        balancing,
        jobs: (submissions.iter().zip(reports))
            .map(|(submission, report)| JobRecord::new(submission, report, &layout, zero_ms))
            .collect(),
    })
}

fn run_jobs(lab: &Lab, submissions: &[Submission]) -> Result<Vec<JobReport>> {
    let (start, mut ids) = (Instant::now(), Vec::new());
    for (number, submission) in submissions.iter().enumerate() {
        std::thread::sleep(Duration::saturating_sub(submission.after, start.elapsed()));
        ids.push(lab.submit_job(&submission.job(&format!("/output{number}")))?);
    }
    ids.iter().map(|id| lab.await_job(id)).collect()
}
