//! Pacing each node by its hardware and by the clients that are using it now.

use std::time::Duration;

use evenkeel_core::{Node, NodeId, Snapshot};

use crate::traffic::Traffic;
use crate::{Cluster, Request};

/// What a spinning disk sustains, for a node whose speed was not given.
const VOLUME_SPEED: f64 = (100 << 20) as f64;
/// Shuffles and heartbeats need the link too, and no DataNode counts them.
const PART_OF_LINK: f64 = 0.7;
/// What moves keep of a node that clients fill, unless the operator's own limit was lower still.
const PART_WHEN_BUSY: f64 = 0.04;
/// Each client is left this many volumes, since a move cannot choose which one it uses.
const VOLUMES_PER_CLIENT: f64 = 2.0;
/// A client's connections come and go, so it is believed for this long.
const CLIENT_MEMORY: Duration = Duration::from_secs(3);
const LOOK_PERIOD: Duration = Duration::from_millis(500);
const LOOKS_PER_SECOND: u32 = 400;

/// The bytes per second that moves can have of the node while no client uses it.
pub(crate) fn capacity(node: &Node) -> f64 {
    let hardware = &node.hardware;
    let disks = hardware.disk_speed.map_or(f64::from(volumes(node)) * VOLUME_SPEED, |speed| speed.value);
    hardware.network_speed.map_or(disks, |link| disks.min(link.value * PART_OF_LINK)).max(1.0)
}

fn volumes(node: &Node) -> u32 {
    node.storage.iter().map(|storage| storage.volumes).sum::<u32>().max(1)
}

struct Paced {
    capacity: f64,
    volumes: u32,
    /// While a look is open: a mark of our own moves there, which its count will include.
    look: Option<u64>,
    clients: (u32, Duration),
}

pub(crate) struct Pacer {
    nodes: Vec<Paced>,
    old_limit: f64,
    block_size: u64,
    next: usize,
    next_at: Duration,
}

impl Pacer {
    pub fn new(old_limit: u64, block_size: u64, now: Duration) -> Self {
        Self { nodes: Vec::new(), old_limit: old_limit as f64, block_size, next: 0, next_at: now }
    }

    /// Takes in the nodes that are new. Each counts as busy until it has been looked at.
    pub fn add_nodes(&mut self, snapshot: &Snapshot, traffic: &mut Traffic, now: Duration) {
        for (id, node) in snapshot.nodes_by_id().skip(self.nodes.len()) {
            let (capacity, volumes) = (capacity(node), volumes(node));
            self.nodes.push(Paced { capacity, volumes, look: None, clients: (0, now) });
            traffic.pace(id, capacity, volumes, now);
            self.allow(id, u32::MAX, traffic, now);
        }
    }

    /// Asks the nodes in turn, as often as is gentle on a cluster of this size.
    pub fn look(&mut self, cluster: &mut dyn Cluster, snapshot: &Snapshot, traffic: &Traffic) {
        let now = cluster.now();
        let gap =
            (LOOK_PERIOD / self.nodes.len().max(1) as u32).max(Duration::from_secs(1) / LOOKS_PER_SECOND);
        self.next_at = self.next_at.max(now.saturating_sub(LOOK_PERIOD));
        while self.next_at <= now && !self.nodes.is_empty() {
            let id = NodeId::at(self.next);
            (self.next, self.next_at) = ((self.next + 1) % self.nodes.len(), self.next_at + gap);
            let node = &mut self.nodes[id.index()];
            if node.look.is_none() && snapshot.node(id).in_service() {
                node.look = Some(traffic.mark(id, now));
                cluster.send(Request::Transfers(id));
            }
        }
    }

    pub fn answered(&mut self, id: NodeId, transfers: Option<u32>, traffic: &mut Traffic, now: Duration) {
        let Some(node) = self.nodes.get_mut(id.index()) else { return };
        let Some(mark) = node.look.take() else { return };
        // A node that does not say is taken to be busy.
        let clients = transfers.map_or(u32::MAX, |all| all.saturating_sub(traffic.moves_since(id, mark)));
        if clients >= node.clients.0 || now >= node.clients.1 {
            node.clients = (clients, now + CLIENT_MEMORY);
            self.allow(id, clients, traffic, now);
        }
    }

    /// The answers to open looks were passed over.
    pub fn forget_looks(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.look = None);
    }

    fn allow(&self, id: NodeId, clients: u32, traffic: &mut Traffic, now: Duration) {
        let node = &self.nodes[id.index()];
        let free = 1.0 - f64::from(clients) * VOLUMES_PER_CLIENT / f64::from(node.volumes);
        let least = self.old_limit.min(node.capacity * PART_WHEN_BUSY);
        traffic.allow(id, (node.capacity * free).max(least), self.block_size, now);
    }
}
