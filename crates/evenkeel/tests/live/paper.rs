//! The paper's nine nodes under each policy.

use std::fmt::Write;

use anyhow::Result;
use evenkeel_lab::{Census, KIB, Lab, MIB, Node, NodeReport, Spec};

use crate::clusters::{THRESHOLD, assert_even, lock_exists};
use crate::scratch::{PAPER, nodes, number};
use crate::shell::{Shell, node};

/// What stands for one of the paper's gigabytes.
const UNIT: f64 = 256.0 * KIB as f64;
const LIMIT: u64 = 37 * MIB;
const CEILING: f64 = 0.85;

/// Host, rack, capacity, used, cores, GHz, memory and its GHz.
fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    PAPER.lines().skip(1).map(|line| line.split(',').collect())
}

fn figure(cell: &str) -> f64 {
    cell.trim_end_matches(" GB").parse().unwrap()
}

fn start() -> Result<Lab> {
    let node = |row: Vec<&str>| {
        let [capacity, used] = [row[2], row[3]].map(|cell| (figure(cell) * UNIT) as u64);
        Node::new(row[0].to_lowercase(), capacity).rack(row[1]).used(used).limit(LIMIT)
    };
    Spec::new().block_size(128 * KIB).nodes(rows().map(node)).start()
}

fn with_table(lab: &Lab) -> Result<Shell<'_>> {
    let mut table = String::from("host,cores,cpu_ghz,memory,memory_ghz\n");
    for row in rows() {
        writeln!(table, "{},{}", row[0].to_lowercase(), row[4..].join(","))?;
    }
    let shell = Shell::of(lab)?;
    shell.folder.write("nodes.csv", table);
    Ok(shell)
}

/// Returns the NameNode's report.
fn assert_finished(lab: &Lab, shell: &Shell, before: &Census, again: &str) -> Result<Vec<NodeReport>> {
    let moved = lab.assert_unharmed(before).moved_since(before);
    let copies = lab.total_replaced()? as usize;
    // A later pass may move a replica on.
    assert!(
        moved > 0 && (moved..=moved + moved / 20).contains(&copies),
        "{copies} copies moved {moved} replicas"
    );
    assert!(lab.fsck_healthy()? && !lock_exists(lab)?);
    shell.run_idle(again)?.exits(0).says("Nothing was moved");
    lab.report()
}

/// Shares the bytes by weight, and shares again what would pass a node's ceiling.
fn shares(report: &[NodeReport], weights: &[f64]) -> Vec<f64> {
    let used: f64 = report.iter().map(|node| node.used as f64).sum();
    let at = |level: f64| -> Vec<f64> {
        report
            .iter()
            .zip(weights)
            .map(|(node, weight)| (level * weight).min(CEILING * node.capacity as f64))
            .collect()
    };
    let mut level = 0.0;
    for _ in 0..100 {
        level += (used - at(level).iter().sum::<f64>()) / weights.iter().sum::<f64>();
    }
    at(level)
}

#[test]
fn capability_follows_the_processors() -> Result<()> {
    let lab = start()?;
    let (shell, before) = (with_table(&lab)?, lab.census()?);
    let line = "balance --nodes nodes.csv";
    shell.run(line)?.exits(0).says("Done.").fits_100_columns();
    let report = assert_finished(&lab, &shell, &before, line)?;
    let speeds: Vec<_> = rows().map(|row| figure(row[4]) * figure(row[5])).collect();
    for (node, share) in report.iter().zip(shares(&report, &speeds)) {
        let points = 100.0 * (node.used as f64 - share) / node.capacity as f64;
        assert!(points.abs() <= THRESHOLD, "{} is {points} points from its share", node.name);
        assert!(node.percent_used() <= 100.0 * CEILING, "{node:?}");
    }
    Ok(())
}

#[test]
fn node_features_ends_inside_the_bands_of_its_plan() -> Result<()> {
    let lab = start()?;
    let (shell, before) = (with_table(&lab)?, lab.census()?);
    let flags = "--policy node-features --nodes nodes.csv";
    let plan = shell.json(&format!("plan {flags}"), 0)?;
    shell.run(&format!("balance {flags}"))?.exits(0);
    let on_paper = shell.folder.json("plan --policy node-features --cluster paper.csv");
    let report = assert_finished(&lab, &shell, &before, &format!("balance {flags}"))?;
    for (listed, on_paper) in report.iter().zip(nodes(&on_paper)) {
        let planned = node(&plan, &listed.name);
        assert!((number(planned, "weight") - number(on_paper, "weight")).abs() < 0.01, "{planned}");
        let [low, high] = ["low_bytes", "high_bytes"].map(|key| number(&planned["shares"][0], key));
        assert!((low..=high).contains(&(listed.used as f64)), "{listed:?} against {planned}");
    }
    Ok(())
}

#[test]
fn utilization_is_shown_planned_and_applied() -> Result<()> {
    let lab = start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    let status = shell.json("status", 0)?;
    assert_eq!(status["balanced"], false);
    for listed in lab.report()? {
        let shown = node(&status, &listed.name);
        assert_eq!((&shown["rack"], &shown["uuid"]), (&listed.rack.into(), &listed.uuid.into()));
        assert_eq!([&shown["capacity_bytes"], &shown["used_bytes"]], [listed.capacity, listed.used]);
        assert_eq!(shown["balance_limit"], LIMIT);
        assert!(number(&shown["hardware"]["cores"], "value") >= 1.0);
        assert_eq!(shown["hardware"]["cores"]["source"], "reported");
        assert!(shown["hardware"]["cpu_ghz"].is_null());
    }
    shell.run_idle("status")?.exits(0).says("37 MB/s").fits_100_columns();

    shell.run_idle("plan --policy utilization --save plan.json")?.exits(0).says("evenkeel apply plan.json");
    shell.run("apply plan.json")?.exits(0);
    assert_even(assert_finished(&lab, &shell, &before, "balance --policy utilization")?, THRESHOLD);
    assert_eq!(shell.json("status", 0)?["balanced"], true);
    Ok(())
}
