//! How long one job takes to read every block once, by formula.
//!
//! Free containers take work wherever it lies, so a scan runs at the speed of all processors together,
//! unless some group of nodes alone holds more blocks than its disks and links deliver in that time.

use std::fmt;

use super::stranded::Stranded;
use super::{Figures, OVERSUBSCRIPTION};
use crate::{BlockClass, Snapshot, Topology};

/// What starting a task's JVM costs.
pub const TASK_START_CYCLES: f64 = 4e9;
/// Hadoop's default for a map.
pub(super) const CONTAINER_BYTES: f64 = (1 << 30) as f64;
/// Of an erasure-coded group's blocks, in RS(6,3) and in RS(3,2) alike, about a third is parity.
const DATA_IN_GROUP: f64 = 2.0 / 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Processors,
    Disks,
    Network,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScanTime {
    pub seconds: f64,
    pub limit: Limit,
    /// How many times over the data would fill every container.
    pub waves: f64,
}

/// Speeds are bytes per second.
struct Scanner {
    /// In the snapshot.
    place: usize,
    rack: usize,
    processors: f64,
    disks: f64,
    link: f64,
    /// The bytes that its containers take at the start.
    first_wave: f64,
}

impl Scanner {
    /// To its own tasks and to other nodes'.
    fn serves(&self) -> f64 {
        self.disks.min(self.processors + self.link)
    }

    fn fetches(&self) -> f64 {
        self.processors.min(self.link)
    }
}

/// A cluster's nodes in service, ready to time any layout.
pub struct Scanners {
    nodes: Vec<Scanner>,
    uplinks: Vec<f64>,
    replication: u16,
}

/// Blocks that a reader has the same choice of nodes for.
struct Class {
    bytes: f64,
    stranded: Stranded,
}

/// With each task's start-up spread over its block.
pub(super) fn cycles_per_byte(snapshot: &Snapshot, scan_rate: f64) -> f64 {
    1e9 / scan_rate + TASK_START_CYCLES / snapshot.block_size as f64
}

impl Scanners {
    pub fn new(snapshot: &Snapshot, figures: &Figures, scan_rate: f64) -> Self {
        let topology = Topology::of(snapshot);
        let cycles_per_byte = cycles_per_byte(snapshot, scan_rate);
        let serving = snapshot.nodes_by_id().filter(|(_, node)| node.in_service());
        let nodes: Vec<Scanner> = serving
            .map(|(id, _)| {
                let place = id.index();
                let containers = (figures.yarn_memory[place] / CONTAINER_BYTES).floor();
                let busy = figures.cores[place].min(containers);
                Scanner {
                    place,
                    rack: topology.rack(id) as usize,
                    processors: busy.max(f64::EPSILON) * figures.ghz[place] * 1e9 / cycles_per_byte,
                    disks: figures.disk_speed[place],
                    link: figures.network_speed[place],
                    first_wave: containers * snapshot.block_size as f64,
                }
            })
            .collect();
        let mut uplinks = vec![0.0_f64; topology.rack_count()];
        nodes.iter().for_each(|node| uplinks[node.rack] += node.link / OVERSUBSCRIPTION);
        nodes.iter().for_each(|node| uplinks[node.rack] = uplinks[node.rack].max(node.link));
        Self { nodes, uplinks, replication: snapshot.replication }
    }

    /// `held` is each node's bytes, over all replicas. With no `makeup`, the cluster's replication holds.
    pub fn time(&self, held: &[u64], makeup: &[BlockClass]) -> ScanTime {
        let held = |node: &Scanner| held.get(node.place).copied().unwrap_or(0) as f64;
        let mut holders: Vec<&Scanner> = self.nodes.iter().filter(|node| held(node) > 0.0).collect();
        // The group that holds a scan back is among those that take longest over their own data.
        holders.sort_by(|a, b| (held(b) / b.serves()).total_cmp(&(held(a) / a.serves())));
        let total: f64 = holders.iter().map(|node| held(node)).sum();
        let class = |(stored, copies): (f64, usize)| {
            let copies = copies.clamp(1, holders.len().max(1));
            let weights = holders.iter().map(|node| (node.rack, held(node) / total));
            Class {
                bytes: total * stored / copies as f64,
                stranded: Stranded::new(copies, self.uplinks.len(), weights),
            }
        };
        let mut classes: Vec<Class> = self.classes(makeup).into_iter().map(class).collect();

        let processors: f64 = self.nodes.iter().map(|node| node.processors).sum();
        let bytes: f64 = classes.iter().map(|class| class.bytes).sum();
        let waves = bytes / self.nodes.iter().map(|node| node.first_wave).sum::<f64>().max(1.0);
        let mut longest =
            ScanTime { seconds: bytes / processors.max(f64::MIN_POSITIVE), limit: Limit::Processors, waves };
        let (mut group, mut own_bytes, mut first_wave) = (Group::new(self), 0.0, 0.0);
        for node in holders {
            let weight = held(node) / total;
            let stranded: f64 =
                classes.iter_mut().map(|class| class.bytes * class.stranded.add(node.rack, weight)).sum();
            let (speed, limit) = group.add(node);
            // The group's first tasks take any of its blocks, before faster nodes can relieve it of them.
            own_bytes += bytes * weight;
            first_wave += node.first_wave.min(bytes * weight);
            let seconds = (stranded + first_wave * (1.0 - stranded / own_bytes).max(0.0)) / speed;
            if seconds > longest.seconds * (1.0 + 1e-9) {
                longest = ScanTime { seconds, limit, waves };
            }
        }
        longest
    }

    /// For each number of replicas, the part of the stored bytes that is a copy of something to read.
    fn classes(&self, makeup: &[BlockClass]) -> Vec<(f64, usize)> {
        let all: f64 = makeup.iter().map(|class| class.share).sum();
        if !all.is_normal() {
            return vec![(1.0, self.replication.into())];
        }
        let class = |class: &BlockClass| match class.layout.erasure_coded {
            true => (DATA_IN_GROUP * class.share / all, 1),
            false => (class.share / all, class.layout.copies.into()),
        };
        makeup.iter().map(class).collect()
    }
}

/// How fast a growing group of nodes gets its blocks read.
struct Group {
    disks: f64,
    serves: f64,
    own_tasks: f64,
    /// What the nodes outside the group can fetch: in all, and for each rack before its uplink.
    fetched: f64,
    fetches: Vec<f64>,
    /// No limit for a rack that holds part of the group, as its nodes can read there.
    uplinks: Vec<f64>,
}

impl Group {
    fn new(scanners: &Scanners) -> Self {
        let uplinks = scanners.uplinks.clone();
        let mut fetches = vec![0.0; uplinks.len()];
        scanners.nodes.iter().for_each(|node| fetches[node.rack] += node.fetches());
        let fetched = fetches.iter().zip(&uplinks).map(|(fetches, uplink)| uplink.min(*fetches)).sum();
        Self { disks: 0.0, serves: 0.0, own_tasks: 0.0, fetched, fetches, uplinks }
    }

    fn add(&mut self, node: &Scanner) -> (f64, Limit) {
        self.disks += node.disks;
        self.serves += node.serves();
        self.own_tasks += node.processors.min(node.disks);
        self.fetched -= self.fetches[node.rack].min(self.uplinks[node.rack]);
        self.fetches[node.rack] -= node.fetches();
        self.uplinks[node.rack] = f64::INFINITY;
        self.fetched += self.fetches[node.rack];
        let speed = self.serves.min(self.own_tasks + self.fetched.max(0.0));
        (speed, if speed < 0.9 * self.disks { Limit::Network } else { Limit::Disks })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Processors => "processors",
            Self::Disks => "disks",
            Self::Network => "network",
        })
    }
}
