//! Lanes for data in use, and for the rest, which gives way to it.

use super::targets::{Member, Targets};
use crate::{BlockSet, Cause, Lane, Reason, Share};

/// Space binds once the ceiling keeps this part of the data from the nodes that should have it.
const BINDING_PART: f64 = 0.05;

type Shares = Vec<(Share, Option<Reason>)>;

pub(super) fn space_binds(
    shares: impl Iterator<Item = Share>,
    reasons: impl Iterator<Item = Reason>,
) -> bool {
    let displaced: u64 = reasons.filter(|it| it.cause == Cause::TargetAtCeiling).map(|it| it.bytes).sum();
    displaced as f64 > BINDING_PART * shares.map(|share| share.used_bytes).sum::<u64>() as f64
}

impl Targets<'_> {
    /// The members' shares in each lane that `whole` divides into: first the rest, then each set that has data here.
    pub fn divided(&self, whole: Lane, members: &[Member]) -> Vec<Shares> {
        let lane = |blocks| Lane { blocks, ..whole };
        let has_data = |&set: &Lane| members.iter().any(|member| set.used_on(self.snapshot, member.id) > 0);
        let sets =
            (0..self.snapshot.scan.sets.len() as u16).map(|set| lane(BlockSet::Set(set))).filter(has_data);
        let mut lanes: Vec<Shares> = sets.map(|set| self.shares(set, members)).collect();

        let in_sets = |at: usize| lanes.iter().map(move |shares| &shares[at].0);
        let will_hold = |it: &Share| it.used_bytes.min(it.high_bytes).max(it.target_bytes);
        let beside_sets: Vec<Member> = (members.iter().enumerate())
            .map(|(at, member)| Member {
                reserved: in_sets(at).map(will_hold).sum(),
                weight: None,
                ..*member
            })
            .collect();
        let mut rest = self.shares(lane(BlockSet::Rest), &beside_sets);
        if self.options.data.paths.is_empty() {
            self.follow_space_or_speed(&mut rest, whole, members, &beside_sets);
        } else {
            let is_uneven = |shares: &&Shares| shares.iter().any(|(it, _)| it.excess() + it.deficit() > 0);
            let uneven: Vec<&Shares> = lanes.iter().filter(is_uneven).collect();
            for (at, (share, reason)) in rest.iter_mut().enumerate() {
                let gains = uneven.iter().any(|shares| shares[at].0.used_bytes < shares[at].0.target_bytes);
                share.high_bytes = share.ceiling_bytes.max(if gains { 0 } else { share.used_bytes });
                share.target_bytes = share.used_bytes.min(share.high_bytes);
                (share.ideal_bytes, share.low_bytes, share.tolerance_bytes) = (share.target_bytes, 0, 0);
                *reason = None;
            }
        }
        lanes.insert(0, rest);
        lanes
    }

    /// `rest` comes with targets by space. Where space is ample, it follows speed as all data would.
    /// Where it binds, the band takes in both, so that data does not go back and forth as files age.
    fn follow_space_or_speed(
        &self,
        rest: &mut Shares,
        whole: Lane,
        members: &[Member],
        beside_sets: &[Member],
    ) {
        let undivided = self.shares(whole, members);
        let binds = space_binds(undivided.iter().map(|it| it.0), undivided.iter().filter_map(|it| it.1));
        for (((share, reason), (all, limit)), member) in rest.iter_mut().zip(undivided).zip(beside_sets) {
            let less_sets = |bytes: u64| bytes.saturating_sub(member.reserved);
            let (low, high) = (less_sets(all.low_bytes), less_sets(all.high_bytes));
            if binds {
                share.high_bytes = share.high_bytes.max(high);
                share.low_bytes = share.low_bytes.min(low);
            } else {
                (share.ideal_bytes, share.target_bytes) =
                    (less_sets(all.ideal_bytes), less_sets(all.target_bytes));
                (share.low_bytes, share.high_bytes) = (low, high.max(self.snapshot.block_size));
            }
            *reason = limit.filter(|_| !binds);
        }
    }
}
