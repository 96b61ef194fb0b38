//! `evenkeel plan`.

use anyhow::Result;
use evenkeel_core::forecast::ForecastPlan;
use evenkeel_core::{Plan, Stored};

use super::simulate::forecast::{self, OwnWorkload};
use super::simulate::what_if;
use crate::args::{PlanArgs, Typed};
use crate::exit::Exit;
use crate::render::{self, View};
use crate::session::{Session, paced};
use crate::{files, html, output};

pub fn run(args: &PlanArgs, typed: &Typed) -> Result<Exit> {
    let inputs = super::balance::inputs(&args.balance)?;
    let change = what_if::read(&args.forecast, &inputs)?;
    let mut session = Session::open(&inputs)?;
    let todays_plan = session.preview()?;
    let mut today = session.snapshot;
    let workload = OwnWorkload::read(&args.forecast, &inputs, &mut today)?;

    let changed = change.map(|change| change.apply(&today)).transpose()?;
    let (cluster, mut plan, todays_plan) = match &changed {
        Some(cluster) => {
            (cluster, paced(Plan::new(cluster, &todays_plan.options), &inputs.settings), Some(todays_plan))
        }
        None => (&today, todays_plan, None),
    };
    let beside = todays_plan.as_ref().map(|plan| (&today, plan));
    let (forecast, notes) = match workload {
        Some(workload) => workload.forecast(&args.forecast, (cluster, &plan), beside)?,
        None => (forecast::of_scan((cluster, &plan), beside), Vec::new()),
    };
    plan.notes.extend(notes);
    let document = ForecastPlan { plan, forecast };

    if let Some(path) = &args.save {
        files::save(path, &document)?;
        output::log(&format!("Saved the plan as {}.", path.display()));
    }
    let view = View::of(cluster, args.balance.output.all);
    html::plan(&args.html, &view, &document.plan, &document.forecast)?;
    if args.balance.output.json {
        output::json(&document.labelled())?;
    } else {
        let next = match &args.save {
            _ if changed.is_some() => None,
            Some(path) => Some(typed.repeated_as("apply", Some(&path.to_string_lossy()))),
            None => Some(typed.repeated_as("balance", None)),
        };
        output::page(&render::plan::page(&view, &document, next.as_deref(), inputs.is_modelled()))?;
    }
    Ok(Exit::Done)
}
