//! Which nodes hold each block.
//!
//! Files are not stored. A deck of replica sets is dealt once, by Hadoop's rules and to the layout's
//! weights, and a file's blocks are a run of that deck from a place that its name decides.

use evenkeel_core::{Node, Snapshot};
use rand::RngExt;
use rand::seq::SliceRandom;
use smallvec::SmallVec;

use super::{Data, Input, Layout, Machines, Scenario, Split, Work};
use crate::Random;
use crate::hdfs::layout::placer::{Chosen, Floor, Spread, Unexplained};
use crate::hdfs::sites::Sites;

const SETS_PER_NODE: usize = 32;
const FEWEST_SETS: usize = 1024;
/// More would make no read any nearer.
const MOST_REPLICAS: u16 = 16;
const MOST_SETS: usize = 1 << 20;
/// Each replica takes this much of its node's weight, so that weights need not be whole replicas.
const REPLICA: u64 = 1 << 10;

pub type Holders = SmallVec<[u32; 4]>;

pub struct Blocks {
    /// The deck, and after it the sets that the workload gives.
    pub sets: Vec<Holders>,
    deck: usize,
    /// For each job, where the sets of its splits begin.
    first_given: Vec<u32>,
}

impl Blocks {
    /// At least one machine must be in service.
    pub fn deal(&Scenario { machines, layout, workload, .. }: &Scenario, random: &mut Random) -> Self {
        let weights = weights(machines, layout);
        let copies = usize::from(machines.replication.min(MOST_REPLICAS))
            .clamp(1, weights.iter().filter(|&&weight| weight > 0.0).count());
        let deck = (SETS_PER_NODE * machines.nodes.len()).clamp(FEWEST_SETS, MOST_SETS);
        let floor = floor(machines);
        let shares = shares(&weights, copies);
        let quota = |share: f64| (share * (deck as u64 * REPLICA) as f64).ceil() as u64;
        let quotas: Vec<u64> = floor.seats.iter().map(|seat| quota(shares[seat.node.index()])).collect();
        let mut left = Unexplained::new(&floor, quotas.clone());
        let mut sets = Vec::with_capacity(deck);
        while sets.len() < deck {
            let mut chosen = Chosen::new();
            let spread = Spread::Racks(copies.min(2));
            let kept_rules = floor.place(&mut left, copies, spread, &mut chosen, random);
            // Weights that the rules cannot meet run out unevenly. The rules win.
            if !kept_rules && left.seats.total() < quotas.iter().sum() {
                left = Unexplained::new(&floor, quotas.clone());
                continue;
            }
            for &seat in &chosen {
                left.take(&floor, seat, left.seats.weight(seat).min(REPLICA));
            }
            sets.push(chosen.iter().map(|&seat| floor.seats[seat].node.0).collect());
        }
        sets.shuffle(random);
        let mut first_given = Vec::new();
        for job in &workload.jobs {
            first_given.push(sets.len() as u32);
            if let Work::Data(Data { input: Input::Splits(splits), .. }) = &job.work {
                sets.extend(splits.iter().map(|split| holders(&split.holders)));
            }
        }
        Self { sets, deck, first_given }
    }

    /// The sets that hold a file's blocks, from the first on.
    pub fn of_file(&self, name: &str) -> impl Iterator<Item = u32> + use<> {
        // FNV-1a, which is the same on every platform.
        let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        let first = name.bytes().fold(0xcbf2_9ce4_8422_2325, mix) % self.deck as u64;
        (first as u32..self.deck as u32).chain((0..self.deck as u32).cycle())
    }

    /// The set of each of a job's splits. Those without holders lie as a file of the job's name would.
    pub fn of_splits(&self, job: u32, name: &str, splits: &[Split]) -> impl Iterator<Item = u32> {
        let own = self.first_given[job as usize]..;
        let choices = splits.iter().zip(self.of_file(name).zip(own));
        choices.map(|(split, (placed, own))| if split.holders.is_empty() { placed } else { own })
    }

    /// The holders of a new block.
    pub fn any(&self, random: &mut Random) -> &Holders {
        &self.sets[random.random_range(0..self.deck)]
    }
}

pub fn holders(nodes: &[usize]) -> Holders {
    let mut set: Holders = nodes.iter().map(|&node| node as u32).collect();
    set.sort_unstable();
    set.dedup();
    set
}

fn weights(machines: &Machines, layout: &Layout) -> Vec<f64> {
    let serving = machines.nodes.iter().map(|node| f64::from(u8::from(node.in_service)));
    if let Layout::Weighted(bytes) = layout {
        let weights: Vec<f64> =
            serving.clone().zip(bytes).map(|(serves, &bytes)| serves * bytes as f64).collect();
        if weights.iter().any(|&weight| weight > 0.0) {
            return weights;
        }
    }
    serving.collect()
}

/// The part of all blocks that each node holds a replica of, which cannot pass 1.
fn shares(weights: &[f64], copies: usize) -> Vec<f64> {
    let mut falling = weights.to_vec();
    falling.sort_unstable_by(|a, b| b.total_cmp(a));
    let scale_without = |full: usize| (copies - full) as f64 / falling[full..].iter().sum::<f64>();
    let full = (0..copies).find(|&full| falling[full] * scale_without(full) <= 1.0).unwrap_or(copies - 1);
    let scale = scale_without(full);
    weights.iter().map(|weight| (weight * scale).min(1.0)).collect()
}

fn floor(machines: &Machines) -> Floor {
    let in_rack = |rack: usize| Node { rack: machines.racks[rack].name.clone(), ..Node::default() };
    let snapshot = Snapshot::of(machines.nodes.iter().map(|node| in_rack(node.rack)).collect());
    let mut sites = Sites::default();
    for node in &snapshot.nodes {
        sites.add(node, &snapshot.placement);
    }
    Floor::new(&snapshot, &sites)
}
