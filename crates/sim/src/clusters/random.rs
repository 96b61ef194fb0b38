//! Small clusters of every kind, for property tests.

use evenkeel_core::{
    Fact, Hardware, Node, NodeId, NodeState, Placement, Pool, Snapshot, Storage, StorageType,
};
use rand::{RngExt, SeedableRng};

use super::{GIB, MIB};
use crate::{BlockKind, ModelOptions, Pins, Random, Redundancy};

/// Up to 25 nodes in up to 5 racks, with a few thousand replicas at most and no faults.
pub fn random(seed: u64) -> (Snapshot, ModelOptions) {
    let mut dice = Dice(Random::seed_from_u64(seed));
    let snapshot = dice.snapshot();
    let options = dice.options(seed, &snapshot);
    (snapshot, options)
}

struct Dice(Random);

/// What the nodes of one cluster have in common.
struct Style {
    block_size: u64,
    pools: usize,
    types: &'static [StorageType],
    fill: f64,
    other_data: bool,
}

impl Dice {
    fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }

    fn snapshot(&mut self) -> Snapshot {
        use StorageType::{Archive, Disk, RamDisk, Ssd};
        let count = if self.chance(0.1) { self.0.random_range(1..=3) } else { self.0.random_range(4..=25) };
        let racks = self.0.random_range(1..=5);
        let placement = match self.0.random_range(0..10) {
            0 | 1 => Placement::UpgradeDomains { factor: 3 },
            2 | 3 => Placement::NodeGroups,
            4 => Placement::Unknown { class: "org.example.CustomPlacement".to_owned() },
            _ => Placement::Racks,
        };
        let style = Style {
            block_size: self.pick(&[16, 64, 128, 128, 256]) * MIB,
            pools: self.pick(&[1, 1, 1, 2, 3]),
            types: self.pick(&[
                &[Disk][..],
                &[Disk],
                &[Disk],
                &[Disk, Ssd],
                &[Disk, Ssd, Archive],
                &[Disk, RamDisk],
            ]),
            fill: self.0.random_range(0.15..0.85),
            other_data: self.chance(0.3),
        };
        let (known_hardware, absent) = (self.pick(&[0.0, 0.7, 1.0, 1.0]), self.pick(&[0.0, 0.0, 0.15]));
        let (syncing, unequal_limits) = (self.pick(&[0.0, 0.5, 1.0]), self.chance(0.4));
        let nodes = (0..count).map(|index| {
            let mut rack = format!("/rack{}", self.0.random_range(1..=racks));
            if placement == Placement::NodeGroups {
                rack = format!("{rack}/group{}", self.0.random_range(1..=4));
            }
            let has_domain = matches!(placement, Placement::UpgradeDomains { .. }) && self.chance(0.9);
            let mut node = Node::with_disk(&format!("dn{}", index + 1), &rack, 0, 0);
            node.upgrade_domain = has_domain.then(|| format!("domain{}", self.0.random_range(1..=5)));
            node.storage.clear();
            for &kind in style.types {
                if kind == Disk || self.chance(0.7) {
                    node.storage.push(self.storage(kind, &style));
                }
            }
            if self.chance(absent) {
                use NodeState::{Dead, Decommissioned, Decommissioning, Maintenance, Stale};
                node.state = self.pick(&[Stale, Decommissioning, Decommissioned, Maintenance, Dead]);
            }
            node.balance_limit =
                Some(MIB * if unequal_limits { self.pick(&[10, 25, 100, 1024]) } else { 100 });
            node.move_permits = Some(if unequal_limits { self.pick(&[2, 5, 50, 100]) } else { 100 });
            node.syncs_on_close = self.chance(syncing);
            if self.chance(known_hardware) {
                node.hardware = self.hardware();
            }
            node
        });
        let nodes = nodes.collect();
        let pool = |number| Pool { id: format!("BP-{number}"), uri: format!("hdfs://ns{number}") };
        Snapshot {
            pools: (1..=style.pools).map(pool).collect(),
            block_size: style.block_size,
            replication: self.pick(&[1, 2, 3, 3, 3, 3, 3, 3]),
            placement,
            ..Snapshot::of(nodes)
        }
    }

    fn storage(&mut self, kind: StorageType, style: &Style) -> Storage {
        let blocks = self.pick(&[60, 100, 100, 200]) / if kind == StorageType::Disk { 1 } else { 3 };
        let capacity = blocks * style.block_size;
        let part = |bytes: u64, fraction: f64| (bytes as f64 * fraction) as u64;
        let other =
            if style.other_data && self.chance(0.5) { self.0.random_range(0..capacity / 2) } else { 0 };
        let fill = match self.0.random_range(0..10) {
            0 => 0.0,
            1 => self.0.random_range(0.93..1.0),
            _ => (style.fill + self.0.random_range(-0.25..0.25)).clamp(0.0, 0.95),
        };
        let used = part(capacity - other, fill);
        let mut unshared = used;
        let mut pool_used: Vec<u64> = Vec::new();
        for _ in 1..style.pools {
            let share = part(unshared, self.0.random_range(0.2..0.6));
            pool_used.push(share);
            unshared -= share;
        }
        pool_used.push(unshared);
        let (remaining, volumes) = (capacity - other - used, self.pick(&[1, 1, 2, 4]));
        let largest_remaining = remaining / u64::from(volumes);
        Storage { kind, capacity, used, remaining, pool_used, volumes, largest_remaining }
    }

    fn hardware(&mut self) -> Hardware {
        let fact = if self.chance(0.9) { Fact::given } else { Fact::reported };
        let mut one_of = |choices: &[f64], unit: u64| Some(fact(self.pick(choices) * unit as f64));
        Hardware {
            cores: one_of(&[2.0, 8.0, 16.0, 64.0], 1),
            cpu_ghz: one_of(&[2.0, 2.6, 3.5], 1),
            memory: one_of(&[4.0, 64.0, 512.0], GIB),
            memory_ghz: one_of(&[1.6, 2.4, 4.8], 1),
            disk_speed: one_of(&[150.0, 900.0, 6000.0], MIB),
            network_speed: one_of(&[125.0, 1250.0, 3125.0], 1_000_000),
            ..Hardware::default()
        }
    }

    fn options(&mut self, seed: u64, snapshot: &Snapshot) -> ModelOptions {
        let mut options = ModelOptions { seed, ..ModelOptions::default() };
        let kind = |redundancy, share| BlockKind { redundancy, share };
        if self.chance(0.3) {
            let shares = [(1, 0.1), (2, 0.2), (3, 0.6), (5, 0.1)];
            options.mix = shares.map(|(copies, share)| kind(Redundancy::Replicas(copies), share)).into();
        }
        let (data, parity) = self.pick(&[(2, 1), (3, 2), (6, 3), (10, 4)]);
        if self.chance(0.4) && usize::from(data + parity) < snapshot.nodes.len() {
            options.mix.push(kind(Redundancy::Replicas(snapshot.replication), self.pick(&[0.0, 1.0])));
            options.mix.push(kind(Redundancy::striped(data, parity), 1.0));
        }
        if self.chance(0.2) {
            options.block_sizes = vec![snapshot.block_size / 4, snapshot.block_size, snapshot.block_size * 2];
        }
        if self.chance(0.2) {
            let nodes = (0..snapshot.nodes.len()).filter(|_| self.chance(0.4)).map(NodeId::at).collect();
            options.pins = Pins { nodes, fraction: self.pick(&[0.1, 0.5, 1.0]) };
        }
        options.short_blocks = self.pick(&[0.0, 0.0, 0.3]);
        options.across_storage_types = self.pick(&[0.0, 0.5, 1.0]);
        options.old_namenode = self.chance(0.2);
        options.unreadable_limits = self.chance(0.15);
        options
    }
}
