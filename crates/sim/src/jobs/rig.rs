//! The resources of the machines, and which of them each kind of work uses.

use smallvec::SmallVec;

use super::sharing::Sharing;
use super::{Bottleneck, Machines};

const PROCESSORS: u32 = 0;
const DISKS: u32 = 1;
const SENDING: u32 = 2;
const RECEIVING: u32 = 3;
const PER_NODE: u32 = 4;

/// Work on several resources at once. It takes as long as the slowest of them.
#[derive(Default)]
pub struct Load(pub SmallVec<[(u32, f64); 12]>);

impl Load {
    fn add(&mut self, resource: u32, work: f64) {
        match self.0.iter_mut().find(|(other, _)| *other == resource) {
            Some((_, sum)) => *sum += work,
            None => self.0.push((resource, work)),
        }
    }
}

/// Resources are numbered node by node, then rack by rack, and last come the cores that guests share.
pub struct Rig {
    racks: Vec<u32>,
    first_uplink: u32,
    shared_cores: Option<u32>,
}

impl Rig {
    pub fn new(machines: &Machines) -> (Self, Sharing) {
        let nodes = machines.nodes.iter().flat_map(|node| {
            let (core, link) = (node.ghz * 1e9, (node.network_speed, node.network_speed));
            [
                (core * node.cores, core),
                (node.disk_speed, node.disk_speed / f64::from(node.disks)),
                link,
                link,
            ]
        });
        let uplinks = machines.racks.iter().flat_map(|rack| [(rack.uplink_speed, rack.uplink_speed); 2]);
        let core = machines.nodes[0].ghz * 1e9;
        let computer = machines.one_computer.map(|computer| (core * computer.cores, core));
        let first_uplink = PER_NODE * machines.nodes.len() as u32;
        let rig = Self {
            racks: machines.nodes.iter().map(|node| node.rack as u32).collect(),
            first_uplink,
            shared_cores: computer.map(|_| first_uplink + 2 * machines.racks.len() as u32),
        };
        (rig, Sharing::new(nodes.chain(uplinks).chain(computer)))
    }

    pub fn rack(&self, node: u32) -> u32 {
        self.racks[node as usize]
    }

    pub fn belongs_to(&self, resource: u32, node: u32) -> bool {
        resource / PER_NODE == node
    }

    pub fn kind(&self, resource: u32) -> Bottleneck {
        match (resource < self.first_uplink).then_some(resource % PER_NODE) {
            Some(PROCESSORS) => Bottleneck::Processors,
            Some(DISKS) => Bottleneck::Disks,
            None if Some(resource) == self.shared_cores => Bottleneck::Processors,
            _ => Bottleneck::Network,
        }
    }

    pub fn compute(&self, load: &mut Load, node: u32, cycles: f64) {
        load.add(self.shared_cores.unwrap_or(node * PER_NODE + PROCESSORS), cycles);
    }

    /// Any use of a disk but a DataNode's read.
    pub fn use_disk(&self, load: &mut Load, node: u32, bytes: f64) {
        if self.shared_cores.is_none() {
            load.add(node * PER_NODE + DISKS, bytes);
        }
    }

    pub fn read_block(&self, load: &mut Load, holder: u32, reader: u32, bytes: f64) {
        load.add(holder * PER_NODE + DISKS, bytes);
        self.send(load, holder, reader, bytes);
    }

    pub fn forward_block(&self, load: &mut Load, from: u32, to: u32, bytes: f64) {
        self.send(load, from, to, bytes);
        self.use_disk(load, to, bytes);
    }

    pub fn send(&self, load: &mut Load, from: u32, to: u32, bytes: f64) {
        if from == to {
            return;
        }
        load.add(from * PER_NODE + SENDING, bytes);
        load.add(to * PER_NODE + RECEIVING, bytes);
        if self.rack(from) != self.rack(to) {
            load.add(self.first_uplink + 2 * self.rack(from), bytes);
            load.add(self.first_uplink + 2 * self.rack(to) + 1, bytes);
        }
    }
}
