//! What one application wants at one priority.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::nodes::PartitionId;
use super::{Locality, NodeId, Place, Priority, RackId, Resources};

pub(super) struct Ask {
    pub priority: Priority,
    pub size: Resources,
    pub partition: PartitionId,
    /// The count for any node, which is the true total.
    pub total: u32,
    pub waiting: Waiting,
    hosts: FxHashMap<NodeId, u32>,
    racks: FxHashMap<RackId, u32>,
}

/// What the schedulers remember of an ask's wait.
#[derive(Default)]
pub(super) struct Waiting {
    /// Offers since the locality delay began.
    pub offers: u64,
    /// Offers since the last grant on an unlabelled node.
    pub offers_to_borrow: u64,
    /// The worst locality that the Fair scheduler allows by now, once it is past node level.
    pub relaxed: Option<Locality>,
    pub reservations: u32,
    pub last_reserved: Duration,
}

impl Ask {
    pub fn new(priority: Priority, size: Resources, partition: PartitionId) -> Self {
        let (hosts, racks) = Default::default();
        Self { priority, size, partition, total: 0, waiting: Waiting::default(), hosts, racks }
    }

    /// The hosts and racks named. As in Hadoop, one that the master has set to 0 still counts.
    pub fn places(&self) -> usize {
        self.hosts.len() + self.racks.len()
    }

    /// Hadoop forgets the hosts and racks when a master withdraws its whole ask.
    pub fn forget_places(&mut self) {
        self.hosts.clear();
        self.racks.clear();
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
            _ if count == 0 && self.total == 0 && self.count(place) == 0 => {}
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
