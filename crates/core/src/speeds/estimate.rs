//! A figure from noisy samples.

/// The median, between the quartiles and the extremes. All are above zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Estimate {
    pub least: f64,
    pub low: f64,
    pub middle: f64,
    pub high: f64,
    pub most: f64,
}

impl Estimate {
    /// The fewest samples of which the median outvotes a stray one.
    pub const LEAST_SAMPLES: usize = 3;

    pub fn of(samples: impl IntoIterator<Item = f64>) -> Option<Self> {
        let samples = sorted(samples.into_iter().filter(|sample| sample.is_normal() && *sample > 0.0));
        let last = samples.len().checked_sub(1).filter(|_| samples.len() >= Self::LEAST_SAMPLES)?;
        Some(Self::from([0, last / 4, samples.len() / 2, last - last / 4, last].map(|at| samples[at])))
    }

    pub fn exactly(value: f64) -> Self {
        Self::from([value; 5])
    }

    pub fn times(self, factor: f64) -> Self {
        Self::from([self.least, self.low, self.middle, self.high, self.most].map(|it| it * factor))
    }

    fn from([least, low, middle, high, most]: [f64; 5]) -> Self {
        Self { least, low, middle, high, most }
    }

    /// A ratio from 1.
    pub fn spread(self) -> f64 {
        self.high / self.low
    }
}

/// The upper of the two middle values, where there are two.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = sorted(values);
    values.get(values.len() / 2).copied()
}

/// The larger over the smaller.
pub(super) fn apart(a: f64, b: f64) -> f64 {
    a.max(b) / a.min(b)
}

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}
