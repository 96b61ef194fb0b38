//! The benchmark's clusters. Sizes are written at full scale, and divided when the nodes are made.

use clap::ValueEnum;
use evenkeel_lab::{GIB, MIB, Node};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::paper::PAPER;

/// Every byte figure is divided by this and time is left alone, so sleeps weigh what they do in production.
pub const SCALE: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// The paper's nine nodes, in one rack
    Paper,
    /// Three empty nodes join twelve
    FewJoin,
    /// The same with larger nodes, at 1 GiB/s
    FastJoin,
    /// Nine empty nodes join nine
    Double,
    /// Two full nodes among eighteen
    FewFull,
    /// Four empty nodes join twelve, of which six are slow
    Mixed,
    /// Thirty nodes of three sizes, unevenly filled
    Drift,
    /// Four empty nodes join nine, in a rack of their own
    NewRack,
    /// Fourteen nodes of three sizes and three limits
    Unequal,
    /// Two empty nodes join six that hold only files of 4 MiB
    SmallFiles,
    /// Thousands like drift's at true sizes, with stand-ins for DataNodes
    BigDrift,
    /// Four small nodes, to check the benchmark itself
    Tiny,
}

/// Count, capacity in GiB, used GiB, and limit in MiB/s.
type Group = (usize, f64, f64, u64);

impl Shape {
    fn groups(self, stand_ins: usize) -> Vec<Group> {
        match self {
            Self::Paper => PAPER.iter().map(|pc| (1, pc.capacity_gib, pc.used_gib, 100)).collect(),
            Self::FewJoin => vec![(12, 60.0, 42.0, 100), (3, 60.0, 0.0, 100)],
            Self::FastJoin => vec![(12, 100.0, 70.0, 1024), (3, 100.0, 0.0, 1024)],
            Self::Double => vec![(9, 120.0, 90.0, 100), (9, 120.0, 0.0, 100)],
            Self::FewFull => vec![(2, 150.0, 135.0, 100), (16, 150.0, 36.0, 100)],
            Self::Mixed => vec![(6, 80.0, 60.0, 25), (6, 80.0, 60.0, 100), (4, 80.0, 0.0, 100)],
            Self::Drift => drift(30),
            Self::BigDrift => drift(stand_ins),
            Self::NewRack => vec![(9, 40.0, 30.0, 100), (4, 40.0, 0.0, 100)],
            Self::Unequal => vec![(8, 20.0, 16.0, 100), (4, 40.0, 10.0, 50), (2, 80.0, 10.0, 200)],
            Self::SmallFiles => vec![(6, 10.0, 7.0, 100), (2, 10.0, 0.0, 100)],
            Self::Tiny => vec![(3, 4.0, 2.0, 100), (1, 4.0, 0.0, 100)],
        }
    }

    /// The length of every file.
    pub fn file_size(self) -> u64 {
        (if self == Self::SmallFiles { 4 } else { 128 }) * MIB / self.scale()
    }

    fn rack(self, node: usize) -> usize {
        match self {
            Self::Paper => 1,
            Self::Tiny => node % 2 + 1,
            Self::NewRack if node >= 9 => 4,
            _ => node % 3 + 1,
        }
    }

    pub fn has_stand_ins(self) -> bool {
        self == Self::BigDrift
    }

    pub fn scale(self) -> u64 {
        if self.has_stand_ins() { 1 } else { SCALE }
    }

    pub fn nodes(self, stand_ins: usize) -> Vec<Node> {
        let each = self.groups(stand_ins).into_iter().flat_map(|group| std::iter::repeat_n(group, group.0));
        each.enumerate()
            .map(|(i, (_, capacity, used, limit))| {
                // A shape counts block bytes; their checksums come on top.
                Node::new(format!("node{}", i + 1), scaled(capacity, self.scale()))
                    .used(scaled(used * 129.0 / 128.0, self.scale()))
                    .rack(format!("/r{}", self.rack(i)))
                    .limit(limit * MIB / self.scale())
            })
            .collect()
    }
}

pub fn scaled(gib: f64, scale: u64) -> u64 {
    (gib * (GIB / scale) as f64) as u64
}

fn drift(nodes: usize) -> Vec<Group> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let node = |_| {
        let capacity = [40.0, 60.0, 100.0][random.random_range(0..3)];
        // Twelve uniform draws, less six, are close to a standard normal one.
        let normal = (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
        (1, capacity, capacity * (0.55 + 0.18 * normal).clamp(0.02, 0.95), 100)
    };
    (0..nodes).map(node).collect()
}
