//! Memory and virtual cores, and the two ways to compare them.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

const SLACK: f64 = 1e-6;

/// Sums and differences saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub memory_mb: u64,
    pub vcores: u64,
}

impl Resources {
    pub const NONE: Self = Self::new(0, 0);
    pub(super) const UNLIMITED: Self = Self::new(u64::MAX, u64::MAX);

    pub const fn new(memory_mb: u64, vcores: u64) -> Self {
        Self { memory_mb, vcores }
    }

    pub fn fits_in(self, room: Self) -> bool {
        self.memory_mb <= room.memory_mb && self.vcores <= room.vcores
    }

    pub(super) fn each(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self::new(combine(self.memory_mb, other.memory_mb), combine(self.vcores, other.vcores))
    }

    pub(super) fn min(self, other: Self) -> Self {
        self.each(other, u64::min)
    }

    pub(super) fn max(self, other: Self) -> Self {
        self.each(other, u64::max)
    }

    pub(super) fn times(self, count: u32) -> Self {
        self.each(self, |amount, _| amount.saturating_mul(count.into()))
    }

    /// Rounds down, except where only a float's error is missing.
    pub(super) fn scaled(self, factor: f64) -> Self {
        self.each(self, |amount, _| (amount as f64 * factor + SLACK) as u64)
    }

    pub(super) fn scaled_up(self, factor: f64) -> Self {
        self.each(self, |amount, _| (amount as f64 * factor - SLACK).ceil() as u64)
    }

    pub(super) fn parts(self) -> [f64; 2] {
        [self.memory_mb as f64, self.vcores as f64]
    }

    pub(super) fn from_parts([memory_mb, vcores]: [f64; 2]) -> Self {
        Self::new((memory_mb + SLACK) as u64, (vcores + SLACK) as u64)
    }

    /// Each resource as a fraction of `total`, or 0 where there is none of it.
    pub(super) fn fractions(self, total: Self) -> [f64; 2] {
        let fraction = |amount: u64, total: u64| if total == 0 { 0.0 } else { amount as f64 / total as f64 };
        [fraction(self.memory_mb, total.memory_mb), fraction(self.vcores, total.vcores)]
    }

    pub(super) fn rounded_down(self, step: Self) -> Self {
        self.each(step, |amount, step| amount - amount.checked_rem(step).unwrap_or(0))
    }

    pub(super) fn rounded_up(self, step: Self) -> Self {
        self.each(step, |amount, step| amount.checked_next_multiple_of(step).unwrap_or(amount))
    }
}

impl Add for Resources {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.each(other, u64::saturating_add)
    }
}

impl Sub for Resources {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.each(other, u64::saturating_sub)
    }
}

impl AddAssign for Resources {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MB and {} vcores", self.memory_mb, self.vcores)
    }
}

/// Whether virtual cores count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Calculator {
    Memory,
    Dominant,
}

impl Calculator {
    /// How much of `total` an amount is.
    pub fn share(self, amount: Resources, total: Resources) -> f64 {
        let [memory, vcores] = amount.fractions(total);
        if self == Self::Memory { memory } else { memory.max(vcores) }
    }

    /// By memory, or by the larger share of `total` and then the smaller.
    pub fn compare(self, a: Resources, b: Resources, total: Resources) -> Ordering {
        if self == Self::Memory {
            return a.memory_mb.cmp(&b.memory_mb);
        }
        let ([a0, a1], [b0, b1]) = (a.fractions(total), b.fractions(total));
        a0.max(a1).total_cmp(&b0.max(b1)).then(a0.min(a1).total_cmp(&b0.min(b1)))
    }

    pub fn smaller(self, a: Resources, b: Resources, total: Resources) -> Resources {
        if self.compare(a, b, total).is_le() { a } else { b }
    }

    pub fn larger(self, a: Resources, b: Resources, total: Resources) -> Resources {
        if self.compare(a, b, total).is_ge() { a } else { b }
    }

    pub fn is_none(self, amount: Resources) -> bool {
        self.fits(amount, Resources::NONE)
    }

    pub fn fits(self, size: Resources, room: Resources) -> bool {
        size.memory_mb <= room.memory_mb && (self == Self::Memory || size.vcores <= room.vcores)
    }
}

/// The sizes that a container may have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizing {
    pub minimum: Resources,
    pub maximum: Resources,
    pub step: Resources,
    /// The room that makes a node worth an offer.
    pub smallest_offer: Resources,
    /// Decides whether a container fits a node.
    pub calculator: Calculator,
}
