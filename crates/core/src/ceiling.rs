//! How full a move may make a node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Node, Storage, StorageType};

/// YARN stops using a disk at 90%.
pub const DEFAULT_CEILING: f64 = 0.85;
/// On a cluster that is nearly as full as the ceiling, data still needs somewhere to go.
const HEADROOM_OVER_MEAN: f64 = 0.05;

/// The fraction of a node, other data included, that no move may take it past.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ceilings(BTreeMap<StorageType, f64>);

impl Ceilings {
    pub fn of<'a>(nodes: impl Iterator<Item = &'a Node>, lowest: f64) -> Self {
        let mut totals: BTreeMap<StorageType, (f64, f64)> = BTreeMap::new();
        for storage in nodes.flat_map(|node| &node.storage) {
            if storage.kind.is_balanced() && storage.capacity > 0 {
                let (occupied, capacity) = totals.entry(storage.kind).or_default();
                *occupied += storage.occupied() as f64;
                *capacity += storage.capacity as f64;
            }
        }
        let ceiling = |(occupied, capacity): (f64, f64)| {
            (occupied / capacity + HEADROOM_OVER_MEAN).max(lowest).min(1.0)
        };
        Self(totals.into_iter().map(|(kind, totals)| (kind, ceiling(totals))).collect())
    }

    /// The types of storage that are balanced, each with its ceiling.
    pub fn iter(&self) -> impl Iterator<Item = (StorageType, f64)> {
        self.0.iter().map(|(&kind, &fraction)| (kind, fraction))
    }

    /// The most that HDFS may hold there.
    pub fn most_used(&self, storage: &Storage) -> u64 {
        let fraction = self.0.get(&storage.kind).copied().unwrap_or(0.0);
        ((storage.capacity as f64 * fraction) as u64).saturating_sub(storage.other())
    }
}
