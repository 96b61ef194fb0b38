//! The NameNode has a dead node's replicas of the jobs' input copied again. The copies compete with the jobs.

use std::collections::{BTreeMap, VecDeque};

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::blocks::Holders;
use super::engine::Engine;
use super::rig::Load;
use super::{Input, Work};

/// Users of a resource from this number on are copies, not attempts.
pub const RESTORING: u32 = 1 << 31;
const STREAMS_PER_NODE: usize = 2;

/// The blocks that share one set of holders move together.
#[derive(Clone, Copy, Default)]
struct Loss {
    set: u32,
    dead: u32,
    blocks: u64,
    bytes: u64,
}

#[derive(Clone, Copy)]
struct Copy {
    loss: Loss,
    target: u32,
    pieces: usize,
}

#[derive(Default)]
pub struct Restorer {
    waiting: VecDeque<Loss>,
    copies: Vec<Copy>,
    running: usize,
}

impl Engine<'_> {
    pub fn restore_replicas(&mut self, dead: u32) {
        let mut losses: BTreeMap<u32, Loss> = BTreeMap::new();
        for (set, bytes) in self.input_blocks() {
            if self.blocks.sets[set as usize].contains(&dead) {
                let loss = losses.entry(set).or_insert(Loss { set, dead, ..Loss::default() });
                (loss.blocks, loss.bytes) = (loss.blocks + 1, loss.bytes.saturating_add(bytes));
            }
        }
        self.restorer.waiting.extend(losses.into_values());
        self.start_copies();
    }

    /// The set and size of each block that any job reads.
    fn input_blocks(&self) -> impl Iterator<Item = (u32, u64)> {
        let block_size = self.scenario.machines.block_size;
        let mut files: BTreeMap<&str, u64> = BTreeMap::new();
        let mut given = Vec::new();
        for (job, index) in self.scenario.workload.jobs.iter().zip(0..) {
            match &job.work {
                Work::Data(data) => match &data.input {
                    Input::File { name, bytes } => {
                        let longest = files.entry(name).or_default();
                        *longest = (*longest).max(*bytes);
                    }
                    Input::Splits(splits) => {
                        given.extend(
                            self.blocks
                                .of_splits(index, &job.id, splits)
                                .zip(splits.iter().map(|split| split.bytes)),
                        );
                    }
                },
                Work::Timed { .. } => {}
            }
        }
        let of_file = move |(name, bytes): (&str, u64)| {
            let sizes =
                (0..bytes.div_ceil(block_size)).map(move |block| block_size.min(bytes - block * block_size));
            self.blocks.of_file(name).zip(sizes)
        };
        files.into_iter().flat_map(of_file).chain(given)
    }

    fn start_copies(&mut self) {
        while self.restorer.running < STREAMS_PER_NODE * self.alive.len()
            && let Some(loss) = self.restorer.waiting.pop_front()
        {
            let survivors = self.survivors(loss.set);
            let Some(&source) = survivors.choose(&mut self.random) else { continue };
            let Some(target) = self.new_holder(&survivors) else { continue };
            let mut load = Load::default();
            self.rig.read_block(&mut load, source, target, loss.bytes as f64);
            self.rig.use_disk(&mut load, target, loss.bytes as f64);
            let user = RESTORING + self.restorer.copies.len() as u32;
            for &(resource, work) in &load.0 {
                self.sharing.start(self.now, resource, work, user);
            }
            self.restorer.copies.push(Copy { loss, target, pieces: load.0.len() });
            self.restorer.running += 1;
        }
    }

    fn survivors(&self, set: u32) -> Holders {
        self.blocks.sets[set as usize].iter().copied().filter(|&node| self.alive[node as usize]).collect()
    }

    /// Any live node without a replica, and in another rack if the survivors share one.
    fn new_holder(&mut self, survivors: &[u32]) -> Option<u32> {
        let first = self.random.random_range(0..self.alive.len() as u32);
        let free = (first..self.alive.len() as u32).chain(0..first);
        let mut free = free.filter(|node| self.alive[*node as usize] && !survivors.contains(node));
        let rack = self.rig.rack(survivors[0]);
        let spread = survivors.iter().any(|&node| self.rig.rack(node) != rack);
        free.clone().find(|&node| spread || self.rig.rack(node) != rack).or_else(|| free.next())
    }

    pub fn finish_copy_piece(&mut self, index: u32) {
        let copy = &mut self.restorer.copies[index as usize];
        copy.pieces -= 1;
        let Copy { loss, target, pieces: 0 } = *copy else { return };
        self.restorer.running -= 1;
        let survivors = self.survivors(loss.set);
        if !self.alive[target as usize] || survivors.contains(&target) || survivors.is_empty() {
            self.restorer.waiting.push_back(loss);
        } else if let Some(holder) =
            self.blocks.sets[loss.set as usize].iter_mut().find(|node| **node == loss.dead)
        {
            *holder = target;
            self.outcome.replicas_restored += loss.blocks;
        }
        self.start_copies();
    }
}
