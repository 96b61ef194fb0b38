//! Matches a name against many globs without trying each of them.

use std::cmp::Reverse;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::TableError;

/// The most times that a glob may be tried on a name that holds its rarest literal part.
pub const MAX_GLOB_TRIALS: usize = 50_000_000;

pub(super) struct Globs {
    patterns: Vec<WildMatch>,
    /// Finds each glob's anchor: the literal part that the fewest other globs share.
    anchors: AhoCorasick,
    by_anchor: Vec<Vec<usize>>,
    without_anchor: Vec<usize>,
    trials: usize,
}

impl Globs {
    pub fn new(globs: &[&str]) -> Result<Self, TableError> {
        let mut sharers: FxHashMap<&str, usize> = FxHashMap::default();
        for part in globs.iter().flat_map(|glob| literal_parts(glob)) {
            *sharers.entry(part).or_default() += 1;
        }
        let mut anchored: FxHashMap<Option<&str>, Vec<usize>> = FxHashMap::default();
        for (index, glob) in globs.iter().enumerate() {
            let anchor = literal_parts(glob).min_by_key(|part| (sharers[part], Reverse(part.len())));
            anchored.entry(anchor).or_default().push(index);
        }
        let without_anchor = anchored.remove(&None).unwrap_or_default();
        let (anchors, by_anchor): (Vec<_>, _) = anchored.into_iter().unzip();
        Ok(Self {
            patterns: globs.iter().map(|glob| WildMatch::new(glob)).collect(),
            anchors: AhoCorasick::new(anchors.into_iter().flatten()).map_err(|_| too_many())?,
            by_anchor,
            without_anchor,
            trials: 0,
        })
    }

    /// Calls `found` with the position of each glob that matches, perhaps more than once.
    pub fn find(&mut self, name: &str, mut found: impl FnMut(usize)) -> Result<(), TableError> {
        let anchored = self.anchors.find_overlapping_iter(name).map(|hit| &self.by_anchor[hit.pattern()]);
        for candidates in anchored.chain([&self.without_anchor]) {
            self.trials += candidates.len();
            if self.trials > MAX_GLOB_TRIALS {
                return Err(too_many());
            }
            candidates
                .iter()
                .filter(|&&glob| self.patterns[glob].matches(name))
                .for_each(|&glob| found(glob));
        }
        Ok(())
    }
}

pub(super) fn literal_parts(glob: &str) -> impl Iterator<Item = &str> {
    glob.split(['*', '?']).filter(|part| !part.is_empty())
}

fn too_many() -> TableError {
    TableError(format!(
        "the table's globs need over {MAX_GLOB_TRIALS} trials; name the hosts, or use fewer globs"
    ))
}
