//! Shares in order of rank, over the whole cluster and within each rack.

use std::collections::BTreeSet;

/// Lower goes first: a class, then the negated amount.
pub(super) type Rank = (u8, i64);

#[derive(Default)]
pub(super) struct Queue {
    all: BTreeSet<(Rank, usize)>,
    by_rack: BTreeSet<(u32, Rank, usize)>,
}

impl Queue {
    /// Moves a seat from the rank in `held` to `rank`, where `None` is out of the queue.
    pub fn set(&mut self, seat: usize, rack: u32, held: &mut Option<Rank>, rank: Option<Rank>) {
        if *held == rank {
            return;
        }
        if let Some(old) = std::mem::replace(held, rank) {
            self.all.remove(&(old, seat));
            self.by_rack.remove(&(rack, old, seat));
        }
        if let Some(rank) = rank {
            self.all.insert((rank, seat));
            self.by_rack.insert((rack, rank, seat));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn first(&self) -> Option<(Rank, usize)> {
        self.all.first().copied()
    }

    pub fn seats(&self) -> impl Iterator<Item = usize> {
        self.all.iter().map(|&(_, seat)| seat)
    }

    pub fn in_rack(&self, rack: u32) -> impl Iterator<Item = usize> {
        self.by_rack.range((rack, (0, i64::MIN), 0)..(rack + 1, (0, i64::MIN), 0)).map(|&(.., seat)| seat)
    }

    /// The next few after `turn`, going round, so that those far down the order get looked at too.
    pub fn take_turns(&self, turn: &mut (Rank, usize), count: usize, into: &mut Vec<usize>) {
        let after = (turn.0, turn.1 + 1);
        for &entry in self.all.range(after..).chain(self.all.range(..after)).take(count) {
            *turn = entry;
            into.push(entry.1);
        }
    }
}
