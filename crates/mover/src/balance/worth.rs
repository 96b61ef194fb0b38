//! What a move does for jobs. A block with no replica on a fast node is the one that a scan waits for.

use std::hash::{DefaultHasher, Hash, Hasher};

use evenkeel_core::{Block, NodeId, Plan, Policy};

/// Nodes that differ by less than this are all alike.
const LEAST_SPREAD: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Worth {
    /// It gives the block its first replica on a fast node.
    Rescues,
    Neutral,
    /// It takes the last one away.
    Strands,
}

/// Which nodes are at least as fast as the mean; none, if speeds are alike or unknown.
pub(super) struct FastNodes(Vec<bool>);

impl FastNodes {
    pub fn of(plan: &Plan) -> Self {
        let speeds = || plan.nodes.iter().filter_map(|node| node.weight);
        let differ = speeds().fold(0.0, f64::max) >= LEAST_SPREAD * speeds().fold(f64::MAX, f64::min);
        let mean = speeds().sum::<f64>() / speeds().count().max(1) as f64;
        let counts = differ && plan.options.policy == Policy::Capability;
        Self(
            plan.nodes
                .iter()
                .filter(|_| counts)
                .map(|node| node.weight.is_some_and(|speed| speed >= mean))
                .collect(),
        )
    }

    pub fn has(&self, node: NodeId) -> bool {
        self.0.get(node.index()) == Some(&true)
    }

    pub fn is_stranded(&self, block: &Block) -> bool {
        !self.0.is_empty() && !block.replicas.iter().any(|replica| self.has(replica.node))
    }

    /// Among moves of one worth, the lowest goes first. That evens out the blocks' fast replicas, and scatters
    /// the moves over the files: in a listing's order, a job's last maps would be left with all the slow ones.
    pub fn turn(&self, block: &Block, source: NodeId) -> (isize, u64) {
        if self.0.is_empty() {
            return (0, 0);
        }
        let fast = block.replicas.iter().filter(|replica| self.has(replica.node)).count() as isize;
        let mut scatter = DefaultHasher::new();
        (block.key, source).hash(&mut scatter);
        (if self.has(source) { -fast } else { fast }, scatter.finish())
    }

    pub fn worth(&self, block: &Block, source: NodeId, target: NodeId) -> Worth {
        // A task reads a group from all its holders at once.
        let keeps_one = || {
            block.stripe.is_some() || block.replicas.iter().any(|it| it.node != source && self.has(it.node))
        };
        match (self.has(source), self.has(target)) {
            (false, true) if !keeps_one() => Worth::Rescues,
            (true, false) if !keeps_one() => Worth::Strands,
            _ => Worth::Neutral,
        }
    }
}
