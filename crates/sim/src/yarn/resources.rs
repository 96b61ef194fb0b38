//! Memory and virtual cores, and the two ways to compare them.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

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
    /// Decides whether a container fits a node.
    pub calculator: Calculator,
}
