//! Draws positions in proportion to their weights, leaving out any ranges.

use std::collections::BinaryHeap;
use std::ops::Range;

use rand::RngExt;
use smallvec::SmallVec;

use crate::Random;

/// Weights only fall.
pub struct Urn {
    weights: Vec<u64>,
    /// A Fenwick tree of the weights.
    sums: Vec<u64>,
    total: u64,
    /// Entries overstate their weight until they come to the top.
    heaviest: BinaryHeap<(u64, usize)>,
}

impl Urn {
    pub fn new(weights: Vec<u64>) -> Self {
        let mut sums = weights.clone();
        for at in 0..sums.len() {
            let sum = sums[at];
            if let Some(parent) = sums.get_mut(at | (at + 1)) {
                *parent += sum;
            }
        }
        let heaviest = weights.iter().copied().zip(0..).collect();
        Self { total: weights.iter().sum(), weights, sums, heaviest }
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn weight(&self, position: usize) -> u64 {
        self.weights[position]
    }

    pub fn take(&mut self, mut position: usize, amount: u64) {
        self.weights[position] -= amount;
        self.total -= amount;
        while let Some(sum) = self.sums.get_mut(position) {
            *sum -= amount;
            position |= position + 1;
        }
    }

    pub fn heaviest(&mut self) -> Option<usize> {
        loop {
            let mut top = self.heaviest.peek_mut()?;
            let weight = self.weights[top.1];
            if top.0 == weight {
                return (weight > 0).then_some(top.1);
            }
            top.0 = weight;
        }
    }

    /// The positions with more than this fraction of the total, heaviest first.
    pub fn above(&mut self, fraction: f64) -> SmallVec<[usize; 4]> {
        let mut found = SmallVec::new();
        let floor = (self.total as f64 * fraction) as u64;
        while let Some(position) = self.heaviest().filter(|&position| self.weights[position] > floor) {
            found.push(position);
            self.heaviest.pop();
        }
        self.heaviest.extend(found.iter().map(|&position| (self.weights[position], position)));
        found
    }

    /// The ranges may overlap.
    pub fn draw(&self, without: &mut [Range<usize>], random: &mut Random) -> Option<usize> {
        without.sort_unstable_by_key(|range| range.start);
        let mut gaps: SmallVec<[(u64, u64); 16]> = SmallVec::new();
        let mut reached = 0;
        for range in without.iter() {
            if range.end > reached {
                let start = self.sum_before(range.start.max(reached));
                gaps.push((start, self.sum_before(range.end) - start));
                reached = range.end;
            }
        }
        let open = self.total - gaps.iter().map(|gap| gap.1).sum::<u64>();
        let mut point = (open > 0).then(|| random.random_range(0..open))?;
        for (start, width) in gaps {
            if point >= start {
                point += width;
            }
        }
        let mut position = 0;
        for step in (0..=self.sums.len().ilog2()).rev().map(|bit| 1 << bit) {
            if let Some(&sum) = self.sums.get(position + step - 1).filter(|&&sum| sum <= point) {
                point -= sum;
                position += step;
            }
        }
        Some(position)
    }

    fn sum_before(&self, mut end: usize) -> u64 {
        let mut sum = 0;
        while end > 0 {
            sum += self.sums[end - 1];
            end &= end - 1;
        }
        sum
    }
}
