//! What was typed, checked without reading any file or asking any cluster.

mod groups;
pub mod labels;
pub mod probe;
pub mod publish;
pub mod serve;
pub mod simulate;
mod stock;
mod typed;
pub mod values;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
pub use groups::{ClusterArgs, DataArgs, FilterArgs, HadoopArgs, LimitArgs, OutputArgs, PolicyArgs};
pub use stock::{StockArgs, StockPolicy};
pub use typed::Typed;

/// Puts a Hadoop cluster's data where its machines can use it.
#[derive(Parser)]
#[command(name = "evenkeel", version, max_term_width = 100, args_override_self = true)]
#[command(after_help = "Exit codes: 0 done, or stopped by a limit that you set; 1 failed; 2 wrong usage; \
                        3 fell short. `balancer` keeps Hadoop's.")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Balance nine unequal nodes in the model, and compare the policies
    Demo(DemoArgs),
    /// Show each node's hardware, use and target
    Status(StatusArgs),
    /// Show what balancing would move, and move nothing
    Plan(PlanArgs),
    /// Carry out a saved plan, unless the cluster has drifted
    Apply(ApplyArgs),
    /// Plan and move, in one go
    Balance(BalanceArgs),
    /// List the files that one lost node or rack would take with it
    Check(CheckArgs),
    /// Stand in for `hdfs balancer`, with its flags, output and exit codes
    Balancer(StockArgs),
    /// Show or change the standing rules about paths, which every run respects
    Rules(RulesArgs),
    /// Print this machine's row of the node table
    Probe(probe::ProbeArgs),
    /// Give the NameNode's plugin the weights to place new blocks by
    Publish(publish::PublishArgs),
    /// Forecast job times in the model, across layouts, schedulers and labels
    Simulate(simulate::SimulateArgs),
    /// Suggest, apply and revert YARN's node labels, with the data to match
    Labels(labels::LabelsArgs),
    /// Keep the cluster balanced, with a web page and metrics
    Serve(serve::ServeArgs),
    /// Write the man pages and shell completions
    #[command(hide = true)]
    Generate(publish::GenerateArgs),
}

#[derive(Args)]
pub struct DemoArgs {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub hadoop: HadoopArgs,
}

#[derive(Args)]
pub struct StatusArgs {
    #[command(flatten)]
    pub html: serve::HtmlArgs,
    /// Write the snapshot to this file, for a later --cluster
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub measuring: probe::MeasureArgs,
}

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    pub html: serve::HtmlArgs,
    /// Write the plan to this file, for `evenkeel apply`
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub balance: BalanceArgs,
    #[command(flatten)]
    pub forecast: simulate::ForecastArgs,
}

#[derive(Args)]
pub struct ApplyArgs {
    /// A file from `evenkeel plan --save`
    #[arg(value_name = "FILE")]
    pub plan: PathBuf,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

#[derive(Args)]
pub struct BalanceArgs {
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub html: serve::HtmlArgs,
    /// Check only under this path; may be repeated
    #[arg(long, value_name = "PATH", default_value = "/", value_parser = values::hdfs_path)]
    pub path: Vec<String>,
    /// Move replicas so that the files survive
    #[arg(long)]
    pub repair: bool,
    /// No repair takes a node past this percent of its capacity [default: 85]
    #[arg(long, value_name = "PERCENT", value_parser = values::ceiling)]
    pub ceiling: Option<f64>,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub filters: FilterArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

#[derive(Args)]
pub struct RulesArgs {
    /// From now on, spread this path by speed, even where space is short
    #[arg(long, value_name = "PATH", value_parser = values::hdfs_path)]
    pub hot: Vec<String>,
    /// From now on, move none of this path's blocks
    #[arg(long, value_name = "PATH", value_parser = values::hdfs_path)]
    pub leave: Vec<String>,
    /// Drop this path's rule
    #[arg(long, value_name = "PATH", value_parser = values::hdfs_path)]
    pub remove: Vec<String>,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}
