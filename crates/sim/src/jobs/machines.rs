//! The machines that jobs run on.

use evenkeel_core::{Fact, Hardware, Node, Snapshot, Topology, human};

/// The clock assumed where no node states one. Costs read from job history are counted at it too.
pub const USUAL_GHZ: f64 = 2.5;
const USUAL_CORES: f64 = 16.0;
const USUAL_DISK_SPEED: f64 = (1200 << 20) as f64;
const USUAL_NETWORK_SPEED: f64 = 1.25e9;
const USUAL_MEMORY: f64 = (64_u64 << 30) as f64;
/// The part of a node's memory that YARN hands out, where only the whole is known.
const YARN_MEMORY_SHARE: f64 = 0.75;
/// A rack's links together are this many times as fast as its uplink.
const OVERSUBSCRIPTION: f64 = 4.0;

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
        let mut gaps = Gaps { nodes: &snapshot.nodes, assumed: Vec::new() };
        let whole = |value: f64| format!("{value:.0}");
        let size = |value: f64| human::bytes(value as u64);
        let cores = gaps.fill("cores", |has| known(has.cores), USUAL_CORES, whole);
        let ghz = gaps.fill("cpu_ghz", |has| known(has.cpu_ghz), USUAL_GHZ, |ghz| format!("{ghz:.1}"));
        let disks = gaps.fill("disk_speed", |has| known(has.disk_speed), USUAL_DISK_SPEED, human::rate);
        let links =
            gaps.fill("network_speed", |has| known(has.network_speed), USUAL_NETWORK_SPEED, human::rate);
        let memory =
            |has: &Hardware| known(has.yarn_memory).or(known(has.memory).map(|all| all * YARN_MEMORY_SHARE));
        let memory = gaps.fill("yarn_memory", memory, USUAL_MEMORY * YARN_MEMORY_SHARE, size);
        let topology = Topology::of(snapshot);
        let nodes: Vec<Machine> = snapshot
            .nodes_by_id()
            .map(|(id, node)| Machine {
                host: node.host.clone(),
                rack: topology.rack(id) as usize,
                in_service: node.in_service(),
                cores: cores[id.index()],
                ghz: ghz[id.index()],
                disk_speed: disks[id.index()],
                disks: node
                    .storage
                    .iter()
                    .fold(0_u32, |sum, storage| sum.saturating_add(storage.volumes))
                    .max(1),
                network_speed: links[id.index()],
                yarn_memory: memory[id.index()] as u64,
                yarn_vcores: known(node.hardware.yarn_vcores).unwrap_or(cores[id.index()]).ceil() as u32,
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
        let mut assumed = gaps.assumed;
        if racks.len() > 1 {
            assumed
                .push(format!("each rack's uplink carries 1/{OVERSUBSCRIPTION} of what its nodes' links do"));
        }
        let (block_size, replication) = (snapshot.block_size, snapshot.replication);
        Self { nodes, racks, block_size, replication, one_computer: None, assumed }
    }
}

fn known(fact: Option<Fact>) -> Option<f64> {
    fact.map(|fact| fact.value).filter(|value| value.is_finite() && *value > 0.0)
}

struct Gaps<'a> {
    nodes: &'a [Node],
    assumed: Vec<String>,
}

impl Gaps<'_> {
    /// One figure for each node. One that lacks it gets the median of the rest, or else the usual figure.
    fn fill(
        &mut self,
        column: &str,
        figure: impl Fn(&Hardware) -> Option<f64>,
        usual: f64,
        show: impl Fn(f64) -> String,
    ) -> Vec<f64> {
        let mut stated: Vec<f64> = self.nodes.iter().filter_map(|node| figure(&node.hardware)).collect();
        stated.sort_unstable_by(f64::total_cmp);
        let stand_in = stated.get(stated.len() / 2).copied().unwrap_or(usual);
        let lacking = self.nodes.iter().filter(|node| node.in_service() && figure(&node.hardware).is_none());
        if let count @ 1.. = lacking.count() as u64 {
            self.assumed.push(format!("{column} is {} on {}", show(stand_in), human::count(count, "node")));
        }
        self.nodes.iter().map(|node| figure(&node.hardware).unwrap_or(stand_in)).collect()
    }
}
