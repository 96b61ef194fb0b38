//! The output of `labels suggest`.

use std::collections::BTreeMap;
use std::path::Path;

use evenkeel_core::labels::{Advice, Bound, Edits, Measure, RecurringJob, Suggestion};
use evenkeel_core::{Stored, human};
use serde::Serialize;

use super::{FEW, hosts, settings};
use crate::render::table::Column::{Left, Right};
use crate::render::table::Table;
use crate::render::{Page, shell_word};

const JOB_PROPERTY: &str = "mapreduce.job.node-label-expression";

/// The history replayed in the model, without the labels and with them.
#[derive(Serialize)]
pub struct Forecast {
    pub modelled: bool,
    pub jobs_replayed: usize,
    /// The mean over all of them, from submission to the end.
    pub seconds_without: f64,
    pub seconds_with: f64,
    /// The labels that the hardware suggests, and that the jobs would not gain from.
    pub held_back: Vec<String>,
    pub jobs: Vec<JobForecast>,
}

#[derive(Serialize)]
pub struct JobForecast {
    #[serde(flatten)]
    pub job: RecurringJob,
    pub runs: usize,
    /// The label that it should ask for.
    pub label: Option<String>,
    /// The fraction of its time that its bound's label saves; below 0 if it costs time.
    pub gain: Option<f64>,
}

pub struct Suggested<'a> {
    pub advice: &'a Advice,
    pub ratio: f64,
    pub forecast: Option<&'a Forecast>,
    pub queue_settings: &'a Edits,
    /// No ResourceManager was asked, so the settings are for Hadoop's one default queue.
    pub queues_assumed: bool,
    pub saved_as: Option<&'a Path>,
    pub notes: &'a [String],
}

/// It opens as a suggestion too.
#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    advice: &'a Advice,
    forecast: Option<&'a Forecast>,
    queue_settings: &'a Edits,
    queues_assumed: bool,
    job_properties: BTreeMap<&'a String, BTreeMap<&'static str, &'a String>>,
    notes: &'a [String],
}

impl Suggested<'_> {
    pub fn page(&self, all: bool) -> Page {
        let mut page = Page::default();
        self.groups(&mut page, all);
        if let Some(forecast) = self.forecast {
            forecast.write(&mut page, all);
        }
        if self.advice.suggestion.nodes.iter().any(|node| node.label != node.was) {
            self.how_to_use(&mut page, all);
        } else {
            page.prose(&self.why_none());
        }
        page.notes(self.notes);
        page
    }

    fn groups(&self, page: &mut Page, all: bool) {
        let Advice { groups, processors_by, memory_by, suggestion } = self.advice;
        let figure = |by: &Option<Measure>, value: Option<f64>| {
            by.zip(value).map_or("-".into(), |(by, it)| by.describe(it))
        };
        let mut table =
            Table::new(&[Left("LABEL"), Right("NODES"), Right("CPU"), Right("MEMORY"), Left("WHY")]);
        let shown = if all { usize::MAX } else { 2 * FEW };
        for group in groups.iter().take(shown) {
            table.row(vec![
                group.label.clone().unwrap_or("-".into()),
                group.hosts.len().to_string(),
                figure(processors_by, group.processors),
                figure(memory_by, group.memory),
                group.reason.clone(),
            ]);
        }
        table.write(page);
        if groups.len() > shown {
            page.line(&format!("and {} more kinds of node, which --all shows", groups.len() - shown));
        }
        page.gap();
        for label in suggestion.labels.keys() {
            let members = suggestion.nodes.iter().filter(|node| node.label.as_ref() == Some(label));
            page.prose(&format!(
                "{label}: {}",
                hosts(&members.map(|node| node.host.as_str()).collect::<Vec<_>>(), all)
            ));
        }
        page.gap();
    }

    fn why_none(&self) -> String {
        if self.forecast.is_some_and(|forecast| !forecast.held_back.is_empty()) {
            "No label is suggested: these jobs would not run faster with any.".into()
        } else if self.advice.processors_by.or(self.advice.memory_by).is_none() {
            "No label is suggested: most nodes' cores and memory are unknown. Give them in a node table."
                .into()
        } else if self.advice.suggestion.labels.is_empty() {
            format!(
                "No label is suggested: no node that can be spared has {}x the median's CPU or memory, so a \
                 label would only slow its jobs by giving them fewer nodes.",
                self.ratio
            )
        } else {
            "The nodes have these labels already.".into()
        }
    }

    fn how_to_use(&self, page: &mut Page, all: bool) {
        if !self.queue_settings.is_empty() {
            page.line(if self.queues_assumed {
                "Queue settings, for Hadoop's one default queue:"
            } else {
                "Queue settings:"
            });
            settings(page, self.queue_settings, all);
            page.gap();
        }
        page.line("A job asks for a label with:");
        for label in self.advice.suggestion.labels.keys() {
            page.line(&format!("  -D {JOB_PROPERTY}={label}"));
        }
        page.gap();
        if self.forecast.is_none() {
            page.prose(
                "A labelled job runs on fewer nodes, which can slow it. To forecast that, add --history.",
            );
        }
        match self.saved_as {
            Some(path) => {
                let file = shell_word(&path.to_string_lossy());
                page.line(&format!("To see the steps: evenkeel labels apply {file} --dry-run"));
            }
            None => page.line("To keep this for `evenkeel labels apply`, add --save FILE."),
        }
    }

    pub fn document(&self) -> impl Serialize {
        let labels = self.advice.suggestion.labels.keys();
        Document {
            format: Suggestion::FORMAT,
            version: Suggestion::VERSION,
            advice: self.advice,
            forecast: self.forecast,
            queue_settings: self.queue_settings,
            queues_assumed: self.queues_assumed,
            job_properties: labels.map(|label| (label, [(JOB_PROPERTY, label)].into())).collect(),
            notes: self.notes,
        }
    }
}

impl Forecast {
    fn write(&self, page: &mut Page, all: bool) {
        let columns = [
            Left("RECURRING JOB"),
            Right("RUNS"),
            Left("BOUND BY"),
            Left("LABEL"),
            Right("GAIN"),
            Left("AS IT"),
        ];
        let mut table = Table::new(&columns);
        let shown = if all { usize::MAX } else { FEW };
        for JobForecast { job, runs, label, gain } in self.jobs.iter().take(shown) {
            table.row(vec![
                job.name.chars().take(if all { usize::MAX } else { 28 }).collect(),
                runs.to_string(),
                match job.bound {
                    Bound::Cpu => "CPU",
                    Bound::Memory => "memory",
                    Bound::Reads => "reads",
                }
                .into(),
                label.clone().unwrap_or("-".into()),
                gain.map_or("-".into(), |gain| format!("{:+.0}%", 100.0 * gain)),
                job.evidence.clone(),
            ]);
        }
        if self.jobs.is_empty() {
            page.prose("No job in the history has the counters that tell what binds it.");
        } else {
            table.write(page);
        }
        if self.jobs.len() > shown {
            page.line(&format!("and {} more, which --all shows", self.jobs.len() - shown));
        }
        page.gap();
        if self.seconds_with != self.seconds_without {
            page.prose(&format!(
                "Forecast (modelled, from {}): the mean job takes {} without labels, and {} with them.",
                human::count(self.jobs_replayed as u64, "job"),
                human::duration(self.seconds_without),
                human::duration(self.seconds_with),
            ));
        }
        if self.jobs.iter().any(|it| it.job.bound == Bound::Reads) {
            page.prose("A job that is bound by reads needs no label: see `evenkeel balance --path`.");
        }
        page.gap();
    }
}
