//! What an attempt does, phase by phase.

use rand::seq::IndexedRandom;

use super::attempt::{Attempt, Phase};
use super::blocks::Holders;
use super::clock::{Nanos, nanos};
use super::engine::{Engine, Event};
use super::restore::RESTORING;
use super::rig::Load;
use super::{Bottleneck, Data, Role, Work};

/// Work that a resource does in less than this is left out.
const NEGLIGIBLE_SECONDS: f64 = 0.002;
/// A map sorts on a second thread whenever this much has gathered, and sorts the rest at its end.
const SORT_BUFFER: f64 = (80 << 20) as f64;
/// A sort shorter than this is counted with the map.
const BRIEF_SORT_CYCLES: f64 = 1e8;

impl<'a> Engine<'a> {
    pub fn data(&self, job: u32) -> Option<&'a Data> {
        match &self.job(job).work {
            Work::Data(data) => Some(data),
            Work::Timed { .. } => None,
        }
    }

    pub fn begin(&mut self, slot: u32) {
        let Attempt { job, role, amount, .. } = self.attempts[slot];
        let costs = &self.job(job).costs;
        match (role, self.data(job)) {
            (Role::Master, _) => self.pause(slot, Phase::Launching, nanos(costs.master_start.seconds)),
            (_, Some(_)) => self.pause(slot, Phase::Launching, nanos(costs.task_start.seconds)),
            (_, None) => self.pause(slot, Phase::Timed, amount),
        }
    }

    /// Drops the attempt's work and timer, and puts it in another phase.
    pub fn interrupt(&mut self, slot: u32, phase: Phase) {
        let busy = std::mem::take(&mut self.attempts.pieces_left[slot as usize]) > 0;
        let attempt = &mut self.attempts[slot];
        for resource in attempt.resources.drain(..).filter(|_| busy) {
            self.sharing.cancel(self.now, resource, slot);
        }
        attempt.serial = attempt.serial.wrapping_add(1);
        (attempt.phase, attempt.phase_started) = (phase, self.now);
    }

    pub fn pause(&mut self, slot: u32, phase: Phase, time: Nanos) {
        self.interrupt(slot, phase);
        let wake = Event::Wake { attempt: slot, serial: self.attempts[slot].serial };
        if phase == Phase::Launching && self.attempts[slot].role != Role::Master {
            self.timers.in_turn(self.now + time, wake);
        } else {
            self.after(time, wake);
        }
    }

    pub fn wake(&mut self, slot: u32, serial: u32) {
        if self.attempts[slot].serial == serial {
            self.end_phase(slot, Bottleneck::Processors);
        }
    }

    pub fn work(&mut self, slot: u32, phase: Phase, load: &Load) {
        self.interrupt(slot, phase);
        self.add_work(slot, load);
        if self.attempts[slot].resources.is_empty() {
            self.end_phase(slot, Bottleneck::Processors);
        }
    }

    pub fn add_work(&mut self, slot: u32, load: &Load) {
        for &(resource, work) in &load.0 {
            if self.sharing.seconds_alone(resource, work) >= NEGLIGIBLE_SECONDS {
                self.sharing.start(self.now, resource, work, slot);
                self.attempts[slot].resources.push(resource);
                self.attempts.pieces_left[slot as usize] += 1;
            }
        }
    }

    pub fn finish_piece(&mut self) {
        let Some((resource, user)) = self.sharing.finish_next() else { return };
        if user >= RESTORING {
            return self.finish_copy_piece(user - RESTORING);
        }
        self.count_piece(user, resource);
    }

    pub fn count_piece(&mut self, slot: u32, resource: u32) {
        let left = &mut self.attempts.pieces_left[slot as usize];
        *left -= 1;
        if *left == 0 {
            self.end_phase(slot, self.rig.kind(resource));
        }
    }

    pub fn end_phase(&mut self, slot: u32, held_by: Bottleneck) {
        let Attempt { job, role, phase, phase_started, .. } = self.attempts[slot];
        let (tally, took) = (&mut self.tallies[job as usize], self.now - phase_started);
        match (role, phase) {
            (Role::Master, _) => tally.master_took(took),
            (_, Phase::Launching | Phase::Starting) => tally.task_took(took, Bottleneck::StartUp),
            (_, Phase::Polling) => {}
            _ => tally.task_took(took, held_by),
        }
        match (role, phase) {
            (_, Phase::Launching) => self.start_up(slot),
            (Role::Master, Phase::Starting) => {
                self.interrupt(slot, Phase::Serving);
                self.register(job);
            }
            (Role::Master, _) => self.exit(job),
            (Role::Map, Phase::Starting) => self.map(slot),
            (_, Phase::Mapping) => self.sort(slot),
            (_, Phase::Starting | Phase::Polling) => self.fetch(slot),
            (_, Phase::Fetching) => self.end_fetch(slot),
            _ => self.complete(slot),
        }
    }

    fn compute(&self, load: &mut Load, slot: u32, cycles: f64) {
        let attempt = &self.attempts[slot];
        self.rig.compute(load, attempt.node, cycles * f64::from(attempt.effort));
    }

    fn start_up(&mut self, slot: u32) {
        let Attempt { job, role, .. } = self.attempts[slot];
        let costs = &self.job(job).costs;
        let mut load = Load::default();
        self.compute(
            &mut load,
            slot,
            if role == Role::Master { costs.master_start } else { costs.task_start }.cycles,
        );
        self.work(slot, Phase::Starting, &load);
    }

    /// What a map hands to the reduces, or with none, writes.
    pub fn map_output(&self, job: u32, input: u64) -> f64 {
        let (master, Some(data)) = (&self.masters[job as usize], self.data(job)) else { return 0.0 };
        let all = if master.reduces.total == 0 { data.output_bytes } else { data.shuffle_bytes } as f64;
        if master.input_bytes > 0.0 {
            all * input as f64 / master.input_bytes
        } else {
            all / f64::from(master.maps.total)
        }
    }

    /// The bytes that a map sorts after it has read its input.
    fn last_spill(&self, job: u32, input: u64) -> f64 {
        let bytes = self.map_output(job, input).min(SORT_BUFFER);
        let sorts = self.masters[job as usize].reduces.total > 0;
        if sorts && bytes * self.job(job).costs.sort_cycles > BRIEF_SORT_CYCLES { bytes } else { 0.0 }
    }

    pub fn map(&mut self, slot: u32) {
        let Attempt { job, task, node, amount, is_local, .. } = self.attempts[slot];
        let (sorts, costs) = (self.masters[job as usize].reduces.total > 0, &self.job(job).costs);
        let (bytes, output) = (amount as f64, self.map_output(job, amount));
        let mut load = Load::default();
        if amount > 0 {
            let holder = if is_local { Some(node) } else { self.nearest_holder(job, task, node) };
            let Some(holder) = holder else { return self.lose_attempt(slot, true) };
            self.rig.read_block(&mut load, holder, node, bytes);
        }
        let sorted = output - self.last_spill(job, amount);
        self.compute(&mut load, slot, bytes * costs.map_cycles + sorted * costs.sort_cycles);
        if sorts {
            self.rig.use_disk(&mut load, node, output);
        } else {
            self.write(&mut load, job, node, output);
        }
        self.work(slot, Phase::Mapping, &load);
    }

    fn sort(&mut self, slot: u32) {
        let Attempt { job, amount, .. } = self.attempts[slot];
        let mut load = Load::default();
        self.compute(&mut load, slot, self.last_spill(job, amount) * self.job(job).costs.sort_cycles);
        self.work(slot, Phase::Sorting, &load);
    }

    pub fn reduce(&mut self, slot: u32, data: &Data) {
        let Attempt { job, node, .. } = self.attempts[slot];
        let reduces = f64::from(self.masters[job as usize].reduces.total);
        let mut load = Load::default();
        self.compute(
            &mut load,
            slot,
            data.shuffle_bytes as f64 / reduces * self.job(job).costs.reduce_cycles,
        );
        if self.spills(job, data) {
            self.rig.use_disk(&mut load, node, data.shuffle_bytes as f64 / reduces);
        }
        self.write(&mut load, job, node, data.output_bytes as f64 / reduces);
        self.work(slot, Phase::Reducing, &load);
    }

    /// The reader's own replica, else any in its rack, else any.
    fn nearest_holder(&mut self, job: u32, task: u32, reader: u32) -> Option<u32> {
        let task = &self.masters[job as usize].tasks[task as usize];

        let mut holders: Holders = self.blocks.sets[task.block as usize].clone();
        holders.retain(|holder| self.alive[*holder as usize]);
        let distance = |holder: u32| (self.rig.rack(holder) != self.rig.rack(reader), holder != reader);
        let nearest = holders.iter().map(|&holder| distance(holder)).min()?;
        holders.retain(|holder| distance(*holder) == nearest);
        holders.choose(&mut self.random).copied()
    }

    /// A pipeline that starts at the writer, and goes on through the nodes of a new block's later replicas.
    fn write(&mut self, load: &mut Load, job: u32, writer: u32, bytes: f64) {
        if bytes == 0.0 {
            return;
        }
        let copies = self.data(job).and_then(|data| data.output_replication);
        let copies = usize::from(copies.unwrap_or(self.scenario.machines.replication));
        self.rig.use_disk(load, writer, bytes);
        let set = self.blocks.any(&mut self.random);
        let others = set.iter().rev().filter(|&&node| node != writer && self.alive[node as usize]);
        let mut from = writer;
        for &to in others.take(copies.saturating_sub(1)) {
            self.rig.forward_block(load, from, to, bytes);
            from = to;
        }
    }
}
