//! The flags of `evenkeel serve`.

use clap::Args;

#[derive(Args)]
pub struct ServeArgs {}
