//! Ready-made clusters for demonstrations, benchmarks and tests.

mod random;

use std::f64::consts::TAU;

use evenkeel_core::{BlockClass, DEFAULT_BALANCE_LIMIT, Fact, Hardware, Layout, Node, Snapshot, StorageType};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub use self::random::random;
use crate::Random;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const RACKS: usize = 3;

/// The names that [`shape`] knows.
pub const SHAPES: [&str; 9] =
    ["paper", "few-join", "fast-join", "double", "few-full", "mixed", "drift", "big-drift", "striped"];

fn node(host: &str, rack: usize, capacity_gib: f64, used_gib: f64, limit: u64) -> Node {
    let bytes = |gib: f64| (gib * GIB as f64) as u64;
    let node = Node::with_disk(host, &format!("/rack{rack}"), bytes(capacity_gib), bytes(used_gib));
    Node { balance_limit: Some(limit), ..node }
}

/// The nine nodes of Yang et al., "A Load Balancing Method Based on Node Features in a
/// Heterogeneous Hadoop Cluster".
pub fn paper() -> Snapshot {
    // Rack, cores, GHz, memory in GiB and its GHz, capacity and use in GiB.
    let rows = [
        (1, 4.0, 3.5, 4.0, 1.6, 80.0, 23.3),
        (1, 4.0, 3.5, 4.0, 1.6, 60.0, 11.6),
        (2, 4.0, 3.5, 4.0, 1.6, 40.0, 37.8),
        (2, 4.0, 3.5, 4.0, 1.6, 40.0, 22.4),
        (2, 2.0, 2.1, 3.0, 1.6, 70.0, 56.7),
        (2, 2.0, 2.6, 2.0, 1.333, 60.0, 13.7),
        (3, 2.0, 2.6, 2.0, 1.333, 30.0, 12.3),
        (3, 2.0, 2.0, 2.0, 1.333, 40.0, 15.9),
        (3, 2.0, 2.2, 1.0, 1.333, 50.0, 44.2),
    ];
    let given = |value| Some(Fact::given(value));
    let nodes =
        rows.into_iter().zip(1..).map(|((rack, cores, ghz, memory, memory_ghz, capacity, used), number)| {
            Node {
                hardware: Hardware {
                    cores: given(cores),
                    cpu_ghz: given(ghz),
                    memory: given(memory * GIB as f64),
                    memory_ghz: given(memory_ghz),
                    ..Hardware::default()
                },
                ..node(&format!("PC{number}"), rack, capacity, used, DEFAULT_BALANCE_LIMIT)
            }
        });
    Snapshot::of(nodes.collect())
}

/// Groups of (count, capacity and use in GiB, limit in MiB/s), dealt over three racks.
fn dealt(groups: &[(usize, f64, f64, u64)]) -> Snapshot {
    let each = groups.iter().flat_map(|group| std::iter::repeat_n(group, group.0));
    let nodes = each.enumerate().map(|(index, &(_, capacity, used, limit))| {
        node(&format!("dn{}", index + 1), index % RACKS + 1, capacity, used, limit * MIB)
    });
    Snapshot::of(nodes.collect())
}

/// One of the benchmark's [`SHAPES`]. Its `paper` has a single rack, unlike [`paper`].
pub fn shape(name: &str) -> Option<Snapshot> {
    Some(match name {
        "paper" => {
            let mut snapshot = paper();
            snapshot.nodes.iter_mut().for_each(|node| node.rack = "/rack1".to_owned());
            snapshot
        }
        "few-join" => dealt(&[(12, 60.0, 42.0, 100), (3, 60.0, 0.0, 100)]),
        "fast-join" => dealt(&[(12, 100.0, 70.0, 1024), (3, 100.0, 0.0, 1024)]),
        "double" => dealt(&[(9, 120.0, 90.0, 100), (9, 120.0, 0.0, 100)]),
        "few-full" => dealt(&[(2, 150.0, 135.0, 100), (16, 150.0, 36.0, 100)]),
        "mixed" => dealt(&[(6, 80.0, 60.0, 25), (6, 80.0, 60.0, 100), (4, 80.0, 0.0, 100)]),
        "drift" => drift(30, 1),
        "big-drift" => drift(2000, 1),
        "striped" => {
            let mut snapshot = dealt(&[(12, 20.0, 14.0, 100), (3, 20.0, 0.0, 100)]);
            snapshot.nodes[12..].iter_mut().for_each(|node| node.rack = "/rack1".to_owned());
            let layout =
                Layout { storage: StorageType::Disk, erasure_coded: true, copies: 9, most_in_rack: 3 };
            Snapshot { makeup: vec![BlockClass { layout, share: 1.0 }], ..snapshot }
        }
        _ => return None,
    })
}

/// Nodes of 40, 60 or 100 GiB in three racks, whose fill is normal: 55% with a deviation of 18 points.
pub fn drift(nodes: usize, seed: u64) -> Snapshot {
    let mut random = Random::seed_from_u64(seed);
    let mut draw = |_| {
        let capacity = [40.0, 60.0, 100.0].choose(&mut random).copied().unwrap_or_default();
        let normal =
            (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (TAU * random.random::<f64>()).cos();
        (1, capacity, capacity * (0.55 + 0.18 * normal).clamp(0.02, 0.95), 100)
    };
    dealt(&(0..nodes).map(&mut draw).collect::<Vec<_>>())
}
