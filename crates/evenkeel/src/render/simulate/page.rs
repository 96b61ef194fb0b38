//! A comparison as text, and as a chart for the report.

use evenkeel_core::human;

use super::{Comparison, MapLocality, Run, Spread};
use crate::html::{Chart, ChartBar};
use crate::render::Page;
use crate::render::table::Column::{Left, Right};
use crate::render::table::Table;

const MOST_JOB_LINES: usize = 30;
const LONGEST_NAME: usize = 24;

impl Comparison {
    pub fn page(&self, all: bool) -> Page {
        let mut page = Page::default();
        page.prose(&format!(
            "{} on {}, over {}. Every time is modelled.",
            capitalized(&self.workload),
            human::count(self.nodes as u64, "node"),
            human::count(self.seeds, "seed"),
        ));
        page.gap();
        self.runs_table().write(&mut page);
        page.gap();
        page.prose(&self.verdict());
        self.jobs(&mut page, all);
        page.gap();
        page.prose(
            "JOB TIME runs from submission to the end, as a mean over jobs and seeds. SPREAD is how far any seed \
             strays from it, WAIT the time with no task running for want of a container, and LOCAL the maps that \
             ran on a node with their input.",
        );
        let listed = |start: &str, items: &[String], joint: &str| {
            (!items.is_empty()).then(|| format!("{start} {}.", items.join(joint)))
        };
        let assumed = listed("The model assumes that", &self.assumed, "; ");
        let ignored = listed("The model ignores these settings:", &self.ignored_settings, ", ");
        page.notes(self.notes.iter().chain(&assumed).chain(&ignored));
        page
    }

    fn runs_table(&self) -> Table {
        let has_labels = self.runs.iter().any(|run| run.labels.is_some());
        let mut columns = vec![Right("#"), Left("LAYOUT"), Left("SCHEDULER")];
        columns.extend(has_labels.then_some(Left("LABELS")));
        columns.extend([
            Right("JOB TIME"),
            Right("SPREAD"),
            Right("CHANGE"),
            Right("WAIT"),
            Right("LOCAL"),
            Left("BOTTLENECK"),
        ]);
        let mut table = Table::new(&columns);
        for (place, run) in self.runs.iter().enumerate() {
            let change = 100.0 * (run.job_seconds.mean / self.runs[0].job_seconds.mean - 1.0);
            let mut cells =
                vec![(place + 1).to_string(), layout_name(run).to_owned(), run.scheduler.to_owned()];
            cells.extend(
                has_labels.then(|| if run.labels == Some(true) { "with" } else { "without" }.to_owned()),
            );
            cells.extend([
                human::duration(run.job_seconds.mean),
                self.spread(run.job_seconds),
                if place == 0 || !change.is_finite() {
                    "-".into()
                } else {
                    format!("{:+}%", change.round() as i64)
                },
                human::duration(run.waiting_seconds),
                local(run.locality),
                run.bottleneck.clone(),
            ]);
            table.row(cells);
        }
        table
    }

    fn spread(&self, Spread { mean, least, most }: Spread) -> String {
        match self.seeds {
            1 => "-".into(),
            _ => format!("{:.1}%", 100.0 * (most - mean).max(mean - least) / mean.max(f64::MIN_POSITIVE)),
        }
    }

    fn verdict(&self) -> String {
        let first = &self.runs[0];
        let less = |fast: &Run, slow: &Run| 100.0 * (1.0 - fast.job_seconds.mean / slow.job_seconds.mean);
        let rivals = || self.runs[1..].iter().filter(|run| !run.today);
        let winners = rivals().filter(|run| run.is_clearly_faster_than(first));
        let mut verdict = match winners.min_by(|a, b| a.job_seconds.mean.total_cmp(&b.job_seconds.mean)) {
            Some(best) => {
                let moving = (best.bytes_to_move > 0)
                    .then(|| format!(", after moving {}", human::bytes(best.bytes_to_move)));
                format!(
                    "Fastest is {}: {:.0}% less time than row 1{}.",
                    best.describe(),
                    less(best, first),
                    moving.unwrap_or_default()
                )
            }
            None if rivals().count() > 0 => "No gain expected: no row is clearly faster than row 1.".into(),
            None => String::new(),
        };
        if first.jobs.len() > 1 {
            verdict +=
                &format!(" In row 1, all jobs are done after {}.", human::duration(first.total_seconds.mean));
        }
        verdict
    }

    /// Each job in every run, or as many of the first run's as are worth reading.
    fn jobs(&self, page: &mut Page, all: bool) {
        let jobs = &self.runs[0].jobs;
        if jobs.len() == 1 {
            return;
        }
        let (mut shown, mut runs) = (Vec::from_iter(0..jobs.len()), &self.runs[..]);
        page.gap();
        if !all && jobs.len() * runs.len() > MOST_JOB_LINES {
            runs = &runs[..1];
            shown.sort_by(|&a, &b| jobs[b].seconds.mean.total_cmp(&jobs[a].seconds.mean));
            shown.truncate(MOST_JOB_LINES / 3);
            page.prose("The longest jobs in row 1 (--all shows every job in every row):");
            page.gap();
        }
        let mut table = Table::new(&[
            Left("JOB"),
            Left("QUEUE"),
            Right("SUBMIT"),
            Right("#"),
            Right("JOB TIME"),
            Right("SPREAD"),
            Right("WAIT"),
            Right("LOCAL"),
            Left("BOTTLENECK"),
        ]);
        for place in shown {
            for (row, job) in (1..).zip(runs.iter().map(|run| &run.jobs[place])) {
                let once = |cell: String| if row == 1 { cell } else { String::new() };
                table.row(vec![
                    once(shortened(&job.id, LONGEST_NAME)),
                    once(shortened(&job.queue, LONGEST_NAME / 2)),
                    once(human::duration(job.submit_seconds)),
                    row.to_string(),
                    human::duration(job.seconds.mean),
                    self.spread(job.seconds),
                    human::duration(job.waiting_seconds),
                    local(job.locality),
                    job.bottleneck.clone(),
                ]);
            }
        }
        table.write(page);
    }

    pub fn charts(&self) -> Vec<Chart> {
        let bar = |run: &Run| ChartBar {
            label: format!(
                "{}, {}{}",
                layout_name(run),
                run.scheduler,
                if run.labels == Some(false) { ", no labels" } else { "" }
            ),
            value: run.job_seconds.mean,
            range: (self.seeds > 1).then_some((run.job_seconds.least, run.job_seconds.most)),
            text: human::duration(run.job_seconds.mean),
        };
        vec![Chart { title: "Job time (modelled)".into(), bars: self.runs.iter().map(bar).collect() }]
    }
}

fn layout_name(run: &Run) -> &str {
    if run.today { "(today's nodes)" } else { &run.layout }
}

fn local(locality: Option<MapLocality>) -> String {
    locality.map_or("-".into(), |locality| format!("{:.0}%", 100.0 * locality.node))
}

fn capitalized(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// Keeps the end, which is where the ids of jobs differ.
pub(super) fn shortened(name: &str, most: usize) -> String {
    match name.chars().count() {
        length if length > most => "...".chars().chain(name.chars().skip(length + 3 - most)).collect(),
        _ => name.to_owned(),
    }
}
