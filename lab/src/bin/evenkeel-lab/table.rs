//! One shape's results as text: a column for each tool.

use clap::ValueEnum;
use evenkeel_lab::MIB;

use crate::bench::{Run, ShapeResult};

/// A heading, the decimals to show, and the figure.
pub type Row<T> = (&'static str, usize, fn(&T) -> Option<f64>);

const ROWS: [Row<Run>; 15] = [
    ("Seconds until inside the band", 1, |run| run.measured.seconds_to_band),
    ("  over the bound", 2, |run| run.time_over_bound),
    ("  over evenkeel's", 2, |run| run.time_over_evenkeel),
    ("Seconds to exit", 1, |run| Some(run.measured.seconds_to_exit)),
    ("Seconds that the plan estimated", 1, |run| run.estimated_seconds),
    ("  over the seconds to exit", 2, |run| run.estimate_over_time),
    ("MiB moved", 0, |run| Some(mib(run.measured.bytes_moved))),
    ("  over the least", 2, |run| Some(run.bytes_over_least)),
    ("MiB across racks", 0, |run| Some(mib(run.measured.bytes_across_racks))),
    ("NameNode calls", 0, |run| Some(run.measured.namenode_calls as f64)),
    ("  seconds in them", 3, |run| Some(run.measured.namenode_seconds)),
    ("CPU seconds", 2, |run| Some(run.measured.cpu_seconds)),
    ("Peak memory, MiB", 1, |run| Some(mib(run.measured.peak_memory_bytes))),
    ("Exit code", 0, |run| Some(run.measured.exit_code.into())),
    ("Findings of harm", 0, |run| Some(run.harm.len() as f64)),
];

fn mib(bytes: u64) -> f64 {
    bytes as f64 / MIB as f64
}

/// A shape or tool as the command line spells it.
pub fn name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

pub fn render(result: &ShapeResult) -> String {
    let title = format!(
        "{}{}{}: the bound is {:.1} s, and the least to move is {:.0} MiB\n",
        name(&result.shape),
        if result.secure { ", secure" } else { "" },
        result
            .stand_ins
            .map_or(String::new(), |count| format!(", {count} stand-in DataNodes that move no bytes")),
        result.bound_seconds,
        mib(result.least_bytes)
    );
    title + &grid(&result.runs.iter().collect::<Vec<_>>(), |run| name(&run.tool), &ROWS)
}

pub fn grid<T>(columns: &[&T], name: impl Fn(&T) -> String, rows: &[Row<T>]) -> String {
    let line = |heading: &str, cell: &dyn Fn(&T) -> String| {
        columns.iter().fold(format!("{heading:32}"), |line, run| format!("{line}{:>10}", cell(run))) + "\n"
    };
    let mut text = line("", &name);
    for (heading, decimals, figure) in rows {
        text +=
            &line(heading, &|run| figure(run).map_or("-".into(), |figure| format!("{figure:.decimals$}")));
    }
    text
}

/// Each tool's time over the bound and over evenkeel's, across the shapes that every tool balanced.
pub fn geometric_means(results: &[ShapeResult]) -> String {
    let balanced: Vec<_> =
        results.iter().filter(|result| result.runs.iter().all(|run| run.time_over_bound.is_some())).collect();
    let mut text = format!("Geometric means over {} shapes\n", balanced.len());
    for (column, run) in results[0].runs.iter().enumerate() {
        let mean = |figure: fn(&Run) -> Option<f64>| {
            let logs: Option<f64> =
                balanced.iter().map(|result| Some(figure(&result.runs[column])?.ln())).sum();
            logs.map_or("-".into(), |logs| format!("{:.2}", (logs / balanced.len() as f64).exp()))
        };
        let (bound, ours) = (mean(|run| run.time_over_bound), mean(|run| run.time_over_evenkeel));
        text += &format!("{:10} {bound} of the bound, {ours} of evenkeel's time\n", name(&run.tool));
    }
    text
}
