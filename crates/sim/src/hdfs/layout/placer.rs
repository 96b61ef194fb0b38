//! Hadoop's placement rules, drawing each node in proportion to the usage it has yet to explain.

use std::ops::Range;

use evenkeel_core::{NodeId, Placement, Snapshot};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::urn::Urn;
use crate::Random;
use crate::hdfs::sites::Sites;

/// A node or rack this near the most that it could hold of what is left goes into every block.
const TIGHT: f64 = 0.9;
const DOMAIN_TRIES: usize = 64;

/// Positions in [`Floor::seats`].
pub type Chosen = SmallVec<[usize; 16]>;
type Ranges = SmallVec<[Range<usize>; 16]>;

pub struct Seat {
    pub node: NodeId,
    rack: usize,
    group: Range<usize>,
    /// Numbered by its first seat.
    domain: usize,
}

/// The nodes in an order that makes each rack and node group a range.
pub struct Floor {
    pub seats: Vec<Seat>,
    racks: Vec<Range<usize>>,
    domains_wanted: usize,
}

impl Floor {
    pub fn new(snapshot: &Snapshot, sites: &Sites) -> Self {
        let mut nodes: Vec<NodeId> = snapshot.nodes_by_id().map(|(id, _)| id).collect();
        nodes.sort_by_key(|&node| sites.of(node));
        let (mut seats, mut racks) = (Vec::new(), Vec::new());
        let mut domains: FxHashMap<u32, usize> = FxHashMap::default();
        for (seat, &node) in nodes.iter().enumerate() {
            domains.entry(sites.of(node).domain).or_insert(seat);
        }
        for rack in nodes.chunk_by(|&a, &b| sites.of(a).rack == sites.of(b).rack) {
            let start = seats.len();
            for members in rack.chunk_by(|&a, &b| sites.of(a).group == sites.of(b).group) {
                let group = seats.len()..seats.len() + members.len();
                seats.extend(members.iter().map(|&node| Seat {
                    node,
                    rack: racks.len(),
                    group: group.clone(),
                    domain: domains[&sites.of(node).domain],
                }));
            }
            racks.push(start..seats.len());
        }
        let domains_wanted = match snapshot.placement {
            Placement::UpgradeDomains { factor } => factor.into(),
            _ => 0,
        };
        Self { seats, racks, domains_wanted }
    }
}

/// The bytes of one pool and storage type that no block explains yet.
pub struct Unexplained {
    pub seats: Urn,
    racks: Urn,
    domains: Urn,
    pub at_first: Vec<u64>,
}

impl Unexplained {
    pub fn new(floor: &Floor, bytes: Vec<u64>) -> Self {
        let racks = floor.racks.iter().map(|rack| bytes[rack.clone()].iter().sum()).collect();
        let mut domains = vec![0; bytes.len()];
        for (seat, bytes) in floor.seats.iter().zip(&bytes) {
            domains[seat.domain] += bytes;
        }
        Self {
            domains: Urn::new(domains),
            seats: Urn::new(bytes.clone()),
            racks: Urn::new(racks),
            at_first: bytes,
        }
    }

    pub fn take(&mut self, floor: &Floor, seat: usize, bytes: u64) {
        self.seats.take(seat, bytes);
        self.racks.take(floor.seats[seat].rack, bytes);
        self.domains.take(floor.seats[seat].domain, bytes);
    }

    pub fn give_up(&mut self, floor: &Floor, seat: usize) {
        self.take(floor, seat, self.seats.weight(seat));
    }
}

#[derive(Clone, Copy)]
pub enum Spread {
    /// Replicas: over this many racks, with the next one sharing a rack.
    Racks(usize),
    /// An erasure-coded group: racks fill to this many, and then evenly.
    Even(usize),
}

pub struct Placer<'a> {
    floor: &'a Floor,
    urn: &'a Urn,
    random: &'a mut Random,
    tight_seats: SmallVec<[usize; 4]>,
    tight_rack: Option<usize>,
    tight_domains: SmallVec<[usize; 4]>,
    /// Whether the block has kept every rule so far.
    sound: bool,
}

impl Floor {
    /// Adds to `chosen` until it has `copies` seats or none is left, and says whether every rule was kept.
    pub fn place(
        &self,
        left: &mut Unexplained,
        copies: usize,
        spread: Spread,
        chosen: &mut Chosen,
        random: &mut Random,
    ) -> bool {
        let tight_seats = left.seats.above(TIGHT / copies as f64);
        let tight_rack = match spread {
            Spread::Racks(racks) => {
                let most = (copies + 1).saturating_sub(racks).max(1);
                left.racks.above(TIGHT * most as f64 / copies as f64).first().copied()
            }
            Spread::Even(_) => None,
        };
        let tight_domains = match self.domains_wanted {
            0 => SmallVec::new(),
            _ => left.domains.above(TIGHT / copies as f64),
        };
        let mut placer = Placer {
            floor: self,
            urn: &left.seats,
            random,
            tight_seats,
            tight_rack,
            tight_domains,
            sound: true,
        };
        while chosen.len() < copies {
            let next = match spread {
                Spread::Racks(racks) => placer.next_replica(chosen, racks),
                Spread::Even(level) => placer.next_internal(chosen, level),
            };
            let Some(seat) = next.or_else(|| placer.anywhere(chosen)) else { return false };
            chosen.push(seat);
        }
        placer.sound
    }
}

impl Placer<'_> {
    fn next_replica(&mut self, chosen: &[usize], racks: usize) -> Option<usize> {
        let rack_of = |seat: &usize| self.floor.seats[*seat].rack;
        let spreading = chosen.len() < racks;
        let closed = if spreading { self.racks_holding(chosen, 1) } else { Ranges::new() };
        if let Some(seat) = self.tight(chosen, &closed) {
            return Some(seat);
        }
        let paired = chosen.iter().rev().map(rack_of).filter(|_| chosen.len() == racks);
        let preferred: SmallVec<[usize; 4]> = self.tight_rack.into_iter().chain(paired).collect();
        for rack in preferred {
            let Range { start, end } = self.floor.racks[rack];
            let mut outside = closed.clone();
            outside.extend([0..start, end..self.floor.seats.len()]);
            if let Some(seat) = self.draw(chosen, outside) {
                return Some(seat);
            }
        }
        self.draw(chosen, closed).or_else(|| {
            // With a single rack there is no rule to break.
            (self.floor.racks.len() == 1).then(|| self.draw(chosen, Ranges::new()))?
        })
    }

    fn next_internal(&mut self, chosen: &[usize], level: usize) -> Option<usize> {
        (level..=level.max(chosen.len() + 1)).find_map(|level| {
            let closed = self.racks_holding(chosen, level);
            let seat = self.tight(chosen, &closed).or_else(|| self.draw(chosen, closed))?;
            self.sound &= level <= 1 + chosen.len() / self.floor.racks.len();
            Some(seat)
        })
    }

    /// Gives up racks and domains, but never node groups.
    fn anywhere(&mut self, chosen: &[usize]) -> Option<usize> {
        self.sound = false;
        self.draw(chosen, Ranges::new()).or_else(|| {
            let mut groups = self.groups(chosen).collect::<Ranges>();
            self.urn.draw(&mut groups, self.random)
        })
    }

    fn racks_holding(&self, chosen: &[usize], at_least: usize) -> Ranges {
        let racks = || chosen.iter().map(|&seat| self.floor.seats[seat].rack);
        let full = racks().filter(|&rack| racks().filter(|&other| other == rack).count() >= at_least);
        full.map(|rack| self.floor.racks[rack].clone()).collect()
    }

    fn groups(&self, chosen: &[usize]) -> impl Iterator<Item = Range<usize>> {
        chosen.iter().map(|&seat| self.floor.seats[seat].group.clone())
    }

    fn domain_fits(&self, chosen: &[usize], seat: usize) -> bool {
        let domain = |seat: usize| self.floor.seats[seat].domain;
        chosen.len() >= self.floor.domains_wanted || chosen.iter().all(|&other| domain(other) != domain(seat))
    }

    fn tight(&self, chosen: &[usize], closed: &Ranges) -> Option<usize> {
        self.tight_seats.iter().copied().find(|&seat| {
            !closed.iter().cloned().chain(self.groups(chosen)).any(|range| range.contains(&seat))
                && self.domain_fits(chosen, seat)
        })
    }

    fn draw(&mut self, chosen: &[usize], mut closed: Ranges) -> Option<usize> {
        closed.extend(self.groups(chosen));
        let domain = |seat: usize| self.floor.seats[seat].domain;
        let mut wanted = self.tight_domains.clone();
        wanted.retain(|tight| chosen.iter().all(|&seat| domain(seat) != *tight));
        let mut second_best = None;
        for _ in 0..DOMAIN_TRIES {
            let Some(seat) = self.urn.draw(&mut closed, self.random) else { break };
            if self.domain_fits(chosen, seat) {
                if wanted.is_empty() || wanted.contains(&domain(seat)) {
                    return Some(seat);
                }
                second_best.get_or_insert(seat);
            }
            closed.push(seat..seat + 1);
        }
        second_best
    }
}
