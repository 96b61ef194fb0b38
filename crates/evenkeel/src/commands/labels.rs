//! `evenkeel labels`.

use anyhow::{Result, bail};

use crate::args::labels::LabelsArgs;
use crate::exit::Exit;

pub fn run(_: &LabelsArgs) -> Result<Exit> {
    bail!("this release has no `labels` yet")
}
