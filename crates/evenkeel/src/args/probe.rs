//! The flags of `evenkeel probe` and of `evenkeel status --measure`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{HadoopArgs, values};

#[derive(Args)]
pub struct ProbeArgs {
    /// Hadoop's configuration folder on this machine [default: HADOOP_CONF_DIR, /etc/hadoop/conf]
    #[arg(long, value_name = "FOLDER")]
    pub cluster: Option<PathBuf>,
    /// The name that the cluster knows this machine by [default: dfs.datanode.hostname, or its own]
    #[arg(long, value_name = "NAME")]
    pub host: Option<String>,
    /// Time this folder's disk; may be repeated [default: dfs.datanode.data.dir]
    #[arg(long, value_name = "FOLDER")]
    pub volume: Vec<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub hadoop: HadoopArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
pub struct MeasureArgs {
    /// Time reads from the DataNodes' disks, and save a node table for --nodes in FILE
    #[arg(long, value_name = "FILE")]
    pub measure: Option<Option<PathBuf>>,
    /// Start no timing after this long; nodes left over take the speed of like machines [default: 3m]
    #[arg(long, value_name = "DURATION", requires = "measure", value_parser = values::timeout)]
    pub measure_for: Option<Duration>,
}
