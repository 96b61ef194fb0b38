//! A real cluster to try evenkeel on, and the benchmark against Hadoop's balancer.

mod bench;
mod bound;
mod chart;
mod jobs;
mod measure;
mod pace;
mod paper;
mod scan;
mod shapes;
mod table;
mod testbed;
mod up;

use std::process::ExitCode;

use clap::Parser;

/// Real Hadoop daemons on this machine. Needs a JDK (17 or later) and Maven.
#[derive(Parser)]
#[command(name = "evenkeel-lab")]
enum Cli {
    /// Start a lopsided cluster to try evenkeel on, until Ctrl-C
    Up,
    /// Run Hadoop's balancer and evenkeel from the same state, and compare them
    Bench(bench::Options),
    /// Draw the output of `bench --json` as SVG, on standard output
    Chart { results: std::path::PathBuf },
    /// Compare --pace auto with fixed limits, on slow hosts that a reader shares. Needs root and iproute2
    BenchPace(pace::Options),
    /// Time real MapReduce jobs after each balancer, on hosts of unequal speed. Needs root and iproute2
    BenchJobs(jobs::Options),
    /// Time `evenkeel status --path` on many files, and weigh its memory
    BenchScan(scan::Options),
}

fn main() -> ExitCode {
    let result = match Cli::parse() {
        Cli::Up => up::run(),
        Cli::Chart { results } => chart::run(&results),
        Cli::Bench(options) => bench::run(&options),
        Cli::BenchJobs(options) => jobs::run(&options),
        Cli::BenchScan(options) => scan::run(&options),
        Cli::BenchPace(options) => pace::run(&options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
