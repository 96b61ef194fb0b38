//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use evenkeel_core::Policy;

use super::values;

#[derive(Args)]
pub struct OutputArgs {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    /// Show every node, however many there are
    #[arg(long)]
    pub all: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// An hdfs:// address, a configuration folder, a snapshot, a report, a JMX page or a node table
    /// [default: HADOOP_CONF_DIR]
    #[arg(long, value_name = "X")]
    pub cluster: Option<PathBuf>,
    /// A node table that adds to or overrides the hardware that the cluster reports
    #[arg(long, value_name = "FILE")]
    pub nodes: Option<PathBuf>,
    /// The settings file [default: EVENKEEL_CONFIG, ./evenkeel.toml, /etc/evenkeel/evenkeel.toml]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The Kerberos principal to log in as
    #[arg(long, value_name = "NAME")]
    pub principal: Option<String>,
    /// The keytab to log in with [default: the ticket cache]
    #[arg(long, value_name = "FILE")]
    pub keytab: Option<PathBuf>,
    #[command(flatten)]
    pub hadoop: HadoopArgs,
}

/// Hadoop's generic options.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct HadoopArgs {
    /// Set one of Hadoop's keys
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = values::definition)]
    pub define: Vec<(String, String)>,
    /// Read this Hadoop configuration file too; also -conf
    #[arg(long, value_name = "FILE")]
    pub conf: Vec<PathBuf>,
    /// Set fs.defaultFS; also -fs
    #[arg(long, value_name = "URI")]
    pub fs: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Targets")]
pub struct PolicyArgs {
    /// capability, node-features or utilization [default: capability]
    #[arg(long)]
    pub policy: Option<Policy>,
    /// How far from its target a node may stay: points of its capacity, or under node-features or --path
    /// percent of its target [default: 10]
    #[arg(long, value_name = "N", value_parser = values::threshold, allow_negative_numbers = true)]
    pub threshold: Option<f64>,
    /// No move takes a node past this percent of its capacity [default: 85]
    #[arg(long, value_name = "PERCENT", value_parser = values::ceiling, allow_negative_numbers = true)]
    pub ceiling: Option<f64>,
    /// Move only these block pools' blocks
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    pub blockpools: Vec<String>,
    /// Balance each block pool by itself, not only their sum
    #[arg(long)]
    pub each_pool: bool,
    /// Move a block's only copy even to a DataNode that does not sync it to disk
    #[arg(long)]
    pub move_only_copies: bool,
    #[command(flatten)]
    pub data: DataArgs,
    #[command(flatten)]
    pub filters: FilterArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Data (a PATH may be repeated)")]
pub struct DataArgs {
    /// Spread this path's own blocks, and move others only to make room for them
    #[arg(long, value_name = "PATH", value_parser = values::hdfs_path)]
    pub path: Vec<String>,
    /// Spread this path's own blocks by speed, and balance the rest too
    #[arg(long, value_name = "PATH", value_parser = values::hdfs_path)]
    pub hot: Vec<String>,
    /// Move none of this path's blocks
    #[arg(long, value_name = "PATH", value_parser = values::hdfs_path)]
    pub leave: Vec<String>,
    /// Where fast nodes are short of space, files written or read this recently get it [default: 7d]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub hot_age: Option<Duration>,
    /// A NameNode's audit log, which shows the folders that were read
    #[arg(long, value_name = "FILE")]
    pub audit_log: Vec<PathBuf>,
    /// Job history: a .jhist file, a folder of them, or a JobHistory server's address
    #[arg(long, value_name = "X")]
    pub history: Option<PathBuf>,
    /// Move HBase's blocks too, though its servers depend on local ones
    #[arg(long)]
    pub move_hbase: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Nodes (LIST is a,b,c or @FILE)")]
pub struct FilterArgs {
    /// Only these nodes take part
    #[arg(long, value_name = "LIST")]
    pub include: Vec<String>,
    /// These nodes take no part
    #[arg(long, value_name = "LIST")]
    pub exclude: Vec<String>,
    /// Only these nodes give up blocks
    #[arg(long, value_name = "LIST")]
    pub source: Vec<String>,
    /// These nodes give up no blocks
    #[arg(long, value_name = "LIST")]
    pub exclude_source: Vec<String>,
    /// Only these nodes take blocks
    #[arg(long, value_name = "LIST")]
    pub target: Vec<String>,
    /// These nodes take no blocks
    #[arg(long, value_name = "LIST")]
    pub exclude_target: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// Stop after moving this much, such as 2TB
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub max_bytes: Option<u64>,
    /// Start no move after this long, such as 6h
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub max_time: Option<Duration>,
    /// Move no faster than this over the whole cluster, such as 500MB/s
    #[arg(long, value_name = "RATE", value_parser = values::rate)]
    pub max_rate: Option<u64>,
    /// With auto, raise the DataNodes' limit for the run, and pace each node by its hardware and its clients
    #[arg(long, value_name = "auto|off", value_parser = values::pace)]
    pub pace: Option<bool>,
    /// Move blocks during an upgrade, though their old replicas free no space until it is finalized
    #[arg(long)]
    pub run_during_upgrade: bool,
}
