//! `evenkeel balance`.

use anyhow::Result;
use evenkeel_core::Snapshot;
use evenkeel_mover::Report;

use crate::args::{BalanceArgs, OutputArgs};
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::progress::Meter;
use crate::render::{self, View};
use crate::session::Session;
use crate::{output, signals};

pub fn run(args: &BalanceArgs) -> Result<Exit> {
    let inputs = inputs(args)?;
    let mut session = Session::open(&inputs)?;
    session.sample_connections()?;
    signals::catch()?;
    let report = session.balance(&mut Meter::new(inputs.is_modelled()))?;
    conclude(&report, &session.snapshot, inputs.is_modelled(), &args.output)
}

pub(super) fn inputs(args: &BalanceArgs) -> Result<Inputs> {
    let mut inputs = Inputs::read(&args.cluster)?;
    inputs.settings.take_policy(&args.policy)?;
    inputs.settings.take_limits(&args.limits);
    Ok(inputs)
}

pub(super) fn conclude(report: &Report, first: &Snapshot, modelled: bool, args: &OutputArgs) -> Result<Exit> {
    if args.json {
        output::json(&render::run::document(report, first, modelled))?;
    } else {
        output::page(&render::run::page(&View::of(first, args.all), report, modelled))?;
    }
    Ok(Exit::of_run(&report.ending))
}
