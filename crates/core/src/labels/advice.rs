//! Which nodes stand out from the rest by their processors or their memory.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{LabelWish, NodeWish, Suggestion};
use crate::{Fact, Hardware, Node, Snapshot, human, trusted};

/// A larger machine has more of both, so it counts for memory only if its memory leads by this much.
const MEMORY_LEAD: f64 = 1.25;
/// ApplicationMasters take up to a tenth of a queue by default, and unlabelled ones need unlabelled nodes.
const UNLABELLED_SHARE: usize = 10;

#[derive(Clone, Debug)]
pub struct AdviceOptions {
    pub cpu_label: String,
    pub memory_label: String,
    /// How many times the median node a node must have.
    pub ratio: f64,
    /// The labels that a forecast has found useless.
    pub held_back: Vec<String>,
}

/// What nodes are compared by. One measure serves the whole cluster, since two cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    CoresTimesGhz,
    Cores,
    CpuGhz,
    YarnVcores,
    Memory,
    YarnMemory,
}

impl Measure {
    const OF_PROCESSORS: [Self; 4] = [Self::CoresTimesGhz, Self::Cores, Self::CpuGhz, Self::YarnVcores];
    const OF_MEMORY: [Self; 2] = [Self::Memory, Self::YarnMemory];

    fn read(self, hardware: &Hardware, value_of: fn(Option<Fact>) -> Option<f64>) -> Option<f64> {
        let value = match self {
            Self::CoresTimesGhz => value_of(hardware.cores)? * value_of(hardware.cpu_ghz)?,
            Self::Cores => value_of(hardware.cores)?,
            Self::CpuGhz => value_of(hardware.cpu_ghz)?,
            Self::YarnVcores => value_of(hardware.yarn_vcores)?,
            Self::Memory => value_of(hardware.memory)?,
            Self::YarnMemory => value_of(hardware.yarn_memory)?,
        };
        Some(value).filter(|&value| value > 0.0)
    }

    pub fn describe(self, value: f64) -> String {
        match self {
            Self::CoresTimesGhz => format!("{value:.1} core-GHz"),
            Self::Cores => human::count(value as u64, "core"),
            Self::CpuGhz => format!("{value:.2} GHz"),
            Self::YarnVcores => human::count(value as u64, "vcore"),
            Self::Memory => human::bytes(value as u64),
            Self::YarnMemory => format!("{} in YARN", human::bytes(value as u64)),
        }
    }
}

struct Scale {
    measure: Measure,
    /// By node.
    values: Vec<Option<f64>>,
    median: f64,
}

impl Scale {
    /// The first measure that the user gave for most nodes, else the first reported one that tells them apart.
    fn choose(nodes: &[&Node], measures: &[Measure], ratio: f64) -> Option<Self> {
        let given = measures.iter().find_map(|&measure| Self::of(nodes, measure, trusted));
        let reported = || measures.iter().filter_map(|&it| Self::of(nodes, it, |fact| Some(fact?.value)));
        let tells_apart = |scale: &Self| (0..nodes.len()).any(|node| scale.ratio(node) >= ratio);
        given
            .and_then(|given| reported().find(|scale| scale.measure == given.measure))
            .or_else(|| reported().find(tells_apart))
            .or_else(|| reported().next())
    }

    fn of(nodes: &[&Node], measure: Measure, value_of: fn(Option<Fact>) -> Option<f64>) -> Option<Self> {
        let values: Vec<_> = nodes.iter().map(|node| measure.read(&node.hardware, value_of)).collect();
        let mut known: Vec<f64> = values.iter().flatten().copied().collect();
        known.sort_unstable_by(f64::total_cmp);
        (known.len() * 2 > nodes.len()).then(|| Self {
            measure,
            median: known[(known.len() - 1) / 2],
            values,
        })
    }

    /// To one decimal, so that machines of one model fall together. 0 if unknown.
    fn ratio(&self, node: usize) -> f64 {
        self.values[node].map_or(0.0, |value| (10.0 * value / self.median).round() / 10.0)
    }
}

/// Nodes with like hardware and the same advice.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HardwareGroup {
    pub hosts: Vec<String>,
    /// Of its first node.
    pub processors: Option<f64>,
    pub memory: Option<f64>,
    pub label: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    #[serde(flatten)]
    pub suggestion: Suggestion,
    pub processors_by: Option<Measure>,
    pub memory_by: Option<Measure>,
    pub groups: Vec<HardwareGroup>,
}

impl Advice {
    /// A node keeps a label that it has. `was` is left empty, since only a ResourceManager can tell.
    pub fn new(snapshot: &Snapshot, options: &AdviceOptions) -> Self {
        let mut hosts = FxHashSet::default();
        let nodes: Vec<&Node> = snapshot
            .nodes
            .iter()
            .filter(|node| node.in_service() && hosts.insert(node.host.to_lowercase()))
            .collect();
        let scales = [&Measure::OF_PROCESSORS[..], &Measure::OF_MEMORY]
            .map(|it| Scale::choose(&nodes, it, options.ratio));
        let ratios =
            |node| scales.each_ref().map(|scale| scale.as_ref().map_or(0.0, |scale| scale.ratio(node)));
        let lead = |node| ratios(node).into_iter().fold(0.0, f64::max);

        let mut unlabelled: Vec<usize> =
            (0..nodes.len()).filter(|&node| nodes[node].label.is_none()).collect();
        unlabelled.sort_by(|&a, &b| lead(a).total_cmp(&lead(b)));
        let spared: FxHashSet<usize> =
            unlabelled.into_iter().take(nodes.len().div_ceil(UNLABELLED_SHARE)).collect();

        let mut suggestion = Suggestion { cluster_id: snapshot.cluster_id.clone(), ..Suggestion::default() };
        let mut groups = BTreeMap::new();
        for (position, node) in nodes.iter().enumerate() {
            let (label, reason) = judge(node, ratios(position), options, spared.contains(&position));
            if let Some(label) = label.as_ref().filter(|label| !suggestion.labels.contains_key(*label)) {
                suggestion.labels.insert(label.clone(), LabelWish::default());
            }
            let key = (
                label.is_none(),
                label.clone(),
                ratios(position).map(|it| std::cmp::Reverse(it.to_bits())),
                reason.clone(),
            );
            let group = groups.entry(key).or_insert_with(|| {
                let [processors, memory] = scales.each_ref().map(|scale| scale.as_ref()?.values[position]);
                HardwareGroup {
                    hosts: Vec::new(),
                    processors,
                    memory,
                    label: label.clone(),
                    reason: reason.clone(),
                }
            });
            group.hosts.push(node.host.clone());
            suggestion.nodes.push(NodeWish { host: node.host.clone(), label, was: None, reason });
        }
        let [processors_by, memory_by] = scales.map(|scale| scale.map(|scale| scale.measure));
        Self { suggestion, processors_by, memory_by, groups: groups.into_values().collect() }
    }
}

/// `cpu` and `memory` are the node's, in medians.
fn judge(
    node: &Node,
    [cpu, memory]: [f64; 2],
    options: &AdviceOptions,
    is_spared: bool,
) -> (Option<String>, String) {
    if node.label.is_some() {
        return (node.label.clone(), "has this label already".into());
    }
    let (label, reason) = if memory >= options.ratio && (cpu < options.ratio || memory >= cpu * MEMORY_LEAD) {
        (&options.memory_label, format!("{memory:.1}x the median's memory"))
    } else if cpu >= options.ratio {
        (&options.cpu_label, format!("{cpu:.1}x the median's CPU"))
    } else {
        return (None, if cpu + memory > 0.0 { "ordinary" } else { "hardware unknown" }.into());
    };
    if options.held_back.contains(label) {
        (None, format!("{reason}, but jobs would not gain"))
    } else if is_spared {
        (None, format!("{reason}, but kept for ApplicationMasters"))
    } else {
        (Some(label.clone()), reason)
    }
}
