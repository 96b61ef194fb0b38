//! `evenkeel generate`.

use anyhow::{Result, bail};

use crate::args::publish::GenerateArgs;
use crate::exit::Exit;

pub fn run(_: &GenerateArgs) -> Result<Exit> {
    bail!("this release has no `generate` yet")
}
