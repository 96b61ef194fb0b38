//! One variant's outcomes over its seeds, summed up.

use std::collections::BTreeMap;

use evenkeel_sim::jobs::{Bottleneck, JobOutcome, Outcome, RunError, Workload};

use super::variants::Variant;
use crate::render::simulate::{JobTimes, MapLocality, Run, Spread};

/// By seed, so that the result does not depend on which thread ended first.
#[derive(Default)]
pub struct Summary(BTreeMap<u64, Result<Vec<JobOutcome>, RunError>>);

impl Summary {
    pub fn add(&mut self, seed: u64, outcome: Result<Outcome, RunError>) {
        self.0.insert(seed, outcome.map(|outcome| outcome.jobs));
    }

    pub fn to_run(&self, variant: &Variant, workload: &Workload) -> Result<Run, String> {
        let seeds = self.0.values().map(|outcome| outcome.as_deref().map_err(RunError::to_string));
        let seeds: Vec<&[JobOutcome]> = seeds.collect::<Result<_, _>>()?;
        let all = || seeds.iter().copied().flatten();
        if let Some((job, why)) = all().find_map(|job| Some((job, job.failure.as_ref()?))) {
            return Err(format!("job {} fails in the model: {why}", job.id));
        }
        let over_seeds =
            |figure: &dyn Fn(&[JobOutcome]) -> f64| spread(seeds.iter().map(|jobs| figure(jobs)));
        let first_submit = |jobs: &[JobOutcome]| spread(jobs.iter().map(|job| job.submit_seconds)).least;
        let job_times = |(place, job): (usize, &evenkeel_sim::jobs::Job)| {
            let outcomes = || seeds.iter().map(move |jobs| &jobs[place]);
            let mean = |figure: fn(&JobOutcome) -> f64| spread(outcomes().map(figure)).mean;
            JobTimes {
                id: job.id.clone(),
                queue: job.queue.clone(),
                submit_seconds: job.submit_seconds,
                start_seconds: mean(|job| job.start_seconds),
                finish_seconds: mean(|job| job.finish_seconds),
                seconds: spread(outcomes().map(JobOutcome::seconds)),
                waiting_seconds: mean(|job| job.waiting_seconds),
                locality: locality(outcomes()),
                bottleneck: bottleneck(outcomes()),
            }
        };
        Ok(Run {
            today: variant.is_today,
            layout: variant.layout.to_string(),
            scheduler: variant.scheduler.name(),
            labels: variant.labels,
            bytes_to_move: variant.bytes_to_move,
            job_seconds: over_seeds(&|jobs| spread(jobs.iter().map(JobOutcome::seconds)).mean),
            total_seconds: over_seeds(&|jobs| {
                spread(jobs.iter().map(|job| job.finish_seconds)).most - first_submit(jobs)
            }),
            waiting_seconds: spread(all().map(|job| job.waiting_seconds)).mean,
            locality: locality(all()),
            bottleneck: bottleneck(all()),
            jobs: workload.jobs.iter().enumerate().map(job_times).collect(),
        })
    }
}

fn spread(figures: impl Iterator<Item = f64>) -> Spread {
    let (mut count, mut sum, mut least, mut most) = (0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY);
    for figure in figures {
        (count, sum, least, most) = (count + 1.0, sum + figure, least.min(figure), most.max(figure));
    }
    Spread { mean: sum / count, least, most }
}

/// `None` if no map had input to be near.
fn locality<'a>(jobs: impl Iterator<Item = &'a JobOutcome>) -> Option<MapLocality> {
    let mut sums = [0.0; 3];
    for job in jobs {
        sums.iter_mut()
            .zip([job.node_local, job.rack_local, job.off_switch])
            .for_each(|(sum, maps)| *sum += f64::from(maps));
    }
    let all: f64 = sums.iter().sum();
    let [node, rack, off_switch] = sums.map(|maps| maps / all);
    (all > 0.0).then_some(MapLocality { node, rack, off_switch })
}

/// What held back the jobs that took the most time together.
fn bottleneck<'a>(jobs: impl Iterator<Item = &'a JobOutcome>) -> String {
    let mut seconds: BTreeMap<Bottleneck, f64> = BTreeMap::new();
    jobs.for_each(|job| *seconds.entry(job.bottleneck).or_default() += job.seconds());
    seconds.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default().0.to_string()
}
