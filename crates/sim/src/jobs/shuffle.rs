//! Reduces fetch their part of each map's output.
//!
//! A reduce fetches in rounds, each of all that is new. A round from a few nodes draws on each of them,
//! and one from many draws on a sample, so that a job costs its maps plus its reduces and not their product.

use rand::RngExt;
use smallvec::SmallVec;

use super::Data;
use super::attempt::{Attempt, Phase};
use super::clock::{Nanos, SECOND, next_beat};
use super::engine::{Engine, Event};
use super::master::Master;
use super::rig::Load;
use super::tasks::{NONE, State};

const POLL: Nanos = SECOND;
/// How long a fetch from a dead node is tried before the map is run again.
const FETCH_TIMEOUT: Nanos = 180 * SECOND;
const MOST_SOURCES: usize = 8;
const PARALLEL_FETCHES: usize = 5;
/// A reduce with less work than this under way has a fetcher free for another round.
const BUSY_PIECES: u16 = 2 * PARALLEL_FETCHES as u16;
/// A job's reduces share this many rounds, though each may have the fewest.
const ROUNDS: u32 = 256;
const FEWEST_ROUNDS: u32 = 4;
/// The part of its container that a reduce can fill with fetched bytes: 70% of a heap of 80%.
const SHUFFLE_BUFFER: f64 = 0.56;

#[derive(Clone, Copy)]
struct Output {
    /// `NONE` once the output is known to be gone.
    task: u32,
    node: u32,
    /// Of this output and all before it.
    bytes_so_far: f64,
}

#[derive(Default)]
pub struct Outputs {
    /// In the order that the maps ended.
    list: Vec<Output>,
}

impl Outputs {
    fn bytes_before(&self, end: usize) -> f64 {
        end.checked_sub(1).map_or(0.0, |last| self.list[last].bytes_so_far)
    }
}

impl Master {
    /// How many new outputs are worth a round.
    fn batch(&self) -> usize {
        (self.maps.total / (ROUNDS / self.reduces.total).max(FEWEST_ROUNDS)).max(1) as usize
    }

    fn has_round_for(&self, fetched: u32) -> bool {
        self.outputs.list.len() - fetched as usize >= self.batch() || self.maps.done == self.maps.total
    }
}

impl Engine<'_> {
    pub fn publish_output(&mut self, job: u32, task: u32, node: u32, bytes: f64) {
        let master = &mut self.masters[job as usize];
        let count = master.outputs.list.len();
        let bytes_so_far = master.outputs.bytes_before(count) + bytes;
        master.outputs.list.push(Output { task, node, bytes_so_far });
        if (count + 1).is_multiple_of(master.batch()) || master.maps.done == master.maps.total {
            for slot in master.reduces.running.clone() {
                match self.attempts[slot].phase {
                    Phase::Idle => self.poll(slot),
                    Phase::Fetching if self.attempts.pieces_left[slot as usize] < BUSY_PIECES => {
                        let load = self.round(slot, self.attempts[slot].fetched.1);
                        self.add_work(slot, &load);
                    }
                    _ => {}
                }
            }
        }
    }

    fn poll(&mut self, slot: u32) {
        let next = next_beat(self.attempts[slot].started, POLL, self.now);
        self.pause(slot, Phase::Polling, next - self.now);
    }

    pub fn spills(&self, job: u32, data: &Data) -> bool {
        let reduces = &self.masters[job as usize].reduces;
        data.shuffle_bytes as f64 / f64::from(reduces.total)
            > SHUFFLE_BUFFER * (reduces.size.memory_mb << 20) as f64
    }

    pub fn fetch(&mut self, slot: u32) {
        let load = self.round(slot, self.attempts[slot].fetched.0);
        self.work(slot, Phase::Fetching, &load);
    }

    fn round(&mut self, slot: u32, from: u32) -> Load {
        let Attempt { job, node, .. } = self.attempts[slot];
        let spills = self.data(job).is_some_and(|data| self.spills(job, data));
        if self.any_failed {
            self.miss_outputs(job, from as usize);
        }
        let master = &self.masters[job as usize];
        let (outputs, reduces) = (&master.outputs, f64::from(master.reduces.total));
        self.attempts[slot].fetched.1 = outputs.list.len() as u32;
        let mut load = Load::default();
        for (source, bytes) in sources(outputs, from as usize, self.random.random()) {
            if self.alive[source as usize] {
                self.rig.use_disk(&mut load, source, bytes / reduces);
                self.rig.send(&mut load, source, node, bytes / reduces);
                if spills {
                    self.rig.use_disk(&mut load, node, bytes / reduces);
                }
            }
        }
        load
    }

    pub fn end_fetch(&mut self, slot: u32) {
        let attempt = &mut self.attempts[slot];
        attempt.fetched.0 = attempt.fetched.1;
        let Attempt { job, fetched: (fetched, _), .. } = *attempt;
        let master = &self.masters[job as usize];
        let has_all = master.maps.done == master.maps.total && fetched as usize == master.outputs.list.len();
        match self.data(job) {
            Some(data) if has_all => self.reduce(slot, data),
            _ if master.has_round_for(fetched) => self.fetch_again(slot),
            _ => self.interrupt(slot, Phase::Idle),
        }
    }

    /// Outputs that the reduce heard of during a long round are fetched at once.
    fn fetch_again(&mut self, slot: u32) {
        if self.now - self.attempts[slot].phase_started >= POLL { self.fetch(slot) } else { self.poll(slot) }
    }

    /// Takes back the maps whose outputs are wanted from dead nodes.
    fn miss_outputs(&mut self, job: u32, from: usize) {
        let master = &mut self.masters[job as usize];
        for output in &mut master.outputs.list[from..] {
            if output.task != NONE && !self.alive[output.node as usize] {
                let task = std::mem::replace(&mut output.task, NONE);
                master.tasks[task as usize].state = State::Unreachable;
                master.maps.done -= 1;
                self.timers.at(self.now + FETCH_TIMEOUT, Event::OutputMissed { job, task });
            }
        }
    }

    pub fn redo_map(&mut self, job: u32, task: u32) {
        let master = &mut self.masters[job as usize];
        let missed = master.tasks.get(task as usize).is_some_and(|task| task.state == State::Unreachable);
        if missed && master.asks.registered.is_some() {
            master.ask_for(task, true, &self.rig);
            self.tallies[job as usize].outcome.lost_attempts += 1;
            self.reconsider(job);
        }
    }
}

/// The nodes to fetch the outputs from `from` on from, with the bytes of each. `offset` is from 0 to 1.
fn sources(outputs: &Outputs, from: usize, offset: f64) -> SmallVec<[(u32, f64); MOST_SOURCES]> {
    let new = &outputs.list[from..];
    let mut sources: SmallVec<[(u32, f64); MOST_SOURCES]> = SmallVec::new();
    let mut before = outputs.bytes_before(from);
    for output in new {
        let bytes = output.bytes_so_far - std::mem::replace(&mut before, output.bytes_so_far);
        match sources.iter().position(|(node, _)| *node == output.node) {
            Some(known) => sources[known].1 += bytes,
            None if sources.len() < MOST_SOURCES => sources.push((output.node, bytes)),
            None => {
                let each = (outputs.bytes_before(outputs.list.len()) - outputs.bytes_before(from))
                    / PARALLEL_FETCHES as f64;
                let place =
                    |step: usize| ((step as f64 + offset) * new.len() as f64) as usize / PARALLEL_FETCHES;
                return (0..PARALLEL_FETCHES)
                    .map(|step| (new[place(step).min(new.len() - 1)].node, each))
                    .collect();
            }
        }
    }
    sources
}
