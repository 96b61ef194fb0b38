//! How many bytes leave and enter each share of a lane.
//!
//! The least that has to move is the larger of two sums: the excess above the bands, and the
//! deficit below them. Nodes inside their bands make up the difference on the smaller side.

use super::reach::Reach;
use crate::level::{Vessel, level, pour};
use crate::{Cause, Reason, Share};

pub(super) struct Flows<'a> {
    pub shares: &'a [Share],
    pub reaches: &'a [Reach],
    /// Each share's node's limit, in bytes per second.
    pub limits: &'a [u64],
    /// The part of its tolerance by which a share that must move aims inside its band.
    pub margin: f64,
    pub block_size: u64,
}

/// A share as a giver or as a taker. Amounts are in the direction of the move, and ascend.
#[derive(Clone, Copy)]
struct Party {
    urgent: f64,
    needed: f64,
    to_target: f64,
    most: f64,
    /// How far it is from its target; negative once past it.
    distance: f64,
    capacity: f64,
    /// Infinite for a giver, since any holder can do its sending.
    limit: f64,
}

impl Flows<'_> {
    /// What each share will hold, moving at most `budget`, and why any will be left outside its band.
    pub fn planned(&self, budget: u64) -> Vec<(u64, Option<Reason>)> {
        let parties =
            |gives| -> Vec<Party> { (0..self.shares.len()).map(|at| self.party(at, gives)).collect() };
        let (givers, takers) = (parties(true), parties(false));
        let sum = |parties: &[Party], amount: fn(&Party) -> f64| parties.iter().map(amount).sum::<f64>();
        let needed = sum(&givers, |party| party.needed).max(sum(&takers, |party| party.needed));
        let possible = needed.min(sum(&givers, |party| party.most)).min(sum(&takers, |party| party.most));
        let total = possible.min(budget as f64);
        let shortest = (takers.iter().map(|party| party.needed * total / needed.max(1.0) / party.limit))
            .fold(2.0 * total / self.limits.iter().map(|&limit| limit as f64).sum::<f64>(), f64::max);
        let (out, into) = (spread(&givers, total, shortest), spread(&takers, total, shortest));

        let lane = self.lane_totals();
        let outcome = |(at, share): (usize, &Share)| {
            let planned = (share.used_bytes + into[at].round() as u64).saturating_sub(out[at].round() as u64);
            let after = Share { used_bytes: planned, ..*share };
            let short = after.excess().max(after.deficit());
            let cause = match () {
                () if total < possible => Cause::ByteLimit,
                () if after.excess() > 0 && lane.room < total + short as f64 => Cause::NoRoom,
                () if after.excess() > 0 => self.reaches[at].obstacle(short),
                () if lane.spare < total + short as f64 => Cause::NothingToSpare,
                () => lane.stuck.obstacle(short),
            };
            (planned, (short > 0).then_some(Reason { cause, bytes: short }))
        };
        self.shares.iter().enumerate().map(outcome).collect()
    }

    fn party(&self, at: usize, gives: bool) -> Party {
        let (share, reach) = (&self.shares[at], &self.reaches[at]);
        let above_target = share.used_bytes as f64 - share.target_bytes as f64;
        let (outside, most, distance, urgent, limit) = if gives {
            (
                share.excess(),
                reach.out,
                above_target,
                share.used_bytes.saturating_sub(share.ceiling_bytes),
                f64::INFINITY,
            )
        } else {
            (share.deficit(), reach.into, -above_target, 0, self.limits[at] as f64)
        };
        let margin = if outside > 0 { self.margin * share.tolerance_bytes as f64 } else { 0.0 };
        // A share that has to move one way is no help the other way.
        let most = if outside == 0 && share.excess() + share.deficit() + share.short_of_aim(!gives) > 0 {
            0.0
        } else {
            most as f64
        };
        let needed = (outside as f64 + margin).max(share.short_of_aim(gives) as f64).min(most);
        Party {
            urgent: (urgent as f64).min(needed),
            needed,
            to_target: distance.clamp(needed, most),
            most,
            distance,
            capacity: share.capacity_bytes as f64,
            limit,
        }
    }

    fn lane_totals(&self) -> LaneTotals {
        let mut totals = LaneTotals::default();
        let whole_blocks = |bytes: u64| if bytes >= self.block_size { bytes as f64 } else { 0.0 };
        for (share, reach) in self.shares.iter().zip(self.reaches) {
            totals.room += whole_blocks(share.room());
            totals.spare += whole_blocks(share.spare());
            if share.spare() > 0 {
                totals.stuck.only_copies += reach.only_copies;
                totals.stuck.unhealthy += reach.unhealthy;
                totals.stuck.held += reach.held;
            }
        }
        totals
    }
}

#[derive(Default)]
struct LaneTotals {
    room: f64,
    spare: f64,
    stuck: Reach,
}

/// Shares `total` among one side: needs first, then nodes that it brings toward their targets, then
/// any with room. Within each step, those furthest from their targets go first.
fn spread(parties: &[Party], total: f64, shortest_seconds: f64) -> Vec<f64> {
    let steps: [fn(&Party) -> f64; 4] =
        [|party| party.urgent, |party| party.needed, |party| party.to_target, |party| party.most];
    let mut floors = vec![0.0; parties.len()];
    for step in steps {
        let mut caps: Vec<f64> = parties.iter().map(step).collect();
        if caps.iter().sum::<f64>() <= total {
            floors = caps;
            continue;
        }
        let vessels = |caps: &[f64], line: fn(&Party) -> (f64, f64)| -> Vec<Vessel> {
            let vessel = |((party, &floor), &cap)| {
                let (slope, offset) = line(party);
                Vessel { slope, offset, floor, cap }
            };
            parties.iter().zip(&floors).zip(caps).map(vessel).collect()
        };
        if parties.iter().all(|party| party.limit.is_finite()) {
            // A helper must not become the node that all wait for, and needs time to send as well.
            let timed = vessels(&caps, |party| (party.limit, 0.0));
            let seconds = level(&timed, total).max(shortest_seconds / 2.0);
            caps = timed.iter().map(|vessel| vessel.holds(seconds)).collect();
        }
        return pour(&vessels(&caps, |party| (party.capacity, -party.distance)), total);
    }
    floors
}
