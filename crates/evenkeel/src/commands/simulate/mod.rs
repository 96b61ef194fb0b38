//! `evenkeel simulate`.

pub mod forecast;
mod setting;
mod summary;
mod trials;
mod variants;
pub mod what_if;
mod workloads;
mod yarn_files;

use anyhow::Result;

use self::setting::Setting;
use crate::args::simulate::SimulateArgs;
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::render::simulate::{Comparison, timeline};
use crate::session::Session;
use crate::{files, html, output};

pub fn run(args: &SimulateArgs) -> Result<Exit> {
    let mut inputs = Inputs::read(&args.cluster)?;
    inputs.settings.take_policy(&args.policy)?;
    let change = what_if::read(&args.forecast, &inputs)?;
    let mut session = Session::open(&inputs)?;
    let plan = session.preview()?;
    let mut today = session.snapshot;
    let mut setting = Setting::read(&args.forecast, &inputs, &mut today)?;
    let changed = change.map(|change| change.apply(&today)).transpose()?;
    let variants = variants::choose(args, &mut setting, &today, changed.as_ref(), &plan.options)?;

    let most_spans = if args.timeline.is_some() { timeline::MOST_SPANS } else { 0 };
    let trials = trials::run(&mut setting, &variants, most_spans)?;
    if let Some(path) = &args.timeline {
        let first = &trials.runs[0];
        files::save_text(
            path,
            &timeline::svg(first, &trials.first_machines, &trials.spans, trials.containers),
        )?;
        output::log(&format!("Saved the timeline as {}.", path.display()));
    }
    let comparison = Comparison {
        workload: setting.workload_name,
        nodes: trials.first_machines.nodes.iter().filter(|node| node.in_service).count(),
        seeds: setting.seeds,
        assumed: trials.first_machines.assumed,
        ignored_settings: trials.ignored,
        notes: [changed.unwrap_or(today).notes, setting.notes].concat(),
        runs: trials.runs,
    };
    let page = comparison.page(args.output.all);
    html::simulate(&args.html, &page, &comparison.charts())?;
    if args.output.json {
        output::json(&comparison.document())?;
    } else {
        output::page(&page)?;
    }
    Ok(Exit::Done)
}
