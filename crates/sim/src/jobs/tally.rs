//! Counts where a job's time goes.

use evenkeel_core::history::Locality;

use super::clock::{Nanos, seconds};
use super::{Bottleneck, JobOutcome};

const IN_TASKS: [Bottleneck; 4] =
    [Bottleneck::StartUp, Bottleneck::Processors, Bottleneck::Disks, Bottleneck::Network];

#[derive(Default)]
pub struct Tally {
    pub outcome: JobOutcome,
    waiting_since: Option<Nanos>,
    master_seconds: f64,
    /// The tasks' seconds, by the [`Bottleneck`] that held them.
    task_seconds: [f64; 5],
}

impl Tally {
    pub fn of(outcome: JobOutcome) -> Self {
        Self { outcome, ..Self::default() }
    }

    pub fn set_waiting(&mut self, now: Nanos, waiting: bool) {
        if let Some(since) = std::mem::replace(&mut self.waiting_since, waiting.then_some(now)) {
            self.outcome.waiting_seconds += seconds(now - since);
        }
    }

    pub fn master_took(&mut self, time: Nanos) {
        self.master_seconds += seconds(time);
    }

    pub fn task_took(&mut self, time: Nanos, held_by: Bottleneck) {
        self.task_seconds[held_by as usize] += seconds(time);
    }

    pub fn placed(&mut self, locality: Locality) {
        *match locality {
            Locality::Node => &mut self.outcome.node_local,
            Locality::Rack => &mut self.outcome.rack_local,
            Locality::OffSwitch => &mut self.outcome.off_switch,
        } += 1;
    }

    /// The time when tasks ran is divided as their own seconds were.
    pub fn finish(&mut self, now: Nanos) {
        self.set_waiting(now, false);
        let outcome = &mut self.outcome;
        outcome.finish_seconds = seconds(now);
        let running = outcome.seconds() - outcome.waiting_seconds - self.master_seconds;
        let scale = running / self.task_seconds.iter().sum::<f64>().max(1e-9);
        let parts = IN_TASKS.map(|kind| {
            let own = if kind == Bottleneck::StartUp { self.master_seconds } else { 0.0 };
            (kind, own + self.task_seconds[kind as usize] * scale)
        });
        let longer =
            |most: (Bottleneck, f64), part: (Bottleneck, f64)| if part.1 > most.1 { part } else { most };
        outcome.bottleneck = parts.into_iter().fold((Bottleneck::Queue, outcome.waiting_seconds), longer).0;
    }
}
