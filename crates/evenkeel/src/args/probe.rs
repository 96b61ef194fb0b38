//! The flags of `evenkeel probe` and of `evenkeel status --measure`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::values;

#[derive(Args)]
pub struct ProbeArgs {}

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
