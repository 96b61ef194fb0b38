//! How fast `evenkeel status --path` lists files from an idle NameNode, and the memory that it takes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use evenkeel_lab::{GIB, Lab, MIB, Node, Spec, StandIns};

use crate::measure::{Measured, sample_process};

const NODES: u64 = 60;
const BLOCK: u64 = 128 * MIB;
const FILES_PER_FOLDER: usize = 100;
/// Peak memory can be read only while a process lives.
const POLL: Duration = Duration::from_millis(2);

#[derive(Args)]
pub struct Options {
    /// The program to measure, from `cargo build --release`
    #[arg(long, value_name = "PATH", default_value = "target/release/evenkeel")]
    evenkeel: PathBuf,
    /// About this many files, each of one block with three replicas
    #[arg(long, value_name = "COUNT", default_value_t = 300_000, value_parser = clap::value_parser!(u64).range(1000..=3_000_000))]
    files: u64,
}

pub fn run(options: &Options) -> Result<()> {
    let used = options.files * 3 / NODES * (BLOCK + BLOCK / 128);
    let node = |i| Node::new(format!("node{i}"), 2 * used).used(used).rack(format!("/r{}", i % 3)).limit(GIB);
    let path = |file: usize| match file % 2 {
        0 => format!("/data/flat/f{file}"),
        _ => format!("/data/tree/d{}/f{file}", file / 2 / FILES_PER_FOLDER),
    };
    eprintln!("creating {} files on {NODES} stand-in DataNodes", options.files);
    let stand_ins =
        StandIns::start_with_files(&Spec::new().block_size(BLOCK).nodes((0..NODES).map(node)), 1, path)?;
    let status = |args: &[&str]| {
        // The first of two runs warms the NameNode up.
        time_status(stand_ins.lab(), &options.evenkeel, args)?;
        time_status(stand_ins.lab(), &options.evenkeel, args)
    };
    let (plain, all) = (status(&[])?, stand_ins.blocks());
    println!(
        "Beyond a plain status, which took {:.2} s and {} MiB:",
        plain.seconds_to_exit,
        plain.peak_memory_bytes / MIB
    );
    println!(
        "{:12}{:>10}{:>10}{:>14}{:>16}{:>16}",
        "Path", "Files", "Seconds", "CPU seconds", "Files a second", "Bytes a block"
    );
    for (path, files) in [("/data/flat", all.div_ceil(2)), ("/data/tree", all / 2), ("/data", all)] {
        let scan = status(&["--path", path])?;
        let (seconds, cpu) =
            (scan.seconds_to_exit - plain.seconds_to_exit, scan.cpu_seconds - plain.cpu_seconds);
        let bytes = scan.peak_memory_bytes.saturating_sub(plain.peak_memory_bytes) as f64 / files as f64;
        println!("{path:12}{files:10}{seconds:10.2}{cpu:14.2}{:16.0}{bytes:16.1}", files as f64 / seconds);
    }
    Ok(())
}

fn time_status(lab: &Lab, evenkeel: &Path, args: &[&str]) -> Result<Measured> {
    let mut command = Command::new(evenkeel);
    command.args(["status", "--json"]).args(args).envs(lab.client_env()?);
    let (start, mut run, tool) = (Instant::now(), Measured::default(), lab.spawn(&mut command)?);
    while sample_process(tool.id(), &mut run)? {
        std::thread::sleep(POLL);
    }
    run.seconds_to_exit = start.elapsed().as_secs_f64();
    tool.wait()?.success().map(|_| run)
}
