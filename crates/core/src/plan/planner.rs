//! Puts a plan together: targets first, then the flows that reach them.

use std::collections::BTreeMap;

use super::flows::Flows;
use super::reason::ONLY_COPY_REMEDIES;
use super::rest::space_binds;
use super::targets::{Member, Targets};
use super::{estimate, reach};
use crate::{
    BlockSet, Cause, Ceilings, Guard, Lane, Node, NodeId, NodePlan, Placement, Plan, PlanOptions, Policy,
    Reason, Share, Snapshot, Topology, human, policy,
};

/// A DataNode that lists one disk many times shows most of its capacity as other data.
const IMPLAUSIBLE_OTHER_DATA: f64 = 0.85;

impl Plan {
    pub fn new(snapshot: &Snapshot, options: &PlanOptions) -> Self {
        Self::aiming_inside(snapshot, options, 0.0)
    }

    /// A plan that takes nodes `margin` of their tolerance past the edge of their bands. On a cluster
    /// that keeps changing, a node left on the very edge is outside again by the time it is checked.
    pub fn aiming_inside(snapshot: &Snapshot, options: &PlanOptions, margin: f64) -> Self {
        let (ids, taking_part): (Vec<NodeId>, Vec<&Node>) =
            snapshot.nodes_by_id().filter(|(_, node)| options.filters.takes_part(node)).unzip();
        let ceilings = Ceilings::of(taking_part.iter().copied(), options.ceiling);
        let weights = policy::weights(&taking_part, options);
        let topology = Topology::of(snapshot);
        let targets = Targets { snapshot, topology: &topology, options, ceilings: &ceilings };

        let mut nodes: Vec<NodePlan> = snapshot.nodes.iter().map(NodePlan::untouched).collect();
        for (id, &weight) in ids.iter().zip(&weights) {
            nodes[id.index()].weight = weight;
        }
        for lane in lanes(snapshot, options, &ceilings) {
            let member = |(&id, &weight): (&NodeId, &Option<f64>)| {
                let storage =
                    snapshot.node(id).storage_of(lane.storage).filter(|storage| storage.capacity > 0)?;
                Some(Member { id, storage, weight, reserved: 0 })
            };
            let members: Vec<Member> = ids.iter().zip(&weights).filter_map(member).collect();
            let has_sets = !snapshot.scan.sets.is_empty() || !options.data.paths.is_empty();
            let parts = match lane.blocks == BlockSet::All && has_sets {
                true => targets.divided(lane, &members),
                false => vec![targets.shares(lane, &members)],
            };
            for (member, (mut share, mut reason)) in
                parts.into_iter().flat_map(|part| members.iter().zip(part))
            {
                let node = &mut nodes[member.id.index()];
                let other = member.storage.other();
                if other as f64 >= IMPLAUSIBLE_OTHER_DATA * member.storage.capacity as f64 {
                    share.may_take = false;
                    reason = Some(Reason { cause: Cause::ImplausibleCapacity, bytes: other });
                }
                node.reasons.extend(reason.filter(|reason| !node.reasons.contains(reason)));
                node.shares.push(share);
            }
        }
        if let Some(most) = options.most_over_nodes {
            defer_all_but_fullest(&mut nodes, most);
        }
        let mut notes = [&snapshot.notes[..], &snapshot.scan.notes].concat();
        notes.extend(policy::note_on_unknown(options.policy, &weights));
        if let Placement::Unknown { class } = &snapshot.placement {
            notes.push(format!("Replicas stay inside their racks, because the rules of the placement class {class} are unknown."));
        }
        let mut plan = Self {
            cluster_id: snapshot.cluster_id.clone(),
            observed_at: snapshot.taken_at,
            options: options.clone(),
            ceilings,
            bytes_to_move: 0,
            estimated_seconds: 0.0,
            sets: snapshot.scan.sets.clone(),
            label_bytes: 0,
            nodes,
            notes,
        };
        plan.schedule(snapshot, margin);
        plan
    }

    /// Works out the flows, given each share's band.
    pub(super) fn schedule(&mut self, snapshot: &Snapshot, margin: f64) {
        let guard = self.guard(snapshot);
        let all_limits = snapshot.balance_limits();
        let mut places: BTreeMap<Lane, Vec<(usize, usize)>> = BTreeMap::new();
        for (node, plan) in self.nodes.iter().enumerate() {
            for (slot, share) in plan.shares.iter().enumerate() {
                places.entry(share.lane).or_default().push((node, slot));
            }
        }
        self.schedule_labels(snapshot, &guard);
        let mut budget = self.options.max_bytes.unwrap_or(u64::MAX).saturating_sub(self.label_bytes);
        let mut only_copies = 0;
        // Data in use has the first call on the bytes that may move.
        let (sets, others) =
            places.into_iter().partition::<Vec<_>, _>(|(lane, _)| lane.set(&self.sets).is_some());
        for (lane, places) in sets.into_iter().chain(others) {
            let held: Vec<(NodeId, Share)> = places
                .iter()
                .map(|&(node, slot)| (NodeId::at(node), self.nodes[node].shares[slot]))
                .collect();
            let leaving = |&(node, _): &(usize, usize)| {
                let is_beside = |share: &&Share| share.lane.storage == lane.storage && share.lane != lane;
                let beside = self.nodes[node].shares.iter().filter(is_beside);
                beside.filter(|_| !self.sets.is_empty()).map(Share::excess).sum()
            };
            let freed: Vec<u64> = places.iter().map(leaving).collect();
            let reaches = reach::reaches(snapshot, &guard, lane, &held, &freed);
            only_copies += reaches.iter().map(|reach| reach.only_copies).sum::<u64>();
            let shares: Vec<Share> = held.into_iter().map(|(_, share)| share).collect();
            let limits: Vec<u64> = places.iter().map(|&(node, _)| all_limits[node]).collect();
            let flows = Flows {
                shares: &shares,
                reaches: &reaches,
                limits: &limits,
                margin,
                block_size: lane.block_size(snapshot),
            };
            for (&(node, slot), (planned, short)) in places.iter().zip(flows.planned(budget)) {
                let node = &mut self.nodes[node];
                node.shares[slot].planned_bytes = planned;
                node.reasons.extend(short);
                budget = budget.saturating_sub(node.shares[slot].bytes_in());
            }
        }
        for (plan, node) in self.nodes.iter_mut().zip(&snapshot.nodes) {
            plan.sum_up(node, &self.options);
        }
        let sum = |side: fn(&NodePlan) -> u64| self.nodes.iter().map(side).sum::<u64>();
        // Each side is rounded node by node, so they can differ by a few bytes.
        let moving = sum(|node| node.bytes_in).max(sum(|node| node.bytes_out)) + self.label_bytes;
        self.bytes_to_move = moving.min(self.options.max_bytes.unwrap_or(u64::MAX));
        self.estimated_seconds += estimate::seconds(snapshot, &self.nodes, &all_limits);
        if only_copies > 0 && self.distance() > 0 {
            self.notes.push(format!(
                "{} in blocks that have a single copy stay where they are; to move them, {ONLY_COPY_REMEDIES}.",
                human::bytes(only_copies)
            ));
        }
    }

    /// Whether the ceiling keeps much of the data from the nodes that are fast enough for it.
    pub fn is_short_of_space(&self) -> bool {
        space_binds(self.shares().copied(), self.nodes.iter().flat_map(|node| &node.reasons).copied())
    }

    /// The guard for this plan's moves, on the cluster as `snapshot` shows it.
    pub fn guard(&self, snapshot: &Snapshot) -> Guard {
        Guard::new(snapshot, &self.ceilings, self.options.move_only_copies)
    }
}

fn lanes(snapshot: &Snapshot, options: &PlanOptions, ceilings: &Ceilings) -> Vec<Lane> {
    let sets = match options.each_pool && options.data.paths.is_empty() {
        _ if options.data.only_labels => Vec::new(),
        true => options.pool_ids(snapshot).into_iter().map(BlockSet::Pool).collect(),
        false => vec![BlockSet::All],
    };
    ceilings
        .iter()
        .flat_map(|(storage, _)| sets.iter().map(move |&blocks| Lane { storage, blocks }))
        .collect()
}

fn defer_all_but_fullest(nodes: &mut [NodePlan], most: usize) {
    let overfill = |node: &NodePlan| {
        node.shares.iter().map(Share::excess).sum::<u64>() as f64 / node.capacity_bytes as f64
    };
    let mut over: Vec<&mut NodePlan> = nodes.iter_mut().filter(|node| overfill(node) > 0.0).collect();
    over.sort_by(|a, b| overfill(b).total_cmp(&overfill(a)));
    for node in over.into_iter().skip(most) {
        node.shares.iter_mut().for_each(|share| share.may_give = false);
        node.reasons.push(Cause::Deferred.into());
    }
}

impl NodePlan {
    pub(super) fn untouched(node: &Node) -> Self {
        Self {
            host: node.host.clone(),
            uuid: node.uuid.clone(),
            rack: node.rack.clone(),
            state: node.state,
            capacity_bytes: node.capacity(),
            used_bytes: node.used(),
            other_bytes: node.storage.iter().map(|storage| storage.other()).sum(),
            target_bytes: node.used(),
            planned_bytes: node.used(),
            bytes_in: 0,
            bytes_out: 0,
            weight: None,
            group: None,
            reasons: Vec::new(),
            shares: Vec::with_capacity(node.storage.len()),
        }
    }

    fn sum_up(&mut self, node: &Node, options: &PlanOptions) {
        let sum = |figure: fn(&Share) -> u64| self.shares.iter().map(figure).sum::<u64>();
        let outside_lanes = self.used_bytes.saturating_sub(sum(|share| share.used_bytes));
        self.target_bytes = outside_lanes + sum(|share| share.target_bytes);
        self.planned_bytes = outside_lanes + sum(|share| share.planned_bytes);
        (self.bytes_in, self.bytes_out) = (sum(Share::bytes_in), sum(Share::bytes_out));

        let outside = |share: &Share| {
            share.used_bytes.abs_diff(share.used_bytes.min(share.high_bytes).max(share.low_bytes))
        };
        let furthest = self.shares.iter().max_by_key(|share| (outside(share), share.capacity_bytes));
        self.group = furthest.map(Share::group);

        let above_ceiling =
            sum(|share| share.used_bytes.saturating_sub(share.ceiling_bytes).min(share.bytes_out()));
        let is_divided = self.shares.iter().any(|share| share.lane.blocks == BlockSet::Rest);
        if above_ceiling > 0 && is_divided {
            self.reasons.push(Reason { cause: Cause::MakesRoom, bytes: above_ceiling });
        } else if above_ceiling > 0 && options.policy != Policy::Utilization {
            self.reasons.push(Reason { cause: Cause::AboveCeiling, bytes: above_ceiling });
        }
        if node.failed_volumes > 0 {
            self.reasons.push(Cause::FailedVolumes.into());
        }
        let is_outside = |group| self.group == Some(group);
        let left_alone = match () {
            () if !node.in_service() => Cause::OutOfService,
            () if !options.filters.scope.admits(node) => Cause::Excluded,
            () if options.data.only_labels => return,
            () if self.shares.is_empty() => Cause::NoStorage,
            () if is_outside(crate::Group::Over) && !options.filters.sources.admits(node) => {
                Cause::NotASource
            }
            () if is_outside(crate::Group::Under) && !options.filters.targets.admits(node) => {
                Cause::NotATarget
            }
            () if self.bytes_in + self.bytes_out == 0 && sum(outside) == 0 => Cause::InBand,
            () => return,
        };
        self.reasons.push(left_alone.into());
    }
}
