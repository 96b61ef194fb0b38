//! A cluster with nodes added or taken away.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::level::{Vessel, pour};
use crate::quantity::quoted;
use crate::{
    MAX_NODES, Node, NodeFilter, NodeFilters, NodeList, Scan, Snapshot, Storage, StorageType, Survey,
    Topology, human,
};

/// Takes the place of the cluster's id, so that no plan for it fits a cluster that exists.
const CLUSTER_ID: &str = "what-if";

#[derive(Clone, Debug, Default)]
pub struct WhatIf {
    pub add: Vec<Node>,
    pub remove: NodeList,
    pub remove_racks: Vec<String>,
    /// About the tables that the new nodes came from.
    pub notes: Vec<String>,
}

/// One line: the cause, and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct WhatIfError(String);

impl WhatIf {
    pub fn is_empty(&self) -> bool {
        self.add.is_empty() && self.remove.is_empty() && self.remove_racks.is_empty()
    }

    /// The cluster once the new nodes have joined, and the NameNode has copied what the removed ones held.
    pub fn apply(&self, today: &Snapshot) -> Result<Snapshot, WhatIfError> {
        let (mut nodes, removed) = self.part(today)?;
        let mut names: FxHashSet<String> = nodes.iter().map(|node| node.host.to_lowercase()).collect();
        if let Some(node) = self.add.iter().find(|node| !names.insert(node.host.to_lowercase())) {
            return Err(WhatIfError(format!(
                "the cluster already has {}; give the new node another name",
                quoted(&node.host)
            )));
        }
        nodes.extend(self.add.iter().cloned());
        nodes
            .iter_mut()
            .flat_map(|node| &mut node.storage)
            .for_each(|storage| storage.pool_used.resize(today.pools.len(), 0));
        let capacity = nodes.iter().try_fold(0_i64, |sum, node| sum.checked_add_unsigned(node.capacity()));
        if nodes.len() > MAX_NODES || capacity.is_none() {
            return Err(WhatIfError(format!("the cluster would pass {MAX_NODES} nodes or 8 EB; add less")));
        }
        let serving = nodes.iter().filter(|node| node.in_service()).count() as u64;
        if !removed.is_empty() && serving < u64::from(today.replication) {
            let (left, copies) =
                (human::count(serving, "node"), human::count(today.replication.into(), "replica"));
            return Err(WhatIfError(format!("that leaves {left} for blocks of {copies}; remove fewer")));
        }
        let copied = copy_again(&removed, &mut nodes)?;
        let mut changed =
            Snapshot { cluster_id: CLUSTER_ID.into(), nodes, survey: Survey::default(), ..today.clone() };
        // What a walk found is kept by each node's position.
        if !removed.is_empty() {
            changed.scan = Scan::default();
        }
        changed.notes.extend(self.notes(today, &changed, removed.len(), copied));
        Ok(changed)
    }

    /// The nodes that stay, and those that go.
    fn part(&self, today: &Snapshot) -> Result<(Vec<Node>, Vec<Node>), WhatIfError> {
        let scope = NodeFilter { except: self.remove.clone(), ..NodeFilter::default() };
        let filters = NodeFilters { scope, ..NodeFilters::default() };
        let unknown = |what: &str, name: &str| {
            Err(WhatIfError(format!("no {what} is named {}; `evenkeel status` lists them", quoted(name))))
        };
        if let Some(name) = filters.unmatched(today).first() {
            return unknown("node", name);
        }
        let lies_in = |node: &Node, rack: &str| {
            let below = node.rack.trim_start_matches('/').strip_prefix(rack.trim().trim_matches('/'));
            below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
        };
        if let Some(rack) =
            self.remove_racks.iter().find(|rack| !today.nodes.iter().any(|node| lies_in(node, rack)))
        {
            return unknown("rack", rack);
        }
        let stays = |node: &Node| {
            filters.scope.admits(node) && !self.remove_racks.iter().any(|rack| lies_in(node, rack))
        };
        Ok(today.nodes.iter().cloned().partition(stays))
    }

    fn notes(&self, today: &Snapshot, changed: &Snapshot, removed: usize, copied: u64) -> Vec<String> {
        let changes =
            [(self.add.len(), "added"), (removed, "removed")].into_iter().filter(|&(count, _)| count > 0);
        let changes: Vec<String> =
            changes.map(|(count, verb)| format!("{} {verb}", human::count(count as u64, "node"))).collect();
        let mut notes =
            vec![format!("This is a what-if, with {}. It cannot be applied.", changes.join(" and "))];
        notes.extend_from_slice(&self.notes);
        if copied > 0 {
            notes.push(format!(
                "The {} on the removed nodes is taken to be copied evenly to the rest first, as in decommissioning.",
                human::bytes(copied)
            ));
        }
        if changed.scan.sets.len() < today.scan.sets.len() {
            notes.push("With nodes removed, data in use is not told from the rest.".into());
        }
        if Topology::of(today).spans_racks() && !Topology::of(changed).spans_racks() {
            notes.push("Only one rack is left, so no block would survive its loss.".into());
        }
        notes
    }
}

/// The NameNode picks targets at random, so each node gains alike until it is full. Gives the bytes copied.
fn copy_again(removed: &[Node], nodes: &mut [Node]) -> Result<u64, WhatIfError> {
    let mut lost: BTreeMap<StorageType, Vec<&Storage>> = BTreeMap::new();
    // What a node out of service holds has been copied already, or is being copied.
    let held = removed.iter().filter(|node| node.in_service()).flat_map(|node| &node.storage);
    for storage in held.filter(|storage| storage.kind.is_balanced() && storage.used > 0) {
        lost.entry(storage.kind).or_default().push(storage);
    }
    let mut copied = 0;
    for (kind, lost) in lost {
        let serving = nodes.iter_mut().filter(|node| node.in_service());
        let takers: Vec<&mut Storage> =
            serving.flat_map(|node| &mut node.storage).filter(|storage| storage.kind == kind).collect();
        let bytes: u64 = lost.iter().map(|storage| storage.used).sum();
        let room: u64 = takers.iter().map(|storage| storage.remaining).sum();
        if bytes > room {
            let (bytes, room) = (human::bytes(bytes), human::bytes(room));
            return Err(WhatIfError(format!(
                "the removed nodes hold {bytes} on {kind}, and the rest have room for {room}; remove fewer, or add some"
            )));
        }
        let in_pool = |pool: usize| {
            lost.iter()
                .filter_map(|storage| storage.pool_used.get(pool))
                .map(|&used| used as f64)
                .sum::<f64>()
        };
        let pools = takers.first().map_or(0, |storage| storage.pool_used.len());
        let pool_shares: Vec<f64> = (0..pools).map(|pool| in_pool(pool) / bytes as f64).collect();
        let vessel = |storage: &&mut Storage| Vessel {
            slope: 1.0,
            offset: 0.0,
            floor: 0.0,
            cap: storage.remaining as f64,
        };
        let gains = pour(&takers.iter().map(vessel).collect::<Vec<_>>(), bytes as f64);
        for (storage, gain) in takers.into_iter().zip(gains) {
            let gain = (gain as u64).min(storage.remaining);
            storage.used += gain;
            storage.remaining -= gain;
            storage.largest_remaining = storage.largest_remaining.min(storage.remaining);
            for (used, share) in storage.pool_used.iter_mut().zip(&pool_shares) {
                *used += (gain as f64 * share) as u64;
            }
        }
        copied += bytes;
    }
    Ok(copied)
}
