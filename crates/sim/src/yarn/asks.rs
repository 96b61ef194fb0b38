//! What one application wants at one priority.

use rustc_hash::FxHashMap;

use super::nodes::PartitionId;
use super::{Locality, NodeId, Place, Priority, RackId, Resources};

pub(super) struct Ask {
    pub priority: Priority,
    pub size: Resources,
    pub partition: PartitionId,
    /// The count for any node, which is the true total.
    pub total: u32,
    hosts: FxHashMap<NodeId, u32>,
    racks: FxHashMap<RackId, u32>,
}

impl Ask {
    pub fn new(priority: Priority, size: Resources, partition: PartitionId) -> Self {
        Self { priority, size, partition, total: 0, hosts: FxHashMap::default(), racks: FxHashMap::default() }
    }

    pub fn count(&self, place: Place) -> u32 {
        match place {
            Place::Host(node) => self.hosts.get(&node).copied().unwrap_or(0),
            Place::Rack(rack) => self.racks.get(&rack).copied().unwrap_or(0),
            Place::Any => self.total,
        }
    }

    pub fn set(&mut self, place: Place, count: u32) {
        match place {
            Place::Host(node) => drop(self.hosts.insert(node, count)),
            Place::Rack(rack) => drop(self.racks.insert(rack, count)),
            Place::Any => self.total = count,
        }
    }

    /// The closest ask that this node would meet.
    pub fn best_on(&self, node: NodeId, rack: RackId) -> Locality {
        if self.count(Place::Rack(rack)) == 0 {
            Locality::OffSwitch
        } else if self.count(Place::Host(node)) == 0 {
            Locality::Rack
        } else {
            Locality::Node
        }
    }

    pub fn take(&mut self, node: NodeId, rack: RackId, locality: Locality) {
        if locality == Locality::Node {
            lower(&mut self.hosts, node);
        }
        if locality <= Locality::Rack {
            lower(&mut self.racks, rack);
        }
        self.total -= 1;
    }
}

fn lower(counts: &mut FxHashMap<u32, u32>, key: u32) {
    match counts.get_mut(&key) {
        Some(count) if *count > 1 => *count -= 1,
        _ => drop(counts.remove(&key)),
    }
}
