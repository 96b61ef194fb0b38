//! A job's way from submission to its master's exit, and a master's restart.

use std::time::Duration;

use super::attempt::Phase;
use super::clock::{nanos, seconds};
use super::engine::Engine;
use super::master::{Asks, MAP, Master, REDUCE, RETRY};
use super::tasks::{self, NONE, State};
use super::{Container, Role, RunError};
use crate::yarn::{self, AppSpec, Refusal, Resources};

const MASTER_ATTEMPTS: u32 = 2;

fn size(container: &Container) -> Resources {
    Resources::new(container.memory.div_ceil(1 << 20), container.vcores.into())
}

impl Engine<'_> {
    pub fn submit(&mut self, job: u32) {
        self.resume_ticks();
        if let Err(Refusal { job, reason }) = self.admit(job) {
            self.error = Some(RunError::Unschedulable { job, reason });
        }
    }

    fn admit(&mut self, index: u32) -> Result<(), Refusal> {
        let job = self.job(index);
        let spec = AppSpec {
            name: &job.id,
            queue: &job.queue,
            user: &job.user,
            priority: job.priority,
            label: job.label.as_deref(),
            master_label: job.master.label.as_deref(),
            master: size(&job.master),
        };
        let app = self.scheduler.submit(Duration::from_nanos(self.now), &spec)?;
        self.apps[index as usize] = app;
        self.job_of_app.push(index);
        self.active += 1;
        let (master, tally) = (&mut self.masters[index as usize], &mut self.tallies[index as usize]);
        (master.maps.total, master.reduces.total) = (tally.outcome.maps, tally.outcome.reduces);
        tally.set_waiting(self.now, true);
        for (priority, container) in [(RETRY, &job.map), (MAP, &job.map), (REDUCE, &job.reduce)] {
            let stage = if priority == REDUCE { &mut master.reduces } else { &mut master.maps };
            if stage.total > 0 {
                stage.size =
                    self.scheduler.describe(app, priority, size(container), container.label.as_deref())?;
            }
        }
        Ok(())
    }

    pub fn launch_master(&mut self, job: u32, container: yarn::Container) {
        let outcome = &mut self.tallies[job as usize].outcome;
        if outcome.master_restarts == 0 {
            outcome.start_seconds = seconds(self.now);
        }
        self.launch(job, NONE, Role::Master, container);
    }

    /// The master has started: it cuts the job into tasks, or recovers them, and asks for the maps.
    pub fn register(&mut self, job: u32) {
        let spec = self.job(job);
        let master = &mut self.masters[job as usize];
        if master.tasks.is_empty() {
            master.tasks = tasks::cut(job, spec, self.scenario.machines.block_size, &self.blocks);
            master.input_bytes = master.tasks.iter().map(|task| task.amount as f64).sum();
        }
        master.asks.registered = Some(self.now);
        for task in 0..master.tasks.len() as u32 {
            if master.tasks[task as usize].state != State::Done {
                master.ask_for(task, false, &self.rig);
            }
        }
        self.reconsider(job);
    }

    /// Follows any change to a job's tasks.
    pub fn reconsider(&mut self, job: u32) {
        let master = &self.masters[job as usize];
        if master.ending {
            return;
        }
        self.tallies[job as usize].set_waiting(self.now, master.is_kept_waiting());
        if master.is_complete() && master.asks.registered.is_some() {
            self.wind_down(job);
        } else {
            self.want_beat(job);
        }
    }

    pub fn give_up(&mut self, job: u32, reason: &str) {
        self.tallies[job as usize].outcome.failure = Some(reason.to_owned());
        self.wind_down(job);
    }

    fn wind_down(&mut self, job: u32) {
        self.stop_tasks(job);
        let attempt = self.masters[job as usize].attempt;
        self.masters[job as usize] = Master { attempt, ending: true, ..Master::default() };
        let costs = &self.job(job).costs;
        self.tallies[job as usize].set_waiting(self.now, false);
        self.tallies[job as usize].finish(self.now + nanos(costs.commit_seconds));
        match attempt {
            Some(attempt) => {
                self.pause(attempt, Phase::Exiting, nanos(costs.commit_seconds + costs.exit_seconds))
            }
            None => self.exit(job),
        }
    }

    pub fn exit(&mut self, job: u32) {
        if let Some(attempt) = self.masters[job as usize].attempt {
            self.end_attempt(attempt, self.tallies[job as usize].outcome.failure.is_none());
        }
        self.scheduler.finish(self.apps[job as usize]);
        self.active -= 1;
        self.exited += 1;
    }

    /// Kills the job's tasks, and hands back all its other containers and asks but the master's.
    pub fn stop_tasks(&mut self, job: u32) {
        let (master, app) = (&mut self.masters[job as usize], self.apps[job as usize]);
        let Asks { granted, spare, .. } = std::mem::take(&mut master.asks);
        master.copies.clear();
        let running = [master.maps.running.as_slice(), &master.reduces.running].concat();
        for priority in [RETRY, REDUCE, MAP] {
            self.scheduler.set_ask(app, priority, yarn::Place::Any, 0);
        }
        for container in granted.iter().map(|container| container.id).chain(spare) {
            self.scheduler.release(container);
        }
        for attempt in running {
            self.end_attempt(attempt, false);
        }
    }

    /// Preemption does not count against a master's attempts.
    pub fn restart_master(&mut self, job: u32, crashed: bool) {
        if self.masters[job as usize].ending {
            return self.exit(job);
        }
        let master = &mut self.masters[job as usize];
        master.crashes += u32::from(crashed);
        let (attempt, crashes) = (master.attempt, master.crashes);
        self.tallies[job as usize].outcome.lost_attempts +=
            (master.maps.running.len() + master.reduces.running.len()) as u32;
        self.stop_tasks(job);
        if let Some(attempt) = attempt {
            self.end_attempt(attempt, false);
        }
        if crashes >= MASTER_ATTEMPTS {
            return self.give_up(job, "its ApplicationMaster failed twice");
        }
        self.tallies[job as usize].outcome.master_restarts += 1;
        self.scheduler.restart(self.apps[job as usize]);
        self.reconsider(job);
    }
}
