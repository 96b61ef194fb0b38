//! `evenkeel publish`.

use anyhow::{Result, bail};

use crate::args::publish::PublishArgs;
use crate::exit::Exit;

pub fn run(_: &PublishArgs) -> Result<Exit> {
    bail!("this release has no `publish` yet")
}
