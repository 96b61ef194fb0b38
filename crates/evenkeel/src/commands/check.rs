//! `evenkeel check`.

use anyhow::Result;
use evenkeel_core::outermost;
use evenkeel_mover::{self as mover, Ending, Findings, Interrupt};

use crate::args::CheckArgs;
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::progress::Meter;
use crate::render::check::{Checked, Repair};
use crate::render::labels::LabelFindings;
use crate::session::Session;
use crate::{html, output, settings, signals};

pub fn run(args: &CheckArgs) -> Result<Exit> {
    let mut inputs = Inputs::read(&args.cluster)?;
    inputs.settings.take_limits(&args.limits);
    let options = &mut inputs.settings.plan;
    options.ceiling = args.ceiling.unwrap_or(options.ceiling);
    options.filters = settings::strict_node_filters(&args.filters)?;
    let (paths, modelled) = (outermost(&args.path), inputs.is_modelled());

    let mut session = Session::open(&inputs)?;
    let (cluster, snapshot) = session.cluster()?;
    signals::catch()?;
    let mut meter = Meter::new(modelled);
    let (ending, findings, repair) = if args.repair {
        let report = mover::repair(cluster, &paths, &inputs.settings.plan, &inputs.settings.run, &mut meter)?;
        let mended = report.before.files.len().saturating_sub(report.after.files.len()) as u64;
        (report.ending, report.after, Some(Repair { files_mended: mended, tally: report.tally }))
    } else {
        let findings = Findings::under(cluster, snapshot, &paths, &meter)?;
        (if findings.files.is_empty() { Ending::Done } else { Ending::FellShort }, findings, None)
    };
    drop(meter);
    // An interrupted walk that has found nothing yet proves nothing.
    let ending = match ending {
        Ending::Done | Ending::FellShort if signals::interrupt() > Interrupt::None => Ending::Interrupted,
        ending => ending,
    };
    let labels = match ending {
        Ending::Interrupted | Ending::Failed(_) => LabelFindings::default(),
        _ => super::labels::audit(&inputs, &mut session, &paths),
    };
    let checked = Checked {
        snapshot: &session.snapshot,
        ending: &ending,
        findings: &findings,
        repair,
        labels,
        modelled,
    };
    let page = checked.page();
    html::check(&args.html, &page)?;
    if args.json {
        output::json(&checked.document())?;
    } else {
        output::page(&page)?;
    }
    Ok(match Exit::of_run(&ending) {
        Exit::Done if !findings.files.is_empty() => Exit::FellShort,
        exit => exit,
    })
}
