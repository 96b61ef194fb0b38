//! `--pace auto` against Hadoop's balancer at fixed limits, beside a reader that comes and goes.

mod reader;
mod report;
mod trial;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use evenkeel_lab::{DEFAULT_VERSION, GIB, KIB, Lab, MIB, Network, Node, Spec, Speeds, wait_for};

use self::reader::Reading;
use self::report::Results;
use self::trial::{Trial, watch};
use crate::bench::hadoop_balancer;
use crate::shapes::SCALE;
use crate::testbed::{Testbed, WithDataNodes};

const FAST: Speeds = Speeds { disk: 640 * KIB, link: 1280 * KIB };
const SLOW: Speeds = Speeds { disk: 160 * KIB, link: 320 * KIB };
/// Names, speeds and MiB used. One host of each kind has lately joined, so each kind both gives and takes.
const HOSTS: [(&str, Speeds, u64); 6] = [
    ("fast1", FAST, 30),
    ("fast2", FAST, 30),
    ("fast3", FAST, 3),
    ("slow1", SLOW, 30),
    ("slow2", SLOW, 30),
    ("slow3", SLOW, 3),
];
const CAPACITY: u64 = 40 * MIB;
/// The limit that evenkeel finds, and must put back: 10 MiB/s before scaling.
const OWN_LIMIT: u64 = 80 * KIB;
/// Only a run that is stuck takes this long.
const EVENKEEL_SECONDS: f64 = 900.0;
const LIMITS_TO_TRY: usize = 3;
/// Each limit aims this far past the estimate, so that the limits tried fall on both sides of it.
const OVERSHOOT: f64 = 1.15;
/// Below the least, the throttle's bursts outlast a visit; above the most, the disks are the limit.
const LIMIT_RANGE: (f64, f64) = (4.0 * KIB as f64, FAST.disk as f64);

#[derive(Args)]
pub struct Options {
    /// The program to measure, from `cargo build --release`
    #[arg(long, value_name = "PATH", default_value = "target/release/evenkeel")]
    evenkeel: PathBuf,
    /// Run Hadoop's balancer at these limits, separated by commas, in place of a search
    #[arg(long, value_name = "KIB/S", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    limits: Vec<u32>,
    /// Cut each run of Hadoop's balancer short after this long. The reader's cycle takes 90
    #[arg(long, value_name = "SECONDS", default_value_t = 180, value_parser = clap::value_parser!(u32).range(90..))]
    cut_after: u32,
    /// Print JSON on standard output, and the table on standard error
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        options.evenkeel.is_file(),
        "there is no program at {}; run `cargo build --release`, or pass --evenkeel",
        options.evenkeel.display()
    );
    Network::isolate_process(false)?;
    eprintln!("starting and filling {} hosts", HOSTS.len());
    let mut testbed = start()?;
    let lab = testbed.lab();

    eprintln!("running the reader alone");
    let alone = lab.limit_hosts(|| reader::alone(lab))?;
    let evenkeel = run_evenkeel(lab, options, &alone)?;
    let harm = testbed.harm()?;
    let mut results = Results { alone, evenkeel, hadoop: Vec::new() };
    while let Some(limit) = next_limit(options, &results) {
        testbed.reset()?;
        results.hadoop.push(run_hadoop(testbed.lab(), limit, options, &results.alone)?);
    }
    results.hadoop.sort_by_key(|trial| trial.limit);
    if options.json {
        eprintln!("{}", results.render());
        println!("{}", serde_json::to_string_pretty(&results)?);
    } else {
        println!("{}", results.render());
    }
    ensure!(harm.is_empty(), "evenkeel harmed the data: {}", harm[0]);
    Ok(())
}

fn start() -> Result<WithDataNodes> {
    let network = Network::new(HOSTS.map(|(name, speeds, _)| (name.to_owned(), speeds)))?;
    let node = |(name, _, used)| Node::new(name, CAPACITY).used(used * MIB).limit(OWN_LIMIT).own_jvm();
    let spec = Spec::new().version(DEFAULT_VERSION).default_timings().network(network);
    // This makes packets 4 KiB. At 64 KiB, each of a balancer's many moves would burst far past a low limit.
    let spec = spec.set("dfs.datanode.transferTo.allowed", false);
    WithDataNodes::start(spec.nodes(HOSTS.map(node)), MIB)
}

fn run_evenkeel(lab: &Lab, options: &Options, alone: &Reading) -> Result<Trial> {
    eprintln!("running evenkeel");
    let table = lab.temp_dir()?.join("nodes.csv");
    let row =
        |(name, Speeds { disk, link }, _)| format!("{name},{} KiB/s,{} KiB/s\n", disk / KIB, link / KIB);
    fs::write(&table, "host,disk_speed,network_speed\n".to_owned() + &HOSTS.map(row).concat())?;
    let mut command = Command::new(&options.evenkeel);
    command.args(["balance", "--pace", "auto", "--policy", "utilization", "--nodes"]).arg(table);
    command.envs(lab.client_env()?);
    lab.limit_hosts(|| {
        let (trial, tool) = watch(lab, None, EVENKEEL_SECONDS, alone, || lab.spawn(&mut command))?;
        ensure!(!trial.was_cut, "evenkeel did not balance the hosts in {EVENKEEL_SECONDS} s");
        let output = tool.wait()?;
        eprint!("{}", output.errors);
        output.success().context("evenkeel failed")?;
        ensure!(has_limit(lab, OWN_LIMIT)?, "evenkeel did not put the DataNodes' limit back");
        Ok(trial)
    })
}

fn run_hadoop(lab: &Lab, limit: u64, options: &Options, alone: &Reading) -> Result<Trial> {
    eprintln!("running Hadoop's balancer at {} KiB/s", limit / KIB);
    lab.dfsadmin(&["-setBalancerBandwidth", &limit.to_string()])?.success()?;
    wait_for("the DataNodes to take the limit", || has_limit(lab, limit))?;
    let spawn = || hadoop_balancer(lab, SCALE, 10 * GIB, &[]);
    lab.limit_hosts(|| Ok(watch(lab, Some(limit), options.cut_after.into(), alone, spawn)?.0))
}

fn has_limit(lab: &Lab, limit: u64) -> Result<bool> {
    let limits = lab.node_names().iter().map(|name| lab.balance_limit(name)).collect::<Result<Vec<_>>>()?;
    Ok(limits.iter().all(|&shown| shown == limit))
}

/// Searches for the limit that costs the reader what evenkeel did, taking the cost to grow in step with it.
fn next_limit(options: &Options, Results { alone, evenkeel, hadoop }: &Results) -> Option<u64> {
    if !options.limits.is_empty() {
        return options.limits.get(hadoop.len()).map(|&limit| u64::from(limit) * KIB);
    }
    let ours = evenkeel.reader_loss;
    let estimate = match hadoop.last() {
        // Each of the two new hosts draws its limit from the others' disks.
        None => ours * alone.rate() / 2.0,
        Some(last) => {
            let step = (ours / last.reader_loss.max(f64::MIN_POSITIVE)).clamp(0.25, 4.0);
            last.limit? as f64 * step * if last.reader_loss <= ours { OVERSHOOT } else { 1.0 / OVERSHOOT }
        }
    };
    let limit = (estimate.clamp(LIMIT_RANGE.0, LIMIT_RANGE.1) / KIB as f64).round() as u64 * KIB;
    (hadoop.len() < LIMITS_TO_TRY && hadoop.iter().all(|trial| trial.limit != Some(limit))).then_some(limit)
}
