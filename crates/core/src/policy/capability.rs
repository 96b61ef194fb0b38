//! How fast a node can read and process data.

use crate::Node;
use crate::hardware::trusted;

/// Bytes per second that one core scans for each GHz of its clock.
pub const DEFAULT_SCAN_RATE: f64 = (20 << 20) as f64;

/// The slower of the node's disks and its processors, in bytes per second, as far as they are known.
pub fn speed(node: &Node, scan_rate: f64) -> Option<f64> {
    let hardware = &node.hardware;
    let processors =
        trusted(hardware.cores).zip(trusted(hardware.cpu_ghz)).map(|(cores, ghz)| cores * ghz * scan_rate);
    processors.into_iter().chain(trusted(hardware.disk_speed)).reduce(f64::min).filter(|&speed| speed > 0.0)
}
