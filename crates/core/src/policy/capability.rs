//! How fast a node can read and process data.

use serde::Serialize;

use crate::Node;
use crate::hardware::trusted;

/// Bytes per second that one core scans for each GHz of its clock.
pub const DEFAULT_SCAN_RATE: f64 = (20 << 20) as f64;

/// The part of a node that sets its speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bottleneck {
    Disks,
    Processors,
}

/// The slower of the node's disks and its processors, in bytes per second, as far as they are known.
pub fn speed(node: &Node, scan_rate: f64) -> Option<f64> {
    bottleneck(node, scan_rate).map(|(_, speed)| speed)
}

/// As [`speed`], with the part that sets it.
pub fn bottleneck(node: &Node, scan_rate: f64) -> Option<(Bottleneck, f64)> {
    let hardware = &node.hardware;
    let disks = trusted(hardware.disk_speed).map(|speed| (Bottleneck::Disks, speed));
    let processors = trusted(hardware.cores)
        .zip(trusted(hardware.cpu_ghz))
        .map(|(cores, ghz)| (Bottleneck::Processors, cores * ghz * scan_rate));
    disks.into_iter().chain(processors).min_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, speed)| speed > 0.0)
}
