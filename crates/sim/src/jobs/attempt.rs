//! Containers that run: how they begin and end.

use std::ops::{Index, IndexMut};

use evenkeel_core::history::Locality;
use rand::RngExt;
use rand_distr::StandardNormal;
use smallvec::SmallVec;

use super::clock::{Nanos, seconds};
use super::engine::Engine;

use super::tasks::{NONE, State};
use super::{Role, Span};
use crate::yarn::{Container, ContainerId};

const TASK_ATTEMPTS: u8 = 4;
/// A job that loses this many attempts for each of its tasks is going round in circles.
const MOST_LOSSES_PER_TASK: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Launching,
    Starting,
    Mapping,
    Sorting,
    /// A reduce with nothing to fetch yet.
    Idle,
    /// A reduce that will next look for maps' outputs.
    Polling,
    Fetching,
    Reducing,
    Timed,
    /// A master at work.
    Serving,
    Exiting,
    /// Its node is dead, and nobody knows yet.
    Stuck,
    Ended,
}

#[repr(align(64))]
pub struct Attempt {
    pub job: u32,
    pub task: u32,
    pub node: u32,
    pub role: Role,
    pub phase: Phase,
    /// Changes whenever a timer set for this slot no longer holds.
    pub serial: u32,
    pub container: ContainerId,
    pub started: Nanos,
    pub phase_started: Nanos,
    /// What the phase uses, or has used.
    pub resources: SmallVec<[u32; 10]>,
    /// Its cycles, relative to the usual.
    pub effort: f32,
    /// How many outputs a reduce has fetched, and how many it will have after this phase.
    pub fetched: (u32, u32),
    /// Its task's amount and nearness, which are dear to look up again.
    pub amount: u64,
    pub is_local: bool,
    /// Its place in its stage's running attempts.
    running_at: u32,
    span: u32,
}

#[derive(Default)]
pub struct Attempts {
    slots: Vec<Attempt>,
    vacant: Vec<u32>,
    by_container: Vec<u32>,
    /// For each slot, the resources that its phase still has work on. It is read far more often than the rest.
    pub pieces_left: Vec<u16>,
}

impl Attempts {
    fn insert(&mut self, attempt: Attempt) -> u32 {
        let container = attempt.container.index();
        let slot = self.vacant.pop().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(old) => *old = Attempt { serial: old.serial, ..attempt },
            None => {
                self.slots.push(attempt);
                self.pieces_left.push(0);
            }
        }
        if self.by_container.len() <= container {
            self.by_container.resize(container + 1, NONE);
        }
        self.by_container[container] = slot;
        slot
    }

    pub fn in_container(&self, container: ContainerId) -> Option<u32> {
        let slot = *self.by_container.get(container.index())?;
        let attempt = self.slots.get(slot as usize)?;
        (attempt.container == container && attempt.phase != Phase::Ended).then_some(slot)
    }

    /// Every slot, whether or not its attempt has ended.
    pub fn slots(&self) -> std::ops::Range<u32> {
        0..self.slots.len() as u32
    }
}

impl Index<u32> for Attempts {
    type Output = Attempt;

    fn index(&self, slot: u32) -> &Attempt {
        &self.slots[slot as usize]
    }
}

impl IndexMut<u32> for Attempts {
    fn index_mut(&mut self, slot: u32) -> &mut Attempt {
        &mut self.slots[slot as usize]
    }
}

impl Engine<'_> {
    pub fn launch(&mut self, job: u32, task: u32, role: Role, container: Container) {
        let variation = self.job(job).costs.variation as f32;
        let deviation: f32 = self.random.sample(StandardNormal);
        let locality = (role == Role::Map).then(|| self.locality(job, task, container.node)).flatten();
        let span = self.open_span(job, role, container, locality);
        let (master, tally) = (&mut self.masters[job as usize], &mut self.tallies[job as usize]);
        let slot = self.attempts.insert(Attempt {
            job,
            task,
            node: container.node,
            role,
            phase: Phase::Launching,
            serial: 0,
            container: container.id,
            started: self.now,
            phase_started: self.now,
            resources: SmallVec::new(),
            effort: (variation * (deviation - variation / 2.0)).exp(),
            fetched: (0, 0),
            amount: master.tasks.get(task as usize).map_or(0, |task| task.amount),
            is_local: locality == Some(Locality::Node),
            running_at: master.stage(role).running.len() as u32,
            span,
        });
        if role == Role::Master {
            master.attempt = Some(slot);
            tally.set_waiting(self.now, false);
        } else {
            master.stage(role).running.push(slot);
            let attempts = &mut master.tasks[task as usize].attempts;
            tally.outcome.speculative_attempts += u32::from(*attempts != [NONE; 2]);
            attempts[usize::from(attempts[0] != NONE)] = slot;
            locality.into_iter().for_each(|locality| tally.placed(locality));
        }
        self.begin(slot);
    }

    fn locality(&self, job: u32, task: u32, node: u32) -> Option<Locality> {
        let hosts = &self.masters[job as usize].tasks[task as usize].hosts;
        if hosts.contains(&node) {
            Some(Locality::Node)
        } else if hosts.iter().any(|&host| self.rig.rack(host) == self.rig.rack(node)) {
            Some(Locality::Rack)
        } else {
            (!hosts.is_empty()).then_some(Locality::OffSwitch)
        }
    }

    fn open_span(&mut self, job: u32, role: Role, container: Container, locality: Option<Locality>) -> u32 {
        self.outcome.containers += 1;
        let spans = &mut self.outcome.spans;
        if spans.len() >= self.scenario.max_spans {
            return NONE;
        }
        spans.push(Span {
            job: job as usize,
            node: container.node as usize,
            role,
            memory: container.size.memory_mb << 20,
            vcores: container.size.vcores as u32,
            start_seconds: seconds(self.now),
            end_seconds: seconds(self.now),
            locality,
            completed: false,
        });
        spans.len() as u32 - 1
    }

    pub fn close_span(&mut self, slot: u32, completed: bool) {
        let span = std::mem::replace(&mut self.attempts[slot].span, NONE);
        if let Some(span) = self.outcome.spans.get_mut(span as usize) {
            (span.end_seconds, span.completed) = (seconds(self.now), completed);
        }
    }

    /// Frees all that the attempt holds.
    pub fn end_attempt(&mut self, slot: u32, completed: bool) {
        self.interrupt(slot, Phase::Ended);
        self.close_span(slot, completed);
        self.attempts.vacant.push(slot);
        let Attempt { job, task, role, container, running_at, .. } = self.attempts[slot];
        self.scheduler.release(container);
        let master = &mut self.masters[job as usize];
        if role == Role::Master {
            master.attempt = None;
            return;
        }
        let attempts = &mut master.tasks[task as usize].attempts;
        attempts[usize::from(attempts[0] != slot)] = NONE;
        let running = &mut master.stage(role).running;
        running.swap_remove(running_at as usize);
        if let Some(&moved) = running.get(running_at as usize) {
            self.attempts[moved].running_at = running_at;
        }
    }

    pub fn complete(&mut self, slot: u32) {
        let Attempt { job, task, role, node, started, amount, .. } = self.attempts[slot];
        self.end_attempt(slot, true);
        for rival in self.masters[job as usize].tasks[task as usize].running() {
            self.end_attempt(rival, false);
        }
        let master = &mut self.masters[job as usize];
        master.withdraw(task, &self.rig);
        master.tasks[task as usize].state = State::Done;
        let stage = master.stage(role);
        stage.done += 1;
        stage.completed = (stage.completed.0 + 1, stage.completed.1 + seconds(self.now - started));
        if role == Role::Map && master.reduces.total > 0 {
            self.publish_output(job, task, node, self.map_output(job, amount));
        }
        self.reconsider(job);
        // A NodeManager reports an ended container at once.
        self.node_beats(node);
    }

    /// Ends an attempt, and asks for another unless a copy runs. Only a failure counts against the task.
    pub fn lose_attempt(&mut self, slot: u32, failed: bool) {
        let Attempt { job, task: index, .. } = self.attempts[slot];
        self.end_attempt(slot, false);
        let (master, outcome) = (&mut self.masters[job as usize], &mut self.tallies[job as usize].outcome);
        outcome.lost_attempts += 1;
        if u64::from(outcome.lost_attempts) > MOST_LOSSES_PER_TASK * master.tasks.len() as u64 {
            return self.give_up(job, "its tasks were killed again and again");
        }
        let task = &mut master.tasks[index as usize];
        task.failures += u8::from(failed);
        if task.failures >= TASK_ATTEMPTS {
            return self.give_up(job, "every replica of one of its blocks is lost");
        }
        if task.state == State::Unasked && task.running().next().is_none() {
            master.ask_for(index, failed, &self.rig);
        }
        self.reconsider(job);
    }
}
