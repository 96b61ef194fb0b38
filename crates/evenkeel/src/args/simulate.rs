//! The flags of `evenkeel simulate`, and those that it shares with `plan`.

use std::fmt;
use std::path::PathBuf;

use clap::{Args, value_parser};
use evenkeel_core::Policy;
use evenkeel_sim::workload::Spec;
use evenkeel_sim::yarn::SchedulerKind;

use super::serve::HtmlArgs;
use super::{ClusterArgs, OutputArgs, PolicyArgs};

const MAX_SEEDS: u64 = 1000;

#[derive(Args)]
pub struct SimulateArgs {
    /// current, or a policy's name; may be repeated [default: all four]
    #[arg(long, value_name = "current|POLICY", value_delimiter = ',', value_parser = layout)]
    pub layout: Vec<LayoutName>,
    /// May be repeated [default: the cluster's; with no --layout or --labels either, all three]
    #[arg(long, value_name = "fifo|capacity|fair", value_delimiter = ',', value_parser = scheduler)]
    pub scheduler: Vec<SchedulerKind>,
    /// Run with the nodes' labels, or without; may be repeated [default: both]
    #[arg(long, value_name = "with|without", value_delimiter = ',', value_parser = labels)]
    pub labels: Vec<bool>,
    /// Draw the first run's containers by node, as SVG
    #[arg(long, value_name = "FILE")]
    pub timeline: Option<PathBuf>,
    #[command(flatten)]
    pub html: HtmlArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub forecast: ForecastArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub policy: PolicyArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Forecast")]
pub struct ForecastArgs {
    /// wordcount, grep or terasort, with a size as in grep:200GB; a .jhist file, a folder of them, a
    /// JobHistory server's address, or `history` for the cluster's own; or an SLS, Rumen or SWIM trace. Options follow, as in
    /// ,queue=etl,label=gpu,at=5m. May be repeated [default: a scan]
    #[arg(long, value_name = "W")]
    pub workload: Vec<Spec>,
    /// Run the workload this many times, each with other block places and heartbeats [default: 3, or 1
    /// for a very large workload]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_SEEDS))]
    pub seeds: Option<u64>,
    /// yarn-site.xml, capacity-scheduler.xml, fair-scheduler.xml or mapred-site.xml, or their folder; may
    /// be repeated [default: the cluster's configuration folder]
    #[arg(long, value_name = "PATH")]
    pub yarn_conf: Vec<PathBuf>,
    /// These labels lend their idle nodes to unlabelled jobs
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    pub non_exclusive: Vec<String>,
    /// What if the nodes in this node table joined?
    #[arg(long, value_name = "FILE")]
    pub add_nodes: Vec<PathBuf>,
    /// What if these nodes left? a,b,c or @FILE
    #[arg(long, value_name = "LIST")]
    pub remove_nodes: Vec<String>,
    /// What if this rack left? May be repeated
    #[arg(long, value_name = "RACK", value_delimiter = ',')]
    pub remove_rack: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LayoutName {
    Current,
    /// What balancing under the policy would leave.
    Of(Policy),
}

impl fmt::Display for LayoutName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Of(policy) = self { policy.name() } else { "current" })
    }
}

fn layout(text: &str) -> Result<LayoutName, &'static str> {
    if text.eq_ignore_ascii_case("current") {
        return Ok(LayoutName::Current);
    }
    text.parse().map(LayoutName::Of).map_err(|_| "choose current, capability, node-features or utilization")
}

fn scheduler(text: &str) -> Result<SchedulerKind, &'static str> {
    let named = SchedulerKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text));
    named.ok_or("choose fifo, capacity or fair")
}

fn labels(text: &str) -> Result<bool, &'static str> {
    match text.to_lowercase().as_str() {
        "with" => Ok(true),
        "without" => Ok(false),
        _ => Err("choose with or without"),
    }
}
