//! The band that every node must reach, and the least that any balancer needs to get there.

use evenkeel_lab::Node;

/// Hadoop's default threshold, as a share of a node's capacity.
const THRESHOLD: f64 = 0.10;

pub struct Bound {
    mean: f64,
    pub least_bytes: f64,
    pub seconds: f64,
}

impl Bound {
    pub fn of(nodes: &[Node]) -> Self {
        let sum = |value: &dyn Fn(&Node) -> f64| nodes.iter().map(value).sum::<f64>();
        let mean = sum(&|node| node.used as f64) / sum(&|node| node.capacity() as f64);
        let limit = |node: &Node| node.limit.map_or(f64::INFINITY, |limit| limit as f64);
        let above = |node: &Node, share: f64| node.used as f64 - share * node.capacity() as f64;
        let surplus = |node: &Node| above(node, mean + THRESHOLD).max(0.0);
        let deficit = |node: &Node| (-above(node, mean - THRESHOLD)).max(0.0);
        let least_bytes = sum(&surplus).max(sum(&deficit));
        let slowest_receiver = nodes.iter().map(|node| deficit(node) / limit(node)).fold(0.0, f64::max);
        let all_receivers = least_bytes / sum(&|node| if surplus(node) > 0.0 { 0.0 } else { limit(node) });
        // A move spends its bytes twice: at the proxy and at the target.
        let all_nodes = least_bytes / (sum(&limit) / 2.0);
        Self { mean, least_bytes, seconds: slowest_receiver.max(all_receivers).max(all_nodes) }
    }

    /// The bytes that a node lacks to reach the band.
    pub fn deficit(&self, node: &Node) -> f64 {
        ((self.mean - THRESHOLD) * node.capacity() as f64 - node.used as f64).max(0.0)
    }

    pub fn in_band(&self, used: u64, capacity: u64) -> bool {
        (used as f64 / capacity as f64 - self.mean).abs() <= THRESHOLD
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shapes::Shape::*;

    #[test]
    fn agrees_with_bounds_worked_out_from_filled_clusters() {
        let known = [
            (Paper, 133.0),
            (FewJoin, 287.0),
            (FastJoin, 47.0),
            (Double, 343.0),
            (FewFull, 168.0),
            (Mixed, 384.0),
        ];
        for (shape, seconds) in known {
            let bound = Bound::of(&shape.nodes(0)).seconds;
            assert!((bound / seconds - 1.0).abs() < 0.015, "{shape:?}: {bound}");
        }
    }
}
