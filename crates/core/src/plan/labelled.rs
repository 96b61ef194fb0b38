//! What it takes to give each block of a labelled path a replica in its partition.

use std::collections::BTreeMap;

use super::estimate::SETTLING_SECONDS;
use crate::level::{Vessel, pour};
use crate::quantity::quoted;
use crate::{Coverage, Guard, NodeId, Plan, Snapshot, human, with_checksums};

/// A partition that has less room under the ceiling than its paths still need.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "the partition {} has room for {}, and its paths need {} more; label more nodes, or fewer paths",
    quoted(label), human::bytes(*room), human::bytes(*needed)
)]
pub struct PartitionTooSmall {
    pub label: String,
    pub needed: u64,
    pub room: u64,
}

impl Plan {
    /// Each label's need and room, in bytes.
    fn partitions<'a>(&self, snapshot: &'a Snapshot, guard: &Guard) -> BTreeMap<&'a str, (u64, u64)> {
        let mut partitions = BTreeMap::new();
        for coverage in snapshot.scan.coverage.iter().filter(|coverage| coverage.blocks_outside > 0) {
            let room =
                coverage.held.iter().map(|&(node, _)| self.room_for_labels(snapshot, guard, node)).sum();
            partitions.entry(coverage.label.as_str()).or_insert((0, room)).0 +=
                with_checksums(coverage.bytes_outside);
        }
        partitions
    }

    fn room_for_labels(&self, snapshot: &Snapshot, guard: &Guard, id: NodeId) -> u64 {
        let (node, filters) = (snapshot.node(id), &self.options.filters);
        let may_take = filters.takes_part(node) && filters.targets.admits(node);
        node.storage.iter().filter(|_| may_take).map(|storage| guard.room(id, storage.kind)).sum()
    }

    pub fn check_partitions(&self, snapshot: &Snapshot) -> Result<(), PartitionTooSmall> {
        let short = self
            .partitions(snapshot, &self.guard(snapshot))
            .into_iter()
            .find(|(_, (need, room))| need > room);
        short.map_or(Ok(()), |(label, (needed, room))| {
            Err(PartitionTooSmall { label: label.to_owned(), needed, room })
        })
    }

    /// The bytes of the path that each node of its partition should take, so that it ends spread by speed.
    pub fn quotas(&self, snapshot: &Snapshot, guard: &Guard, coverage: &Coverage) -> Vec<(NodeId, u64)> {
        let weight = |node: NodeId| self.nodes.get(node.index()).and_then(|node| node.weight);
        let is_weighted = coverage.held.iter().all(|&(node, _)| weight(node).is_some());
        let vessel = |&(node, held): &(NodeId, u64)| Vessel {
            slope: weight(node)
                .filter(|_| is_weighted)
                .unwrap_or(snapshot.node(node).capacity() as f64)
                .max(f64::EPSILON),
            offset: held as f64,
            floor: 0.0,
            cap: self.room_for_labels(snapshot, guard, node) as f64,
        };
        let vessels: Vec<Vessel> = coverage.held.iter().map(vessel).collect();
        let amounts = pour(&vessels, coverage.bytes_outside as f64);
        coverage.held.iter().zip(amounts).map(|(&(node, _), bytes)| (node, bytes.round() as u64)).collect()
    }

    pub(super) fn schedule_labels(&mut self, snapshot: &Snapshot, guard: &Guard) {
        if !self.options.data.paths.is_empty() {
            return;
        }
        let fitting =
            self.partitions(snapshot, guard).values().map(|&(needed, room)| needed.min(room)).sum::<u64>();
        self.label_bytes = fitting.min(self.options.max_bytes.unwrap_or(u64::MAX));
        let limits = snapshot.balance_limits();
        for coverage in snapshot.scan.coverage.iter().filter(|coverage| coverage.blocks_outside > 0) {
            let seconds = |(node, bytes): (NodeId, u64)| bytes as f64 / limits[node.index()] as f64;
            let longest = self.quotas(snapshot, guard, coverage).into_iter().map(seconds).fold(0.0, f64::max);
            self.estimated_seconds += if longest > 0.0 { longest + SETTLING_SECONDS } else { 0.0 };
            self.notes.push(format!(
                "{} of {} has no replica on {}, where it is read.",
                human::bytes(coverage.bytes_outside),
                quoted(&coverage.path),
                quoted(&coverage.label)
            ));
        }
    }
}
