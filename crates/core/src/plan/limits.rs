//! The most that replica and rack rules let one node, or one rack, hold.

use crate::{BlockClass, Lane, Layout, NodeId, Placement, Snapshot, Topology};

pub(super) struct Limits {
    /// One replica of every block.
    pub node: f64,
    /// By rack, for the lane's members together.
    pub racks: Vec<f64>,
}

impl Limits {
    pub fn of(snapshot: &Snapshot, topology: &Topology, lane: Lane, members: &[NodeId]) -> Self {
        let mut racks = vec![RackUse::default(); topology.rack_count()];
        for (id, node) in snapshot.nodes_by_id() {
            if node.in_service() && node.storage_of(lane.storage).is_some() {
                let rack = &mut racks[topology.rack(id) as usize];
                rack.nodes += 1;
                rack.used += lane.used_on(snapshot, id) as f64;
            }
        }
        for &id in members {
            racks[topology.rack(id) as usize].used_by_members += lane.used_on(snapshot, id) as f64;
        }
        let total: f64 = racks.iter().map(|rack| rack.used).sum();
        let classes = classes(snapshot, lane, &racks);
        // What a place holds if it has as many replicas of each block as `copies_in` allows.
        let most = |copies_in: &dyn Fn(Layout) -> usize| -> f64 {
            let part =
                |class: &BlockClass| copies_in(class.layout) as f64 / f64::from(class.layout.copies.max(1));
            classes.iter().map(|class| total * class.share * part(class)).sum()
        };
        let rack_limit = |rack: &RackUse| match snapshot.placement {
            Placement::Unknown { .. } => rack.used_by_members,
            _ => {
                let most = most(&|layout| usize::from(layout.most_in_rack).min(rack.nodes));
                rack.used_by_members + (most - rack.used).max(0.0)
            }
        };
        Self { node: most(&|_| 1), racks: racks.iter().map(rack_limit).collect() }
    }
}

#[derive(Clone, Copy, Default)]
struct RackUse {
    nodes: usize,
    used: f64,
    used_by_members: f64,
}

/// The classes that a survey found, or else what default placement would have written.
fn classes(snapshot: &Snapshot, lane: Lane, racks: &[RackUse]) -> Vec<BlockClass> {
    let (storage, makeup) =
        (lane.storage, lane.set(&snapshot.scan.sets).map_or(&snapshot.makeup, |set| &set.makeup));
    let found: Vec<_> = makeup.iter().filter(|class| class.layout.storage == storage).copied().collect();
    if !found.is_empty() {
        return found;
    }
    let nodes: usize = racks.iter().map(|rack| rack.nodes).sum();
    let copies = usize::from(snapshot.replication).min(nodes).max(1) as u16;
    let spans_racks = racks.iter().filter(|rack| rack.used > 0.0).count() > 1;
    let most_in_rack = if spans_racks { (copies - 1).max(1) } else { copies };
    vec![BlockClass { layout: Layout { storage, erasure_coded: false, copies, most_in_rack }, share: 1.0 }]
}
