//! The machines that jobs run on.

use evenkeel_core::forecast::{Figures, OVERSUBSCRIPTION};
use evenkeel_core::{Snapshot, Topology};

/// Sizes are bytes, and speeds are bytes per second.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub host: String,
    /// A position in [`Machines::racks`].
    pub rack: usize,
    /// A machine out of service holds no blocks and runs nothing.
    pub in_service: bool,
    pub cores: f64,
    pub ghz: f64,
    /// The sum over its disks. One stream uses one disk.
    pub disk_speed: f64,
    pub disks: u32,
    /// In each direction.
    pub network_speed: f64,
    pub yarn_memory: u64,
    pub yarn_vcores: u32,
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rack {
    pub name: String,
    /// Bytes per second in each direction.
    pub uplink_speed: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Machines {
    /// In the snapshot's order.
    pub nodes: Vec<Machine>,
    pub racks: Vec<Rack>,
    pub block_size: u64,
    pub replication: u16,
    /// Set where all nodes are guests of one computer, as in the lab.
    pub one_computer: Option<Computer>,
    /// Each figure that the snapshot lacks, and what stands in for it, in words for the user.
    pub assumed: Vec<String>,
}

/// A computer whose guests share its cores. Only their DataNodes' reads are held to their disk speeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Computer {
    pub cores: f64,
}

impl Machines {
    pub fn of(snapshot: &Snapshot) -> Self {
        let Figures { cores, ghz, disk_speed, network_speed, yarn_memory, mut assumed } =
            Figures::of(snapshot);
        let topology = Topology::of(snapshot);
        let nodes: Vec<Machine> = snapshot
            .nodes_by_id()
            .map(|(id, node)| Machine {
                host: node.host.clone(),
                rack: topology.rack(id) as usize,
                in_service: node.in_service(),
                cores: cores[id.index()],
                ghz: ghz[id.index()],
                disk_speed: disk_speed[id.index()],
                disks: node
                    .storage
                    .iter()
                    .fold(0_u32, |sum, storage| sum.saturating_add(storage.volumes))
                    .max(1),
                network_speed: network_speed[id.index()],
                yarn_memory: yarn_memory[id.index()] as u64,
                yarn_vcores: node.hardware.yarn_vcores.map_or(cores[id.index()], |fact| fact.value).ceil()
                    as u32,
                label: node.label.clone().filter(|label| !label.is_empty()),
            })
            .collect();
        let mut racks: Vec<Rack> = (0..topology.rack_count() as u32)
            .map(|rack| Rack { name: topology.rack_name(rack).to_owned(), uplink_speed: 0.0 })
            .collect();
        for node in &nodes {
            racks[node.rack].uplink_speed += node.network_speed / OVERSUBSCRIPTION;
        }
        for node in &nodes {
            racks[node.rack].uplink_speed = racks[node.rack].uplink_speed.max(node.network_speed);
        }
        if racks.len() > 1 {
            assumed
                .push(format!("each rack's uplink carries 1/{OVERSUBSCRIPTION} of what its nodes' links do"));
        }
        let (block_size, replication) = (snapshot.block_size, snapshot.replication);
        Self { nodes, racks, block_size, replication, one_computer: None, assumed }
    }
}
