//! How much can really leave or enter each share, judged by the guard on the surveyed blocks.

use rustc_hash::FxHashSet;

use crate::{Block, Cause, Guard, Lane, NodeId, Share, Snapshot, Veto};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reach {
    pub out: u64,
    pub into: u64,
    /// Bytes here that are their blocks' only copies, and that no node may take.
    pub only_copies: u64,
    pub unhealthy: u64,
    /// Bytes that a rule about their path keeps here.
    pub held: u64,
}

/// One reach for each of the lane's shares. `freed` is the room that other lanes will make on each node.
pub(super) fn reaches(
    snapshot: &Snapshot,
    guard: &Guard,
    lane: Lane,
    shares: &[(NodeId, Share)],
    freed: &[u64],
) -> Vec<Reach> {
    let mut reaches = from_sample(snapshot, guard, lane, shares, freed);
    if snapshot.survey.complete {
        narrow_to_legal_moves(snapshot, guard, lane, shares, freed, &mut reaches);
    }
    reaches
}

fn listed(snapshot: &Snapshot, lane: Lane, node: NodeId) -> impl Iterator<Item = (&Block, u64)> {
    let blocks = snapshot.survey.listed.get(&node).into_iter().flatten();
    blocks.filter_map(move |block| Some((block, lane.bytes_of(block, node, &snapshot.scan.marks)?)))
}

/// A sample cannot show that a given pair of nodes has no move, only which blocks can go nowhere.
fn from_sample(
    snapshot: &Snapshot,
    guard: &Guard,
    lane: Lane,
    shares: &[(NodeId, Share)],
    freed: &[u64],
) -> Vec<Reach> {
    let only_copies_move =
        shares.iter().any(|(node, share)| share.room() > 0 && guard.takes_only_copies(*node));
    let tally = |&(node, _): &(NodeId, Share)| {
        listed(snapshot, lane, node).fold([0.0; 4], |[all, only, unhealthy, held], (block, bytes)| {
            let counted = |counts: bool| if counts { bytes as f64 } else { 0.0 };
            [
                all + bytes as f64,
                only + counted(!only_copies_move && guard.is_only_copy(block) && !guard.is_unhealthy(block)),
                unhealthy + counted(guard.is_unhealthy(block)),
                held + counted(guard.marks().hold(block, node, None).is_some()),
            ]
        })
    };
    let tallies: Vec<[f64; 4]> = shares.iter().map(tally).collect();
    let pooled = tallies.iter().fold([0.0; 4], |sum, tally| std::array::from_fn(|at| sum[at] + tally[at]));
    let reach = |(((node, share), own), freed): ((&(NodeId, Share), [f64; 4]), &u64)| {
        let [all, only, unhealthy, held] = if own[0] > 0.0 { own } else { pooled };
        let bytes = |part: f64| (share.used_bytes as f64 * part / all.max(1.0)).round() as u64;
        let (only_copies, unhealthy, held) = (bytes(only), bytes(unhealthy), bytes(held));
        Reach {
            out: share.spare().min(share.used_bytes.saturating_sub(held.max(only_copies + unhealthy))),
            into: share.room().min(guard.room(*node, lane.storage) + freed),
            only_copies,
            unhealthy,
            held,
        }
    };
    shares.iter().zip(tallies).zip(freed).map(reach).collect()
}

/// With every block in hand, a plan is empty exactly when no safe move would help.
fn narrow_to_legal_moves(
    snapshot: &Snapshot,
    guard: &Guard,
    lane: Lane,
    shares: &[(NodeId, Share)],
    freed: &[u64],
    reaches: &mut [Reach],
) {
    let mut found = vec![Reach::default(); shares.len()];
    // Several givers may hold a block, and a taker can have it only once.
    let mut counted = FxHashSet::default();
    for (from, (source, giver)) in shares.iter().enumerate() {
        for (block, bytes) in listed(snapshot, lane, *source) {
            let mut can_leave = false;
            for (to, (target, taker)) in shares.iter().enumerate() {
                let wanted_in = found[to].into < reaches[to].into;
                let wanted_out = !can_leave && found[from].out < reaches[from].out;
                if (wanted_in || wanted_out)
                    && giver.gains_by_giving(taker, bytes)
                    && guard
                        .check(block, *source, *target, &())
                        .err()
                        .is_none_or(|veto| veto == Veto::NoRoom && freed[to] > 0)
                {
                    can_leave = true;
                    if wanted_in && counted.insert((block.key, to)) {
                        found[to].into += bytes;
                    }
                }
            }
            found[from].out += if can_leave { bytes } else { 0 };
        }
    }
    for (reach, found) in reaches.iter_mut().zip(found) {
        reach.out = reach.out.min(found.out);
        reach.into = reach.into.min(found.into);
    }
}

impl Reach {
    /// The likeliest reason that `short` bytes, which these blocks would have to supply, cannot move.
    pub fn obstacle(&self, short: u64) -> Cause {
        match short / 2 {
            half if self.held > half => Cause::PathRules,
            half if self.only_copies > half => Cause::OnlyCopies,
            half if self.unhealthy > half => Cause::UnhealthyBlocks,
            _ => Cause::PlacementRules,
        }
    }
}
