//! Where the keeper, the web server and the signals meet.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::state::name_of;
use super::{Phase, Run, State, Store, Warning};
use crate::inputs::Inputs;
use crate::output;
use crate::settings::serve::Mode;

pub struct Shared {
    pub store: Store,
    state: Mutex<State>,
    orders: Mutex<Orders>,
    ordered: Condvar,
}

#[derive(Default)]
struct Orders {
    is_woken: bool,
    is_stopping: bool,
    /// The keeper may hold the lock, so the program must not end.
    is_busy: bool,
    reloaded: Option<Inputs>,
}

/// Keeps the program from ending while it lives.
pub struct Busy<'a>(&'a Shared);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.orders.lock().is_busy = false;
    }
}

impl Shared {
    pub fn new(inputs: &Inputs, store: Store) -> Result<Self> {
        let (saved, settings) = (store.read()?, &inputs.settings.serve);
        let state = State {
            phase: Phase::Starting,
            detail: "Taking a first look at the cluster.".to_owned(),
            cluster: store.cluster.clone(),
            modelled: inputs.is_modelled(),
            mode: settings.mode,
            paused: saved.paused,
            looked_at: None,
            proposal: None,
            run: None,
            warnings: Default::default(),
            schedule: settings.schedule.clone(),
            look: None,
            history: Arc::new(saved.runs),
            keep_runs: settings.keep_runs,
            totals: Default::default(),
            // A model forgets what it was told.
            pause_is_new: saved.pause_is_new || inputs.is_modelled(),
        };
        Ok(Self { store, state: Mutex::new(state), orders: Mutex::default(), ordered: Condvar::new() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Logs a new phase, but not each new figure within one.
    pub fn enter(&self, phase: Phase, detail: String) {
        let line = format!("{}. {detail}", phase.headline());
        let mut state = self.state();
        state.detail = detail;
        let is_new = std::mem::replace(&mut state.phase, phase) != phase;
        drop(state);
        if is_new {
            output::log_event(
                if phase == Phase::Unreachable { "error" } else { "info" },
                &name_of(phase),
                &line,
            );
        }
    }

    /// Raises the warning, or with `None` takes it down.
    pub fn warn(&self, warning: Warning, text: Option<String>) {
        let Some(text) = text else {
            self.state().warnings.remove(&warning);
            return;
        };
        let old = self.state().warnings.insert(warning, text.clone());
        if old.as_ref() != Some(&text) {
            output::log_event("warning", &name_of(warning), &text);
        }
    }

    /// Writes the pause and the history to disk, with this run in place of its older figures.
    pub fn save(&self, run: Option<Run>) {
        let saved = self.store.update(run, &self.state);
        self.warn(Warning::History, saved.err().map(|error| format!("The history is not kept: {error:#}")));
    }

    pub fn set_paused(&self, paused: bool) -> Result<(), &'static str> {
        let mut state = self.state();
        if state.mode == Mode::Watch {
            return Err("this service only watches, so it has nothing to pause or resume");
        }
        (state.paused, state.pause_is_new) = (paused, true);
        drop(state);
        self.save(None);
        self.order(|_| {});
        Ok(())
    }

    pub fn approve(&self, id: &str) -> Result<(), &'static str> {
        let mut state = self.state();
        let proposal = state.proposal.as_mut().filter(|proposal| proposal.id == id);
        proposal.ok_or("that plan does not await approval; look at the current one")?.approved = true;
        drop(state);
        self.order(|_| {});
        Ok(())
    }

    pub fn reload(&self, inputs: Inputs) {
        let (mut state, settings) = (self.state(), &inputs.settings.serve);
        (state.mode, state.keep_runs) = (settings.mode, settings.keep_runs);
        (state.schedule, state.modelled) = (settings.schedule.clone(), inputs.is_modelled());
        drop(state);
        self.order(|orders| orders.reloaded = Some(inputs));
    }

    pub fn take_reloaded(&self) -> Option<Inputs> {
        self.orders.lock().reloaded.take()
    }

    /// Says whether the keeper has yet to give something back.
    pub fn stop(&self) -> bool {
        let mut orders = self.orders.lock();
        orders.is_stopping = true;
        orders.is_busy
    }

    /// `None` once the service is stopping.
    pub fn busy(&self) -> Option<Busy<'_>> {
        let mut orders = self.orders.lock();
        orders.is_busy = !orders.is_stopping;
        orders.is_busy.then(|| Busy(self))
    }

    pub fn is_stopping(&self) -> bool {
        self.orders.lock().is_stopping
    }

    pub fn is_reloading(&self) -> bool {
        self.orders.lock().reloaded.is_some()
    }

    /// Returns early on a command or a reload, even one that came before the call.
    pub fn wait(&self, time: Duration) {
        let mut orders = self.orders.lock();
        self.ordered.wait_while_for(&mut orders, |orders| !orders.is_woken, time);
        orders.is_woken = false;
    }

    fn order(&self, change: impl FnOnce(&mut Orders)) {
        let mut orders = self.orders.lock();
        change(&mut orders);
        orders.is_woken = true;
        self.ordered.notify_one();
    }
}
