//! The flags of `hdfs balancer`.

use clap::{ArgGroup, Args, ValueEnum};

use super::{ClusterArgs, FilterArgs, values};

const HELP: &str = "\
Stand in for `hdfs balancer`, with its flags, output and exit codes

Usage: evenkeel balancer [OPTIONS]

  -policy datanode|blockpool  Even out each node, or each block pool on it [default: datanode]
  -threshold N                Points of capacity from the mean, 1 to 100 [default: 10]
  -include L, -exclude L      The nodes that take part, or that do not
  -source L, -excludeSource L The nodes that may give up blocks, or that may not
  -target L, -excludeTarget L The nodes that may take blocks, or that may not
  -blockpools A,B             Move only these block pools' blocks
  -idleiterations N           Exit after N passes that move nothing; -1 for never [default: 5]
  -runDuringUpgrade           Move blocks during an upgrade
  -asService                  Run again every dfs.balancer.service.interval
  -sortTopNodes               Accepted; the fullest nodes always go first
  -limitOverUtilizedNum N     Relieve at most N over-utilized nodes at a time
  -hotBlockTimeInterval MS    Prefer the blocks of files untouched for this long
  -D KEY=VALUE, -conf FILE, -fs URI
                              Hadoop's generic options

L is a comma list, or -f FILE. Flags ignore case. As in the other commands: --cluster X,
--config FILE, --principal NAME, --keytab FILE and --move-only-copies.
";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StockPolicy {
    Datanode,
    Blockpool,
}

#[derive(Args)]
#[command(override_help = HELP, allow_negative_numbers = true)]
#[command(group(ArgGroup::new("scope").args(["include", "exclude"])))]
#[command(group(ArgGroup::new("sources").args(["source", "exclude_source"])))]
#[command(group(ArgGroup::new("targets").args(["target", "exclude_target"])))]
pub struct StockArgs {
    #[arg(long, ignore_case = true, default_value = "datanode")]
    pub policy: StockPolicy,
    #[arg(long, default_value = "10", value_parser = |text: &str| values::number_in(text, 1.0..=100.0))]
    pub threshold: f64,
    #[arg(long, value_delimiter = ',')]
    pub blockpools: Vec<String>,
    #[arg(long, default_value = "5")]
    pub idle_iterations: i32,
    #[arg(long)]
    pub run_during_upgrade: bool,
    #[arg(long)]
    pub as_service: bool,
    #[arg(long = "sort-top-nodes")]
    _sort_top_nodes: bool,
    #[arg(long)]
    pub limit_over_utilized_num: Option<usize>,
    #[arg(long, default_value = "0")]
    pub hot_block_time_interval: i64,
    #[arg(long)]
    pub move_only_copies: bool,
    #[command(flatten)]
    pub filters: FilterArgs,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}
