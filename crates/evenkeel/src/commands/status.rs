//! `evenkeel status`.

use anyhow::Result;

use crate::args::StatusArgs;
use crate::exit::Exit;
use crate::render::{View, status};
use crate::session::{Inputs, Session};
use crate::{files, output};

pub fn run(args: &StatusArgs) -> Result<Exit> {
    let mut inputs = Inputs::read(&args.cluster)?;
    inputs.settings.take_policy(&args.policy)?;
    inputs.settings.limit_bytes(None);
    let mut session = Session::open(&inputs)?;
    let plan = session.preview()?;
    let snapshot = &session.snapshot;
    if let Some(path) = &args.save {
        files::save(path, snapshot)?;
        output::log(&format!("Saved the snapshot as {}.", path.display()));
    }
    if args.output.json {
        output::json(&status::document(snapshot, &plan))?;
    } else {
        output::page(&status::page(&View::of(snapshot, args.output.all), &plan))?;
    }
    Ok(Exit::Done)
}
