//! Sits by one run: shows its progress, says when it must stop, and slows a model so that it can be watched.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use evenkeel_core::{BlockKey, Move, NodeId, Plan, Snapshot, human};
use evenkeel_mover::{Cluster, Event, Health, Interrupt, Lock, Observer, Outcome, Progress, Report, Tally};
use jiff::Timestamp;

use super::clock::Clock;
use super::fitness::Fitness;
use super::state::Look;
use super::{Phase, Run, Shared, pause};

use crate::session::paced;
use crate::settings::Settings;
use crate::{output, signals};

/// How soon a pause that was given to another instance is seen.
const PAUSE_PERIOD: Duration = Duration::from_secs(5);
/// How much of a killed run's figures the history can lack.
const SAVE_PERIOD: Duration = Duration::from_secs(60);
/// A model reports faster than a page can be redrawn.
const SHOW_PERIOD: Duration = Duration::from_millis(500);
const SHOW_PERIOD_PER_NODE: Duration = Duration::from_micros(500);
const SLEEPS: (Duration, Duration) = (Duration::from_millis(10), Duration::from_millis(500));

pub struct Attendant<'a> {
    shared: &'a Shared,
    clock: &'a dyn Clock,
    settings: &'a Settings,
    fitness: &'a RefCell<Fitness>,
    /// For a model: its seconds for each of the clock's.
    speed: Option<f64>,
    /// Both clocks, when the model was last held back.
    paced_at: Cell<Option<(Timestamp, Duration)>>,
    /// For the lock, before the first plan.
    waited: Cell<Duration>,
    /// The plan of the pass under way.
    plan: RefCell<Option<Plan>>,
    /// Each move's target and bytes.
    in_flight: RefCell<HashMap<BlockKey, (NodeId, u64)>>,
    interruption: RefCell<Option<String>>,
    agreed_at: Cell<Timestamp>,
    saved_at: Cell<Timestamp>,
    shown_at: Cell<Timestamp>,
}

impl<'a> Attendant<'a> {
    pub fn new(
        shared: &'a Shared,
        clock: &'a dyn Clock,
        settings: &'a Settings,
        fitness: &'a RefCell<Fitness>,
        speed: Option<f64>,
    ) -> Self {
        let [agreed_at, saved_at, shown_at] = [clock.now(); 3].map(Cell::new);
        let (paced_at, waited, plan, in_flight, interruption) = Default::default();
        Self {
            shared,
            clock,
            settings,
            fitness,
            speed,
            paced_at,
            waited,
            plan,
            in_flight,
            interruption,
            agreed_at,
            saved_at,
            shown_at,
        }
    }

    pub fn sent(&self, order: &Move) {
        self.in_flight.borrow_mut().insert(order.block, (order.target, order.stored_bytes()));
    }

    pub fn awaits_moves(&self) -> bool {
        !self.in_flight.borrow().is_empty() && !self.shared.is_stopping()
    }

    pub fn locked(&self, lock: &Lock, cluster: &mut dyn Cluster) {
        match lock {
            Lock::Taken => pause::agree(self.shared, cluster, self.clock.now()),
            Lock::Waiting { holder } => {
                self.shared.enter(Phase::WaitingForLock, format!("It is held by {holder}."))
            }
        }
    }

    pub fn pass_on_pause(&self, cluster: &mut dyn Cluster) {
        if self.shared.state().pause_is_new {
            pause::agree(self.shared, cluster, self.clock.now());
        }
    }

    pub fn heard(&self, event: &Event) {
        match event {
            Event::Moved(block, outcome) => self.count(block, outcome),
            Event::Observed(Ok(snapshot)) => self.show(snapshot),
            Event::Health(Ok(health)) => self.judge(health),
            Event::Health(Err(error)) => self.shared.enter(Phase::Unreachable, error.to_string()),
            _ => {}
        }
    }

    /// What is due by the clock.
    pub fn attend(&self, cluster: &mut dyn Cluster) {
        // A call to a NameNode that is down would hold the mover up.
        if self.is_due(&self.agreed_at, PAUSE_PERIOD) && self.shared.state().is_reachable() {
            pause::agree(self.shared, cluster, self.clock.now());
        }
        if self.is_due(&self.saved_at, SAVE_PERIOD) {
            let run = self.shared.state().run.clone();
            self.shared.save(run);
        }
        if let Some(speed) = self.speed {
            self.hold_back(cluster.now(), speed);
        }
    }

    /// Puts the run into the history, if it got as far as a plan with something to move.
    pub fn finish(self, outcome: &Result<Report>) {
        let Some(mut run) = self.shared.state().run.clone() else { return };
        run.end(outcome, self.interruption.into_inner().as_deref());
        let (moved, time) = (human::bytes(run.bytes_moved), human::duration(run.seconds));
        let label = if self.speed.is_some() { ", modelled" } else { "" };
        output::log_event("info", "run_ended", &format!("Moved {moved} in {time}{label}. {}", run.verdict));
        *self.shared.state().totals.runs.entry(run.ending.clone()).or_default() += 1;
        self.shared.save(Some(run));
        self.shared.state().run = None;
    }

    fn is_due(&self, last: &Cell<Timestamp>, period: Duration) -> bool {
        let now = self.clock.now();
        let is_due = now.duration_since(last.get()).unsigned_abs() >= period;
        if is_due {
            last.set(now);
        }
        is_due
    }

    fn hold_back(&self, model_time: Duration, speed: f64) {
        let now = self.clock.now();
        let Some((then, model_then)) = self.paced_at.get() else {
            return self.paced_at.set(Some((now, model_time)));
        };
        let due = (model_time - model_then).div_f64(speed);
        if due >= SLEEPS.0 {
            self.clock.sleep(due.saturating_sub(self.clock.since(then)).min(SLEEPS.1));
            self.paced_at.set(Some((self.clock.now(), model_time)));
        }
    }

    fn count(&self, block: &BlockKey, outcome: &Outcome) {
        let Some((target, bytes)) = self.in_flight.borrow_mut().remove(block) else { return };
        let state = &mut *self.shared.state();
        let (Some(run), totals) = (&mut state.run, &mut state.totals) else { return };
        let node = state.look.as_ref().and_then(|look| look.snapshot.nodes.get(target.index()));
        let host = node.map_or("a new node", |node| &node.host);
        let cause = match outcome {
            Outcome::Copied => {
                (run.moves, run.bytes_moved) = (run.moves + 1, run.bytes_moved + bytes);
                (totals.moves, totals.bytes_moved) = (totals.moves + 1, totals.bytes_moved + bytes);
                return;
            }
            Outcome::Refused(cause, words) => run.refused(Some(*cause), &format!("{host}: {words}")),
            Outcome::Unknown => run.refused(None, host),
        };
        *totals.refusals.entry(cause).or_default() += 1;
    }

    /// Shows the nodes' new usage against this pass's targets.
    fn show(&self, observed: &Snapshot) {
        self.shared.state().looked_at = Some(self.clock.now());
        let (plan, last) = (self.plan.borrow(), self.shared.state().look.clone());
        // What a node holds of a path is known only by listing its files.
        let (Some(plan), Some(last)) = (plan.as_ref().filter(|plan| plan.sets.is_empty()), last) else {
            return;
        };
        if self.is_due(&self.shown_at, SHOW_PERIOD.max(SHOW_PERIOD_PER_NODE * observed.nodes.len() as u32)) {
            let mut snapshot = Snapshot {
                notes: plan.notes.clone(),
                makeup: last.snapshot.makeup.clone(),
                ..observed.clone()
            };
            for (node, known) in snapshot.nodes.iter_mut().zip(&last.snapshot.nodes) {
                (node.hardware, node.label) = (known.hardware.clone(), known.label.clone());
            }
            let left = paced(plan.remainder(&snapshot, 0.0), self.settings);
            let look = Look::of(snapshot, left);
            self.shared.state().look = Some(look);
        }
    }

    fn judge(&self, health: &Health) {
        if let Some(objection) = self.fitness.borrow_mut().objection(health, self.settings, self.clock) {
            self.stop_because(objection, Phase::StandingBack);
        }
        if self.shared.state().phase == Phase::Unreachable {
            self.shared.enter(Phase::Balancing, "The NameNode answers again.".to_owned());
        }
    }

    fn stop_because(&self, why: String, phase: Phase) {
        if self.interruption.borrow().is_none() {
            self.shared.enter(phase, format!("No new move starts, because {why}. Those under way may end."));
            self.interruption.replace(Some(why));
        }
    }
}

impl Observer for &Attendant<'_> {
    fn planned(&mut self, plan: &Plan, _: &Tally) {
        if plan.is_empty() {
            return;
        }
        self.plan.replace(Some(plan.clone()));
        if self.shared.state().run.is_none() {
            let run = Run::of(plan, self.clock.now());
            self.shared.state().run = Some(run.clone());
            self.shared.save(Some(run));
        }
        let (bytes, time) = (human::bytes(plan.bytes_to_move), human::duration(plan.estimated_seconds));
        let shown = self.speed.map(|speed| format!(" of the model's time, shown at {speed:.0}\u{d7}"));
        self.shared.enter(
            Phase::Balancing,
            format!("Moving {bytes}, in about {time}{}.", shown.unwrap_or_default()),
        );
    }

    fn progress(&mut self, progress: Progress) {
        if self.plan.borrow().is_none() {
            self.waited.set(progress.elapsed);
        } else if let Some(run) = &mut self.shared.state().run {
            run.seconds = progress.elapsed.saturating_sub(self.waited.get()).as_secs_f64();
            run.bytes_left = progress.bytes_left;
            let at_this_rate = run.seconds * run.bytes_left as f64 / run.bytes_moved as f64;
            let has_rate = run.bytes_moved > progress.bytes_in_flight;
            run.seconds_left = progress.least_seconds_left.max(if has_rate { at_this_rate } else { 0.0 });
        }
    }

    fn notice(&mut self, text: &str) {
        output::log_event("info", "notice", text);
        self.shared.state().detail = format!("The run says: {text}.");
    }

    fn interrupt(&self) -> Interrupt {
        let orders = [
            (self.shared.is_stopping(), "the service was told to stop", Phase::Balancing),
            (self.shared.is_reloading(), "the settings were reloaded", Phase::Balancing),
            (
                !self.settings.serve.schedule.is_open(self.clock.now()),
                "the window closed",
                Phase::OutsideWindow,
            ),
            (self.shared.state().paused, "it was paused", Phase::Paused),
        ];
        if let Some((_, why, phase)) = orders.into_iter().find(|&(applies, ..)| applies) {
            self.stop_because(why.to_owned(), phase);
        }
        let ours = if self.interruption.borrow().is_some() { Interrupt::Gently } else { Interrupt::None };
        // A second Ctrl-C does not wait for the moves under way.
        if signals::interrupt() == Interrupt::Now { Interrupt::Now } else { ours }
    }
}
