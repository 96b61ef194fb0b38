//! From a policy's weights to each node's target and band, within the ceiling and the placement rules.

use super::limits::Limits;
use crate::level::{Vessel, level};
use crate::{
    BlockSet, Cause, Ceilings, Lane, NodeId, PlanOptions, Policy, Reason, Share, Snapshot, Storage, Topology,
};

/// A node of the lane, and its weight under the policy if that is known.
pub(super) struct Member<'a> {
    pub id: NodeId,
    pub storage: &'a Storage,
    pub weight: Option<f64>,
    /// Room that is kept for data in use.
    pub reserved: u64,
}

pub(super) struct Targets<'a> {
    pub snapshot: &'a Snapshot,
    pub topology: &'a Topology,
    pub options: &'a PlanOptions,
    pub ceilings: &'a Ceilings,
}

/// A lane's members with what the arithmetic needs of them, in parallel lists.
struct Sharing<'a> {
    used: Vec<f64>,
    racks: Vec<usize>,
    /// Without caps.
    vessels: Vec<Vessel>,
    limits: &'a Limits,
}

impl Targets<'_> {
    /// Each member's share, with the reason for any limit on its target.
    pub fn shares(&self, lane: Lane, members: &[Member]) -> Vec<(Share, Option<Reason>)> {
        let ids: Vec<NodeId> = members.iter().map(|member| member.id).collect();
        let limits = Limits::of(self.snapshot, self.topology, lane, &ids);
        let weighted = members.iter().any(|member| member.weight.is_some());
        let sharing = Sharing {
            used: ids.iter().map(|&id| lane.used_on(self.snapshot, id) as f64).collect(),
            racks: ids.iter().map(|&id| self.topology.rack(id) as usize).collect(),
            vessels: if weighted { by_weight(members) } else { by_capacity(lane, members) },
            limits: &limits,
        };
        let sum = |figure: fn(&Storage) -> u64| {
            members.iter().map(|member| figure(member.storage) as f64).sum::<f64>()
        };
        let (all_used, total) = (sum(|storage| storage.used), sharing.total());
        let in_sets =
            || ids.iter().flat_map(|&id| self.snapshot.scan.used(id, lane.storage)).sum::<u64>() as f64;
        // A pool gets the part of each ceiling that it has of the data, and a set its part of all sets.
        let part = match lane.blocks {
            BlockSet::All | BlockSet::Rest => 1.0,
            BlockSet::Pool(_) => total / all_used.max(1.0),
            BlockSet::Set(_) => total / in_sets().max(1.0),
        };
        let other_pools = (all_used - total) / sum(|storage| storage.capacity - storage.other()).max(1.0);
        let ceiling = |member: &Member| {
            self.ceilings.most_used(member.storage).saturating_sub(member.reserved) as f64 * part
        };
        let ceilings: Vec<f64> = members.iter().map(ceiling).collect();

        let aims = sharing.within_rules(&ceilings);
        let is_set = matches!(lane.blocks, BlockSet::Set(_));
        let by_paper = weighted && self.options.policy == Policy::NodeFeatures && !is_set;
        // The paper's targets keep the paper's ceiling, though no move passes ours.
        let (caps, targets) = if by_paper {
            let most = self.options.features.ceiling(all_used / sum(|storage| storage.capacity));
            let cap = |member: &Member| {
                (member.storage.capacity as f64 * most - member.storage.other() as f64).max(0.0) * part
            };
            let caps: Vec<f64> = members.iter().map(cap).collect();
            let targets = sharing.within_rules(&caps);
            (caps, targets)
        } else {
            (ceilings.clone(), aims.clone())
        };
        let free_level = level(&sharing.vessels, total);
        let ideal_level = level(&sharing.capped(&caps), total);

        let threshold = self.options.threshold / 100.0;
        let block = lane.block_size(self.snapshot) as f64;
        let share = |(at, member): (usize, &Member)| {
            let (storage, vessel) = (member.storage, sharing.vessels[at]);
            let (target, ceiling) = (targets[at], ceilings[at]);
            let tolerance = match lane.blocks {
                _ if by_paper || is_set => (threshold * target).max(block),
                BlockSet::Pool(_) => {
                    threshold * (storage.capacity - storage.other()) as f64 * (1.0 - other_pools).max(0.0)
                }
                _ => threshold * storage.capacity as f64,
            };
            // Other data alone can fill a node past the level of the rest, which uses up its tolerance.
            let overdrawn =
                if target > 0.0 { 0.0 } else { (vessel.offset - vessel.slope * ideal_level).max(0.0) };
            let mut high = target.max(aims[at]) + tolerance - overdrawn;
            if self.options.policy != Policy::Utilization {
                high = high.min(ceiling.max(aims[at]));
            }
            let node = self.snapshot.node(member.id);
            let ideal = vessel.holds(ideal_level).min(caps[at]);
            let mut share = Share {
                lane,
                capacity_bytes: storage.capacity,
                used_bytes: sharing.used[at] as u64,
                ideal_bytes: ideal.round() as u64,
                target_bytes: target.round() as u64,
                tolerance_bytes: tolerance as u64,
                // A band that ends at the ceiling needs room for a last block to land in.
                low_bytes: (target - tolerance).min(ceiling - block).ceil() as u64,
                // Even an empty DataNode reports a few bytes.
                high_bytes: high.max(block) as u64,
                ceiling_bytes: ceiling as u64,
                aim_bytes: None,
                planned_bytes: sharing.used[at] as u64,
                may_give: self.options.filters.sources.admits(node),
                may_take: self.options.filters.targets.admits(node),
            };
            // A scan lasts as long as its slowest node, which at the edge of its band may hold twice its share.
            if is_set || (weighted && self.options.policy == Policy::Capability) {
                let is_under_way = self.snapshot.under_way.contains(&(member.id, lane));
                // Half a block is what ends on the nearest whole one.
                let near = ((threshold * target).max(block) / 2.0) as u64;
                let (above, below) = (share.target_bytes + near, share.target_bytes.saturating_sub(near));
                if share.used_bytes > above && (share.excess() > 0 || is_under_way) {
                    share.aim_bytes = Some(above).filter(|&aim| aim < share.high_bytes);
                } else if is_set && share.used_bytes < below && (share.deficit() > 0 || is_under_way) {
                    share.aim_bytes = Some(below).filter(|&aim| aim > share.low_bytes);
                }
            }
            let (cause, lowered_by) = match ideal - target {
                by if by > block && target >= limits.node - 1.0 => (Cause::TargetAtReplicaLimit, by),
                by if by > block => (Cause::TargetAtRackLimit, by),
                _ => (Cause::TargetAtCeiling, vessel.holds(free_level) - caps[at]),
            };
            (share, (lowered_by > block).then_some(Reason { cause, bytes: lowered_by as u64 }))
        };
        members.iter().enumerate().map(share).collect()
    }
}

fn vessel(slope: f64, offset: f64) -> Vessel {
    Vessel { slope: slope.max(f64::EPSILON), offset, floor: 0.0, cap: f64::INFINITY }
}

/// Equal percent, as Hadoop 3.4 counts it: other data is part of a node's use, and no part of a pool's capacity.
fn by_capacity(lane: Lane, members: &[Member]) -> Vec<Vessel> {
    let of = |Member { storage, reserved, .. }: &Member| match lane.blocks {
        BlockSet::All | BlockSet::Rest => {
            vessel(storage.capacity as f64, (storage.other() + reserved) as f64)
        }
        BlockSet::Pool(_) | BlockSet::Set(_) => vessel((storage.capacity - storage.other()) as f64, 0.0),
    };
    members.iter().map(of).collect()
}

/// A node of unknown weight gets as much for its capacity as the others do on average.
fn by_weight(members: &[Member]) -> Vec<Vessel> {
    let known = || members.iter().filter_map(|member| Some((member.weight?, member.storage.capacity as f64)));
    let per_byte =
        known().map(|(weight, _)| weight).sum::<f64>() / known().map(|(_, capacity)| capacity).sum::<f64>();
    members
        .iter()
        .map(|member| vessel(member.weight.unwrap_or(member.storage.capacity as f64 * per_byte), 0.0))
        .collect()
}

impl Sharing<'_> {
    fn total(&self) -> f64 {
        self.used.iter().sum()
    }

    fn capped(&self, caps: &[f64]) -> Vec<Vessel> {
        self.vessels.iter().zip(caps).map(|(&vessel, &cap)| Vessel { cap, ..vessel }).collect()
    }

    /// Shares the data out under these caps and the placement limits.
    fn within_rules(&self, caps: &[f64]) -> Vec<f64> {
        let mut vessels = self.capped(caps);
        let mut by_rack = vec![Vec::new(); self.limits.racks.len()];
        for (at, vessel) in vessels.iter_mut().enumerate() {
            // The limit is an estimate, and what a node already holds is proof.
            vessel.cap = vessel.cap.min(self.limits.node.max(self.used[at]));
            by_rack[self.racks[at]].push(at);
        }
        for (in_rack, &limit) in by_rack.iter().zip(&self.limits.racks) {
            let rack: Vec<Vessel> = in_rack.iter().map(|&at| vessels[at]).collect();
            if rack.iter().map(|vessel| vessel.cap).sum::<f64>() > limit {
                let full = level(&rack, limit);
                in_rack.iter().for_each(|&at| vessels[at].cap = vessels[at].holds(full));
            }
        }
        let total = self.total();
        let mut targets = crate::level::pour(&vessels, total);
        // What fits nowhere stays on the nodes that hold too much.
        let homeless = total - targets.iter().sum::<f64>();
        let surplus: f64 =
            self.used.iter().zip(&targets).map(|(used, target)| (used - target).max(0.0)).sum();
        if homeless > 1.0 && surplus > 0.0 {
            for (target, used) in targets.iter_mut().zip(&self.used) {
                *target += (used - *target).max(0.0) * homeless / surplus;
            }
        }
        targets
    }
}
