//! `evenkeel plan`.

use anyhow::Result;
use evenkeel_core::Stored;

use crate::args::{PlanArgs, Typed};
use crate::exit::Exit;
use crate::render::{self, View};
use crate::session::Session;
use crate::{files, output};

pub fn run(args: &PlanArgs, typed: &Typed) -> Result<Exit> {
    let inputs = super::balance::inputs(&args.balance)?;
    let mut session = Session::open(&inputs)?;
    let plan = session.preview()?;
    if let Some(path) = &args.save {
        files::save(path, &plan)?;
        output::log(&format!("Saved the plan as {}.", path.display()));
    }
    if args.balance.output.json {
        output::json(&plan.labelled())?;
    } else {
        let next = match &args.save {
            Some(path) => typed.repeated_as("apply", Some(&path.to_string_lossy())),
            None => typed.repeated_as("balance", None),
        };
        let view = View::of(&session.snapshot, args.balance.output.all);
        output::page(&render::plan::page(&view, &plan, &next, inputs.is_modelled()))?;
    }
    Ok(Exit::Done)
}
