//! `evenkeel status`.

use anyhow::Result;
use evenkeel_hadoop::yarn;

use crate::args::StatusArgs;
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::measuring::Measurement;
use crate::render::{View, status};
use crate::session::Session;
use crate::{files, html, output, source};

pub fn run(args: &StatusArgs) -> Result<Exit> {
    let mut inputs = Inputs::read(&args.cluster)?;
    inputs.settings.take_policy(&args.policy)?;
    inputs.settings.limit_bytes(None);
    let measurement = Measurement::asked_for(args, &inputs)?;
    let mut session = Session::open(&inputs)?;
    let typed_labels = session.snapshot.nodes.iter().map(|node| node.label.clone()).collect();
    if !inputs.is_modelled() {
        yarn::add_facts(&inputs.source.hadoop, &source::login(&inputs.settings), &mut session.snapshot);
    }
    if let Some(measurement) = measurement {
        measurement.take(&inputs, &mut session.snapshot)?;
        measurement.save(&session.snapshot, typed_labels)?;
    }
    let plan = session.preview()?;
    let snapshot = &session.snapshot;
    if let Some(path) = &args.save {
        files::save(path, snapshot)?;
        output::log(&format!("Saved the snapshot as {}.", path.display()));
    }
    let view = View::of(snapshot, args.output.all);
    html::status(&args.html, &view, &plan)?;
    if args.output.json {
        output::json(&status::document(snapshot, &plan))?;
    } else {
        output::page(&status::page(&view, &plan))?;
    }
    Ok(Exit::Done)
}
