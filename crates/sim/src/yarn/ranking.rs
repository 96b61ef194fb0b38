//! Applications or queues in the order in which they are served, kept in order as they change.

/// Lowest first. The last number is the member itself.
pub(super) type Rank = ([u64; 4], u32);

/// A number that orders as this fraction does. It must not be negative.
pub(super) fn ordinal(fraction: f64) -> u64 {
    fraction.abs().to_bits()
}

#[derive(Default)]
pub(super) struct Ranking(Vec<Rank>);

impl Ranking {
    /// Moves a member from `held`, which it keeps for itself. No rank means that it is not listed.
    pub fn update(&mut self, held: &mut Option<Rank>, rank: Option<Rank>) {
        if *held == rank {
            return;
        }
        let from = std::mem::replace(held, rank).and_then(|old| self.0.binary_search(&old).ok());
        let to = rank.map(|rank| (self.0.partition_point(|other| *other < rank), rank));
        match (from, to) {
            (Some(from), Some((to, rank))) if to > from => {
                self.0.copy_within(from + 1..to, from);
                self.0[to - 1] = rank;
            }
            (Some(from), Some((to, rank))) => {
                self.0.copy_within(to..from, to + 1);
                self.0[to] = rank;
            }
            (Some(from), None) => drop(self.0.remove(from)),
            (None, Some((to, rank))) => self.0.insert(to, rank),
            (None, None) => {}
        }
    }

    pub fn get(&self, position: usize) -> Option<u32> {
        self.0.get(position).map(|(_, member)| *member)
    }

    pub fn members(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.0.iter().map(|(_, member)| *member)
    }

    /// The position after all whose rank starts with `class` or less.
    pub fn end_of(&self, class: u64) -> usize {
        self.0.partition_point(|(rank, _)| rank[0] <= class)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
