//! The model against real Hadoop. With `--nocapture`, this prints each job's error.

use std::collections::BTreeMap;

use evenkeel_core::speeds::median;
use evenkeel_sim::jobs::{Costs, Job, Outcome, Role, calibrate};

use crate::lab_runs::{RealJob, Run};

/// Chosen before any run was looked at. The rest are held out.
const CALIBRATION: [&str; 2] = ["large-slow-disks.hadoop.word-count.1", "one-replica.path.tera-sort.1"];
/// Held out, but their errors were known when the model was last changed. Later runs are a clean check.
const SEEN: [&str; 20] = [
    "equal-disks.balance.word-count.1",
    "equal-disks.by-speed.word-count.1",
    "equal-disks.hadoop.word-count.1",
    "equal-disks.node-features.word-count.1",
    "equal-disks.path.word-count.1",
    "large-slow-disks.balance.word-count.1",
    "large-slow-disks.by-speed.word-count.1",
    "large-slow-disks.cut.word-count.1",
    "large-slow-disks.node-features.word-count.1",
    "large-slow-disks.path.word-count.1",
    "one-replica.balance.word-count.1",
    "one-replica.balance.word-count.2",
    "one-replica.by-speed.word-count.1",
    "one-replica.by-speed.word-count.2",
    "one-replica.hadoop.tera-sort.1",
    "one-replica.hadoop.word-count.1",
    "one-replica.hadoop.word-count.2",
    "one-replica.node-features.word-count.1",
    "one-replica.node-features.word-count.2",
    "one-replica.path.word-count.1",
];
const SEEDS: u64 = 25;
/// One time is a clear winner if the other is longer by this much.
const CLEAR: f64 = 1.15;

/// Of one job. Modelled times are medians over the seeds.
struct Comparison<'a> {
    run: &'a str,
    job: usize,
    real: f64,
    modelled: f64,
    /// With both times counted from the first task's start.
    error_in_tasks: f64,
    /// The error that chance alone gives: how far a seed's time usually lies from the median.
    chance: f64,
}

impl Comparison<'_> {
    fn error(&self) -> f64 {
        self.modelled / self.real - 1.0
    }

    /// Its name's first parts: the cluster, layout, workload and placement.
    fn named(&self, parts: usize) -> Vec<&str> {
        self.run.split('.').take(parts).filter(|&part| part != "again").collect()
    }

    fn is_close(&self, all: &[Self]) -> bool {
        let repeats = || all.iter().filter(|other| other.named(5) == self.named(5) && other.job == self.job);
        self.error().abs() <= 0.15
            || repeats().any(|other| other.real <= self.modelled)
                && repeats().any(|other| other.real >= self.modelled)
    }
}

fn middle(figures: impl Iterator<Item = f64>) -> f64 {
    median(figures).unwrap_or(f64::NAN)
}

/// All that is taken from the calibration runs.
#[derive(Debug)]
struct Learned<'a> {
    costs_by_kind: BTreeMap<&'a str, Costs>,
    cores_used: f64,
}

/// Start-up belongs to the lab, and the costs of a byte to the kind of job.
fn learn(runs: &[Run]) -> Learned<'_> {
    let chosen: Vec<&Run> = runs.iter().filter(|run| CALIBRATION.contains(&run.name.as_str())).collect();
    let (history, machines) = (|run: &&Run| run.jobs[0].history(), chosen[0].machines());
    let Costs { master_start, task_start, .. } =
        calibrate(&chosen.iter().map(history).collect::<Vec<_>>(), &machines);
    let own = |run| Costs { master_start, task_start, ..calibrate(&[history(run)], &machines) };
    Learned {
        costs_by_kind: chosen.iter().map(|run| (run.jobs[0].kind.as_str(), own(run))).collect(),
        cores_used: chosen.iter().map(|run| run.cores_used).sum::<f64>() / chosen.len() as f64,
    }
}

fn compare<'a>(run: &'a Run, learned: &Learned) -> Vec<Comparison<'a>> {
    let jobs: Vec<Job> =
        run.jobs.iter().map(|real| run.job(real, learned.costs_by_kind[real.kind.as_str()])).collect();
    let mut cluster = run.cluster(learned.cores_used);
    let with_seed = |seed| {
        cluster.seed = seed;
        cluster.try_run(&jobs).unwrap()
    };
    let outcomes: Vec<Outcome> = (0..SEEDS).map(with_seed).collect();
    let comparison = |(job, real): (usize, &RealJob)| {
        let times = || outcomes.iter().map(|outcome| outcome.jobs[job].seconds());
        let in_tasks = |outcome: &Outcome| {
            let first = outcome.spans.iter().find(|span| span.job == job && span.role == Role::Map).unwrap();
            outcome.jobs[job].finish_seconds - first.start_seconds
        };
        let modelled = middle(times());
        Comparison {
            run: &run.name,
            job,
            real: real.seconds(),
            modelled,
            error_in_tasks: middle(outcomes.iter().map(in_tasks)) / real.seconds_in_tasks() - 1.0,
            chance: middle(times().map(|time| (modelled / time - 1.0).abs())),
        }
    };
    run.jobs.iter().enumerate().map(comparison).collect()
}

struct Score {
    median_error: f64,
    part_close: f64,
    part_ranked_alike: f64,
}

/// Prints the score too.
fn score(title: &str, all: &[Comparison], counts: impl Fn(&str) -> bool) -> Score {
    let jobs: Vec<&Comparison> = all.iter().filter(|one| counts(one.run)).collect();
    let percent = |figure: fn(&Comparison) -> f64| 100.0 * middle(jobs.iter().map(|one| figure(one).abs()));
    let close = jobs.iter().filter(|one| one.is_close(all)).count();
    let pairs = jobs.iter().flat_map(|a| jobs.iter().map(move |b| (a, b)));
    let clear: Vec<_> = pairs.filter(|(a, b)| a.named(1) == b.named(1) && a.real * CLEAR < b.real).collect();
    let reversed: Vec<_> =
        clear.iter().filter(|(a, b)| a.modelled >= b.modelled).map(|(a, b)| (a.run, b.run)).collect();
    let median_error = percent(|one| one.error());
    println!(
        "{title}: {} jobs; median error {median_error:.1}%, from the first task {:.1}%, by chance {:.1}%; {close} close; of {} clear pairs, reversed: {reversed:?}",
        jobs.len(),
        percent(|one| one.error_in_tasks),
        percent(|one| one.chance),
        clear.len(),
    );
    Score {
        median_error: median_error / 100.0,
        part_close: close as f64 / jobs.len() as f64,
        part_ranked_alike: 1.0 - reversed.len() as f64 / clear.len() as f64,
    }
}

/// Ranks the layouts of each cluster and workload by their medians over the placements, where there are
/// several: one run's straggler can make a winner. Returns the clear pairs, and those that the model reverses.
fn rank_layouts(all: &[Comparison]) -> (usize, Vec<String>) {
    let mut layouts: BTreeMap<_, Vec<&Comparison>> = BTreeMap::new();
    for one in all.iter().filter(|one| !CALIBRATION.contains(&one.run) && one.named(5).len() == 4) {
        layouts.entry((one.named(3), one.job)).or_default().push(one);
    }
    let medians: Vec<_> = (layouts.iter().filter(|(_, runs)| runs.len() > 1))
        .map(|((name, job), runs)| {
            let real = middle(runs.iter().map(|one| one.real));
            ((name[0], name[2], job), name[1], real, middle(runs.iter().map(|one| one.modelled)))
        })
        .collect();
    let (mut clear, mut reversed) = (0, Vec::new());
    for (case, winner, real, modelled) in &medians {
        for (_, loser, _, other) in medians.iter().filter(|it| it.0 == *case && real * CLEAR < it.2) {
            clear += 1;
            reversed.extend((modelled >= other).then(|| format!("{case:?}: {winner} before {loser}")));
        }
    }
    println!("Layouts by their medians: of {clear} clear pairs, reversed: {reversed:?}");
    (clear, reversed)
}

#[test]
fn job_times_stay_near_those_of_real_hadoop() {
    let runs = Run::all();
    let learned = learn(&runs);
    let all: Vec<Comparison> = runs.iter().flat_map(|run| compare(run, &learned)).collect();
    println!("{learned:.2?}\n{:50} {:>6} {:>8} {:>7} {:>8}", "run", "real", "modelled", "error", "in tasks");
    for one @ &Comparison { run, real, modelled, .. } in &all {
        let note = [(&CALIBRATION[..], "calibration"), (&SEEN, "seen")]
            .into_iter()
            .find(|(names, _)| names.contains(&run));
        let (error, in_tasks) = (100.0 * one.error(), 100.0 * one.error_in_tasks);
        println!(
            "{run:50} {real:6.0} {modelled:8.0} {error:+6.1}% {in_tasks:+7.1}%  {}",
            note.map_or("", |note| note.1)
        );
    }
    score("Clean check", &all, |run| !CALIBRATION.contains(&run) && !SEEN.contains(&run));
    let held_out = score("Held out", &all, |run| !CALIBRATION.contains(&run));
    let (clear, reversed) = rank_layouts(&all);
    assert!(runs.len() >= 20);
    assert!(held_out.median_error <= 0.05 && held_out.part_close >= 0.9);
    // The aim is that none is reversed. These bounds only keep the model from getting worse.
    assert!(held_out.part_ranked_alike >= 0.95 && clear >= 10 && reversed.len() * 10 <= clear);
}
