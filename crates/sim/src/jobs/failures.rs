//! Nodes that die, and containers that the scheduler takes back.

use super::Role;
use super::attempt::{Attempt, Phase};
use super::clock::{Nanos, SECOND};
use super::engine::{Engine, Event};
use crate::yarn::Container;

/// How long the ResourceManager waits for a silent node, and a master for a silent task.
const EXPIRY: Nanos = 600 * SECOND;
/// How long the NameNode waits.
const DEAD_AFTER: Nanos = 630 * SECOND;

impl Engine<'_> {
    pub fn preempt(&mut self, container: Container) {
        let job = self.job_of_app[container.app as usize];
        match self.attempts.in_container(container.id) {
            Some(_) if container.is_master() => self.restart_master(job, false),
            Some(slot) => self.lose_attempt(slot, false),
            None => self.lose_grant(job, container),
        }
    }

    fn lose_grant(&mut self, job: u32, container: Container) {
        let asks = &mut self.masters[job as usize].asks;
        asks.granted.retain(|other| other.id != container.id);
        asks.maps.repeat_total();
        (asks.retries.changed, asks.reduces.changed) = (true, true);
        self.want_beat(job);
    }

    pub fn fail_node(&mut self, node: u32) {
        if !std::mem::replace(&mut self.alive[node as usize], false) {
            return;
        }
        self.any_failed = true;
        self.after(EXPIRY, Event::NodeExpires(node));
        self.after(DEAD_AFTER, Event::RestoreReplicas(node));
        let mut lost = Vec::new();
        self.scheduler.remove_node(node, &mut lost);
        for container in lost {
            let job = self.job_of_app[container.app as usize];
            let Some(slot) = self.attempts.in_container(container.id) else {
                self.lose_grant(job, container);
                continue;
            };
            self.interrupt(slot, Phase::Stuck);
            self.close_span(slot, false);
            if container.is_master() {
                // Tasks that cannot reach their master end themselves.
                let master = &self.masters[job as usize];
                let running = master.maps.running.len() + master.reduces.running.len();
                self.tallies[job as usize].outcome.lost_attempts += running as u32;
                self.stop_tasks(job);
            }
        }
        for slot in self.attempts.slots() {
            self.work_around(slot, node);
        }
    }

    /// A reader turns to another node, and a pipeline goes on without the dead one.
    fn work_around(&mut self, slot: u32, dead: u32) {
        let mut lost = self.attempts[slot].resources.clone();
        lost.retain(|resource| {
            self.rig.belongs_to(*resource, dead) && self.sharing.cancel(self.now, *resource, slot)
        });
        match self.attempts[slot].phase {
            _ if lost.is_empty() => {}
            Phase::Mapping => self.map(slot),
            Phase::Fetching => self.fetch(slot),
            _ => lost.into_iter().for_each(|resource| self.count_piece(slot, resource)),
        }
    }

    pub fn expire_node(&mut self, dead: u32) {
        for slot in self.attempts.slots() {
            match self.attempts[slot] {
                Attempt { node, phase, .. } if node != dead || phase == Phase::Ended => {}
                Attempt { role: Role::Master, job, .. } => self.restart_master(job, true),
                _ => self.lose_attempt(slot, false),
            }
        }
    }
}
