//! Going through some paths a part at a time, since their lists of replicas go stale in minutes.

use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::{Block, PoolId};

use crate::desk::Desk;

/// A walk holds up the loop, so each part of it is short.
const LONGEST_PART: Duration = Duration::from_secs(2);
/// Stopping a walk throws away the pages that it has asked for ahead.
const LEAST_WALK: usize = 4096;

pub(crate) struct Sweep {
    places: Vec<(PoolId, String)>,
    at: usize,
    /// The last file met in the place at hand.
    after: String,
}

pub(crate) struct Part {
    pub blocks: Vec<Block>,
    pub listed_at: Duration,
    /// Whether it began with the first file, and whether it ended with the last.
    pub is_first: bool,
    pub is_last: bool,
}

impl Sweep {
    pub fn new(places: Vec<(PoolId, String)>) -> Self {
        Self { places, at: 0, after: String::new() }
    }

    pub fn over(paths: &[String], pools: &[PoolId]) -> Self {
        Self::new(paths.iter().flat_map(|path| pools.iter().map(move |&pool| (pool, path.clone()))).collect())
    }

    /// The next `count` or so of the blocks that are wanted. After the last part, it starts again.
    pub fn next(&mut self, desk: &mut Desk, count: usize, wanted: impl Fn(&Desk, &Block) -> bool) -> Part {
        let is_first = self.at == 0 && self.after.is_empty();
        let mut part = Part { blocks: Vec::new(), listed_at: desk.now(), is_first, is_last: false };
        while let Some((pool, path)) = self.places.get(self.at) {
            if part.blocks.len() >= count || desk.now() >= part.listed_at + LONGEST_PART {
                return part;
            }
            let (mut met, mut cost, mut stopped_at) = (Vec::new(), 0, None);
            // A path that cannot be listed now is met again by the next pass.
            let _ = desk.cluster.walk_after(*pool, path, &self.after, &mut |file| {
                cost += file.blocks.len().max(1);
                met.extend(file.blocks);
                stopped_at = (cost >= count.max(LEAST_WALK)).then_some(file.path);
                if stopped_at.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            met.retain(|block| wanted(desk, block));
            met.iter().for_each(|block| desk.saw(block, None));
            part.blocks.append(&mut met);
            self.at += usize::from(stopped_at.is_none());
            self.after = stopped_at.unwrap_or_default();
        }
        (self.at, part.is_last) = (0, true);
        part
    }
}
