//! The output of `labels apply` and `labels revert`.

use std::collections::BTreeMap;

use evenkeel_core::labels::{Edits, Steps};
use evenkeel_core::{Coverage, Snapshot, Wish, human};
use evenkeel_mover::{Ending, Report, Tally};
use serde::Serialize;

use super::{coverage_table, hosts, settings};
use crate::render::{Page, View, run};

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Apply,
    Revert,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Previewed,
    /// The steps after the queues' are not taken.
    AwaitingEdit,
    /// No node is mapped.
    AwaitingData,
    Done,
}

pub struct Outcome<'a> {
    pub verb: Verb,
    pub progress: Progress,
    pub steps: &'a Steps,
    pub rules_change: bool,
    pub queues_in_file: bool,
    /// After the moves, if there were any.
    pub coverage: &'a [Coverage],
    pub report: Option<&'a Report>,
    pub notes: &'a [String],
}

#[derive(Serialize)]
struct Document<'a> {
    progress: Progress,
    /// Whether the cluster differed from what was asked.
    differed: bool,
    steps: &'a Steps,
    queues_in_file: bool,
    labelled_paths: &'a [Coverage],
    moves: Option<Moves<'a>>,
    notes: Vec<&'a String>,
}

#[derive(Serialize)]
struct Moves<'a> {
    ending: &'static str,
    error: Option<&'a str>,
    #[serde(flatten)]
    tally: &'a Tally,
}

impl Outcome<'_> {
    pub fn page(&self, snapshot: &Snapshot, all: bool) -> Page {
        let mut page = Page::default();
        let mut parts: [&dyn Fn(&mut Page); 4] = [
            &|page| self.labels(page),
            &|page| self.queues(page, all),
            &|page| self.data(page, snapshot, all),
            &|page| self.nodes(page, all),
        ];
        if self.verb == Verb::Revert {
            parts.reverse();
        }
        for part in parts {
            part(&mut page);
            page.gap();
        }
        page.prose(self.verdict());
        page.notes(self.notes());
        page
    }

    fn labels(&self, page: &mut Page) {
        let kind = |exclusive| if exclusive { "exclusive" } else { "non-exclusive" };
        let added = self.steps.add_labels.iter().map(|(label, &it)| format!("add {label} ({})", kind(it)));
        let removed = self.steps.remove_labels.iter().map(|label| format!("remove {label}"));
        let changes: Vec<String> = added.chain(removed).collect();
        if !changes.is_empty() {
            page.prose(&format!("Labels: {}", changes.join(", ")));
        }
    }

    fn queues(&self, page: &mut Page, all: bool) {
        if self.steps.queue_settings.is_empty() {
            return;
        }
        if self.queues_in_file && self.progress != Progress::Done {
            return file_edit(self.steps).text().lines().for_each(|line| page.line(line));
        }
        page.line("Queues:");
        settings(page, &self.steps.queue_settings, all);
    }

    fn data(&self, page: &mut Page, snapshot: &Snapshot, all: bool) {
        if self.rules_change {
            page.line("Path rules:");
        }
        for (path, wish) in &self.steps.paths {
            page.item(&match wish {
                Some(Wish::ReadOn(label)) => format!("{path} is read on {label}"),
                Some(Wish::Hot) => format!("{path} is hot"),
                Some(Wish::LeftAlone) => format!("{path} is left alone"),
                None => format!("{path} has no rule"),
            });
        }
        for (label, members) in self.steps.rules.partitions.iter().filter(|_| self.rules_change) {
            let members: Vec<&str> = members.iter().map(String::as_str).collect();
            page.item(&format!("{label} keeps its data on {}", hosts(&members, all)));
        }
        if let Some(report) = self.report {
            if report.ending != Ending::Done {
                page.gap();
                run::nodes(page, &View::of(snapshot, all), report);
                run::refusals(page, &report.tally);
            }
            let (bytes, blocks) =
                (human::bytes(report.tally.bytes_moved), human::count(report.tally.moves, "block"));
            page.prose(&format!(
                "Moved {bytes} ({blocks}) in {}.",
                human::duration(report.elapsed.as_secs_f64())
            ));
        }
        coverage_table(page, self.coverage);
    }

    fn nodes(&self, page: &mut Page, all: bool) {
        let mut by_label: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (host, labels) in &self.steps.hosts {
            by_label.entry(labels.any_label().map_or("no label", String::as_str)).or_default().push(host);
        }
        if !by_label.is_empty() {
            page.line("Nodes:");
        }
        for (label, members) in by_label {
            page.item(&format!("{label}: {}", hosts(&members, all)));
        }
    }

    fn differed(&self) -> bool {
        let Steps { add_labels, remove_labels, queue_settings, hosts, .. } = self.steps;
        add_labels.len() + remove_labels.len() + queue_settings.len() + hosts.len() > 0
            || self.rules_change
            || self.report.is_some()
            || self.coverage.iter().any(|path| path.blocks_outside > 0)
    }

    fn verdict(&self) -> &'static str {
        let ending = self.report.map_or(&Ending::Done, |report| &report.ending);
        match (self.verb, self.progress) {
            (Verb::Apply, _) if !self.differed() => "Nothing to change: the cluster is as asked.",
            (Verb::Revert, _) if !self.differed() => "Nothing to revert.",
            (_, Progress::Previewed) => "This was a dry run: nothing was changed.",
            (Verb::Apply, Progress::AwaitingEdit) => {
                "No data has moved and no node is mapped yet. Make the edit, then run this again."
            }
            (Verb::Revert, Progress::AwaitingEdit) => {
                "The nodes and rules are as they were. Make the edit, then run this again to finish."
            }
            (_, Progress::AwaitingData) => {
                "The moves stopped early, so no node is mapped yet. Run this again to go on."
            }
            (Verb::Apply, Progress::Done) if *ending == Ending::Done => {
                "Applied. `evenkeel labels revert` undoes it."
            }
            (Verb::Apply, Progress::Done) => "Applied, but some data is still outside its partition.",
            (Verb::Revert, Progress::Done) => "Reverted. Blocks that were moved stay where they are.",
        }
    }

    fn notes(&self) -> impl Iterator<Item = &String> {
        let of_moves = self.report.into_iter().flat_map(|report| &report.after.notes);
        self.notes.iter().filter(|_| !self.steps.queue_settings.is_empty()).chain(of_moves)
    }

    pub fn document(&self) -> impl Serialize {
        Document {
            progress: self.progress,
            differed: self.differed(),
            steps: self.steps,
            queues_in_file: self.queues_in_file,
            labelled_paths: self.coverage,
            moves: self.report.map(|report| Moves {
                ending: run::ending_name(&report.ending),
                error: run::error_of(&report.ending),
                tally: &report.tally,
            }),
            notes: self.notes().collect(),
        }
    }
}

/// What to change in `capacity-scheduler.xml`, whole and ready to paste.
pub fn file_edit(steps: &Steps) -> Page {
    let mut page = Page::default();
    page.prose(
        "Queues: the scheduler's API is off, so edit capacity-scheduler.xml on each ResourceManager, and run \
         `yarn rmadmin -refreshQueues`.",
    );
    if !steps.stop_queues.is_empty() {
        page.line("YARN removes only a stopped queue, so first refresh with these:");
        properties(&mut page, &steps.stop_queues);
    }
    if steps.queue_settings.values().any(Option::is_some) {
        page.line("Set these, in place of any that have the same name:");
        properties(&mut page, &steps.queue_settings);
    }
    let removed: Vec<_> = steps.queue_settings.iter().filter(|(_, value)| value.is_none()).collect();
    if !removed.is_empty() {
        page.line("Remove these:");
        removed.into_iter().for_each(|(key, _)| page.line(&format!("  {key}")));
    }
    page
}

fn properties(page: &mut Page, edits: &Edits) {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;");
    for (key, value) in edits.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
        page.line("  <property>");
        page.line(&format!("    <name>{}</name>", escaped(key)));
        page.line(&format!("    <value>{}</value>", escaped(value)));
        page.line("  </property>");
    }
}
