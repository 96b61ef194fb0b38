//! The output of `labels`.

mod change;
mod findings;
mod suggest;

pub use change::{Outcome, Progress, Verb, file_edit};
use evenkeel_core::labels::Edits;
pub use findings::LabelFindings;
use findings::coverage_table;
pub use suggest::{Forecast, JobForecast, Suggested};

use super::{Page, some_of};

/// How many names or keys a list shows without `--all`.
const FEW: usize = 12;

fn hosts(names: &[impl std::borrow::Borrow<str>], all: bool) -> String {
    some_of(names, if all { usize::MAX } else { FEW })
}

fn settings(page: &mut Page, edits: &Edits, all: bool) {
    let shown = if all { usize::MAX } else { FEW };
    for (key, value) in edits.iter().take(shown) {
        page.line(&match value {
            Some(value) if value.trim().is_empty() => format!("  {key} = \"{value}\""),
            Some(value) => format!("  {key} = {value}"),
            None => format!("  {key} is removed"),
        });
    }
    if edits.len() > shown {
        page.line(&format!("  and {} more, which --all shows", edits.len() - shown));
    }
}
