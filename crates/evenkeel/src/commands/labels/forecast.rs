//! What labels would do to the jobs that a cluster has run, by replaying them in the model.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use evenkeel_core::Snapshot;
use evenkeel_core::history::JobRecord;
use evenkeel_core::labels::{Advice, AdviceOptions, Bound, RecurringJob, recurring_jobs};
use evenkeel_hadoop::history::HistoryOptions;
use evenkeel_sim::jobs::{self, Layout, Machines, Scenario, Workload};
use evenkeel_sim::workload::{JobDefaults, Trace};
use evenkeel_sim::yarn::{Label, SchedulerFiles, SchedulerKind, SchedulerSetup};

use crate::inputs::Inputs;
use crate::render::labels::{Forecast, JobForecast};

/// The newest jobs are replayed, up to this many task attempts.
const MOST_ATTEMPTS: usize = 200_000;
const SEEDS: u64 = 3;
/// A smaller gain is within what one seed differs from another.
const LEAST_GAIN: f64 = 0.02;
const MOST_RETRIALS: usize = 3;
const QUEUE: &str = "default";

pub fn of_history(
    source: &Path,
    inputs: &Inputs,
    snapshot: &mut Snapshot,
    advice: &Advice,
    options: &AdviceOptions,
) -> Result<Forecast> {
    let history = inputs.past_jobs(source, HistoryOptions::default())?;
    snapshot.notes.extend(history.notes);
    of_records(&newest(history.jobs), snapshot, advice, options).with_context(|| source.display().to_string())
}

fn of_records(
    records: &[JobRecord],
    snapshot: &mut Snapshot,
    advice: &Advice,
    options: &AdviceOptions,
) -> Result<Forecast> {
    let replay = Replay::new(records, snapshot, advice)?;
    snapshot
        .notes
        .extend(replay.machines.assumed.iter().map(|figure| format!("The model assumes that {figure}.")));

    let suited = |job: RecurringJob| {
        let label = match job.bound {
            Bound::Cpu => Some(&options.cpu_label),
            Bound::Memory => Some(&options.memory_label),
            Bound::Reads => None,
        };
        let label = label.filter(|label| advice.suggestion.labels.contains_key(*label)).cloned();
        JobForecast { runs: job.runs.len(), job, label, gain: None }
    };
    let mut jobs: Vec<JobForecast> = recurring_jobs(records).into_iter().map(suited).collect();
    let without = replay.seconds(&[], &BTreeSet::new())?;
    let new_labels: BTreeSet<String> = replay.gained.iter().flatten().cloned().collect();

    let (mut tried, mut with) = (new_labels.clone(), replay.seconds(&jobs, &new_labels)?);
    // A job that loses by its label gives it up, which changes what the rest gain.
    for _ in 0..MOST_RETRIALS {
        let has_dropped = drop_losers(&mut jobs, &without, &with);
        let asked = asked_for(&jobs);
        if asked.is_empty() || (!has_dropped && tried.is_subset(&asked)) {
            break;
        }
        with = replay.seconds(&jobs, &asked)?;
        tried = asked;
    }
    if gain(&Vec::from_iter(0..records.len()), &without, &with) < LEAST_GAIN {
        jobs.iter_mut().for_each(|job| job.label = None);
    }
    let mean = |seconds: &[f64]| seconds.iter().sum::<f64>() / seconds.len() as f64;
    Ok(Forecast {
        modelled: true,
        jobs_replayed: records.len(),
        seconds_without: mean(&without),
        seconds_with: mean(&with),
        held_back: new_labels.difference(&asked_for(&jobs)).cloned().collect(),
        jobs,
    })
}

/// Only those that ran to their end, so that a job's position is the same in the replay.
fn newest(mut records: Vec<JobRecord>) -> Vec<JobRecord> {
    records.retain(JobRecord::is_whole);
    let mut attempts = 0;
    let fits = |record: &&JobRecord| {
        attempts += record.attempts.len();
        attempts - record.attempts.len() < MOST_ATTEMPTS
    };
    let kept = records.iter().rev().take_while(fits).count();
    records.split_off(records.len() - kept)
}

fn gain(runs: &[usize], without: &[f64], with: &[f64]) -> f64 {
    let total = |seconds: &[f64]| runs.iter().map(|&run| seconds[run]).sum::<f64>();
    1.0 - total(with) / total(without)
}

/// Notes each labelled job's gain, and says whether any had too little.
fn drop_losers(jobs: &mut [JobForecast], without: &[f64], with: &[f64]) -> bool {
    let mut has_dropped = false;
    for job in jobs.iter_mut().filter(|job| job.label.is_some()) {
        let gain = *job.gain.insert(gain(&job.job.runs, without, with));
        has_dropped |= job.label.take_if(|_| gain < LEAST_GAIN).is_some();
    }
    has_dropped
}

fn asked_for(jobs: &[JobForecast]) -> BTreeSet<String> {
    jobs.iter().filter_map(|job| job.label.clone()).collect()
}

/// The history in one queue of the Capacity Scheduler, on the blocks' layout of today.
struct Replay {
    /// With the labels that they have now.
    machines: Machines,
    /// The label that the advice adds to each.
    gained: Vec<Option<String>>,
    workload: Workload,
    layout: Layout,
}

impl Replay {
    fn new(records: &[JobRecord], snapshot: &Snapshot, advice: &Advice) -> Result<Self> {
        let machines = Machines::of(snapshot);
        let advised: BTreeMap<_, _> =
            advice.suggestion.nodes.iter().map(|it| (&it.host, &it.label)).collect();
        let gained =
            |node: &jobs::Machine| (*advised.get(&node.host)?).clone().filter(|_| node.label.is_none());
        let mut jobs = Trace::replaying(records, &machines, &JobDefaults::default())?.jobs;
        let labels: BTreeSet<&String> =
            machines.nodes.iter().filter_map(|node| node.label.as_ref()).collect();
        for job in &mut jobs {
            job.queue = QUEUE.into();
            job.label.take_if(|label| !labels.contains(label));
        }
        let gained = machines.nodes.iter().map(gained).collect();
        Ok(Self { gained, workload: Workload { jobs }, layout: Layout::current(snapshot), machines })
    }

    /// Each job's time, when nodes gain these labels and these jobs ask for theirs.
    fn seconds(&self, labelled: &[JobForecast], labels: &BTreeSet<String>) -> Result<Vec<f64>> {
        let (mut machines, mut workload) = (self.machines.clone(), self.workload.clone());
        for (node, gained) in machines.nodes.iter_mut().zip(&self.gained) {
            node.label = gained.clone().filter(|label| labels.contains(label)).or(node.label.take());
        }
        for job in labelled.iter().filter(|job| job.label.is_some()) {
            job.job.runs.iter().for_each(|&run| workload.jobs[run].label = job.label.clone());
        }
        let (scheduler, mut seconds) = (scheduler(&machines)?, vec![0.0; workload.jobs.len()]);
        for seed in 1..=SEEDS {
            let (machines, workload, layout, scheduler) = (&machines, &workload, &self.layout, &scheduler);
            let outcome = jobs::run(&Scenario {
                machines,
                workload,
                layout,
                scheduler,
                seed,
                failures: &[],
                max_spans: 0,
            })?;
            seconds.iter_mut().zip(outcome.jobs).for_each(|(sum, job)| *sum += job.seconds() / SEEDS as f64);
        }
        Ok(seconds)
    }
}

fn scheduler(machines: &Machines) -> Result<SchedulerSetup> {
    let names: BTreeSet<&String> = machines.nodes.iter().filter_map(|node| node.label.as_ref()).collect();
    let labels: Vec<Label> =
        names.into_iter().map(|name| Label { name: name.clone(), exclusive: false }).collect();
    // The jobs did run, so the cluster allows containers of their size.
    let largest = ["mb", "vcores"]
        .map(|unit| (format!("yarn.scheduler.maximum-allocation-{unit}"), i32::MAX.to_string()));
    let files = SchedulerFiles { yarn_site: largest.into(), ..SchedulerFiles::default() };
    Ok(SchedulerSetup::new(&files, Some(SchedulerKind::Capacity), &[QUEUE], &labels)?)
}

#[cfg(test)]
mod tests {
    use evenkeel_core::history::Attempt;
    use evenkeel_core::table::NodeTable;

    use super::*;

    /// Two of the eight nodes compute twice as fast, and two have more memory.
    const TABLE: &str = "host,count,cores,cpu_ghz,memory\ncpu,2,8,4,16g\nmem,2,8,2,64g\nstd,4,8,2,16g\n";

    /// Of two runs, an hour apart, whose maps each computed for 100 s on an ordinary node.
    fn forecast(maps: u32) -> Forecast {
        let run = |submitted| {
            let (started, finished) = (submitted + 5000, submitted + 105_000);
            let like = Attempt {
                host: "std1".into(),
                started,
                finished,
                succeeded: true,
                cpu_millis: 98_000,
                bytes_read: 1 << 27,
                ..Attempt::default()
            };
            let attempts = (0..maps).map(|task| Attempt { task, ..like.clone() }).collect();
            JobRecord {
                id: format!("job_{submitted}"),
                name: "count".into(),
                submitted,
                finished,
                succeeded: true,
                attempts,
                ..JobRecord::default()
            }
        };
        let mut snapshot = NodeTable::parse(TABLE).unwrap().to_machines().unwrap();
        let options = AdviceOptions {
            cpu_label: "cpu".into(),
            memory_label: "mem".into(),
            ratio: 1.5,
            held_back: Vec::new(),
        };
        let advice = Advice::new(&snapshot, &options);
        of_records(&[0, 3_600_000].map(run), &mut snapshot, &advice, &options).unwrap()
    }

    #[test]
    fn a_narrow_job_gains_by_fast_nodes_and_an_unused_label_is_held_back() {
        let Forecast { jobs, held_back, .. } = forecast(8);
        assert_eq!(
            (jobs[0].job.bound, jobs[0].label.as_deref(), held_back),
            (Bound::Cpu, Some("cpu"), vec!["mem".into()])
        );
        assert!(jobs[0].gain.is_some_and(|gain| (0.2..0.5).contains(&gain)), "{:?}", jobs[0].gain);
    }

    #[test]
    fn a_job_that_fills_the_cluster_would_lose_so_no_label_is_suggested() {
        let Forecast { jobs, held_back, seconds_with, seconds_without, .. } = forecast(200);
        assert_eq!((&jobs[0].label, held_back), (&None, vec!["cpu".into(), "mem".into()]));
        assert!(seconds_with > seconds_without);
    }
}
