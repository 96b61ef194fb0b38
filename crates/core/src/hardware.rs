//! What a machine is made of, and where each figure came from.

use serde::{Deserialize, Serialize};

/// Where a hardware figure came from, from the least trusted to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A daemon's own page. It may describe a container, not the machine.
    Reported,
    /// The pace of past jobs' tasks on the node.
    History,
    /// Taken from like machines that were measured.
    Inferred,
    /// Timed through the DataNode.
    Measured,
    /// Read or timed on the node itself.
    Probed,
    /// Typed by the user.
    Given,
}

impl Source {
    pub const ALL: [Self; 6] =
        [Self::Reported, Self::History, Self::Inferred, Self::Measured, Self::Probed, Self::Given];

    pub fn name(self) -> &'static str {
        match self {
            Self::Reported => "reported",
            Self::History => "history",
            Self::Inferred => "inferred",
            Self::Measured => "measured",
            Self::Probed => "probed",
            Self::Given => "given",
        }
    }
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

impl Hardware {
    /// Every figure that is known.
    pub fn facts(&self) -> impl Iterator<Item = Fact> {
        [
            self.cores,
            self.cpu_ghz,
            self.memory,
            self.memory_ghz,
            self.disk_speed,
            self.network_speed,
            self.yarn_memory,
            self.yarn_vcores,
        ]
        .into_iter()
        .flatten()
    }
}
