//! What to read, and when: a few volumes of a few nodes at a time, and never more than our link has carried.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::time::Duration;

use rustc_hash::FxBuildHasher;

use super::estimate::{Estimate, median};
use super::gauge::{Counters, Gauge, Read, Sample};
use super::kinds::{kinds, volumes};
use crate::{NodeId, Snapshot};

/// Nodes that take turns, so that one's samples lie apart in time. Also the volumes that test our link.
const BATCH: usize = 16;
/// Samples that differ by more than this ratio are joined by more, up to [`MOST_SAMPLES`].
const SETTLED: f64 = 1.15;
const MOST_SAMPLES: usize = 5;
/// The nodes of each kind that are also read on all their volumes at once.
const WHOLE_READS: usize = 3;
const MOST_VOLUMES: usize = 24;
/// The part of our link that reads at the same time are meant to fill, and the part that spoils them.
const PLANNED_FILL: f64 = 0.6;
const CROWDED: f64 = 0.8;

/// All that was seen of one node.
#[derive(Clone, Debug, Default)]
pub(super) struct Timing {
    /// Each of one volume.
    pub samples: Vec<Sample>,
    /// A count of volumes, and their rate when read at once.
    pub together: Option<(usize, f64)>,
    pub failure: Option<String>,
    /// The volumes on which blocks were found.
    pub volumes: usize,
    pub before: Counters,
    pub after: Counters,
    /// From `before` to `after`.
    pub span: Duration,
    pub bytes: u64,
}

impl Timing {
    pub fn estimate(&self) -> Option<Estimate> {
        Estimate::of(self.samples.iter().map(|sample| sample.rate))
    }

    fn is_readable(&self) -> bool {
        self.volumes > 0 && self.failure.is_none()
    }

    fn wants_sample(&self, is_noisy: bool) -> bool {
        let is_settled = !is_noisy && self.estimate().is_some_and(|estimate| estimate.spread() <= SETTLED);
        self.is_readable() && !is_settled && self.samples.len() < MOST_SAMPLES
    }
}

#[derive(Clone, Debug, Default)]
pub struct Timings {
    /// Those that had their turn.
    pub(super) nodes: BTreeMap<NodeId, Timing>,
    /// The most bytes per second that this host received, so the least that its link carries.
    pub(super) ceiling: f64,
    pub(super) read_rates: BTreeMap<NodeId, f64>,
}

impl Timings {
    pub fn bytes_read(&self) -> u64 {
        self.nodes.values().map(|timing| timing.bytes).sum()
    }
}

/// Times as many nodes as `budget` allows, taking every kind of machine in turn.
pub fn time(snapshot: &Snapshot, gauge: &mut dyn Gauge, budget: Duration) -> Timings {
    let mut turns = Vec::new();
    for (kind, mut members) in kinds(&snapshot.nodes).into_iter().enumerate() {
        // By name, neighbours would share a rack's uplink. An empty node must not take a whole read's turn.
        let node = |id: &NodeId| snapshot.node(*id);
        members.sort_by_key(|id| {
            (node(id).used() < snapshot.block_size, FxBuildHasher.hash_one(&node(id).uuid))
        });
        turns.extend(members.into_iter().enumerate().map(|(rank, node)| Turn { rank, kind, node }));
    }
    turns.sort_unstable_by_key(|turn| (turn.rank, turn.kind));
    let deadline = gauge.now().saturating_add(budget);
    let mut run = Run { snapshot, gauge, deadline, timings: Timings::default(), fastest: BTreeMap::new() };
    for batch in turns.chunks(BATCH) {
        if run.has_time() {
            run.batch(batch);
        }
    }
    let Run { gauge, mut timings, .. } = run;
    let rest: Vec<NodeId> =
        turns.iter().map(|it| it.node).filter(|id| !timings.nodes.contains_key(id)).collect();
    let unread = rest.iter().copied().zip(gauge.counters(&rest));
    let all = timings.nodes.iter().map(|(&id, timing)| (id, timing.before)).chain(unread);
    timings.read_rates = all.filter_map(|(id, counters)| Some((id, counters.read_rate?))).collect();
    timings
}

#[derive(Clone, Copy)]
struct Turn {
    /// Among the nodes of its kind.
    rank: usize,
    kind: usize,
    node: NodeId,
}

struct Run<'a> {
    snapshot: &'a Snapshot,
    gauge: &'a mut dyn Gauge,
    deadline: Duration,
    timings: Timings,
    /// The fastest volume of each kind so far.
    fastest: BTreeMap<usize, f64>,
}

impl Run<'_> {
    fn has_time(&self) -> bool {
        self.gauge.now() < self.deadline
    }

    fn timing(&mut self, node: NodeId) -> &mut Timing {
        self.timings.nodes.entry(node).or_default()
    }

    fn those(&self, batch: &[Turn], test: impl Fn(&Timing) -> bool) -> Vec<Turn> {
        batch.iter().copied().filter(|turn| self.timings.nodes.get(&turn.node).is_some_and(&test)).collect()
    }

    fn batch(&mut self, batch: &[Turn]) {
        let most = |turn: &Turn| if turn.rank < WHOLE_READS { MOST_VOLUMES } else { Estimate::LEAST_SAMPLES };
        let wanted: Vec<_> = batch
            .iter()
            .map(|turn| (turn.node, volumes(self.snapshot.node(turn.node)).min(most(turn))))
            .collect();
        let nodes: Vec<NodeId> = batch.iter().map(|turn| turn.node).collect();
        for (&node, found) in nodes.iter().zip(self.gauge.find_blocks(&wanted)) {
            match found {
                Ok(volumes) => self.timing(node).volumes = volumes,
                Err(failure) => self.timing(node).failure = Some(failure),
            }
        }
        let (before, start) = (self.gauge.counters(&nodes), self.gauge.now());
        self.test_link(batch);
        self.read_whole(batch);
        for _ in 0..MOST_SAMPLES {
            self.round(batch);
        }
        let (span, after) = (self.gauge.now() - start, self.gauge.counters(&nodes));
        for ((node, before), after) in nodes.into_iter().zip(before).zip(after) {
            let timing = self.timing(node);
            (timing.before, timing.after, timing.span) = (before, after, span);
        }
    }

    /// Reads many volumes at once, to raise the ceiling as far as our link lets it.
    fn test_link(&mut self, batch: &[Turn]) {
        let readable = self.those(batch, Timing::is_readable);
        let each = BATCH.div_ceil(readable.len().max(1));
        let of = |turn: &Turn| Read {
            node: turn.node,
            volumes: 0..each.min(self.timings.nodes[&turn.node].volumes),
        };
        let reads: Vec<Read> = readable.iter().map(of).collect();
        self.read(&reads);
    }

    /// Shows whether a node's volumes are disks of their own.
    fn read_whole(&mut self, batch: &[Turn]) {
        for Turn { node, rank, .. } in self.those(batch, |it| it.is_readable() && it.volumes > 1) {
            let volumes = self.timing(node).volumes;
            if rank < WHOLE_READS
                && let [Some(sample)] = self.read(&[Read { node, volumes: 0..volumes }])[..]
            {
                self.timing(node).together = Some((volumes, sample.rate));
            }
        }
    }

    /// One more sample of each node that wants one, from its next volume.
    fn round(&mut self, batch: &[Turn]) {
        // Where most nodes' samples vary, three that agree may do so by chance.
        let ranges = self.timings.nodes.values().filter_map(Timing::estimate).map(|it| it.most / it.least);
        let is_noisy = median(ranges).is_some_and(|range| range > SETTLED);
        let mut waiting: VecDeque<Turn> = self.those(batch, |it| it.wants_sample(is_noisy)).into();
        while !waiting.is_empty() && self.has_time() {
            let mut room = self.timings.ceiling * PLANNED_FILL;
            let fitting = waiting.iter().take_while(|turn| {
                room -= self.expected(turn);
                room >= 0.0
            });
            let wave: Vec<Turn> = waiting.drain(..fitting.count().max(1)).collect();
            if !self.sample(&wave) {
                wave.chunks(1).for_each(|alone| _ = self.sample(alone));
            }
        }
    }

    fn expected(&self, turn: &Turn) -> f64 {
        let own = self.timings.nodes[&turn.node].samples.iter().map(|sample| sample.rate).reduce(f64::max);
        own.or(self.fastest.get(&turn.kind).copied()).unwrap_or(f64::INFINITY)
    }

    /// False, and keeps nothing, if the reads may have slowed each other.
    fn sample(&mut self, wave: &[Turn]) -> bool {
        let next = |turn: &Turn| {
            let Timing { samples, volumes, .. } = &self.timings.nodes[&turn.node];
            let volume = (samples.len() + 1) % volumes;
            Read { node: turn.node, volumes: volume..volume + 1 }
        };
        let reads: Vec<Read> = wave.iter().map(next).collect();
        let samples = self.read(&reads);
        if wave.len() > 1 && total(&samples) > self.timings.ceiling * CROWDED {
            return false;
        }
        for (turn, sample) in wave.iter().zip(samples).filter_map(|(turn, sample)| Some((turn, sample?))) {
            let fastest = self.fastest.entry(turn.kind).or_default();
            *fastest = fastest.max(sample.rate);
            self.timing(turn.node).samples.push(sample);
        }
        true
    }

    /// A node that fails is not read again.
    fn read(&mut self, reads: &[Read]) -> Vec<Option<Sample>> {
        if reads.is_empty() || !self.has_time() {
            return Vec::new();
        }
        let results = self.gauge.read(reads);
        let keep = |(read, result): (&Read, Result<Sample, String>)| {
            let timing = self.timing(read.node);
            let sample = result.map_err(|failure| timing.failure = Some(failure)).ok()?;
            timing.bytes += sample.bytes;
            Some(sample)
        };
        let samples: Vec<_> = reads.iter().zip(results).map(keep).collect();
        self.timings.ceiling = self.timings.ceiling.max(total(&samples));
        samples
    }
}

fn total(samples: &[Option<Sample>]) -> f64 {
    samples.iter().flatten().map(|sample| sample.rate).sum()
}
