//! One node's disk as a bar: what stays, what comes or goes, and where the target lies.

#[derive(Clone, Copy)]
pub struct Bar {
    pub capacity: u64,
    /// Not HDFS's; drawn from the far end.
    pub other: u64,
    pub before: u64,
    pub after: u64,
    pub target: Option<u64>,
}

impl Bar {
    /// `width` counts the brackets and the target's mark, which stands between two cells and hides none.
    pub fn draw(&self, width: usize) -> String {
        let cells = width - 3;
        let edge = |bytes: u64| {
            ((bytes as f64 / self.capacity.max(1) as f64 * cells as f64).round() as usize).min(cells)
        };
        let (before, after, other) = (edge(self.before), edge(self.after), edge(self.other));
        let cell = |at: usize| match (at < before, at < after) {
            (true, true) => '#',
            (true, false) => '-',
            (false, true) => '+',
            _ if at + other >= cells => '~',
            _ => ' ',
        };
        let mut bar: String = (0..cells).map(cell).collect();
        match self.target {
            Some(target) => bar.insert(edge(target), '|'),
            None => bar.push(cell(cells - 1)),
        }
        format!("[{bar}]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_shows_what_comes_and_goes_around_the_target() {
        let bar = Bar { capacity: 100, other: 0, before: 90, after: 50, target: Some(40) };
        assert_eq!(bar.draw(13), "[####|#---- ]");
        assert_eq!(Bar { before: 10, after: 30, other: 20, ..bar }.draw(13), "[#++ |    ~~]");
        assert_eq!(Bar { capacity: 0, target: Some(u64::MAX), ..bar }.draw(13), "[##########|]");
    }
}
