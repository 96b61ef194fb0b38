//! Running each variant in the model, once for each seed.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, anyhow};
use evenkeel_sim::jobs::{self, Layout, Machines, Scenario, Span};
use evenkeel_sim::yarn::{SchedulerKind, SchedulerSetup};
use parking_lot::Mutex;

use super::setting::{Setting, is_about_labels};
use super::summary::Summary;
use super::variants::Variant;
use crate::render::simulate::Run;

/// Each holds a whole model in memory.
const MOST_THREADS: usize = 4;

pub struct Trials {
    /// Never empty.
    pub runs: Vec<Run>,
    pub first_machines: Machines,
    /// Of the first variant's first seed.
    pub spans: Vec<Span>,
    pub containers: u64,
    /// The settings that no run used.
    pub ignored: Vec<String>,
}

struct Trial {
    machines: Machines,
    scheduler: SchedulerSetup,
    layout: Layout,
    labelled: bool,
}

/// The first variant must not be an extra one.
pub fn run(setting: &mut Setting, variants: &[Variant], most_spans: usize) -> Result<Trials> {
    // Policies often agree, and one seed gives one result.
    let twin_of = |variant: &Variant| {
        let is_twin = |other: &Variant| {
            (other.is_today, other.scheduler, other.labels, &other.held)
                == (variant.is_today, variant.scheduler, variant.labels, &variant.held)
        };
        variants.iter().position(is_twin).unwrap_or(0)
    };
    let trials: Vec<Result<Trial, String>> = variants
        .iter()
        .map(|variant| prepare(setting, variant).map_err(|error| format!("{error:#}")))
        .collect();
    let first = trials[0].as_ref().map_err(|error| anyhow!("{error}"))?;
    let distinct = trials.iter().enumerate().filter(|&(at, _)| twin_of(&variants[at]) == at);
    let seeds = setting.seeds;
    let work: Vec<(usize, &Trial, u64)> = distinct
        .filter_map(|(at, trial)| Some((at, trial.as_ref().ok()?)))
        .flat_map(|(at, trial)| (1..=seeds).map(move |seed| (at, trial, seed)))
        .collect();

    let summaries: Vec<Mutex<Summary>> = variants.iter().map(|_| Mutex::default()).collect();
    let (next, timeline, shared) = (AtomicUsize::new(0), Mutex::new((Vec::new(), 0)), &*setting);
    let worker = || {
        while let Some(&(at, trial, seed)) = work.get(next.fetch_add(1, Ordering::Relaxed)) {
            let is_first = (at, seed) == (0, 1);
            let mut outcome = jobs::run(&Scenario {
                machines: &trial.machines,
                workload: &shared.workload(trial.labelled),
                layout: &trial.layout,
                scheduler: &trial.scheduler,
                seed,
                failures: &[],
                max_spans: if is_first { most_spans } else { 0 },
            });
            match &mut outcome {
                Ok(outcome) if is_first => {
                    *timeline.lock() = (std::mem::take(&mut outcome.spans), outcome.containers)
                }
                Err(_) if !variants[at].is_extra => next.store(work.len(), Ordering::Relaxed),
                _ => {}
            }
            summaries[at].lock().add(seed, outcome);
        }
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(worker))));

    let mut runs = Vec::new();
    for (variant, trial) in variants.iter().zip(&trials) {
        let summary = summaries[twin_of(variant)].lock();
        let run = trial
            .as_ref()
            .map_err(String::clone)
            .and_then(|_| summary.to_run(variant, &setting.workload(true)));
        match run {
            Ok(run) => runs.push(run),
            Err(error) if variant.is_extra => {
                setting.notes.push(format!("{} is left out: {error}", describe(variant)))
            }
            Err(error) if runs.is_empty() => return Err(anyhow!(error)),
            Err(error) => return Err(anyhow!("under {}, {error}", variant.scheduler.name())),
        }
    }
    let mut ignored = ignored_by_all(&Vec::from_iter(trials.iter().flatten()));
    ignored.extend(setting.ignored.clone());
    let (spans, containers) = timeline.into_inner();
    Ok(Trials {
        runs,
        first_machines: first.machines.clone(),
        spans,
        containers,
        ignored: Vec::from_iter(ignored),
    })
}

/// The settings that no trial reads, though some may not have been shown them.
fn ignored_by_all(trials: &[&Trial]) -> BTreeSet<String> {
    let lists: Vec<BTreeSet<&String>> =
        trials.iter().map(|trial| trial.scheduler.ignored().iter().collect()).collect();
    let was_shown = |trial: &Trial, name: &str| match name.ends_with(" in fair-scheduler.xml") {
        true => trial.scheduler.kind() == SchedulerKind::Fair,
        false => trial.labelled || !is_about_labels(name),
    };
    let is_read = |name: &String| {
        trials.iter().zip(&lists).any(|(trial, list)| was_shown(trial, name) && !list.contains(name))
    };
    lists.iter().flatten().filter(|name| !is_read(name)).map(|&name| name.clone()).collect()
}

fn prepare(setting: &Setting, variant: &Variant) -> Result<Trial> {
    let labelled = variant.labels != Some(false);
    let machines = setting.machines(variant.cluster, labelled);
    let scheduler = setting.scheduler(variant.scheduler, &machines, labelled)?;
    Ok(Trial { machines, scheduler, layout: Layout::Weighted(variant.held.clone()), labelled })
}

fn describe(variant: &Variant) -> String {
    match variant.labels {
        _ if variant.is_today => "The run on today's nodes".into(),
        Some(false) => format!("The run under {}, without labels,", variant.scheduler.name()),
        _ => format!("The run under {}", variant.scheduler.name()),
    }
}
