//! Modelled machines behind a gauge: volumes, what they share, links at both ends, noise and other work.

use std::time::Duration;

use evenkeel_core::history::JobRecord;
use evenkeel_core::speeds::{self, Counters, Gauge, Read, Sample};
use evenkeel_core::{Fact, Node, NodeId, Snapshot};

pub const MB: f64 = (1 << 20) as f64;
pub const TB: u64 = 1 << 40;
pub const BUDGET: Duration = Duration::from_secs(180);
pub const READ_TIME: Duration = Duration::from_millis(1300);

/// What TCP carries.
pub fn gbits(gbits: f64) -> f64 {
    gbits * 1.25e8 * 0.94
}

#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub volumes: u32,
    pub volume_speed: f64,
    /// Over all volumes.
    pub controller: f64,
    pub link: f64,
    /// The part of its speed that other clients take.
    pub busy: f64,
    pub is_silent: bool,
    pub used: u64,
}

impl Machine {
    pub fn new(volumes: u32, volume_speed: f64) -> Self {
        let (controller, link) = (f64::INFINITY, gbits(10.0));
        Self { volumes, volume_speed, controller, link, busy: 0.0, is_silent: false, used: 7 * TB }
    }

    pub fn speed(&self) -> f64 {
        (f64::from(self.volumes) * self.volume_speed).min(self.controller)
    }
}

pub struct Rig {
    pub machines: Vec<Machine>,
    pub our_link: f64,
    /// Each sample is off by up to this part, either way.
    pub noise: f64,
    pub seed: u64,
    pub now: Duration,
    pub most_nodes_at_once: usize,
}

impl Rig {
    pub fn of(groups: &[(usize, Machine)]) -> Self {
        let machines = groups.iter().flat_map(|&(count, machine)| vec![machine; count]).collect();
        Self {
            machines,
            our_link: gbits(10.0),
            noise: 0.0,
            seed: 1,
            now: Duration::ZERO,
            most_nodes_at_once: 0,
        }
    }

    pub fn noisy(self, noise: f64, seed: u64) -> Self {
        Self { noise, seed, ..self }
    }

    pub fn snapshot(&self) -> Snapshot {
        let node = |(at, machine): (usize, &Machine)| {
            let mut node = Node::with_disk(&format!("dn{at}"), "/r1", 10 * TB, machine.used);
            node.storage[0].volumes = machine.volumes;
            node.hardware.memory = Some(Fact::reported(65536.0 * MB));
            node
        };
        Snapshot { replication: 1, ..Snapshot::of(self.machines.iter().enumerate().map(node).collect()) }
    }

    pub fn measure_into(&mut self, mut snapshot: Snapshot, jobs: &[JobRecord]) -> Snapshot {
        let timings = speeds::time(&snapshot, self, BUDGET);
        speeds::weigh(&mut snapshot, Some(&timings), jobs);
        snapshot
    }

    pub fn measure(&mut self) -> Snapshot {
        self.measure_into(self.snapshot(), &[])
    }

    /// From -1 to 1.
    fn random(&mut self) -> f64 {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 32) as f64 / f64::from(1_u32 << 31) - 1.0
    }
}

impl Gauge for Rig {
    fn now(&self) -> Duration {
        self.now
    }

    fn find_blocks(&mut self, wanted: &[(NodeId, usize)]) -> Vec<Result<usize, String>> {
        self.now += Duration::from_secs(2);
        wanted
            .iter()
            .map(|&(id, volumes)| Ok(if self.machines[id.index()].used > 0 { volumes } else { 0 }))
            .collect()
    }

    fn read(&mut self, reads: &[Read]) -> Vec<Result<Sample, String>> {
        self.now += READ_TIME;
        self.most_nodes_at_once = self.most_nodes_at_once.max(reads.len());
        let offer = |read: &Read| {
            let machine = self.machines[read.node.index()];
            let disks = (read.volumes.len() as f64 * machine.volume_speed).min(machine.controller);
            let rate = disks * (1.0 - machine.busy) * (1.0 + self.noise * self.random());
            (!machine.is_silent).then_some(rate.min(machine.link))
        };
        let offered: Vec<Option<f64>> = reads.iter().map(offer).collect();
        let part = (self.our_link / offered.iter().flatten().sum::<f64>()).min(1.0);
        let sample =
            |rate: f64| Sample { rate: rate * part, bytes: (rate * part) as u64, ..Sample::default() };
        offered.into_iter().map(|rate| rate.map(sample).ok_or("connection refused".to_owned())).collect()
    }

    fn counters(&mut self, nodes: &[NodeId]) -> Vec<Counters> {
        let of = |id: &NodeId| {
            let machine = self.machines[id.index()];
            Counters {
                transfers: Some((machine.busy * 2.0 * f64::from(machine.volumes)).ceil() as u32),
                bytes: Some((machine.busy * machine.speed() * self.now.as_secs_f64()) as u64),
                read_rate: Some(machine.volume_speed / 3.0),
            }
        };
        nodes.iter().map(of).collect()
    }
}
