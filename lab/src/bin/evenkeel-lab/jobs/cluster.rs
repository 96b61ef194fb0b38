//! The job benchmark's clusters.

use clap::ValueEnum;
use evenkeel_lab::{KIB, MIB, Speeds};

use crate::paper::{Hardware, PAPER};

pub const BLOCK: u64 = 4 * MIB;
/// A host's disk reads this much a second for each GHz of each core, and its link carries twice that.
const DISK_PER_GHZ: f64 = 40.0 * KIB as f64;
const FAST: Hardware = Hardware::new(4, 4.0, 4, 1.6);
const SLOW: Hardware = Hardware::new(2, 2.0, 2, 1.6);
const SLOW_LINK: u64 = 160 * KIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Cluster {
    OneReplica,
    LargeSlowDisks,
    EqualDisks,
    /// 75% full, with a quarter of the space on the fast hosts and a fifth of the data in use.
    HotAndCold,
    EqualMachines,
    /// Equal machines on slow links, with all input on the three that get no label.
    Outside,
    /// The same, with the input spread evenly.
    Spread,
    Paper,
}

#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    pub rack: &'static str,
    pub hardware: Hardware,
    pub speeds: Speeds,
    pub capacity: u64,
    /// Its share of the data as first written, beside the other hosts'.
    pub weight: f64,
    /// Whether it gets the label, in a run that has one.
    pub is_chosen: bool,
}

impl Host {
    /// It starts at the same percent used as the others, which is what Hadoop's balancer aims for.
    fn new(name: String, hardware: Hardware, capacity: u64, is_chosen: bool) -> Self {
        let disk = (f64::from(hardware.cores) * hardware.cpu_ghz * DISK_PER_GHZ).round() as u64;
        let speeds = Speeds { disk, link: 2 * disk };
        Self { name, rack: "/r1", hardware, speeds, capacity, weight: capacity as f64, is_chosen }
    }

    /// One container for each core.
    pub fn memory_mb(&self) -> u64 {
        1024 * u64::from(self.hardware.cores)
    }
}

/// Three hosts of each of two kinds: name, hardware and MiB of disk.
fn six(kinds: [(&str, Hardware, u64); 2]) -> Vec<Host> {
    let of_kind = |(kind, (name, hardware, mib)): (usize, (&str, Hardware, u64))| {
        [1, 2, 3].map(|number| Host::new(format!("{name}{number}"), hardware, mib * MIB, kind == 0))
    };
    kinds.into_iter().enumerate().flat_map(of_kind).collect()
}

impl Cluster {
    /// The fast hosts' disks are just large enough to hold their share by speed under an 85% ceiling.
    pub fn hosts(self) -> Vec<Host> {
        let mixed = |fast, slow| six([("fast", FAST, fast), ("slow", SLOW, slow)]);
        let equal = || six([("near", FAST, 320), ("far", FAST, 320)]);
        match self {
            Self::OneReplica => mixed(96, 96),
            Self::LargeSlowDisks => mixed(256, 512),
            Self::EqualDisks => mixed(256, 256),
            Self::HotAndCold => mixed(403, 1209),
            Self::EqualMachines => equal(),
            Self::Outside | Self::Spread => {
                let on_slow_link = |host: Host| Host {
                    speeds: Speeds { link: SLOW_LINK, ..host.speeds },
                    weight: if self == Self::Outside && host.is_chosen { 0.0 } else { 1.0 },
                    ..host
                };
                equal().into_iter().map(on_slow_link).collect()
            }
            // One block stands for each GiB.
            Self::Paper => (PAPER.iter())
                .map(|pc| Host {
                    rack: pc.rack,
                    weight: pc.used_gib,
                    ..Host::new(
                        pc.name.into(),
                        pc.hardware,
                        pc.capacity_gib as u64 * with_checksums(BLOCK),
                        false,
                    )
                })
                .collect(),
        }
    }

    pub fn replication(self) -> usize {
        if self == Self::OneReplica { 1 } else { 3 }
    }

    pub fn input_blocks(self) -> usize {
        if self == Self::Paper { 79 } else { 60 }
    }

    pub fn cold_blocks(self) -> usize {
        if self == Self::HotAndCold { 4 * self.input_blocks() } else { 0 }
    }
}

pub fn with_checksums(bytes: u64) -> u64 {
    bytes + bytes / 128
}

/// Whole shares of `total` that add up to it, in proportion to the weights.
pub fn shares(total: usize, weights: impl Iterator<Item = f64> + Clone) -> Vec<u64> {
    let per_weight = total as f64 / weights.clone().sum::<f64>();
    let (mut due, mut given) = (0.0, 0);
    let share = |weight: f64| {
        due += weight * per_weight;
        let share = due.round() as u64 - given;
        given += share;
        share
    };
    weights.map(share).collect()
}
