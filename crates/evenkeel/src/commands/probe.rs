//! `evenkeel probe`.

use anyhow::{Result, bail};

use crate::args::probe::ProbeArgs;
use crate::exit::Exit;

pub fn run(_: &ProbeArgs) -> Result<Exit> {
    bail!("this release has no `probe` yet")
}
