//! `evenkeel labels revert`.

use anyhow::Result;
use evenkeel_core::labels::{Journal, Steps};

use super::change::{Change, Planned};
use crate::args::labels::ChangeArgs;
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::output;
use crate::render::labels::{Outcome, Progress, Verb};

pub fn run(args: &ChangeArgs) -> Result<Exit> {
    let inputs = Inputs::read(&args.common.cluster)?;
    let mut change = Change::open(&inputs, args)?;
    let planned = if change.journal()?.is_empty() { None } else { Some(change.plan(Steps::to_revert)?) };
    let progress = match &planned {
        _ if args.dry_run => Progress::Previewed,
        Some(planned) => carry_out(&mut change, planned)?,
        None => Progress::Done,
    };
    change.conclude(&Outcome {
        verb: Verb::Revert,
        progress,
        steps: planned.as_ref().map_or(&Steps::default(), |planned| &planned.steps),
        rules_change: planned.as_ref().is_some_and(|planned| planned.steps.rules != planned.rules),
        queues_in_file: planned.as_ref().is_some_and(|planned| planned.state.stored.is_none()),
        coverage: &[],
        report: None,
        notes: &[],
    })
}

/// Applying's steps, backwards. Blocks stay where they are, as safe there as anywhere.
fn carry_out(change: &mut Change, planned: &Planned) -> Result<Progress> {
    let steps = &planned.steps;
    change.replace_journal(&planned.journal, &steps.journal)?;
    change.map_hosts(steps)?;
    change.save_rules(planned)?;
    if !change.set_queues(planned)? {
        return Ok(Progress::AwaitingEdit);
    }
    for label in &steps.remove_labels {
        output::log(&format!("Removing the label {label}."));
        change.yarn.remove_label(label)?;
    }
    change.replace_journal(&steps.journal, &Journal::default())?;
    Ok(Progress::Done)
}
