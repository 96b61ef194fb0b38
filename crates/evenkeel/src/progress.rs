//! Shows a run on standard error: a bar on a terminal, otherwise a plain line now and then.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use evenkeel_core::{Plan, human};
use evenkeel_mover::{Interrupt, Observer, Progress, Tally};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::render::printable;
use crate::{output, signals};

/// By the wall clock, since the model covers hours in a second.
const LINE_PERIOD: Duration = Duration::from_secs(15);
const BAR_PERIOD: Duration = Duration::from_millis(100);
/// Blocks land in bursts, so the rate is taken over this much of the cluster's time.
const RATE_WINDOW: Duration = Duration::from_secs(120);

pub struct Meter {
    bar: ProgressBar,
    modelled: bool,
    shown_at: Instant,
    /// The time and the bytes moved by then, about once a second.
    history: VecDeque<(Duration, u64)>,
    passes: u32,
    is_stopping: bool,
}

impl Meter {
    pub fn new(modelled: bool) -> Self {
        let style = ProgressStyle::with_template("[{bar:24}] {percent:>3}% {wide_msg}")
            .expect("the template is valid")
            .progress_chars("##.");
        Self {
            bar: ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear),
            modelled,
            shown_at: Instant::now(),
            history: VecDeque::new(),
            passes: 0,
            is_stopping: false,
        }
    }

    fn say(&self, text: &str) {
        self.bar.suspend(|| output::log(&printable(text)));
    }

    fn label(&self) -> &'static str {
        if self.modelled { " (modelled)" } else { "" }
    }

    fn remember(&mut self, Progress { elapsed, bytes_moved, .. }: Progress) {
        if self.history.back().is_none_or(|&(at, _)| elapsed >= at + Duration::from_secs(1)) {
            self.history.push_back((elapsed, bytes_moved));
        }
        while self.history.pop_front_if(|(at, _)| *at + RATE_WINDOW < elapsed).is_some() {}
    }

    fn describe(
        &self,
        Progress { elapsed, bytes_moved, bytes_left, least_seconds_left, .. }: Progress,
    ) -> String {
        let (since, moved_then) = self.history.front().copied().unwrap_or_default();
        let rate = bytes_moved.saturating_sub(moved_then) as f64
            / elapsed.saturating_sub(since).as_secs_f64().max(1.0);
        let pace = match bytes_left {
            0 => "waiting for the NameNode's figures".to_owned(),
            _ if rate < 1.0 => "waiting for moves to end".to_owned(),
            _ => format!(
                "{}, {} left",
                human::rate(rate),
                human::duration(least_seconds_left.max(bytes_left as f64 / rate))
            ),
        };
        let (moved, total) = (human::bytes(bytes_moved), human::bytes(bytes_moved + bytes_left));
        format!("{moved} of {total}, {pace}{}", self.label())
    }
}

impl Observer for Meter {
    fn planned(&mut self, plan: &Plan, _: &Tally) {
        self.passes += 1;
        // The model's passes go by too fast to read.
        if plan.is_empty() || (self.modelled && self.passes > 1) {
            return;
        }
        let (bytes, time) = (human::bytes(plan.bytes_to_move), human::duration(plan.estimated_seconds));
        let more = if self.passes > 1 { " more" } else { "" };
        self.say(&format!("Moving {bytes}{more}, in about {time}{}.", self.label()));
    }

    fn progress(&mut self, progress: Progress) {
        if !self.is_stopping && self.interrupt() > Interrupt::None {
            self.is_stopping = true;
            self.say(
                "Stopping: no new move starts, and those under way may end. Interrupt again not to wait.",
            );
        }
        // Before the first plan there is nothing to measure, and a notice has said what the wait is for.
        if self.passes == 0 && progress.bytes_moved + progress.bytes_left == 0 {
            return;
        }
        self.remember(progress);
        if self.shown_at.elapsed() < if self.bar.is_hidden() { LINE_PERIOD } else { BAR_PERIOD } {
            return;
        }
        self.shown_at = Instant::now();
        let text = self.describe(progress);
        if self.bar.is_hidden() {
            output::log(&format!("{}: moved {text}", human::duration(progress.elapsed.as_secs_f64())));
        } else {
            self.bar.update(|state| {
                state.set_len((progress.bytes_moved + progress.bytes_left).max(1));
                state.set_pos(progress.bytes_moved);
            });
            self.bar.set_message(text);
        }
    }

    fn notice(&mut self, text: &str) {
        self.say(text);
    }

    fn interrupt(&self) -> Interrupt {
        signals::interrupt()
    }
}
