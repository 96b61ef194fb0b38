//! A bar chart.

pub struct Chart {
    pub title: String,
    pub bars: Vec<ChartBar>,
}

/// The least and the most.
type Spread = (f64, f64);

pub struct ChartBar {
    pub label: String,
    pub value: f64,
    /// Given where the value is a mean.
    pub range: Option<Spread>,
    /// The value in words.
    pub text: String,
}

impl Chart {
    /// Each bar with its length and its range, in percent of the longest.
    pub(super) fn scaled(&self) -> Vec<(&ChartBar, f64, Option<Spread>)> {
        let end = |bar: &ChartBar| bar.range.map_or(bar.value, |(_, most)| most.max(bar.value));
        let longest = self.bars.iter().map(end).fold(f64::MIN_POSITIVE, f64::max);
        let percent = |value: f64| (1000.0 * (value / longest)).round() / 10.0;
        let scale = |(least, most)| (percent(least), percent(most));
        self.bars.iter().map(|bar| (bar, percent(bar.value), bar.range.map(scale))).collect()
    }
}
