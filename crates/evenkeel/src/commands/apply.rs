//! `evenkeel apply`.

use anyhow::{Context, Result};
use evenkeel_core::{Plan, Stored};

use crate::args::ApplyArgs;
use crate::exit::Exit;
use crate::files::{self, MAX_INPUT_BYTES};
use crate::inputs::Inputs;
use crate::progress::Meter;
use crate::session::Session;
use crate::signals;

pub fn run(args: &ApplyArgs) -> Result<Exit> {
    let text = files::read_text(&args.plan, MAX_INPUT_BYTES)?;
    let mut plan = Plan::from_json(&text).with_context(|| args.plan.display().to_string())?;
    drop(text);
    let mut inputs = Inputs::read(&args.cluster)?;
    let settings = &mut inputs.settings;
    settings.take_limits(&args.limits);
    plan.options.max_bytes = plan.options.max_bytes.into_iter().chain(settings.run.max_bytes).min();
    settings.plan = plan.options.clone();
    settings.limit_bytes(plan.options.max_bytes);

    let mut session = Session::open_unchecked(&inputs)?;
    signals::catch()?;
    let report = session.apply(&plan, &mut Meter::new(inputs.is_modelled()))?;
    super::balance::conclude(&report, &session.snapshot, inputs.is_modelled(), &args.output)
}
