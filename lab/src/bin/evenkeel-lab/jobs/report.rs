//! The runs on record as tables: one for each cluster and workload, with a row for each layout.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use evenkeel_lab::Phase;

use super::record::{FORMAT, JobRecord, Record, VERSION};
use super::scenario::{Layout, Scenario};

use crate::table::name;

const HEADER: &str = "\
| Layout | Seconds, each run | Median | Over the first row | Map phase over its bound | Local maps | Moves | Fullest host |
|---|---|---|---|---|---|---|---|";

pub fn render(folder: &Path) -> Result<String> {
    let records = load(folder)?;
    let mut tables: BTreeMap<_, BTreeMap<Layout, Vec<&Record>>> = BTreeMap::new();
    for record in &records {
        let Scenario { cluster, workload, layout, .. } = record.name.parse()?;
        tables
            .entry((cluster, workload, record.task_start.is_none()))
            .or_default()
            .entry(layout)
            .or_default()
            .push(record);
    }
    let mut text = String::new();
    for ((cluster, workload, has_own_jvms), rows) in &tables {
        let jvms = if *has_own_jvms { ", a JVM for each task" } else { "" };
        writeln!(text, "{}, {}{jvms}\n\n{HEADER}", name(cluster), name(workload))?;
        let first = rows.values().next().and_then(|runs| median_of(runs, seconds));
        for (layout, runs) in rows {
            writeln!(text, "| `{}` | {} |", name(layout), cells(runs, first).join(" | "))?;
        }
        text.push('\n');
    }
    for record in &records {
        if let Some(table) = record.balancing.as_ref().and_then(|balancing| balancing.measured_table.as_ref())
        {
            writeln!(text, "Measured in {}:\n{table}", record.name)?;
        }
    }
    let cores = median(records.iter().map(|record| record.cores_used).collect()).unwrap_or(0.0);
    writeln!(text, "{} runs; the median one kept {cores:.2} cores busy", records.len())?;
    Ok(text)
}

fn load(folder: &Path) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}; pass --records", folder.display()))?
    {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "json") {
            let unreadable = || format!("{} is not a run of version {VERSION}; remove it", file.display());
            let record: Record = serde_json::from_slice(&fs::read(&file)?).with_context(unreadable)?;
            ensure!(record.format == FORMAT && record.version == VERSION, unreadable());
            records.push(record);
        }
    }
    records.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(records)
}

fn median(mut figures: Vec<f64>) -> Option<f64> {
    figures.sort_by(f64::total_cmp);
    Some((figures.get(figures.len() / 2)? + figures[(figures.len() - 1) / 2]) / 2.0)
}

fn median_of(runs: &[&Record], figure: impl Fn(&Record) -> Option<f64>) -> Option<f64> {
    median(runs.iter().filter_map(|run| figure(run)).collect())
}

fn cells(runs: &[&Record], first: Option<f64>) -> [String; 7] {
    let show = |figure: Option<f64>, decimals: usize, unit: &str| {
        figure.map_or("-".into(), |figure| format!("{figure:.decimals$}{unit}"))
    };
    let time = median_of(runs, seconds);
    [
        runs.iter().map(|run| show(seconds(run), 0, "")).collect::<Vec<_>>().join(", "),
        show(time, 0, ""),
        show(time.zip(first).map(|(time, first)| time / first), 2, ""),
        show(median_of(runs, map_phase_over_bound), 2, ""),
        show(median_of(runs, |run| only_job(run).map(percent_local)), 0, "%"),
        show(median_of(runs, |run| Some(run.balancing.as_ref()?.moves as f64)), 0, ""),
        show(runs.iter().map(|run| fullest_percent(run)).reduce(f64::max), 0, "%"),
    ]
}

/// Until the last job has ended.
fn seconds(run: &Record) -> Option<f64> {
    run.jobs.iter().map(|job| job.finish).reduce(f64::max)
}

fn only_job(run: &Record) -> Option<&JobRecord> {
    run.jobs.first().filter(|_| run.jobs.len() == 1)
}

/// The bound is the input's bytes over the summed disk speeds of the hosts that may run its maps.
fn map_phase_over_bound(run: &Record) -> Option<f64> {
    let job = only_job(run)?;
    let speed: u64 =
        run.hosts.iter().filter(|host| host.label == job.label).map(|host| host.disk).sum::<Option<_>>()?;
    let bytes: u64 = job.blocks.iter().map(|block| block.bytes).sum();
    Some(job.map_phase * speed as f64 / bytes as f64)
}

/// Of the attempts that succeeded, since Hadoop's counter includes speculative ones.
fn percent_local(job: &JobRecord) -> f64 {
    let maps =
        job.attempts.iter().filter(|attempt| attempt.phase == Phase::Map && attempt.outcome == "SUCCEEDED");
    let local = maps.filter(|map| map.is_local());
    100.0 * local.count() as f64 / job.blocks.len() as f64
}

fn fullest_percent(run: &Record) -> f64 {
    run.hosts.iter().map(|host| 100.0 * host.used as f64 / host.capacity as f64).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recorded_holders_agree_with_hadoop_on_which_maps_were_local() -> Result<()> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("runs");
        let records = load(&folder)?;
        assert!(!records.is_empty());
        for (run, job) in records.iter().flat_map(|run| run.jobs.iter().map(move |job| (&run.name, job))) {
            for map in
                job.attempts.iter().filter(|attempt| job.kind == "wordcount" && attempt.phase == Phase::Map)
            {
                let is_holder = job.blocks[map.task].holders.contains(&map.host);
                assert_eq!(is_holder, map.is_local(), "{run}: {map:?}");
            }
        }
        assert!(render(&folder)?.contains("| `hadoop` |"));
        Ok(())
    }
}
