//! Runs each tool on each shape, from the same state.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use evenkeel_lab::{Background, DEFAULT_VERSION, GIB, Lab, MIB, Protection, Security, Spec};
use serde::{Deserialize, Serialize};

use crate::bound::Bound;
use crate::measure::{Measured, measure};
use crate::shapes::Shape;
use crate::table;
use crate::testbed::{Testbed, WithDataNodes, WithStandIns};

#[derive(Args)]
pub struct Options {
    /// The clusters to balance
    #[arg(default_value = "paper")]
    shapes: Vec<Shape>,
    /// The tools to run, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "default,tuned,evenkeel")]
    tools: Vec<Tool>,
    /// The program to measure, from `cargo build --release`
    #[arg(long, value_name = "PATH", default_value = "target/release/evenkeel")]
    evenkeel: PathBuf,
    /// Run this many shapes side by side. The limits leave the processors mostly idle
    #[arg(long, default_value_t = 1, value_name = "N")]
    jobs: usize,
    /// The number of nodes in big-drift
    #[arg(long, value_name = "COUNT", default_value_t = 2000, value_parser = clap::value_parser!(u16).range(9..=10_000))]
    stand_ins: u16,
    /// Use Kerberos, with privacy and AES on every connection
    #[arg(long)]
    secure: bool,
    /// Print JSON on standard output, and the tables on standard error
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    /// Hadoop's balancer as it comes
    Default,
    /// Hadoop's balancer with 100 GiB a round, 20,000 threads and -sortTopNodes
    Tuned,
    /// evenkeel with --policy utilization
    Evenkeel,
}

#[derive(Serialize)]
pub struct ShapeResult {
    pub shape: Shape,
    pub secure: bool,
    /// What every byte figure is divided by.
    pub scale: u64,
    /// How many nodes there were, if they were stand-ins.
    pub stand_ins: Option<u16>,
    pub bound_seconds: f64,
    pub least_bytes: u64,
    pub runs: Vec<Run>,
}

#[derive(Serialize)]
pub struct Run {
    pub tool: Tool,
    #[serde(flatten)]
    pub measured: Measured,
    pub estimated_seconds: Option<f64>,
    pub time_over_bound: Option<f64>,
    pub time_over_evenkeel: Option<f64>,
    pub bytes_over_least: f64,
    /// The plan's estimate over the seconds to exit.
    pub estimate_over_time: Option<f64>,
    pub harm: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    ensure!(
        !options.tools.contains(&Tool::Evenkeel) || options.evenkeel.is_file(),
        "there is no program at {}; run `cargo build --release`, or pass --evenkeel",
        options.evenkeel.display()
    );
    let show = |text: String| if options.json { eprintln!("{text}") } else { println!("{text}") };
    let waiting = Mutex::new(options.shapes.iter());
    // A shape that fails must not cost the hours that the others took.
    let run_and_show = |&shape: &Shape| {
        let result = run_shape(shape, options).inspect(|result| show(table::render(result)));
        result.inspect_err(|error| eprintln!("{} failed: {error:#}", table::name(&shape))).ok()
    };
    let work =
        || std::iter::from_fn(|| waiting.lock().ok()?.next()).filter_map(run_and_show).collect::<Vec<_>>();
    let results: Vec<ShapeResult> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.max(1)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a shape panicked")).collect()
    });
    if results.len() > 1 {
        show(table::geometric_means(&results));
    }
    if options.json {
        println!("{}", serde_json::to_string_pretty(&serde_json::json!({ "shapes": results }))?);
    }
    ensure!(results.len() == options.shapes.len(), "not every shape could be run");
    let harmed =
        results.iter().flat_map(|result| &result.runs).find_map(|run| Some((run.tool, run.harm.first()?)));
    match harmed {
        Some((tool, finding)) => anyhow::bail!("{} harmed the data: {finding}", table::name(&tool)),
        None => Ok(()),
    }
}

fn run_shape(shape: Shape, options: &Options) -> Result<ShapeResult> {
    let mut nodes = shape.nodes(options.stand_ins.into());
    eprintln!("{}: starting and filling {} nodes", table::name(&shape), nodes.len());
    let spec = Spec::new().version(DEFAULT_VERSION).default_timings().nodes(nodes.clone());
    let spec = if options.secure { spec.secure(Security::new(Protection::Privacy)) } else { spec };
    let mut testbed: Box<dyn Testbed> = if shape.has_stand_ins() {
        Box::new(WithStandIns::start(spec, shape.file_size())?)
    } else {
        Box::new(WithDataNodes::start(spec, shape.file_size())?)
    };
    let disks = testbed.disks()?;
    for node in &mut nodes {
        (node.used, _) = disks[&node.name];
    }
    let bound = Bound::of(&nodes);

    let mut runs = Vec::new();
    for &tool in &options.tools {
        if !runs.is_empty() {
            testbed.reset()?;
        }
        eprintln!(
            "{}: running {}; the bound is {:.0} s",
            table::name(&shape),
            table::name(&tool),
            bound.seconds
        );
        let (measured, estimated_seconds) =
            run_tool(&*testbed, shape.scale(), &bound, tool, &options.evenkeel)?;
        runs.push(Run {
            tool,
            estimated_seconds,
            time_over_bound: measured.seconds_to_band.map(|seconds| seconds / bound.seconds),
            time_over_evenkeel: None,
            bytes_over_least: measured.bytes_moved as f64 / bound.least_bytes,
            estimate_over_time: estimated_seconds.map(|estimate| estimate / measured.seconds_to_exit),
            harm: testbed.harm()?,
            measured,
        });
    }
    let ours =
        runs.iter().find(|run| run.tool == Tool::Evenkeel).and_then(|run| run.measured.seconds_to_band);
    for run in &mut runs {
        run.time_over_evenkeel = run.measured.seconds_to_band.zip(ours).map(|(theirs, ours)| theirs / ours);
    }
    let (bound_seconds, least_bytes) = (bound.seconds, bound.least_bytes as u64);
    let (scale, stand_ins) = (shape.scale(), shape.has_stand_ins().then_some(options.stand_ins));
    Ok(ShapeResult { shape, secure: options.secure, scale, stand_ins, bound_seconds, least_bytes, runs })
}

/// What the run cost, and the seconds that the tool foretold.
fn run_tool(
    testbed: &dyn Testbed,
    scale: u64,
    bound: &Bound,
    tool: Tool,
    program: &Path,
) -> Result<(Measured, Option<f64>)> {
    let lab = testbed.lab();
    let env = lab.client_env()?;
    let evenkeel = |verb| {
        let mut command = Command::new(program);
        command.args([verb, "--cluster"]).arg(lab.conf_dir()).args(["--policy", "utilization", "--json"]);
        lab.spawn(command.envs(env.clone()))
    };
    let mut estimate = None;
    if tool == Tool::Evenkeel {
        let plan = evenkeel("plan")?.wait()?;
        let json: serde_json::Value = serde_json::from_str(&plan.text)
            .with_context(|| format!("`evenkeel plan` printed no plan: {}", plan.errors.trim()))?;
        estimate = json["estimated_seconds"].as_f64();
    }
    let (measured, output) = measure(testbed, bound, || match tool {
        Tool::Default => hadoop_balancer(lab, scale, 10 * GIB, &[]),
        Tool::Tuned => {
            hadoop_balancer(lab, scale, 100 * GIB, &["-Ddfs.balancer.moverThreads=20000", "-sortTopNodes"])
        }
        Tool::Evenkeel => evenkeel("balance"),
    })?;
    if output.code != 0 {
        let last_words = output.errors.lines().rfind(|line| !line.starts_with('\t')).unwrap_or_default();
        eprintln!("It exited with {}: {last_words}", output.code);
    }
    Ok((measured, estimate))
}

/// Hadoop's balancer, with its byte settings scaled like the cluster.
pub fn hadoop_balancer(lab: &Lab, scale: u64, bytes_a_round: u64, more: &[&str]) -> Result<Background> {
    let scaled = [
        ("max-size-to-move", bytes_a_round),
        ("getBlocks.size", 2 * GIB),
        ("getBlocks.min-block-size", 10 * MIB),
    ]
    .map(|(key, bytes)| format!("-Ddfs.balancer.{key}={}", bytes / scale));
    lab.spawn_balancer(&scaled.iter().map(String::as_str).chain(more.iter().copied()).collect::<Vec<_>>())
}
