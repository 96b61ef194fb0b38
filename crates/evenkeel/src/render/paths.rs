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
    /// The most that any node holds, over its target. It rests on no model.
    fullest_against_target: f64,
}

pub fn scans<'a>(snapshot: &Snapshot, plan: &'a Plan) -> Vec<PathScan<'a>> {
    if plan.sets.is_empty() {
        return Vec::new();
    }
    let scanners = Scanners::new(snapshot, &Figures::of(snapshot), plan.options.scan_rate);
    let scans = (0..).zip(&plan.sets).filter(|(_, set)| set.blocks > 0).map(|(at, set)| {
        let shares = plan.shares().filter(|it| it.lane.blocks == BlockSet::Set(at));
        let of_target =
            |it: &Share| it.used_bytes as f64 / it.target_bytes.max(set.largest_replica_bytes).max(1) as f64;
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
            fullest_against_target: shares.map(of_target).fold(0.0, f64::max),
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
        Right("FULLEST"),
    ]);
    for scan in scans {
        table.row(vec![
            scan.name.to_owned(),
            scan.files.to_string(),
            human::bytes(scan.bytes),
            human::duration(scan.scan_seconds),
            human::duration(scan.best_seconds),
            format!("{:.2}", scan.scan_against_best),
            format!("{:.2}", scan.fullest_against_target),
        ]);
    }
    table.write(page);
    page.line(
        "Scan times are modelled. FULLEST is the most that any node holds of the path, over its target.",
    );
    page.gap();
}
