//! The flags of `evenkeel probe`.

use clap::Args;

#[derive(Args)]
pub struct ProbeArgs {}
