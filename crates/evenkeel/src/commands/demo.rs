//! `evenkeel demo`: the paper's nine nodes, under each policy, in the model.

use anyhow::{Result, ensure};
use evenkeel_core::forecast::Forecast;
use evenkeel_core::{DEFAULT_SCAN_RATE, Plan, PlanOptions, Policy, Snapshot, speed};
use evenkeel_hadoop::config::Configuration;
use evenkeel_mover::{Report, RunSettings};
use evenkeel_sim::{ModelCluster, clusters};

use crate::args::DemoArgs;
use crate::exit::Exit;
use crate::output;
use crate::render::demo::{Demo, Trial};
use crate::source::{MODEL_SEED, Source};

pub fn run(args: &DemoArgs) -> Result<Exit> {
    let source = Source::new(Configuration::empty(), Some(clusters::paper()), &args.hadoop)?;
    let snapshot = &source.saved.unwrap_or_default();
    let trial = |policy| {
        let report = balance(snapshot, policy)?;
        let scan = scan_against_ideal(snapshot, report.after.nodes.iter().map(|node| node.used_bytes));
        let mut outcome = report.before.clone();
        for (node, after) in outcome.nodes.iter_mut().zip(&report.after.nodes) {
            node.planned_bytes = after.used_bytes;
        }
        Ok(Trial { forecast: Forecast::of_scan(snapshot, &outcome), report, scan })
    };
    let demo = Demo {
        snapshot,
        scan: scan_against_ideal(snapshot, snapshot.nodes.iter().map(|node| node.used())),
        trials: Policy::ALL.into_iter().rev().map(trial).collect::<Result<_>>()?,
    };
    if args.json {
        output::json(&demo.document())?;
    } else {
        output::page(&demo.page())?;
    }
    Ok(Exit::Done)
}

fn balance(snapshot: &Snapshot, policy: Policy) -> Result<Report> {
    let options = PlanOptions::under(policy);
    let mut cluster = ModelCluster::new(snapshot, MODEL_SEED);
    let mut planner = |now: &mut Snapshot, margin| {
        // The paper's nodes are equally busy.
        now.nodes.iter_mut().for_each(|node| node.connections = None);
        Ok(Plan::aiming_inside(now, &options, margin))
    };
    let report =
        evenkeel_mover::balance(&mut cluster, &options, &mut planner, &RunSettings::default(), &mut ())?;
    let harm = cluster.harm();
    ensure!(
        harm.is_empty(),
        "under {policy} the model saw a move do harm ({:?}); report this as a bug",
        harm[0]
    );
    Ok(report)
}

/// The time for every node to scan what it holds, over that time were data spread exactly by speed.
fn scan_against_ideal(snapshot: &Snapshot, held: impl Iterator<Item = u64>) -> f64 {
    let (mut slowest, mut all_bytes, mut all_speeds) = (0.0f64, 0.0, 0.0);
    for (node, bytes) in snapshot.nodes.iter().zip(held) {
        if let Some(speed) = speed(node, DEFAULT_SCAN_RATE) {
            slowest = slowest.max(bytes as f64 / speed);
            all_bytes += bytes as f64;
            all_speeds += speed;
        }
    }
    slowest / (all_bytes / all_speeds)
}
