//! How long a plan takes at the DataNodes' limits.

use crate::{NodePlan, Snapshot};

/// From the last copy until the NameNode reports its source deleted, on Hadoop's default timers.
pub(super) const SETTLING_SECONDS: f64 = 8.0;

pub(super) fn seconds(snapshot: &Snapshot, nodes: &[NodePlan], limits: &[u64]) -> f64 {
    let total: f64 = nodes.iter().map(|node| node.bytes_in as f64).sum();
    if total == 0.0 {
        return 0.0;
    }
    // The part of the data that only its source can send.
    let (sole, all) = snapshot.makeup.iter().fold((0.0, 0.0), |(sole, all), class| {
        let is_sole = class.layout.erasure_coded || class.layout.copies == 1;
        (sole + if is_sole { class.share } else { 0.0 }, all + class.share)
    });
    let sole_part = if all > 0.0 { sole / all } else { 0.0 };
    let (mut slowest, mut all_limits, mut holders_limits) = (0.0f64, 0.0, 0.0);
    for ((plan, node), &limit) in nodes.iter().zip(&snapshot.nodes).zip(limits) {
        if node.in_service() {
            let limit = limit as f64;
            let sent = plan.bytes_out as f64 * if node.pins_replicas { 1.0 } else { sole_part };
            slowest = slowest.max((plan.bytes_in as f64 + sent) / limit);
            all_limits += limit;
            holders_limits += if plan.used_bytes > 0 { limit } else { 0.0 };
        }
    }
    // Each byte spends the limit of a sender and of a receiver.
    slowest.max(2.0 * total / all_limits).max(total / holders_limits.max(1.0)) + SETTLING_SECONDS
}
