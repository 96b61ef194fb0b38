//! What the colours stand for: jobs where they are few, else queues, else kinds of container.

use std::collections::BTreeSet;

use evenkeel_core::history::Locality;
use evenkeel_sim::jobs::{Role, Span};

use crate::render::simulate::Run;

/// Okabe and Ito's, which stay apart for colour-blind readers.
pub const PALETTE: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555"];
const KINDS: [&str; 4] = ["map", "map that reads from another node", "reduce", "ApplicationMaster"];

pub struct Colours {
    /// By place in the palette, for those that occur.
    names: Vec<(usize, String)>,
    /// `None` where colours follow the kind of container.
    of_job: Option<Vec<usize>>,
}

impl Colours {
    pub fn of(run: &Run, spans: &[Span]) -> Self {
        let tells_apart = |count: usize| (2..=PALETTE.len()).contains(&count);
        let queues = Vec::from_iter(run.jobs.iter().map(|job| &job.queue).collect::<BTreeSet<_>>());
        let (names, of_job): (Vec<String>, _) = if tells_apart(run.jobs.len()) {
            let names = run.jobs.iter().map(|job| format!("{} in {}", job.id, job.queue));
            (names.collect(), Some((0..run.jobs.len()).collect()))
        } else if tells_apart(queues.len()) {
            let places = run.jobs.iter().map(|job| queues.binary_search(&&job.queue).unwrap_or(0));
            (queues.iter().map(|queue| format!("queue {queue}")).collect(), Some(places.collect()))
        } else {
            (KINDS.map(str::to_owned).into(), None)
        };
        let mut colours = Self { names: names.into_iter().enumerate().collect(), of_job };
        let used: BTreeSet<usize> = spans.iter().map(|span| colours.place(span)).collect();
        colours.names.retain(|(place, _)| used.contains(place));
        colours
    }

    /// In [`PALETTE`].
    pub fn place(&self, span: &Span) -> usize {
        self.of_job.as_ref().map_or_else(|| kind(span), |of_job| of_job[span.job])
    }

    pub fn legend(&self) -> impl Iterator<Item = (&str, &str)> {
        self.names.iter().map(|(place, name)| (name.as_str(), PALETTE[*place]))
    }
}

fn kind(span: &Span) -> usize {
    match (span.role, span.locality) {
        (Role::Map, None | Some(Locality::Node)) => 0,
        (Role::Map, _) => 1,
        (Role::Reduce, _) => 2,
        (Role::Master, _) => 3,
    }
}

pub fn kind_name(span: &Span) -> &'static str {
    KINDS[kind(span)]
}
