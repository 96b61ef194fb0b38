//! The service's decisions: look at the cluster, find what stands in the way, and run if nothing does.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use evenkeel_core::{Plan, Snapshot, human};
use evenkeel_mover::{self as mover, Cluster, ClusterError, Ending, ErrorKind, Health};
use jiff::Timestamp;

use super::attendant::Attendant;
use super::clock::Clock;
use super::fitness::Fitness;
use super::history::new_id;
use super::rest::Rest;
use super::state::{Look, Proposal};
use super::tap::Tap;
use super::undoing::Undoing;
use super::{Phase, Shared, Warning, drift, pause};
use crate::commands::publish;
use crate::inputs::Inputs;
use crate::render::plan::{nodes_outside, standing, summary};
use crate::render::run::error_of;
use crate::session::{Session, paced};
use crate::settings::serve::{Mode, ServeSettings};

/// A longer look, such as one that lists every file, may take only a small part of the NameNode's time.
const LONG_LOOK: Duration = Duration::from_secs(5);
const WAIT_FOR_EACH_LONG_LOOK: u32 = 50;
/// How long a modelled run takes to watch, unless the user sets a speed.
const WATCHABLE_SECONDS: f64 = 60.0;
/// Runs never follow each other without a break, whatever ends them.
const AFTER_RUN: Duration = Duration::from_millis(200);

#[derive(Debug, PartialEq)]
pub enum Next {
    Wait(Duration),
    /// A run is due, and needs a new connection: an old one remembers the DataNodes' limits and settings.
    Reconnect,
}

pub struct Keeper<'a> {
    shared: &'a Shared,
    clock: &'a dyn Clock,
    /// Whether the last look found a run worth making.
    has_work: bool,
    /// A run, ours or another's, has begun a job. The slack does not apply to the rest of it.
    is_unfinished: bool,
    /// The next look judges even an approved plan anew.
    is_reloaded: bool,
    rest: Rest,
    fitness: RefCell<Fitness>,
    undoing: Undoing,
    /// When the cluster was last left alone.
    left_at: Timestamp,
}

impl<'a> Keeper<'a> {
    pub fn new(shared: &'a Shared, clock: &'a dyn Clock) -> Self {
        let is_unfinished = shared
            .state()
            .history
            .first()
            .is_some_and(|run| matches!(&*run.ending, "unfinished" | "interrupted"));
        let (rest, fitness, undoing) = Default::default();
        Self {
            shared,
            clock,
            has_work: false,
            is_unfinished,
            is_reloaded: false,
            rest,
            fitness,
            undoing,
            left_at: clock.now(),
        }
    }

    /// After a reload.
    pub fn reconsider(&mut self) {
        (self.rest, self.is_reloaded) = (Rest::default(), true);
    }

    /// Takes one look, and then one run if one is due. An error means that the cluster could not be read.
    pub fn step(&mut self, inputs: &Inputs, cluster: &mut dyn Cluster, is_fresh: bool) -> Result<Next> {
        if inputs.is_modelled() {
            let caught_up = cluster.now() + self.clock.since(self.left_at);
            while cluster.next_event(caught_up).is_some() {}
        }
        let next = self.look_and_act(inputs, cluster, is_fresh);
        self.left_at = self.clock.now();
        next
    }

    fn look_and_act(&mut self, inputs: &Inputs, cluster: &mut dyn Cluster, is_fresh: bool) -> Result<Next> {
        let (settings, began) = (&inputs.settings.serve, self.clock.now());
        let (health, look) = self.look(inputs, cluster)?;
        let took = if is_fresh { Duration::ZERO } else { self.clock.since(began) };
        let wait = settings.interval.max(if took > LONG_LOOK {
            took * WAIT_FOR_EACH_LONG_LOOK
        } else {
            Duration::ZERO
        });
        let objection = self.fitness.get_mut().objection(&health, &inputs.settings, self.clock);
        if let Some((phase, detail, until)) = self.obstacle(&look.plan, settings, objection) {
            self.shared.enter(phase, detail);
            return Ok(Next::Wait(until.map_or(wait, |until| wait.min(self.clock.until(until)))));
        }
        let Some(_busy) = self.shared.busy() else { return Ok(Next::Wait(wait)) };
        let outcome = match is_fresh {
            true => self.run(inputs, cluster, &look.plan).map(|()| Next::Wait(AFTER_RUN)),
            // A new connection asks every DataNode about itself, which is not worth doing in vain.
            false => try_lock(cluster, &look).map(|()| Next::Reconnect),
        };
        Ok(outcome.unwrap_or_else(|holder| {
            self.is_unfinished = true;
            self.shared
                .enter(Phase::WaitingForLock, format!("This service takes over once it is free. {holder}"));
            Next::Wait(wait)
        }))
    }

    fn look(&mut self, inputs: &Inputs, cluster: &mut dyn Cluster) -> Result<(Health, Arc<Look>)> {
        let settings = &inputs.settings.serve;
        let health = mover::health(cluster, &mut Vec::new())?;
        let mut session = Session::on(inputs, Box::new(Tap { cluster, attendant: None }))?;
        if let Some(problem) = session.unknown_names().into_iter().next() {
            bail!(problem);
        }
        let plan = session.preview()?;
        let snapshot = std::mem::take(&mut session.snapshot);
        drop(session);

        let may_write = settings.mode != Mode::Watch;
        if may_write {
            pause::agree(self.shared, cluster, self.clock.now());
        }
        // A plan for some paths says nothing of where new blocks belong.
        let publishes =
            may_write && settings.publish_weights && plan.options.data.paths.is_empty() && !health.safe_mode;
        let failure = publishes.then(|| publish::keep_current(cluster, &snapshot, &plan).err()).flatten();
        self.shared.warn(
            Warning::Weights,
            failure.map(|error| format!("The plugin's weights are not current: {error}")),
        );
        self.shared.warn(Warning::Undone, self.undoing.saw(&plan, snapshot.block_size, self.clock));
        self.fitness.get_mut().saw(&snapshot);
        self.rest.saw(snapshot.nodes.len());

        // Labelled paths are written to all day, so their new blocks are gathered in one run now and then.
        let labels_are_due = plan.label_bytes > 0 && self.rest.since_last_run(self.clock) >= settings.rest;
        self.is_unfinished &= !plan.is_empty();
        let is_begun = self.is_unfinished || self.shared.state().proposal.is_some();
        self.has_work =
            !plan.is_empty() && (is_begun || labels_are_due || drift::is_past_slack(&plan, settings.slack));
        if !self.has_work {
            self.shared.warn(Warning::RunFailed, None);
        }
        let plan = self.propose(inputs, &snapshot, plan);
        let look = Look::of(snapshot, plan);
        let mut state = self.shared.state();
        (state.look, state.looked_at) = (Some(Arc::clone(&look)), Some(self.clock.now()));
        Ok((health, look))
    }

    /// Keeps the proposal for as long as it fits, so that nobody reads a plan that has changed by the time
    /// they approve it. Returns what a run would now carry out.
    fn propose(&mut self, inputs: &Inputs, snapshot: &Snapshot, fresh: Plan) -> Plan {
        let is_wanted = inputs.settings.serve.mode == Mode::Approve && self.has_work;
        let is_reloaded = std::mem::take(&mut self.is_reloaded);
        let old = self.shared.state().proposal.clone();
        let stands = |old: &Proposal| {
            is_wanted
                && (!is_reloaded || (old.approved && has_same_aims(&old.plan, &fresh)))
                && old.plan.check_fits(snapshot).is_ok()
        };
        match old.filter(stands).map(|old| old.plan.remainder(snapshot, 0.0)) {
            Some(left) if !left.is_empty() => paced(left, &inputs.settings),
            _ => {
                let new = is_wanted.then(|| Proposal {
                    id: new_id(),
                    approved: false,
                    plan: Arc::new(fresh.clone()),
                });
                self.shared.state().proposal = new;
                fresh
            }
        }
    }

    /// Why no run starts now, and when that is known to change.
    fn obstacle(
        &self,
        plan: &Plan,
        settings: &ServeSettings,
        objection: Option<String>,
    ) -> Option<(Phase, String, Option<Timestamp>)> {
        let (state, schedule, now) = (self.shared.state().clone(), &settings.schedule, self.clock.now());
        let (standing, work) = (standing(plan), summary(plan));
        Some(if state.paused && settings.mode != Mode::Watch {
            (Phase::Paused, format!("No block moves until it is resumed. {work}"), None)
        } else if let Some(objection) = objection {
            (Phase::StandingBack, format!("No block moves while {objection}. {standing}"), None)
        } else if plan.is_empty() && nodes_outside(plan) == 0 {
            (Phase::Balanced, standing, None)
        } else if !self.has_work && (plan.is_empty() || plan.shortfalls().next().is_some()) {
            (Phase::Stuck, format!("{standing} The plan below says what holds them there."), None)
        } else if !self.has_work {
            let bytes = human::bytes(plan.bytes_to_move);
            (
                Phase::Balanced,
                format!("{standing} The {bytes} to move is within the slack, so no run starts yet."),
                None,
            )
        } else if settings.mode == Mode::Watch {
            (Phase::Drifted, format!("{work} This service only watches."), None)
        } else if let Some(proposal) = state.proposal.filter(|proposal| !proposal.approved) {
            (Phase::AwaitingApproval, format!("Plan {}: {work}", proposal.id), None)
        } else if !schedule.is_open(now) {
            let opens = schedule.next_change(now);
            let when = opens.map(|at| format!("It opens on {}. ", schedule.local(at))).unwrap_or_default();
            (Phase::OutsideWindow, format!("{when}{work}"), opens)
        } else {
            let (why, until) = self.rest.lasting(self.clock)?;
            (
                Phase::Resting,
                format!("The last run {why}; the next starts on {}. {work}", schedule.local(until)),
                Some(until),
            )
        })
    }

    /// The error is another balancer's hold on the lock. Any other failure is the run's own.
    fn run(&mut self, inputs: &Inputs, cluster: &mut dyn Cluster, plan: &Plan) -> Result<(), ClusterError> {
        let settings = &inputs.settings.serve;
        let speed = settings.model_speed.unwrap_or((plan.estimated_seconds / WATCHABLE_SECONDS).max(1.0));
        let speed = inputs.is_modelled().then_some(speed);
        let attendant = Attendant::new(self.shared, self.clock, &inputs.settings, &self.fitness, speed);
        let approved = self.shared.state().proposal.clone();
        let outcome = Session::on(inputs, Box::new(Tap { cluster, attendant: Some(&attendant) })).and_then(
            |mut session| match approved {
                Some(approved) => session.apply(&approved.plan, &mut &attendant),
                None => session.sample_connections().and_then(|()| session.balance(&mut &attendant)),
            },
        );
        attendant.finish(&outcome);

        let failure = match &outcome {
            Ok(report) => error_of(&report.ending).map(str::to_owned),
            Err(error) => match error.downcast_ref::<ClusterError>() {
                Some(held) if held.kind == ErrorKind::LockHeld => return Err(held.clone()),
                _ => Some(format!("{error:#}")),
            },
        };
        self.shared.warn(Warning::RunFailed, failure.map(|error| format!("The last run failed: {error}")));
        self.rest.begin(outcome.as_ref().ok(), settings, self.clock.now());
        if let Ok(report) = outcome {
            self.undoing.ran(&report);
            self.is_unfinished = !matches!(report.ending, Ending::Done | Ending::FellShort);
            if !matches!(report.ending, Ending::Interrupted | Ending::Failed(_)) {
                self.shared.state().proposal = None;
            }
        }
        Ok(())
    }
}

/// Fails only if a live balancer holds the lock. The run meets any other trouble again, and reports it.
fn try_lock(cluster: &mut dyn Cluster, look: &Look) -> Result<(), ClusterError> {
    let lock = cluster.lock(&look.plan.options.pool_ids(&look.snapshot));
    cluster.unlock();
    lock.err().filter(|error| error.kind == ErrorKind::LockHeld).map_or(Ok(()), Err)
}

/// Which data is in use changes with the time of day, and is no choice of the user's.
fn has_same_aims(approved: &Plan, fresh: &Plan) -> bool {
    let mut options = fresh.options.clone();
    options.data.in_use.clone_from(&approved.options.data.in_use);
    options == approved.options
}
