//! What one node's timing is worth: its disks' speed, or why it is something else's.

use std::collections::BTreeMap;

use super::estimate::{Estimate, median};
use super::kinds::volumes;
use super::timing::{Timing, Timings};
use crate::{NodeId, Snapshot};

const MB: f64 = (1 << 20) as f64;
/// A rate above this part of the most that we ever received may be our link's.
const AT_CEILING: f64 = 0.85;
/// Neither memory nor SASL's wrapping is as slow as these.
const SLOWEST_CACHE: f64 = 32.0 * MB;
const SLOWEST_WRAPPING: f64 = 4.0 * MB;
/// Assumed for a node that does not tell its own.
const LARGE_MEMORY: f64 = 512.0 * 1024.0 * MB;
/// Other clients' bytes, as a part of the node's speed, above which a timing is spoiled.
const BUSY: f64 = 0.25;
/// A DataNode's counters may be this many seconds old.
const COUNTER_AGE: f64 = 10.0;
const UNSTEADY: f64 = 2.0;
const ETHERNET_GBITS: [f64; 7] = [1.0, 2.5, 10.0, 25.0, 40.0, 50.0, 100.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    /// `in_use` if other work, which we cannot size, may have slowed it.
    Timed {
        speed: Estimate,
        in_use: bool,
    },
    /// A link was the limit.
    AtLeast(Estimate),
    Doubted(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    Silent,
    Empty,
    Busy,
    Cached,
    Wrapped,
    Link,
    Unsteady,
    OutOfTime,
}

/// One for each node in service.
pub(super) fn verdicts(
    snapshot: &Snapshot,
    kinds: &[Vec<NodeId>],
    timings: &Timings,
) -> BTreeMap<NodeId, Verdict> {
    let mut verdicts = BTreeMap::new();
    for kind in kinds {
        // One answer for the whole kind, so that noise cannot give its nodes different ones.
        let each =
            || kind.iter().filter_map(|id| Some((timings.nodes.get(id)?, volumes(snapshot.node(*id)))));
        let disks = median(each().filter_map(|(timing, volumes)| disks(timing, volumes, timings.ceiling)));
        let behind_link = each().any(|(timing, _)| is_behind_its_link(timing));
        for &id in kind {
            let judge = Judge { snapshot, id, ceiling: timings.ceiling, disks, behind_link };
            let verdict = timings.nodes.get(&id).ok_or(Doubt::OutOfTime).and_then(|it| judge.verdict(it));
            verdicts.insert(id, verdict.unwrap_or_else(Verdict::Doubted));
        }
    }
    verdicts
}

/// How many times as fast as one volume the node is. Volumes may share a disk, a controller or a quota.
fn disks(timing: &Timing, volumes: usize, ceiling: f64) -> Option<f64> {
    let ((read, together), one) = (timing.together?, timing.estimate()?.middle);
    let adds_up = together >= AT_CEILING * one * read as f64;
    let met_a_link = together >= AT_CEILING * ceiling || is_ethernet(together);
    Some(if adds_up || met_a_link { volumes as f64 } else { (together / one).max(1.0) })
}

/// One volume fills the node's own link, and more add nothing.
fn is_behind_its_link(timing: &Timing) -> bool {
    let both = timing.together.zip(timing.estimate());
    both.is_some_and(|((_, together), one)| is_ethernet(together) && one.middle >= AT_CEILING * together)
}

/// Whether this is what TCP carries over a full link of a usual speed.
fn is_ethernet(rate: f64) -> bool {
    ETHERNET_GBITS.iter().any(|gbits| (0.9..1.0).contains(&(rate * 8e-9 / gbits)))
}

struct Judge<'a> {
    snapshot: &'a Snapshot,
    id: NodeId,
    ceiling: f64,
    disks: Option<f64>,
    behind_link: bool,
}

impl Judge<'_> {
    fn verdict(&self, timing: &Timing) -> Result<Verdict, Doubt> {
        let node = self.snapshot.node(self.id);
        let one = match timing.estimate() {
            _ if timing.failure.is_some() => return Err(Doubt::Silent),
            _ if timing.volumes == 0 => return Err(Doubt::Empty),
            one => one.ok_or(Doubt::OutOfTime)?,
        };
        let speed = one.times(self.disks.unwrap_or(volumes(node) as f64));
        let memory = node.hardware.memory.map_or(LARGE_MEMORY, |memory| memory.value);
        let fits_in_memory = node.used() as f64 <= 2.0 * memory;
        let may_be_cached = fits_in_memory || timing.samples.iter().all(|sample| sample.repeated);
        if timing.samples.iter().any(|sample| sample.wrapped) && one.middle > SLOWEST_WRAPPING {
            Err(Doubt::Wrapped)
        } else if may_be_cached && one.middle > SLOWEST_CACHE && one.high > self.ceiling / 3.0 {
            Err(Doubt::Cached)
        } else if self.was_busy(timing, speed.middle) {
            Err(Doubt::Busy)
        } else if one.spread() > UNSTEADY {
            Err(Doubt::Unsteady)
        } else if self.behind_link || one.middle >= AT_CEILING * self.ceiling {
            Ok(Verdict::AtLeast(speed))
        } else {
            let in_use =
                node.containers > Some(0) || timing.before.transfers.min(timing.after.transfers) > Some(0);
            Ok(Verdict::Timed { speed, in_use })
        }
    }

    fn was_busy(&self, Timing { before, after, span, bytes, .. }: &Timing, speed: f64) -> bool {
        let seconds = span.as_secs_f64();
        let others =
            before.bytes.zip(after.bytes).map(|(before, after)| after.saturating_sub(before + bytes));
        let were_open = before.transfers.max(after.transfers) != Some(0);
        if were_open && others.is_some_and(|others| others as f64 > BUSY * speed * seconds) {
            return true;
        }
        // Open transfers are idle if, at work, they would have ended their blocks and been counted.
        let open = before.transfers.min(after.transfers).unwrap_or(0) as usize;
        let would_show = speed * (seconds - COUNTER_AGE) > open as f64 * self.snapshot.block_size as f64;
        2 * open > volumes(self.snapshot.node(self.id)) && !(others.is_some() && would_show)
    }
}
