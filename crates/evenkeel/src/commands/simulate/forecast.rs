//! The forecast in a plan.

use anyhow::Result;
use evenkeel_core::forecast::{Forecast, PlannedData};
use evenkeel_core::{Plan, Snapshot};
use evenkeel_sim::yarn::SchedulerKind;

use super::setting::Setting;
use super::trials;
use super::variants::Variant;
use crate::args::simulate::{ForecastArgs, LayoutName};
use crate::inputs::Inputs;
use crate::render::simulate::Run;

/// A plan, and the cluster that it is for.
pub type Planned<'a> = (&'a Snapshot, &'a Plan);

/// For a scan, by formula. `today` is the cluster as it really is, beside a what-if.
pub fn of_scan((cluster, plan): Planned, today: Option<Planned>) -> Forecast {
    let today_seconds = today.map(|(cluster, plan)| Forecast::of_scan(cluster, plan).before_seconds);
    Forecast { today_seconds, ..Forecast::of_scan(cluster, plan) }
}

/// The user's own workload, ready to run in the model.
pub struct OwnWorkload(Setting);

impl OwnWorkload {
    /// `None` if there is none.
    pub fn read(args: &ForecastArgs, inputs: &Inputs, today: &mut Snapshot) -> Result<Option<Self>> {
        (!args.workload.is_empty()).then(|| Setting::read(args, inputs, today).map(Self)).transpose()
    }

    /// With notes for the user.
    pub fn forecast(
        self,
        args: &ForecastArgs,
        (cluster, plan): Planned,
        today: Option<Planned>,
    ) -> Result<(Forecast, Vec<String>)> {
        let Self(mut setting) = self;
        Setting::check_labels(&args.non_exclusive, cluster)?;
        let scheduler = setting.own_scheduler()?;
        let data = PlannedData::of(cluster, plan);
        let before = Variant {
            cluster,
            is_today: false,
            layout: LayoutName::Current,
            held: data.before,
            bytes_to_move: 0,
            scheduler,
            labels: Some(scheduler == SchedulerKind::Capacity),
            is_extra: false,
        };
        let after = Variant { held: data.after, ..before.clone() };
        let today = today.map(|(cluster, plan)| {
            let held = PlannedData::of(cluster, plan).before;
            Variant { cluster, is_today: true, held, is_extra: true, ..before.clone() }
        });
        let variants: Vec<Variant> = [before, after].into_iter().chain(today).collect();
        let trials = trials::run(&mut setting, &variants, 0)?;

        let time = |run: &Run| (run.job_seconds.mean, run.bottleneck.clone());
        let (before, after) = (&trials.runs[0], &trials.runs[1]);
        let subject = match before.jobs.len() {
            1 => setting.workload_name,
            _ => format!("the mean job ({})", setting.workload_name),
        };
        let mut forecast = Forecast::new(subject, time(before), time(after), trials.first_machines.assumed);
        forecast.gain_expected &= after.is_clearly_faster_than(before);
        forecast.today_seconds = trials.runs.get(2).map(|today| today.job_seconds.mean);
        if !trials.ignored.is_empty() {
            setting.notes.push(format!("The model ignores these settings: {}.", trials.ignored.join(", ")));
        }
        Ok((forecast, setting.notes))
    }
}
