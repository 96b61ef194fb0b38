//! The service's page.

use askama::Template;
use evenkeel_core::human;
use jiff::Timestamp;

use super::cluster::ClusterView;
use crate::render::View;
use crate::service::{Phase, Run, State};
use crate::settings::serve::Mode;

/// The API has the rest.
const RUNS_SHOWN: usize = 30;

#[derive(Template)]
#[template(path = "service.html")]
struct ServicePage<'a> {
    /// None for a reader who has yet to give a token.
    state: Option<&'a State>,
    cluster: Option<ClusterView<'a>>,
}

/// The cluster is left out for a reader who has `seen` this look at it.
pub fn service_page(state: &State, seen: Option<u64>) -> askama::Result<String> {
    let look = state.look.as_ref().filter(|look| Some(look.serial) != seen);
    let cluster =
        look.map(|look| ClusterView::of(&View::of(&look.snapshot, false), &look.plan, Some(&look.forecast)));
    ServicePage { state: Some(state), cluster }.render()
}

pub fn sign_in_page() -> askama::Result<String> {
    ServicePage { state: None, cluster: None }.render()
}

impl ServicePage<'_> {
    fn time(state: &State, at: &Timestamp) -> String {
        at.to_zoned_datetime(state.schedule.zone.clone()).strftime("%a %-d %b %H:%M:%S %Z").to_string()
    }

    fn mode(state: &State) -> String {
        match state.mode {
            Mode::Auto => format!("Balances {}", state.schedule),
            Mode::Approve => format!("Balances {}, once approved", state.schedule),
            Mode::Watch => "Only watches".to_owned(),
        }
    }

    /// A class for the colour, and a sign for those who do not see it.
    fn tone(phase: &Phase) -> (&'static str, char) {
        match phase {
            Phase::Balanced => ("good", '\u{2713}'),
            Phase::Balancing => ("busy", '\u{21c4}'),
            Phase::Unreachable => ("bad", '\u{2715}'),
            Phase::Paused => ("attend", '\u{2016}'),
            Phase::AwaitingApproval => ("attend", '?'),
            Phase::Stuck | Phase::StandingBack | Phase::Drifted => ("attend", '!'),
            _ => ("quiet", '\u{2026}'),
        }
    }

    fn progress(run: &Run) -> String {
        let (moved, all) = (human::bytes(run.bytes_moved), human::bytes(run.bytes_moved + run.bytes_left));
        let rate = run.bytes_moved as f64 / run.seconds.max(1.0);
        let pace = match run.bytes_left {
            0 => "waiting for the NameNode's figures".to_owned(),
            _ if run.moves == 0 => "waiting for the first moves".to_owned(),
            _ => format!("{}, about {} left", human::rate(rate), human::duration(run.seconds_left)),
        };
        format!("{moved} of {all}, {}; {pace}", human::count(run.moves, "block"))
    }

    fn figures(run: &Run) -> [String; 4] {
        let after = run.nodes_outside_after.map_or("?".to_owned(), |count| count.to_string());
        let outside = format!("{} \u{2192} {after}", run.nodes_outside_before);
        [human::duration(run.seconds), human::bytes(run.bytes_moved), run.moves.to_string(), outside]
    }

    fn past(state: &State) -> Vec<&Run> {
        let is_past = |run: &&Run| state.run.as_ref().is_none_or(|now| now.id != run.id);
        state.history.iter().filter(is_past).take(RUNS_SHOWN).collect()
    }
}
