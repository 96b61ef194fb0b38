//! `evenkeel labels suggest`.

use anyhow::{Result, ensure};
use evenkeel_core::labels::{Advice, AdviceOptions, Edits, Journal, Scene, Steps, Suggestion, YarnState};
use evenkeel_core::{Rules, Snapshot};
use evenkeel_hadoop::yarn::ResourceManager;
use evenkeel_mover as mover;

use super::forecast;
use crate::args::labels::SuggestArgs;
use crate::exit::{Exit, usage};
use crate::inputs::Inputs;
use crate::render::labels::Suggested;
use crate::{files, output};

pub fn run(args: &SuggestArgs) -> Result<Exit> {
    if args.cpu_label == args.memory_label {
        return Err(usage("--cpu-label and --memory-label are the same; give two names"));
    }
    let inputs = Inputs::read_machines(&args.common.cluster)?;
    let mut snapshot = match &inputs.source.saved {
        Some(snapshot) => snapshot.clone(),
        None => mover::observe(inputs.source.open(&inputs.settings)?.as_mut())?,
    };
    let yarn = super::resource_manager(&inputs, &args.common.resource_manager)?;
    let yarn = yarn.map(|yarn| observe(&yarn, &mut snapshot)).transpose()?;
    let seen = yarn.clone().unwrap_or_else(|| YarnState::as_saved_in(&snapshot));
    inputs.add_hardware(&mut snapshot)?;

    let mut options = AdviceOptions {
        cpu_label: args.cpu_label.clone(),
        memory_label: args.memory_label.clone(),
        ratio: args.ratio,
        held_back: Vec::new(),
    };
    let mut advice = Advice::new(&snapshot, &options);
    let history = args.history.clone().or_else(|| inputs.settings.data.history.clone());
    let forecast =
        history.map(|it| forecast::of_history(&it, &inputs, &mut snapshot, &advice, &options)).transpose()?;
    if let Some(forecast) = &forecast {
        options.held_back.clone_from(&forecast.held_back);
        advice = Advice::new(&snapshot, &options);
    }
    seen.note_labels(advice.suggestion.nodes.iter_mut());
    let queue_settings = queue_settings(&advice.suggestion, &seen, &mut snapshot);

    if let Some(path) = &args.save {
        files::save(path, &advice.suggestion)?;
        output::log(&format!("Saved the suggestion as {}.", path.display()));
    }
    let suggested = Suggested {
        advice: &advice,
        ratio: args.ratio,
        forecast: forecast.as_ref(),
        queue_settings: &queue_settings,
        queues_assumed: yarn.is_none(),
        saved_as: args.save.as_deref(),
        notes: &snapshot.notes,
    };
    if args.common.output.json {
        output::json(&suggested.document())?;
    } else {
        output::page(&suggested.page(args.common.output.all))?;
    }
    Ok(Exit::Done)
}

/// Leaves the snapshot with the machines that run a NodeManager, whether or not they run a DataNode.
fn observe(yarn: &ResourceManager, snapshot: &mut Snapshot) -> Result<YarnState> {
    let state = yarn.partitions()?;
    ensure!(state.managers.iter().any(|it| it.is_running), "no NodeManager is running; start them first");
    state.take_over(snapshot);
    if yarn.label_support().is_some_and(|support| !support.enabled) {
        snapshot
            .notes
            .push("Labels are switched off: set yarn.node-labels.enabled before you apply any.".into());
    }
    Ok(state)
}

fn queue_settings(suggestion: &Suggestion, yarn: &YarnState, snapshot: &mut Snapshot) -> Edits {
    let scene = Scene {
        yarn,
        hdfs: snapshot,
        rules: &Rules::default(),
        journal: &Journal::default(),
        resource_managers: &[],
        master_memory: 0,
        force: false,
    };
    Steps::to_apply(suggestion, &scene).map(|steps| steps.queue_settings).unwrap_or_else(|refusal| {
        snapshot.notes.push(format!("This could not be applied: {refusal}."));
        Edits::new()
    })
}
