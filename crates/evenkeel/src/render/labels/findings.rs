//! What is amiss with labels and their data.

use evenkeel_core::labels::{Mismatch, UnusablePartition};
use evenkeel_core::{Coverage, human};
use serde::Serialize;

use super::hosts;
use crate::render::Page;
use crate::render::table::Column::{Left, Right};
use crate::render::table::Table;

#[derive(Default, Serialize)]
pub struct LabelFindings {
    pub labelled_paths: Vec<Coverage>,
    pub unusable_partitions: Vec<UnusablePartition>,
    pub mismatched_rules: Vec<Mismatch>,
    /// What could not be checked.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl LabelFindings {
    pub fn write(&self, page: &mut Page) {
        coverage_table(page, &self.labelled_paths);
        if self.labelled_paths.iter().any(|path| path.blocks_outside > 0) {
            page.prose("Labelled jobs read the blocks outside remotely. `evenkeel balance` brings them in.");
        }
        for UnusablePartition { label, nodes, exclusive } in &self.unusable_partitions {
            let fate = if *exclusive { "stand idle" } else { "only run tasks that are lent to them" };
            page.gap();
            page.prose(&format!(
                "No queue can use {label}, so its nodes ({nodes}) {fate}. To open it: \
                 `evenkeel labels apply --share {label}=QUEUE:100`."
            ));
        }
        for Mismatch { label, only_in_rules, only_in_yarn } in &self.mismatched_rules {
            page.gap();
            page.prose(&format!("The data of {label} is kept on other hosts than YARN gives that label to."));
            for (what, names) in [("Only in the rules", only_in_rules), ("Only in YARN", only_in_yarn)] {
                if !names.is_empty() {
                    page.item(&format!("{what}: {}", hosts(names, false)));
                }
            }
            page.prose("Run `evenkeel labels apply` again, or drop the rule with `evenkeel rules --remove`.");
        }
    }
}

pub fn coverage_table(page: &mut Page, paths: &[Coverage]) {
    if paths.is_empty() {
        return;
    }
    let columns = [Left("READ ON"), Right("SIZE"), Right("OUTSIDE"), Right("BLOCKS OUTSIDE"), Left("PATH")];
    let mut table = Table::new(&columns);
    for path in paths {
        // Rounded up, so that 0% means none.
        let share = (100.0 * path.bytes_outside as f64 / path.bytes.max(1) as f64).ceil();
        table.row(vec![
            path.label.clone(),
            if path.exists { human::bytes(path.bytes) } else { "missing".into() },
            format!("{share}%"),
            format!("{} of {}", path.blocks_outside, path.blocks),
            path.path.clone(),
        ]);
    }
    page.gap();
    table.write(page);
    for path in paths.iter().filter(|path| path.erasure_coded_bytes > 0) {
        let size = human::bytes(path.erasure_coded_bytes);
        page.item(&format!(
            "{size} of {} is erasure-coded, and is read from many nodes wherever it lies",
            path.path
        ));
    }
    page.gap();
}
