//! Policies: how much of the data each node deserves.

pub(crate) mod capability;
mod node_features;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use capability::speed;
pub use node_features::FeatureSettings;

use crate::{Node, PlanOptions, human};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// Bytes in proportion to how fast a node can read and process them.
    #[default]
    Capability,
    /// The method of Yang, Gao, Xu, Bian and Chu.
    NodeFeatures,
    /// Equal percent used, as Hadoop's balancer.
    Utilization,
}

impl Policy {
    pub const ALL: [Self; 3] = [Self::Capability, Self::NodeFeatures, Self::Utilization];

    pub fn name(self) -> &'static str {
        match self {
            Self::Capability => "capability",
            Self::NodeFeatures => "node-features",
            Self::Utilization => "utilization",
        }
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|policy| policy.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| "choose capability, node-features or utilization".to_owned())
    }
}

/// Each node's weight under the policy: its speed, or its relative load. Where there is none, the
/// node's share follows its capacity.
pub(crate) fn weights(nodes: &[&Node], options: &PlanOptions) -> Vec<Option<f64>> {
    match options.policy {
        Policy::Capability => nodes.iter().map(|node| speed(node, options.scan_rate)).collect(),
        Policy::NodeFeatures => node_features::relative_loads(nodes, &options.features),
        Policy::Utilization => vec![None; nodes.len()],
    }
}

/// Says so when a policy had to do without some nodes' hardware.
pub(crate) fn note_on_unknown(policy: Policy, weights: &[Option<f64>]) -> Option<String> {
    let (what, columns) = match policy {
        Policy::Capability => ("speed", "disk_speed, or cores and cpu_ghz"),
        Policy::NodeFeatures => ("CPU and memory", "cores, cpu_ghz and memory"),
        Policy::Utilization => return None,
    };
    match weights.iter().filter(|weight| weight.is_none()).count() {
        0 => None,
        unknown if unknown == weights.len() => Some(format!(
            "No node's {what} is known, so data follows capacity, as under `utilization`. Give {columns} with --nodes."
        )),
        unknown => Some(format!(
            "The {what} of {} is unknown, and is taken to follow capacity. Give {columns} with --nodes.",
            human::count(unknown as u64, "node")
        )),
    }
}
