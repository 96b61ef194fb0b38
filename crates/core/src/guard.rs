//! The one place that says whether a move is safe.
//!
//! A DataNode checks no placement rule, and the NameNode checks few, after the copy is made.

use std::sync::Arc;

use serde::Serialize;
use smallvec::SmallVec;

use crate::{
    Block, Ceilings, Marks, Move, NodeId, NodeState, Placement, Replica, Snapshot, Spread, StorageType,
    Topology,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Veto {
    /// The block's last move has not settled, so its list of replicas cannot be trusted.
    Unsettled,
    NotOnSource,
    AlreadyOnTarget,
    OutOfService,
    /// The target has no storage of this type, or would pass its ceiling.
    NoRoom,
    OnlyCopy,
    /// The NameNode is about to change the block's replicas.
    Unhealthy,
    Racks,
    UpgradeDomains,
    NodeGroups,
    UnknownPlacement,
    UnfitProxy,
    /// A rule about its path keeps the replica where it is.
    Rule,
}

/// Moves that the guard's snapshot does not show.
pub trait Unreported {
    /// Bytes that have gone or are going to this storage.
    fn incoming(&self, node: NodeId, storage: StorageType) -> u64;

    fn is_unsettled(&self, block: &Block) -> bool;
}

/// Before anything has moved.
impl Unreported for () {
    fn incoming(&self, _: NodeId, _: StorageType) -> u64 {
        0
    }

    fn is_unsettled(&self, _: &Block) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
struct NodeRules {
    takes_only_copies: bool,
    pins_replicas: bool,
    room: SmallVec<[Room; 2]>,
}

#[derive(Clone, Copy, Debug)]
struct Room {
    storage: StorageType,
    under_ceiling: u64,
    on_one_volume: u64,
}

#[derive(Clone, Debug)]
pub struct Guard {
    topology: Topology,
    placement: Placement,
    nodes: Vec<NodeRules>,
    marks: Arc<Marks>,
}

impl Guard {
    pub fn new(snapshot: &Snapshot, ceilings: &Ceilings, move_only_copies: bool) -> Self {
        let nodes = snapshot
            .nodes
            .iter()
            .map(|node| NodeRules {
                // A copy is not synced before its source is deleted, unless the target is set to.
                takes_only_copies: move_only_copies || node.syncs_on_close,
                pins_replicas: node.pins_replicas,
                room: node
                    .storage
                    .iter()
                    // A DataNode reserves a whole block on one volume, however short the replica.
                    .filter(|storage| storage.largest_remaining >= snapshot.block_size)
                    .map(|storage| Room {
                        storage: storage.kind,
                        under_ceiling: ceilings.most_used(storage).saturating_sub(storage.used),
                        on_one_volume: storage.largest_remaining,
                    })
                    .collect(),
            })
            .collect();
        Self {
            topology: Topology::of(snapshot),
            placement: snapshot.placement.clone(),
            nodes,
            marks: snapshot.scan.marks.clone(),
        }
    }

    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    pub fn marks(&self) -> &Marks {
        &self.marks
    }

    /// The move, if it is safe in every way.
    pub fn approve(
        &self,
        block: &Block,
        [source, proxy, target]: [NodeId; 3],
        unreported: &impl Unreported,
    ) -> Result<Move, Veto> {
        let replica = self.check(block, source, target, unreported)?;
        if !self.proxies(block, source).any(|fit| fit == proxy) {
            return Err(Veto::UnfitProxy);
        }
        Ok(Move {
            block: block.key,
            generation: block.generation,
            index: block.stripe.map(|_| replica.index),
            bytes: block.replica_bytes(replica),
            storage: replica.storage,
            source,
            proxy,
            target,
        })
    }

    /// All of [`approve`](Self::approve) but the proxy. Gives the replica that would move.
    pub fn check(
        &self,
        block: &Block,
        source: NodeId,
        target: NodeId,
        unreported: &impl Unreported,
    ) -> Result<Replica, Veto> {
        let replica = block.replica_on(source).ok_or(Veto::NotOnSource)?;
        require(block.replica_on(target).is_none(), Veto::AlreadyOnTarget)?;
        require(self.topology.in_service(source) && self.topology.in_service(target), Veto::OutOfService)?;
        self.check_placement(block, source, target)?;
        require(!self.is_unhealthy(block), Veto::Unhealthy)?;
        require(!self.is_only_copy(block) || self.takes_only_copies(target), Veto::OnlyCopy)?;
        require(self.marks.hold(block, source, Some(target)).is_none(), Veto::Rule)?;
        let bytes = block.stored_bytes(replica);
        let needed = bytes.saturating_add(unreported.incoming(target, replica.storage));
        let fits = |room: Room| needed <= room.under_ceiling && bytes <= room.on_one_volume;
        require(self.room_on(target, replica.storage).is_some_and(fits), Veto::NoRoom)?;
        require(!unreported.is_unsettled(block), Veto::Unsettled)?;
        Ok(replica)
    }

    /// The nodes that the source's replica may be read from.
    pub fn proxies<'a>(&'a self, block: &'a Block, source: NodeId) -> impl Iterator<Item = NodeId> + 'a {
        // Only the proxy checks for a pin, and each internal block of a group has one holder.
        let source_only = block.stripe.is_some() || self.nodes[source.index()].pins_replicas;
        self.topology
            .protecting(block)
            .map(|replica| replica.node)
            .filter(move |&node| node == source || !(source_only || self.nodes[node.index()].pins_replicas))
    }

    pub fn is_only_copy(&self, block: &Block) -> bool {
        block.stripe.is_none() && self.topology.protecting(block).count() < 2
    }

    pub fn takes_only_copies(&self, node: NodeId) -> bool {
        self.nodes[node.index()].takes_only_copies
    }

    /// Whether the NameNode is about to change the block's replicas. A move would race its own copies,
    /// and it may keep the source's replica, or delete another.
    pub fn is_unhealthy(&self, block: &Block) -> bool {
        let is_in_doubt = |replica: &Replica| match self.topology.state(replica.node) {
            Some(NodeState::InService | NodeState::Decommissioned) => false,
            // A group's indices show whether that replica has been replaced yet.
            Some(NodeState::Decommissioning) => block.stripe.is_none(),
            Some(NodeState::Stale | NodeState::Maintenance | NodeState::Dead) | None => true,
        };
        if block.replicas.iter().any(is_in_doubt) {
            return true;
        }
        let Some(stripe) = block.stripe else { return false };
        let mut present: SmallVec<[u8; 16]> =
            self.topology.protecting(block).map(|replica| replica.index).collect();
        present.sort_unstable();
        !present.into_iter().eq(stripe.indices(block.bytes))
    }

    /// Bytes left under the ceiling, as the snapshot shows them.
    pub fn room(&self, node: NodeId, storage: StorageType) -> u64 {
        self.room_on(node, storage).map_or(0, |room| room.under_ceiling)
    }

    fn room_on(&self, node: NodeId, storage: StorageType) -> Option<Room> {
        self.nodes[node.index()].room.iter().copied().find(|room| room.storage == storage)
    }

    fn check_placement(&self, block: &Block, source: NodeId, target: NodeId) -> Result<(), Veto> {
        let topology = &self.topology;
        let replicas = topology.protecting(block);
        let (from, to) = (topology.rack(source), topology.rack(target));
        if from != to {
            require(!matches!(self.placement, Placement::Unknown { .. }), Veto::UnknownPlacement)?;
            let racks = topology.spread(replicas.clone());
            // Counting racks is not enough for a group: 3/3/3 survives a rack's loss, and 2/4/3 does not.
            let weakened = match block.stripe {
                Some(_) => racks.count(to) >= racks.count(from),
                None => racks.narrowed_by(from, to),
            };
            require(!weakened, Veto::Racks)?;
        }
        match self.placement {
            Placement::UpgradeDomains { factor } => {
                let domains: Spread = replicas.map(|replica| topology.upgrade_domain(replica.node)).collect();
                let narrowed =
                    domains.narrowed_by(topology.upgrade_domain(source), topology.upgrade_domain(target));
                require(!narrowed || domains.distinct() > usize::from(factor), Veto::UpgradeDomains)
            }
            Placement::NodeGroups => {
                let mut staying = replicas.filter(|replica| replica.node != source);
                let shared =
                    staying.any(|replica| topology.node_group(replica.node) == topology.node_group(target));
                require(!shared, Veto::NodeGroups)
            }
            Placement::Racks | Placement::Unknown { .. } => Ok(()),
        }
    }
}

fn require(holds: bool, veto: Veto) -> Result<(), Veto> {
    if holds { Ok(()) } else { Err(veto) }
}
