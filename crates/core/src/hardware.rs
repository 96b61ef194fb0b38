//! What a machine is made of, and where each figure came from.

use serde::{Deserialize, Serialize};

/// Where a hardware figure came from, from the least trusted to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A daemon's own page. It may describe a container, not the machine.
    Reported,
    /// The user's node table.
    Given,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub value: f64,
    pub source: Source,
}

impl Fact {
    pub fn given(value: f64) -> Self {
        Self { value, source: Source::Given }
    }

    pub fn reported(value: f64) -> Self {
        Self { value, source: Source::Reported }
    }
}

/// The figure, if it is sound enough to move data by.
pub fn trusted(fact: Option<Fact>) -> Option<f64> {
    fact.filter(|fact| fact.source > Source::Reported).map(|fact| fact.value)
}

/// Sizes are bytes, and speeds are bytes per second. `None` is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hardware {
    pub cores: Option<Fact>,
    pub cpu_ghz: Option<Fact>,
    pub memory: Option<Fact>,
    pub memory_ghz: Option<Fact>,
    /// The sum over the node's disks.
    pub disk_speed: Option<Fact>,
    pub network_speed: Option<Fact>,
    pub yarn_memory: Option<Fact>,
    pub yarn_vcores: Option<Fact>,
}
