//! The flags of `evenkeel publish` and `evenkeel generate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use evenkeel_core::Policy;

use super::{ClusterArgs, OutputArgs, values};

#[derive(Args)]
pub struct PublishArgs {
    /// capability, node-features or utilization [default: capability]
    #[arg(long)]
    pub policy: Option<Policy>,
    /// No block is drawn by weight to a node past this percent of its capacity [default: 85]
    #[arg(long, value_name = "PERCENT", value_parser = values::ceiling, allow_negative_numbers = true)]
    pub ceiling: Option<f64>,
    /// The plugin ignores the weights after this long [default: 7d]
    #[arg(long, value_name = "TIME", value_parser = values::timeout)]
    pub valid_for: Option<Duration>,
    /// Show each node's share, and publish nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Withdraw the weights, so that blocks are placed by default again
    #[arg(long, conflicts_with_all = ["policy", "ceiling", "valid_for", "dry_run"])]
    pub remove: bool,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

#[derive(Args)]
pub struct GenerateArgs {
    /// The folder in which to make man/ and completions/
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
}
