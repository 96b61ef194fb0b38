//! Every node's hardware, with stand-ins for what is unknown. The formula and the model share them.

use super::scan::{CONTAINER_BYTES, cycles_per_byte};
use crate::{DEFAULT_SCAN_RATE, Fact, Hardware, Node, Snapshot, human};

/// The clock assumed where no node states one. Costs read from job history are counted at it too.
pub const USUAL_GHZ: f64 = 2.5;
/// A rack's links together are this many times as fast as its uplink.
pub const OVERSUBSCRIPTION: f64 = 4.0;
const USUAL_CORES: f64 = 16.0;
/// Very small blocks cost mostly start-up, and would ask for cores without end.
const MOST_ASSUMED_CORES: f64 = 8192.0;
const HEADROOM: f64 = 1.25;
const USUAL_DISK_SPEED: f64 = (1200 << 20) as f64;
const USUAL_NETWORK_SPEED: f64 = 1.25e9;
const USUAL_MEMORY: f64 = (64_u64 << 30) as f64;
/// The part of a node's memory that YARN hands out, where only the whole is known.
const YARN_MEMORY_SHARE: f64 = 0.75;

/// Each list is in the snapshot's order.
pub struct Figures {
    pub cores: Vec<f64>,
    pub ghz: Vec<f64>,
    pub disk_speed: Vec<f64>,
    pub network_speed: Vec<f64>,
    pub yarn_memory: Vec<f64>,
    /// Each figure that the snapshot lacks, and what stands in for it, in words for the user.
    pub assumed: Vec<String>,
}

impl Figures {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut gaps = Gaps { nodes: &snapshot.nodes, assumed: Vec::new() };
        let for_yarn =
            |has: &Hardware| known(has.yarn_memory).or(known(has.memory).map(|all| all * YARN_MEMORY_SHARE));
        let has_only_memory =
            |node: &&Node| known(node.hardware.yarn_memory).is_none() && for_yarn(&node.hardware).is_some();
        if let count @ 1.. =
            snapshot.nodes.iter().filter(|node| node.in_service()).filter(has_only_memory).count()
        {
            let nodes = human::count(count as u64, "node");
            gaps.assumed
                .push(format!("yarn_memory is {:.0}% of memory on {nodes}", 100.0 * YARN_MEMORY_SHARE));
        }
        let size = |bytes: f64| human::bytes(bytes as u64);
        // A policy takes a node to be as fast as what is known of it, so no stand-in may hold it back.
        let most = |figure: &dyn Fn(&Hardware) -> Option<f64>| {
            snapshot.nodes.iter().filter_map(|node| figure(&node.hardware)).fold(0.0, f64::max)
        };
        let core_speed = |has: &Hardware| {
            known(has.cpu_ghz).unwrap_or(USUAL_GHZ) * 1e9 / cycles_per_byte(snapshot, DEFAULT_SCAN_RATE)
        };
        let cores_for_disks = most(&|has| Some(HEADROOM * known(has.disk_speed)? / core_speed(has)));
        let usual_cores = cores_for_disks.ceil().clamp(USUAL_CORES, MOST_ASSUMED_CORES);
        let fastest_processors = most(&|has| Some(known(has.cores)? * core_speed(has)));
        let usual_disks = USUAL_DISK_SPEED.max(HEADROOM * fastest_processors);
        let fastest_disks = most(&|has| known(has.disk_speed));
        let usual_link =
            USUAL_NETWORK_SPEED.max(if fastest_disks > 0.0 { fastest_disks } else { fastest_processors });

        let cores = gaps.fill("cores", |has| known(has.cores), usual_cores, |cores| format!("{cores:.0}"));
        let for_cores = cores.iter().copied().fold(0.0, f64::max).min(MOST_ASSUMED_CORES) * CONTAINER_BYTES;
        Self {
            cores,
            ghz: gaps.fill("cpu_ghz", |has| known(has.cpu_ghz), USUAL_GHZ, |ghz| format!("{ghz:.1}")),
            disk_speed: gaps.fill("disk_speed", |has| known(has.disk_speed), usual_disks, human::rate),
            network_speed: gaps.fill(
                "network_speed",
                |has| known(has.network_speed),
                usual_link,
                human::rate,
            ),
            yarn_memory: gaps.fill(
                "yarn_memory",
                for_yarn,
                for_cores.max(USUAL_MEMORY * YARN_MEMORY_SHARE),
                size,
            ),
            assumed: gaps.assumed,
        }
    }
}

fn known(fact: Option<Fact>) -> Option<f64> {
    fact.map(|fact| fact.value).filter(|value| value.is_finite() && *value > 0.0)
}

struct Gaps<'a> {
    nodes: &'a [Node],
    assumed: Vec<String>,
}

impl Gaps<'_> {
    /// One figure for each node. One that lacks it gets the median of the rest, or else the usual figure.
    fn fill(
        &mut self,
        column: &str,
        figure: impl Fn(&Hardware) -> Option<f64>,
        usual: f64,
        show: impl Fn(f64) -> String,
    ) -> Vec<f64> {
        let mut stated: Vec<f64> = self.nodes.iter().filter_map(|node| figure(&node.hardware)).collect();
        stated.sort_unstable_by(f64::total_cmp);
        let stand_in = stated.get(stated.len() / 2).copied().unwrap_or(usual);
        let lacking = self.nodes.iter().filter(|node| node.in_service() && figure(&node.hardware).is_none());
        if let count @ 1.. = lacking.count() as u64 {
            self.assumed.push(format!("{column} is {} on {}", show(stand_in), human::count(count, "node")));
        }
        self.nodes.iter().map(|node| figure(&node.hardware).unwrap_or(stand_in)).collect()
    }
}
