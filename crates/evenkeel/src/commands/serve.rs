//! `evenkeel serve`.

use anyhow::{Result, bail};

use crate::args::serve::ServeArgs;
use crate::exit::Exit;

pub fn run(_: &ServeArgs) -> Result<Exit> {
    bail!("this release has no `serve` yet")
}
