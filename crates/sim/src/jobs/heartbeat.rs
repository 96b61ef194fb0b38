//! An ApplicationMaster's heartbeat: asks go out, grants come back, and each grant is matched to a task.

use super::clock::{Nanos, SECOND, next_beat};
use super::engine::{Engine, Event};
use super::master::{MAP, REDUCE, RETRY};
use super::tasks::State;
use crate::yarn::{Container, Place};

const PERIOD: Nanos = SECOND;
/// After this long, waiting maps push reduces out whatever the headroom says.
const STARVATION: Nanos = 300 * SECOND;
/// The most of a job's room that is taken back from its reduces at once.
const PUSH_OUT_LIMIT: f64 = 0.5;

impl Engine<'_> {
    /// Heartbeats with nothing to say or hear are skipped.
    pub fn want_beat(&mut self, job: u32) {
        let master = &mut self.masters[job as usize];
        if let Some(registered) = master.asks.registered.filter(|_| !master.beat_due) {
            master.beat_due = true;
            self.timers.at(next_beat(registered + PERIOD, PERIOD, self.now + 1), Event::MasterBeat(job));
        }
    }

    pub fn beat(&mut self, job: u32) {
        let (master, app) = (&mut self.masters[job as usize], self.apps[job as usize]);
        master.beat_due = false;
        if master.asks.registered.is_none() {
            return;
        }
        let (asks, scheduler) = (&mut master.asks, &mut self.scheduler);
        asks.spare.drain(..).for_each(|container| scheduler.release(container));
        asks.maps.send(|place, count| scheduler.set_ask(app, MAP, place, count));
        for (priority, list) in [(RETRY, &mut asks.retries), (REDUCE, &mut asks.reduces)] {
            if std::mem::take(&mut list.changed) {
                scheduler.set_ask(app, priority, Place::Any, list.tasks.len() as u32);
            }
        }
        let granted = std::mem::take(&mut asks.granted);
        self.resume_ticks();
        self.assign(job, granted);
        self.plan_reduces(job);
        let master = &self.masters[job as usize];
        self.tallies[job as usize].set_waiting(self.now, master.is_kept_waiting());
        if master.has_news() {
            self.want_beat(job);
        }
        self.want_scan(job);
    }

    fn assign(&mut self, job: u32, mut containers: Vec<Container>) {
        containers.retain(|&container| {
            let asks = &mut self.masters[job as usize].asks;
            let task = match container.priority {
                RETRY => asks.retries.pop(),
                REDUCE => asks.reduces.pop(),
                _ => return true,
            };
            match task {
                Some(task) => self.launch_task(job, task, container),
                None => asks.spare.push(container.id),
            }
            false
        });
        for pass in 0..3 {
            containers.retain(|&container| {
                let place =
                    [Place::Host(container.node), Place::Rack(self.rig.rack(container.node)), Place::Any]
                        [pass];
                let master = &mut self.masters[job as usize];
                let Some(task) = master.asks.maps.oldest(place, &master.tasks) else { return true };
                master.asks.maps.remove(&mut master.tasks[task as usize], &self.rig);
                self.launch_task(job, task, container);
                false
            });
        }
        self.masters[job as usize].asks.spare.extend(containers.iter().map(|container| container.id));
    }

    fn launch_task(&mut self, job: u32, task: u32, container: Container) {
        let master = &mut self.masters[job as usize];
        master.tasks[task as usize].state = State::Unasked;
        let role = master.role(task);
        self.launch(job, task, role, container);
    }

    fn plan_reduces(&mut self, job: u32) {
        let spec = self.job(job);
        let master = &mut self.masters[job as usize];
        let asked = master.asks.reduces.tasks.len() as u64;
        let starved = master.waiting_maps() > 0 && master.maps.running.is_empty();
        if !starved {
            master.asks.starved_since = None;
        }
        let in_the_way = starved && (asked > 0 || !master.reduces.running.is_empty());
        if !in_the_way && master.asks.held_back.is_empty() {
            return;
        }
        let headroom = self.scheduler.headroom(self.apps[job as usize]).memory_mb;
        if in_the_way {
            let since = *master.asks.starved_since.get_or_insert_with(|| {
                self.timers.at(self.now + STARVATION, Event::Starved(job));
                self.now
            });
            let for_maps = headroom.saturating_sub(asked * master.reduces.size.memory_mb);
            if for_maps < master.maps.size.memory_mb || self.now - since >= STARVATION {
                return self.push_out_reduces(job, headroom);
            }
        }
        master.ramp(spec, headroom);
    }

    /// Makes room for maps by killing the reduces that started last.
    fn push_out_reduces(&mut self, job: u32, headroom: u64) {
        let master = &mut self.masters[job as usize];
        master.set_reduces_asked(0);
        let (map, reduce) = (master.maps.size.memory_mb as f64, master.reduces.size.memory_mb as f64);
        let mut victims = master.reduces.running.clone();
        let room = headroom as f64 + victims.len() as f64 * reduce;
        let wanted = map.max(room * PUSH_OUT_LIMIT).min(map * f64::from(master.waiting_maps()));
        victims.sort_by_key(|&attempt| std::cmp::Reverse(self.attempts[attempt].started));
        victims.truncate((wanted / reduce).ceil() as usize);
        for attempt in victims {
            self.lose_attempt(attempt, false);
        }
    }
}
