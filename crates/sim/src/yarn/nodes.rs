//! Nodes and their partitions, and which of them are worth an offer.

use super::resources::Sizing;
use super::{AppId, Label, NodeId, Priority, RackId, Resources};

pub(super) type PartitionId = usize;

/// The partition of the nodes without a label.
pub(super) const UNLABELLED: PartitionId = 0;

/// A node kept for one container that does not fit yet.
#[derive(Clone, Copy)]
pub(super) struct Reservation {
    pub app: AppId,
    pub priority: Priority,
    pub size: Resources,
}

#[derive(Default)]
pub(super) struct Node {
    pub alive: bool,
    pub size: Resources,
    pub used: Resources,
    pub rack: RackId,
    pub partition: PartitionId,
    /// The slots of its containers.
    pub containers: Vec<u32>,
    pub reserved: Option<Reservation>,
    stalled_at: u64,
}

impl Node {
    pub fn free(&self) -> Resources {
        self.size - self.used
    }
}

#[derive(Default)]
pub(super) struct Partition {
    pub label: String,
    pub exclusive: bool,
    pub size: Resources,
    pub used: Resources,
    /// Containers asked for.
    pub pending: u64,
    /// Each size of node, and how many have it.
    pub node_sizes: Vec<(Resources, u32)>,
    /// The nodes with room: those that are open to all, and those that are reserved.
    roomy: [u32; 2],
    /// The change at which nodes last stalled, and how many did.
    stalled: (u64, u32),
}

pub(super) struct Nodes {
    pub all: Vec<Node>,
    pub partitions: Vec<Partition>,
    pub alive: u32,
    sizing: Sizing,
    /// One bit for each node that has room for its reservation, or else enough for an offer.
    roomy: Vec<u64>,
    /// Counts the changes after which a stalled node may take a container again.
    changes: u64,
}

impl Nodes {
    pub fn new(sizing: Sizing, labels: &[Label]) -> Self {
        let mut nodes =
            Self { all: Vec::new(), partitions: Vec::new(), alive: 0, sizing, roomy: Vec::new(), changes: 1 };
        nodes.partition_for("", true);
        for label in labels {
            nodes.partition_for(&label.name, label.exclusive);
        }
        nodes
    }

    pub fn partition_named(&self, label: &str) -> Option<PartitionId> {
        self.partitions.iter().position(|partition| partition.label == label)
    }

    fn partition_for(&mut self, label: &str, exclusive: bool) -> PartitionId {
        self.partition_named(label).unwrap_or_else(|| {
            self.partitions.push(Partition { label: label.to_owned(), exclusive, ..Partition::default() });
            self.partitions.len() - 1
        })
    }

    pub fn is_alive(&self, id: NodeId) -> bool {
        self.all.get(id as usize).is_some_and(|node| node.alive)
    }

    pub fn add(&mut self, id: NodeId, size: Resources, rack: RackId, label: &str) {
        let partition = self.partition_for(label, true);
        if self.all.len() <= id as usize {
            self.all.resize_with(id as usize + 1, Node::default);
            self.roomy.resize(self.all.len().div_ceil(64), 0);
        }
        self.all[id as usize] = Node { alive: true, size, rack, partition, ..Node::default() };
        let partition = &mut self.partitions[partition];
        partition.size += size;
        match partition.node_sizes.iter_mut().find(|(known, _)| *known == size) {
            Some((_, count)) => *count += 1,
            None => partition.node_sizes.push((size, 1)),
        }
        self.alive += 1;
        self.note_room(id);
    }

    /// The node must be alive and empty.
    pub fn remove(&mut self, id: NodeId) {
        let node = &mut self.all[id as usize];
        node.alive = false;
        let partition = &mut self.partitions[node.partition];
        partition.size -= node.size;
        partition.node_sizes.retain_mut(|(size, count)| {
            *count -= u32::from(*size == node.size);
            *count > 0
        });
        self.alive -= 1;
        self.note_room(id);
    }

    pub fn occupy(&mut self, id: NodeId, slot: u32, size: Resources) {
        let node = &mut self.all[id as usize];
        node.used += size;
        node.containers.push(slot);
        self.partitions[node.partition].used += size;
        self.note_room(id);
    }

    pub fn vacate(&mut self, id: NodeId, slot: u32, size: Resources) {
        let node = &mut self.all[id as usize];
        node.used -= size;
        if let Some(at) = node.containers.iter().position(|held| *held == slot) {
            node.containers.swap_remove(at);
        }
        self.partitions[node.partition].used -= size;
        self.note_room(id);
    }

    /// Returns the reservation that the node had.
    pub fn set_reservation(&mut self, id: NodeId, reservation: Option<Reservation>) -> Option<Reservation> {
        self.set_room(id, false);
        let before = std::mem::replace(&mut self.all[id as usize].reserved, reservation);
        self.note_room(id);
        before
    }

    fn note_room(&mut self, id: NodeId) {
        let node = &self.all[id as usize];
        let needed = node.reserved.map_or(self.sizing.smallest_offer, |reservation| reservation.size);
        self.set_room(id, node.alive && self.sizing.calculator.fits(needed, node.free()));
        self.wake();
    }

    fn set_room(&mut self, id: NodeId, roomy: bool) {
        if roomy != self.has_room(id) {
            let node = &self.all[id as usize];
            self.roomy[id as usize / 64] ^= 1 << (id % 64);
            let count = &mut self.partitions[node.partition].roomy[usize::from(node.reserved.is_some())];
            *count = if roomy { *count + 1 } else { *count - 1 };
        }
    }

    pub fn has_room(&self, id: NodeId) -> bool {
        self.roomy.get(id as usize / 64).is_some_and(|word| word >> (id % 64) & 1 == 1)
    }

    /// The first node with room whose number is at least `from`.
    pub fn next_with_room(&self, from: NodeId) -> Option<NodeId> {
        let mut index = from as usize / 64;
        let mut word = self.roomy.get(index)? & (u64::MAX << (from % 64));
        while word == 0 {
            index += 1;
            word = *self.roomy.get(index)?;
        }
        Some(index as u32 * 64 + word.trailing_zeros())
    }

    /// Something changed, so stalled nodes are worth another offer.
    pub fn wake(&mut self) {
        self.changes += 1;
    }

    /// Offering this node again is of no use until something changes.
    pub fn stall_node(&mut self, id: NodeId) {
        if self.wants(id) && self.all[id as usize].reserved.is_none() {
            let node = &mut self.all[id as usize];
            node.stalled_at = self.changes;
            let stalled = &mut self.partitions[node.partition].stalled;
            *stalled = (self.changes, if stalled.0 == self.changes { stalled.1 + 1 } else { 1 });
        }
    }

    /// Nor is offering any other node of its partition.
    pub fn stall_partition_of(&mut self, id: NodeId) {
        self.partitions[self.all[id as usize].partition].stalled = (self.changes, u32::MAX);
    }

    fn is_open(&self, partition: &Partition) -> bool {
        let stalled = if partition.stalled.0 == self.changes { partition.stalled.1 } else { 0 };
        let borrowers = !partition.exclusive && self.partitions[UNLABELLED].pending > 0;
        partition.roomy[0] > stalled && (partition.pending > 0 || borrowers)
    }

    pub fn wants(&self, id: NodeId) -> bool {
        self.has_room(id) && {
            let node = &self.all[id as usize];
            node.reserved.is_some()
                || node.stalled_at != self.changes && self.is_open(&self.partitions[node.partition])
        }
    }

    pub fn is_idle(&self) -> bool {
        !self.partitions.iter().any(|partition| partition.roomy[1] > 0 || self.is_open(partition))
    }
}
