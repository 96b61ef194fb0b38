//! The flags of `evenkeel labels`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use evenkeel_core::labels::{Shares, check_name};
use evenkeel_hadoop::config::WebAddress;

use super::{ClusterArgs, LimitArgs, OutputArgs, values};

#[derive(Args)]
pub struct LabelsArgs {
    #[command(subcommand)]
    pub command: LabelsCommand,
}

#[derive(Subcommand)]
pub enum LabelsCommand {
    /// Propose labels for the nodes whose processors or memory stand out, and change nothing
    Suggest(SuggestArgs),
    /// Add labels, open them to queues, bring their data, and then give them to nodes
    Apply(ApplyArgs),
    /// Put labels, queues and path rules back as they were before the first apply
    Revert(ChangeArgs),
}

/// What every `labels` command takes.
#[derive(Args)]
pub struct CommonArgs {
    #[command(flatten)]
    pub output: OutputArgs,
    /// A ResourceManager's web address, such as http://rm1:8088; may be repeated [default: yarn-site.xml]
    #[arg(long, value_name = "URL")]
    pub resource_manager: Vec<WebAddress>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

#[derive(Args)]
pub struct SuggestArgs {
    /// Write the suggestion to this file, for `evenkeel labels apply`
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// The label for nodes whose processors stand out
    #[arg(long, value_name = "NAME", default_value = "high_cpu", value_parser = label)]
    pub cpu_label: String,
    /// The label for nodes whose memory stands out
    #[arg(long, value_name = "NAME", default_value = "high_mem", value_parser = label)]
    pub memory_label: String,
    /// A node stands out with this many times what the median node has
    #[arg(long, value_name = "N", default_value = "1.5", value_parser = ratio)]
    pub ratio: f64,
    /// Job history to forecast the gain from: a .jhist file, a folder, or a JobHistory server's address
    #[arg(long, value_name = "X")]
    pub history: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct ChangeArgs {
    /// Show the steps, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Wait up to this long, such as 10m, for jobs that would lose their label, and for an edit of
    /// capacity-scheduler.xml
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub wait: Option<Duration>,
    /// Overwrite labels and queue settings that someone else has changed meanwhile
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

#[derive(Args)]
pub struct ApplyArgs {
    /// A file from `evenkeel labels suggest --save`. The flags add to it
    #[arg(value_name = "FILE", required_unless_present_any = ["label", "share", "queues", "read_on"])]
    pub suggestion: Option<PathBuf>,
    /// Give these hosts a label, such as high_cpu=dn1,dn2; may be repeated
    #[arg(long, value_name = "LABEL=HOSTS", value_parser = hosts)]
    pub label: Vec<(String, Vec<String>)>,
    /// Keep this label's nodes for the jobs that ask for it, even when idle; may be repeated
    #[arg(long, value_name = "LABEL", value_parser = label)]
    pub exclusive: Vec<String>,
    /// Open a label to these queues only, such as high_cpu=etl:60,adhoc:40; may be repeated [default: to all,
    /// shared as the unlabelled nodes are]
    #[arg(long, value_name = "LABEL=QUEUE:PERCENT,..", value_parser = shares_of_label)]
    pub share: Vec<(String, Shares)>,
    /// Share the unlabelled nodes anew, such as etl:70,adhoc:30, and create the queues that are missing
    #[arg(long, value_name = "QUEUE:PERCENT,..", value_parser = shares)]
    pub queues: Option<Shares>,
    /// Keep a replica of each block under a path in a label's partition, such as high_cpu=/data/logs; may be
    /// repeated
    #[arg(long, value_name = "LABEL=PATH", value_parser = path)]
    pub read_on: Vec<(String, String)>,
    /// No move takes a node past this percent of its capacity [default: 85]
    #[arg(long, value_name = "PERCENT", value_parser = values::ceiling)]
    pub ceiling: Option<f64>,
    /// Move a block's only copy even to a DataNode that does not sync it to disk
    #[arg(long)]
    pub move_only_copies: bool,
    #[command(flatten)]
    pub change: ChangeArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

fn label(text: &str) -> Result<String, String> {
    check_name(text).map(|()| text.to_owned())
}

fn ratio(text: &str) -> Result<f64, String> {
    values::number_in(text, 1.1..=100.0)
}

fn labelled<'a>(text: &'a str, example: &str) -> Result<(String, &'a str), String> {
    let parts = text.split_once('=').filter(|(_, rest)| items(rest).next().is_some());
    let (name, rest) = parts.ok_or(format!("write it as high_cpu={example}"))?;
    Ok((label(name.trim())?, rest))
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn hosts(text: &str) -> Result<(String, Vec<String>), String> {
    labelled(text, "dn1,dn2").map(|(label, list)| (label, items(list).map(str::to_owned).collect()))
}

fn path(text: &str) -> Result<(String, String), String> {
    let (label, path) = labelled(text, "/data/logs")?;
    Ok((label, values::hdfs_path(path)?))
}

fn shares_of_label(text: &str) -> Result<(String, Shares), String> {
    let (label, list) = labelled(text, "etl:60,adhoc:40")?;
    Ok((label, shares(list)?))
}

fn shares(list: &str) -> Result<Shares, String> {
    let mut shares = Shares::default();
    for item in items(list) {
        let (queue, percent) = item.split_once(':').unwrap_or((item, "100"));
        let percent = values::number_in(percent.trim_end_matches('%'), 0.0..=100.0)?;
        *shares.0.entry(queue.trim().to_owned()).or_default() += percent;
    }
    shares.validate().map(|()| shares).map_err(|problem| format!("the shares {problem}"))
}
