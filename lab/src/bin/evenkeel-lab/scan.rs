//! How fast `evenkeel status --path` lists files from an idle NameNode, the memory that it takes,
//! and how fast it reads an audit log.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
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
const LOG_LINES: usize = 6_000_000;
/// The fast nodes cannot hold their share, which is when a log is read.
const TABLE: &str = "host,disk_speed\nnode*,100 MB/s\nnode1*,2 GB/s\n";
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

    let folder = stand_ins.lab().temp_dir()?;
    let [table, log] = ["nodes.csv", "hdfs-audit.log"].map(|name| folder.join(name).display().to_string());
    fs::write(&table, TABLE)?;
    let megabytes = write_log(&log, |line| path(line.wrapping_mul(7919) % all))? as f64 / MIB as f64;
    let without = status(&["--nodes", &table])?;
    let seconds =
        status(&["--nodes", &table, "--audit-log", &log])?.seconds_to_exit - without.seconds_to_exit;
    println!("An audit log of {megabytes:.0} MB adds {seconds:.2} s: {:.0} MB a second", megabytes / seconds);
    Ok(())
}

/// Every other line is an open, dated so that it counts as recent. Returns the log's size.
fn write_log(name: &str, path: impl Fn(usize) -> String) -> Result<u64> {
    let mut log = BufWriter::new(File::create(name)?);
    for line in 0..LOG_LINES {
        writeln!(
            log,
            "2999-01-01 00:{:02}:{:02},{:03} INFO FSNamesystem.audit: allowed=true\tugi=etl (auth:SIMPLE)\t\
             ip=/10.0.0.1\tcmd={}\tsrc={}\tdst=null\tperm=null\tproto=rpc",
            line / 100_000,
            line / 2000 % 50,
            line / 2 % 1000,
            ["open", "getfileinfo"][line % 2],
            path(line / 2),
        )?;
    }
    Ok(log.into_inner()?.metadata()?.len())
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
