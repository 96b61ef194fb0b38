//! The small clusters that most tests start from, and how to tell that one is balanced.

use anyhow::Result;
use evenkeel_lab::{Census, KIB, Lab, MIB, Node, NodeReport, Spec};

pub const BLOCK: u64 = 128 * KIB;
pub const DISK: u64 = 10 * MIB;
pub const FAST: u64 = 100 * MIB;
/// At this limit, balancing [`lopsided`] takes most of a minute at least.
pub const SLOW: u64 = 64 * KIB;
/// evenkeel's default, in points.
pub const THRESHOLD: f64 = 10.0;

/// No nodes yet.
pub fn small(limit: u64) -> Spec {
    Spec::new().block_size(BLOCK).set("dfs.datanode.balance.bandwidthPerSec", limit)
}

/// Nodes named by a prefix and a number, in `/r0` and `/r1` by turns.
pub fn in_two_racks(prefix: &str, count: usize, used: u64) -> impl Iterator<Item = Node> {
    (0..count).map(move |i| Node::new(format!("{prefix}{i}"), DISK).rack(format!("/r{}", i % 2)).used(used))
}

/// `old0` to `old3` are 60% full, and `new0` and `new1` are empty.
pub fn lopsided(limit: u64) -> Spec {
    small(limit).nodes(in_two_racks("old", 4, 6 * MIB)).nodes(in_two_racks("new", 2, 0))
}

pub fn set_limit(lab: &Lab, limit: u64) -> Result<()> {
    lab.dfsadmin(&["-setBalancerBandwidth", &limit.to_string()])?.success().map(drop)
}

/// Asserts that each node's percent used is within the threshold of their mean.
#[track_caller]
pub fn assert_even(nodes: impl IntoIterator<Item = NodeReport>, threshold: f64) {
    let nodes: Vec<_> = nodes.into_iter().collect();
    assert!(nodes.len() > 1, "there is nothing to compare");
    let total = |figure: fn(&NodeReport) -> u64| nodes.iter().map(figure).sum::<u64>() as f64;
    let mean = 100.0 * total(|node| node.used) / total(|node| node.capacity);
    let percents: Vec<_> = nodes.iter().map(|node| (&node.name, node.percent_used())).collect();
    let is_inside = |(_, percent): &(_, f64)| (percent - mean).abs() <= threshold;
    assert!(percents.iter().all(is_inside), "the mean is {mean:.2}, and the nodes {percents:.2?}");
}

/// Asserts that blocks have moved, none is harmed, fsck agrees, and all nodes are even.
#[track_caller]
pub fn assert_balanced(lab: &Lab, before: &Census) -> Result<Census> {
    let after = lab.assert_unharmed(before);
    assert!(after.moved_since(before) > 0);
    assert!(lab.fsck_healthy()?);
    assert_even(lab.report()?, THRESHOLD);
    Ok(after)
}

pub fn lock_exists(lab: &Lab) -> Result<bool> {
    Ok(lab.dfs(&["-test", "-e", "/system/balancer.id"])?.code == 0)
}
