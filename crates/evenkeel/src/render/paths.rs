//! How long a scan of each path takes as its blocks lie, against the best layout.

use evenkeel_core::forecast::{Figures, Scanners};
use evenkeel_core::{BlockSet, NodePlan, Plan, Share, Snapshot, human};
use serde::Serialize;

use super::Page;
use super::table::Column::{Left, Right};
use super::table::Table;

#[derive(Serialize)]
pub struct PathScan<'a> {
    /// `None` for the files that are in use by their age.
    path: Option<&'a str>,
    #[serde(skip)]
    name: &'a str,
    files: u64,
    blocks: u64,
    bytes: u64,
    /// Always true: the times are the formula's.
    modelled: bool,
    scan_seconds: f64,
    /// With every node at its target, or as it lies if that is no better.
    best_seconds: f64,
    scan_against_best: f64,
}

pub fn scans<'a>(snapshot: &Snapshot, plan: &'a Plan) -> Vec<PathScan<'a>> {
    if plan.sets.is_empty() {
        return Vec::new();
    }
    let scanners = Scanners::new(snapshot, &Figures::of(snapshot), plan.options.scan_rate);
    let scans = (0..).zip(&plan.sets).map(|(at, set)| {
        let seconds = |bytes: fn(&Share) -> u64| {
            let held = |node: &NodePlan| {
                node.shares.iter().filter(|it| it.lane.blocks == BlockSet::Set(at)).map(bytes).sum()
            };
            scanners.time(&plan.nodes.iter().map(held).collect::<Vec<u64>>(), &set.makeup).seconds
        };
        let scan_seconds = seconds(|share| share.used_bytes);
        let best_seconds = seconds(|share| share.target_bytes).min(scan_seconds);
        PathScan {
            path: set.path.as_deref(),
            name: set.name(),
            files: set.files,
            blocks: set.blocks,
            bytes: set.bytes,
            modelled: true,
            scan_seconds,
            best_seconds,
            scan_against_best: if best_seconds > 0.0 { scan_seconds / best_seconds } else { 1.0 },
        }
    });
    scans.collect()
}

pub fn write(page: &mut Page, scans: &[PathScan]) {
    if scans.is_empty() {
        return;
    }
    let mut table = Table::new(&[
        Left("PATH"),
        Right("FILES"),
        Right("SIZE"),
        Right("SCAN"),
        Right("AT BEST"),
        Right("RATIO"),
    ]);
    for scan in scans {
        table.row(vec![
            scan.name.to_owned(),
            scan.files.to_string(),
            human::bytes(scan.bytes),
            human::duration(scan.scan_seconds),
            human::duration(scan.best_seconds),
            format!("{:.2}", scan.scan_against_best),
        ]);
    }
    table.write(page);
    page.line("Scan times are modelled.");
    page.gap();
}
