//! NodeManagers' heartbeats, and the ResourceManager's own clocks. Those that would change nothing are skipped.

use std::time::Duration;

use rand::RngExt;

use super::Scenario;
use super::clock::{NEVER, Nanos, next_beat};
use super::engine::Engine;
use crate::Random;
use crate::yarn::{Container, NodeSpec, Resources, Scheduler};

/// While nothing happens, ticks come no closer than this part of the quiet time.
const QUIET_TICKS: Nanos = 100;

pub struct Managers {
    period: Nanos,
    /// Each node's moment in the period, in order.
    ring: Vec<(Nanos, u32)>,
    /// The start of a period, and the place in the ring that is next.
    next: (Nanos, usize),
    sweep_interval: Option<Nanos>,
    next_sweep: Nanos,
    tick_interval: Option<Nanos>,
    next_tick: Nanos,
    pub last_change: Nanos,
    containers: Vec<Container>,
}

fn interval(duration: Duration) -> Nanos {
    Nanos::try_from(duration.as_nanos()).unwrap_or(NEVER).clamp(1_000_000, NEVER / 4)
}

impl Managers {
    pub fn register(scenario: &Scenario, scheduler: &mut dyn Scheduler, random: &mut Random) -> Self {
        let period = interval(scenario.scheduler.node_heartbeat());
        let mut ring = Vec::new();
        for (machine, node) in
            scenario.machines.nodes.iter().zip(0..).filter(|(machine, _)| machine.in_service)
        {
            let size = Resources::new(machine.yarn_memory >> 20, machine.yarn_vcores.into());
            scheduler.add_node(
                node,
                &NodeSpec { size, rack: machine.rack as u32, label: machine.label.as_deref() },
            );
            ring.push((random.random_range(0..period), node));
        }
        ring.sort_unstable();
        Self {
            period,
            ring,
            next: (0, 0),
            sweep_interval: scheduler.sweep_interval().map(interval),
            next_sweep: 0,
            tick_interval: scheduler.tick_interval().map(interval),
            next_tick: 0,
            last_change: 0,
            containers: Vec::new(),
        }
    }

    fn next_offer(&mut self, now: Nanos) -> Nanos {
        if let Some(interval) = self.sweep_interval {
            if self.next_sweep < now {
                self.next_sweep = next_beat(self.next_sweep, interval, now);
            }
            return self.next_sweep;
        }
        if self.next.0 + self.ring[self.next.1].0 < now {
            let moment = now % self.period;
            self.move_to(now - moment, self.ring.partition_point(|&(other, _)| other < moment));
        }
        self.next.0 + self.ring[self.next.1].0
    }

    fn move_to(&mut self, start: Nanos, place: usize) {
        self.next = if place < self.ring.len() { (start, place) } else { (start + self.period, 0) };
    }
}

impl Engine<'_> {
    /// When the scheduler next has something to do.
    pub fn next_turn(&mut self) -> Nanos {
        let offer = if self.scheduler.is_idle() { NEVER } else { self.managers.next_offer(self.now) };
        offer.min(self.next_tick())
    }

    fn next_tick(&self) -> Nanos {
        match self.managers.tick_interval {
            Some(_) if self.active > 0 => self.managers.next_tick.max(self.now),
            _ => NEVER,
        }
    }

    pub fn take_turn(&mut self) {
        let now = Duration::from_nanos(self.now);
        let tick_is_due = self.next_tick() == self.now;
        let managers = &mut self.managers;
        if let Some(interval) = managers.tick_interval.filter(|_| tick_is_due) {
            managers.next_tick = self.now + interval.max((self.now - managers.last_change) / QUIET_TICKS);
            let mut killed = Vec::new();
            self.scheduler.tick(now, &mut killed);
            killed.into_iter().for_each(|container| self.preempt(container));
        } else if let Some(interval) = managers.sweep_interval {
            managers.next_sweep = self.now + interval;
            self.deliver(|scheduler, grants| scheduler.sweep(now, grants));
        } else {
            let (start, place) = managers.next;
            managers.move_to(start, place + 1);
            self.node_beats(self.managers.ring[place].1);
        }
    }

    /// Ticks that were spaced out while it was quiet come on time again.
    pub fn resume_ticks(&mut self) {
        let managers = &mut self.managers;
        managers.next_tick =
            managers.next_tick.min(self.now.saturating_add(managers.tick_interval.unwrap_or(0)));
    }

    pub fn node_beats(&mut self, node: u32) {
        if self.managers.sweep_interval.is_none() && self.scheduler.wants(node) {
            let now = Duration::from_nanos(self.now);
            self.deliver(|scheduler, grants| scheduler.heartbeat(now, node, grants));
        }
    }

    fn deliver(&mut self, offer: impl FnOnce(&mut dyn Scheduler, &mut Vec<Container>)) {
        let mut grants = std::mem::take(&mut self.managers.containers);
        offer(self.scheduler.as_mut(), &mut grants);
        for container in grants.drain(..) {
            let job = self.job_of_app[container.app as usize];
            if container.is_master() {
                self.launch_master(job, container);
            } else {
                self.masters[job as usize].asks.granted.push(container);
                self.want_beat(job);
            }
        }
        self.managers.containers = grants;
    }
}
