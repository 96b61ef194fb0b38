//! The part of the blocks that has no replica outside a growing group of nodes.

/// Blocks with the same number of replicas.
pub(super) struct Stranded {
    copies: usize,
    racks: Vec<Rack>,
    /// Two or more racks hold data, so Hadoop puts a block in two of them.
    spans_racks: bool,
    /// Sums over the racks, kept so that adding a node takes constant time.
    sums: Sums,
    /// The chance that two replicas drawn freely fall in different racks.
    apart: f64,
}

/// Weights are parts of all the data.
#[derive(Clone, Copy, Default)]
struct Rack {
    weight: f64,
    nodes: usize,
    group_weight: f64,
    group_nodes: usize,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    first: f64,
    others: f64,
    both: f64,
}

impl Stranded {
    /// Each node is a rack and a weight above 0. The weights add up to 1, and the group starts empty.
    pub fn new(copies: usize, rack_count: usize, nodes: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut racks = vec![Rack::default(); rack_count];
        for (rack, weight) in nodes {
            racks[rack].weight += weight;
            racks[rack].nodes += 1;
        }
        let apart = 1.0 - racks.iter().map(|rack| rack.weight.powi(2)).sum::<f64>();
        let spans_racks = copies > 1 && apart > 1e-6;
        Self { copies, racks, spans_racks, sums: Sums::default(), apart }
    }

    /// Adds a node to the group, and gives the part of the blocks that now lies wholly in it.
    pub fn add(&mut self, rack: usize, weight: f64) -> f64 {
        // One replica lies in one rack, and the others together in a second.
        let together = self.copies - usize::from(self.spans_racks);
        let rack = &mut self.racks[rack];
        let before = rack.terms(together);
        rack.group_weight += weight;
        rack.group_nodes += 1;
        let (after, sums) = (rack.terms(together), &mut self.sums);
        sums.first += after.first - before.first;
        sums.others += after.others - before.others;
        sums.both += after.both - before.both;
        let part =
            if self.spans_racks { (sums.first * sums.others - sums.both) / self.apart } else { sums.others };
        part.clamp(0.0, 1.0)
    }
}

impl Rack {
    fn terms(&self, together: usize) -> Sums {
        // No node holds two replicas of a block, so each one drawn takes a node out of the draw.
        let each = self.group_weight / self.group_nodes.max(1) as f64;
        let draws = (0..together.min(self.nodes)).map(|drawn| {
            let left = self.group_nodes.saturating_sub(drawn) as f64 * each;
            left / (left + self.weight - self.group_weight).max(f64::MIN_POSITIVE)
        });
        let others = self.weight * draws.product::<f64>().min(1.0);
        Sums { first: self.group_weight, others, both: self.group_weight * others }
    }
}
