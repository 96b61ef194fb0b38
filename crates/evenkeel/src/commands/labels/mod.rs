//! `evenkeel labels`.

mod apply;
mod audit;
mod change;
mod forecast;
mod revert;
mod suggest;

use anyhow::Result;
pub use audit::audit;
use evenkeel_hadoop::config::WebAddress;
use evenkeel_hadoop::yarn::ResourceManager;

use crate::args::labels::{LabelsArgs, LabelsCommand};
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::source;

pub fn run(args: &LabelsArgs) -> Result<Exit> {
    match &args.command {
        LabelsCommand::Suggest(args) => suggest::run(args),
        LabelsCommand::Apply(args) => apply::run(args),
        LabelsCommand::Revert(args) => revert::run(args),
    }
}

/// `None` for a saved cluster, and where nothing names one.
fn resource_manager(inputs: &Inputs, given: &[WebAddress]) -> Result<Option<ResourceManager>> {
    if inputs.is_modelled() {
        return Ok(None);
    }
    Ok(ResourceManager::open(&inputs.source.hadoop, &source::login(&inputs.settings), given)?)
}
