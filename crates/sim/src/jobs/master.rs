//! What an ApplicationMaster knows of its job.

use std::collections::VecDeque;

use super::clock::Nanos;
use super::rig::Rig;
use super::shuffle::Outputs;
use super::tasks::{State, Task};
use super::waiting::Waiting;
use super::{Job, Role, Work};
use crate::yarn::{Container, ContainerId, Priority, Resources};

pub const RETRY: Priority = 5;
pub const REDUCE: Priority = 10;
pub const MAP: Priority = 20;

/// Tasks that take any container of their priority.
#[derive(Default)]
pub struct List {
    pub tasks: VecDeque<u32>,
    /// Whether the ResourceManager has yet to hear of its length.
    pub changed: bool,
}

impl List {
    pub fn push(&mut self, task: u32) {
        self.tasks.push_back(task);
        self.changed = true;
    }

    pub fn pop(&mut self) -> Option<u32> {
        self.changed |= !self.tasks.is_empty();
        self.tasks.pop_front()
    }

    fn remove(&mut self, task: u32) {
        let before = self.tasks.len();
        self.tasks.retain(|&other| other != task);
        self.changed |= self.tasks.len() != before;
    }
}

/// A job's maps, or its reduces.
#[derive(Default)]
pub struct Stage {
    pub total: u32,
    pub done: u32,
    /// How many attempts have completed, and their seconds in all.
    pub completed: (u32, f64),
    pub running: Vec<u32>,
    pub size: Resources,
}

/// What dies with a master. Its successor recovers the tasks that are done.
#[derive(Default)]
pub struct Asks {
    pub maps: Waiting,
    pub retries: List,
    pub reduces: List,
    /// Reduces that slow start or ramp-up holds back.
    pub held_back: VecDeque<u32>,
    /// What the next heartbeat will bring, and what it will hand back.
    pub granted: Vec<Container>,
    pub spare: Vec<ContainerId>,
    /// When it began to send heartbeats.
    pub registered: Option<Nanos>,
    /// Since when maps have waited while none ran.
    pub starved_since: Option<Nanos>,
}

#[derive(Default)]
pub struct Master {
    /// Its own attempt, while it has a container.
    pub attempt: Option<u32>,
    pub tasks: Vec<Task>,
    pub maps: Stage,
    pub reduces: Stage,
    pub input_bytes: f64,
    pub asks: Asks,
    pub outputs: Outputs,
    pub beat_due: bool,
    pub scan_due: bool,
    /// Speculative copies running or asked for.
    pub copies: Vec<u32>,
    /// Whether the job is over, and the master only winds down.
    pub ending: bool,
    pub crashes: u32,
}

impl Master {
    pub fn role(&self, task: u32) -> Role {
        if task < self.maps.total { Role::Map } else { Role::Reduce }
    }

    pub fn stage(&mut self, role: Role) -> &mut Stage {
        if role == Role::Map { &mut self.maps } else { &mut self.reduces }
    }

    pub fn waiting_maps(&self) -> u32 {
        self.asks.maps.count() + self.asks.retries.tasks.len() as u32
    }

    pub fn is_kept_waiting(&self) -> bool {
        let wants = self.waiting_maps() > 0 || !self.asks.reduces.tasks.is_empty();
        self.attempt.is_none() || wants && self.maps.running.is_empty() && self.reduces.running.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        let last = if self.reduces.total == 0 { &self.maps } else { &self.reduces };
        last.done == last.total
    }

    /// A map that has failed goes ahead of the rest, to any node.
    pub fn ask_for(&mut self, index: u32, after_failure: bool, rig: &Rig) {
        let role = self.role(index);
        let task = &mut self.tasks[index as usize];
        task.state = State::Listed;
        match role {
            Role::Map if after_failure => self.asks.retries.push(index),
            Role::Map => self.asks.maps.add(index, task, rig),
            _ => self.asks.held_back.push_back(index),
        }
    }

    pub fn withdraw(&mut self, index: u32, rig: &Rig) {
        let task = &mut self.tasks[index as usize];
        match task.state {
            State::Waiting => self.asks.maps.remove(task, rig),
            State::Listed => {
                self.asks.retries.remove(index);
                self.asks.reduces.remove(index);
                self.asks.held_back.retain(|&other| other != index);
            }
            _ => {}
        }
    }

    pub fn has_news(&self) -> bool {
        let asks = &self.asks;
        asks.maps.has_news() || asks.retries.changed || asks.reduces.changed || !asks.spare.is_empty()
    }

    /// Asks for as many reduces as slow start and ramp-up allow. `headroom` is in megabytes.
    pub fn ramp(&mut self, job: &Job, headroom: u64) {
        const RAMP_UP_LIMIT: f64 = 0.5;
        let slow_start = if matches!(job.work, Work::Timed { .. }) { 1.0 } else { job.slow_start };
        // Hadoop works this out in single precision, where 5% of 60 is 3 and not a little more.
        if (self.maps.done as f32) < (slow_start as f32 * self.maps.total as f32).ceil() {
            return;
        }
        let asked = self.asks.reduces.tasks.len();
        let mut wanted = asked + self.asks.held_back.len();
        if self.waiting_maps() > 0 {
            let (map, reduce) = (self.maps.size.memory_mb as f64, self.reduces.size.memory_mb as f64);
            let (maps, reduces) = (self.maps.running.len() as f64, self.reduces.running.len() as f64);
            let room = headroom as f64 + maps * map + reduces * reduce;
            let share = (f64::from(self.maps.done) / f64::from(self.maps.total)).min(RAMP_UP_LIMIT);
            let for_reduces = (room * share).max(room - (maps + f64::from(self.waiting_maps())) * map);
            wanted = wanted.min((for_reduces / reduce - reduces) as usize);
        }
        self.set_reduces_asked(wanted);
    }

    pub fn set_reduces_asked(&mut self, wanted: usize) {
        let Asks { reduces, held_back, .. } = &mut self.asks;
        while let Some(task) = (reduces.tasks.len() < wanted).then(|| held_back.pop_front()).flatten() {
            reduces.push(task);
        }
        while let Some(task) = (reduces.tasks.len() > wanted).then(|| reduces.pop()).flatten() {
            held_back.push_back(task);
        }
    }
}
