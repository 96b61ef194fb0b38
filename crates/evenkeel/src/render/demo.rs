//! The output of `demo`.

use evenkeel_core::forecast::Forecast;
use evenkeel_core::{Plan, PlanOptions, Policy, Snapshot, human};
use evenkeel_mover::Report;
use serde::Serialize;

use super::table::Column::{Left, Right};
use super::table::Table;
use super::{Page, View, plan, run};

pub struct Demo<'a> {
    pub snapshot: &'a Snapshot,
    /// A full local scan's time before balancing, over the ideal.
    pub scan: f64,
    pub trials: Vec<Trial>,
}

pub struct Trial {
    pub report: Report,
    pub scan: f64,
    pub forecast: Forecast,
}

#[derive(Serialize)]
struct Document<'a> {
    modelled: bool,
    scan_against_ideal_before: f64,
    policies: Vec<TrialDocument<'a>>,
}

#[derive(Serialize)]
struct TrialDocument<'a> {
    scan_against_ideal: f64,
    forecast: &'a Forecast,
    #[serde(flatten)]
    run: run::Document<'a>,
}

impl Demo<'_> {
    pub fn page(&self) -> Page {
        let (mut page, view) = (Page::default(), View::of(self.snapshot, true));
        page.prose(
            "Nine unequal nodes, from Yang et al., \"A Load Balancing Method Based on Node Features in a \
             Heterogeneous Hadoop Cluster\", balanced three ways in evenkeel's model of HDFS. \
             Nothing real moves, and every result is modelled.",
        );
        page.gap();
        view.hardware(&mut page, &Plan::new(self.snapshot, &PlanOptions::under(Policy::Capability)));
        for Trial { report, forecast, .. } in &self.trials {
            let policy = report.before.options.policy;
            page.line(&format!("== {policy}: {}", aim(policy)));
            run::nodes(&mut page, &view, report);
            page.prose(&forecast.to_string());
            page.gap();
        }
        page.line("== Compared (modelled)");
        page.gap();
        self.comparison().write(&mut page);
        page.gap();
        page.prose(
            "FULL SCAN is how long it takes every node to read what it holds, against the ideal of data spread \
             exactly by speed. It matters to jobs that are bound by their reads. The forecasts let a free \
             node read from others, as YARN does, and the paper gives no speeds for disks or links, so they \
             assume fast ones. The model checked every move: no block lost a replica or a rack.",
        );
        page.gap();
        page.line("To see your own cluster, without moving anything:");
        page.line("  evenkeel status --cluster hdfs://namenode:8020");
        page
    }

    fn comparison(&self) -> Table {
        let mut table =
            Table::new(&[Left("POLICY"), Right("MOVED"), Right("TIME"), Right("FULL SCAN"), Left("RESULT")]);
        let times = |scan: f64| format!("{scan:.2}x ideal");
        table.row(vec![
            "(unbalanced)".to_owned(),
            "-".to_owned(),
            "-".to_owned(),
            times(self.scan),
            String::new(),
        ]);
        for Trial { report, scan, .. } in &self.trials {
            table.row(vec![
                report.before.options.policy.to_string(),
                human::bytes(report.tally.bytes_moved),
                human::duration(report.elapsed.as_secs_f64()),
                times(*scan),
                plan::standing(&report.after),
            ]);
        }
        table
    }

    pub fn document(&self) -> impl Serialize {
        let policies = self.trials.iter().map(|trial| TrialDocument {
            scan_against_ideal: trial.scan,
            forecast: &trial.forecast,
            run: run::document(&trial.report, self.snapshot, true),
        });
        Document { modelled: true, scan_against_ideal_before: self.scan, policies: policies.collect() }
    }
}

fn aim(policy: Policy) -> &'static str {
    match policy {
        Policy::Utilization => "equal percent used, as Hadoop's balancer",
        Policy::NodeFeatures => "the paper's method, by CPU, memory and connections",
        Policy::Capability => "bytes in proportion to speed, under a ceiling (the default)",
    }
}
