//! Pouring a total into vessels until they stand at one level. Targets and flows are both shared out so.

/// Holds `slope × level − offset`, within its floor and cap. The slope is positive.
#[derive(Clone, Copy, Debug)]
pub struct Vessel {
    pub slope: f64,
    pub offset: f64,
    pub floor: f64,
    pub cap: f64,
}

impl Vessel {
    pub fn holds(self, level: f64) -> f64 {
        (self.slope * level - self.offset).min(self.cap).max(self.floor)
    }

    fn level_for(self, amount: f64) -> f64 {
        (amount + self.offset) / self.slope
    }
}

/// The lowest level at which the vessels hold `total`, or at which all are full.
pub fn level(vessels: &[Vessel], total: f64) -> f64 {
    let mut low = vessels.iter().map(|vessel| vessel.level_for(vessel.floor)).fold(f64::MAX, f64::min);
    let mut high = vessels.iter().map(|vessel| vessel.level_for(vessel.cap.min(total))).fold(low, f64::max);
    // Each halving gains a bit, and a double has 53; the rest covers a very wide start.
    for _ in 0..80 {
        let middle = low.midpoint(high);
        if middle <= low || middle >= high {
            break;
        }
        if vessels.iter().map(|vessel| vessel.holds(middle)).sum::<f64>() < total {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

pub fn pour(vessels: &[Vessel], total: f64) -> Vec<f64> {
    let level = level(vessels, total);
    vessels.iter().map(|vessel| vessel.holds(level)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(vessels: &[(f64, f64, f64)], total: f64) -> Vec<u64> {
        let vessels: Vec<_> =
            vessels.iter().map(|&(slope, offset, cap)| Vessel { slope, offset, floor: 0.0, cap }).collect();
        pour(&vessels, total).into_iter().map(|amount| amount.round() as u64).collect()
    }

    #[test]
    fn overflow_is_shared_by_slope() {
        assert_eq!(rounded(&[(4.0, 0.0, 10.0), (2.0, 0.0, 99.0), (1.0, 0.0, 99.0)], 70.0), [10, 40, 20]);
    }

    #[test]
    fn a_vessel_that_starts_above_the_level_gets_nothing() {
        assert_eq!(rounded(&[(1.0, 90.0, 99.0), (1.0, 0.0, 99.0), (1.0, 10.0, 99.0)], 50.0), [0, 30, 20]);
    }

    #[test]
    fn too_much_fills_every_vessel() {
        assert_eq!(rounded(&[(1.0, 0.0, 5.0), (9.0, 0.0, 7.0)], 50.0), [5, 7]);
    }
}
