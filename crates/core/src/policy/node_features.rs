//! The method of Yang, Gao, Xu, Bian and Chu, "A Load Balancing Method Based on Node Features in a
//! Heterogeneous Hadoop Cluster".
//!
//! The printed formulas do not give the paper's own tables. These do: δ is 0.2, not 0.1; memory
//! takes sin², not cos²; and ideal bytes are a share of the cluster's total.

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use crate::Node;
use crate::hardware::trusted;

/// The method's constants, under the paper's names where it has them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeatureSettings {
    /// The weight of the CPU term.
    pub alpha: f64,
    /// The weight of the memory term.
    pub beta: f64,
    /// The weight of the connection term.
    pub gamma: f64,
    /// What a core is worth among very many.
    pub rho: f64,
    /// What it is worth beyond that among two.
    pub delta: f64,
    /// The ceiling M on an empty cluster.
    pub ceiling_base: f64,
    /// What M gains as the cluster fills.
    pub ceiling_rise: f64,
    /// While no node has more connections than this, all count as equal. The formula compares only
    /// ratios, so one stray client on an idle cluster would otherwise shift every target by a fifth.
    pub idle_connections: u32,
}

impl Default for FeatureSettings {
    fn default() -> Self {
        Self {
            alpha: 0.5,
            beta: 0.3,
            gamma: 0.2,
            rho: 0.8,
            delta: 0.2,
            ceiling_base: 0.8,
            ceiling_rise: 0.2,
            idle_connections: 3,
        }
    }
}

impl FeatureSettings {
    /// M: the fraction of a node that its ideal usage may reach, on a cluster that is `mean` full.
    pub fn ceiling(&self, mean: f64) -> f64 {
        self.ceiling_base + self.ceiling_rise * rise(mean)
    }

    fn cpu_performance(&self, cores: f64, ghz: f64) -> f64 {
        if cores <= 1.0 { ghz } else { (self.rho + self.delta * (2.0 - cores).exp()) * ghz }
    }
}

/// sin², from 0 at 0 to 1 at 1.
fn rise(fraction: f64) -> f64 {
    (FRAC_PI_2 * fraction).sin().powi(2)
}

/// L for each node whose cores, clock and memory are known.
pub(super) fn relative_loads(nodes: &[&Node], settings: &FeatureSettings) -> Vec<Option<f64>> {
    let known_clocks: Vec<f64> = nodes.iter().filter_map(|node| trusted(node.hardware.memory_ghz)).collect();
    // Few inventories record the memory's clock, and only its ratio between nodes matters.
    let usual_clock = match known_clocks.len() {
        0 => 1.0,
        known => known_clocks.iter().sum::<f64>() / known as f64,
    };
    let performance = |node: &&Node| {
        let hardware = &node.hardware;
        let cpu = settings.cpu_performance(trusted(hardware.cores)?, trusted(hardware.cpu_ghz)?);
        Some((cpu, trusted(hardware.memory)? * trusted(hardware.memory_ghz).unwrap_or(usual_clock)))
    };
    let performances: Vec<Option<(f64, f64)>> = nodes.iter().map(performance).collect();
    let (best_cpu, best_memory) = performances
        .iter()
        .flatten()
        .fold((0.0f64, 0.0f64), |best, &(cpu, memory)| (best.0.max(cpu), best.1.max(memory)));
    let busiest = nodes.iter().filter_map(|node| node.connections).max().unwrap_or(0);
    let busyness = |node: &Node| match node.connections {
        Some(connections) if busiest > settings.idle_connections => {
            f64::from(connections) / f64::from(busiest)
        }
        _ => 1.0,
    };
    let load = |(node, performance): (&&Node, Option<(f64, f64)>)| {
        let (cpu, memory) = performance?;
        let load = settings.alpha * rise(cpu / best_cpu)
            + settings.beta * rise(memory / best_memory)
            + settings.gamma * (1.0 - rise(busyness(node)));
        Some(load).filter(|&load| load > 0.0)
    };
    nodes.iter().zip(performances).map(load).collect()
}
