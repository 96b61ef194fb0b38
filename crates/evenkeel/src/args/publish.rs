//! The flags of `evenkeel publish`.

use clap::Args;

#[derive(Args)]
pub struct PublishArgs {}

#[derive(Args)]
pub struct GenerateArgs {}
