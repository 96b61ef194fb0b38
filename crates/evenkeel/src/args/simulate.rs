//! The flags of `evenkeel simulate`.

use clap::Args;

#[derive(Args)]
pub struct SimulateArgs {}

#[derive(Args)]
pub struct ForecastArgs {}
