//! What the user asks of a plan.

use serde::{Deserialize, Serialize};

use crate::{
    DEFAULT_CEILING, DEFAULT_SCAN_RATE, DataOptions, FeatureSettings, NodeFilters, Policy, PoolId, Snapshot,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanOptions {
    pub policy: Policy,
    /// Points of a node's capacity; under `node-features`, percent of its target.
    pub threshold: f64,
    /// A fraction of a node. A nearly full cluster gets a higher one.
    pub ceiling: f64,
    /// Bytes per second for each GHz of each core.
    pub scan_rate: f64,
    pub features: FeatureSettings,
    pub filters: NodeFilters,
    /// The ids of the block pools whose blocks may move; empty for all.
    pub pools: Vec<String>,
    /// Balance each block pool by itself, not only their sum.
    pub each_pool: bool,
    pub move_only_copies: bool,
    pub max_bytes: Option<u64>,
    /// Relieve only this many of the nodes above their bands at a time, the fullest first.
    pub most_over_nodes: Option<usize>,
    pub data: DataOptions,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            threshold: 10.0,
            ceiling: DEFAULT_CEILING,
            scan_rate: DEFAULT_SCAN_RATE,
            features: FeatureSettings::default(),
            filters: NodeFilters::default(),
            pools: Vec::new(),
            each_pool: false,
            move_only_copies: false,
            max_bytes: None,
            most_over_nodes: None,
            data: DataOptions::default(),
        }
    }
}

impl PlanOptions {
    pub fn under(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }

    pub fn pool_ids(&self, snapshot: &Snapshot) -> Vec<PoolId> {
        let chosen = |id: &String| self.pools.is_empty() || self.pools.contains(id);
        (0..)
            .zip(&snapshot.pools)
            .filter(|(_, pool)| chosen(&pool.id))
            .map(|(index, _)| PoolId(index))
            .collect()
    }
}
