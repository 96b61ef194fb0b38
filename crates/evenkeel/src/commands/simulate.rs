//! `evenkeel simulate`.

use anyhow::{Result, bail};

use crate::args::simulate::SimulateArgs;
use crate::exit::Exit;

pub fn run(_: &SimulateArgs) -> Result<Exit> {
    bail!("this release has no `simulate` yet")
}
