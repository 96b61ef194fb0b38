//! The flags of `evenkeel labels`.

use clap::Args;

#[derive(Args)]
pub struct LabelsArgs {}
