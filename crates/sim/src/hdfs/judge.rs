//! Records the harm that moves cause, from the model's true state.
//!
//! It shares no logic with the guard, so that a mistake there is not repeated here. A block is
//! compared just before and just after the NameNode acts on a move, which leaves out what faults did.

use std::time::Duration;

use evenkeel_core::{Block, Move, NodeId, Placement, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::blocks::{Held, Holders, Stage};
use super::datanode::{DataNode, HEARTBEAT};
use super::sites::{Site, Sites};
use super::{Harm, HarmKind, ModelOptions};

/// A block's counted replicas at one instant.
pub struct Scene {
    pub live: Holders,
    pub wanted: usize,
    pub striped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Copying,
    /// The NameNode has the copy, and has not chosen what to delete.
    Registered,
    /// The move has settled once this node's replica is no longer listed.
    Deleting(NodeId),
}

struct Unsettled {
    serial: u64,
    progress: Progress,
    /// The balancer could not know the block's true state when it ordered this move.
    raced: bool,
    /// Its balancer has been killed, so the next knows nothing of it.
    orphaned: bool,
}

#[derive(Default)]
pub struct Judge {
    pub harm: Vec<Harm>,
    pub raced: Vec<Harm>,
    /// The balancer has been told that no move may start.
    pub halted: bool,
    placement: Placement,
    ceiling: Option<f64>,
    allow_unsynced_only_copies: bool,
    shown_out_of_service: FxHashSet<NodeId>,
    unsettled: FxHashMap<u64, SmallVec<[Unsettled; 1]>>,
    /// Blocks that faults have changed since they were last listed.
    disturbed: FxHashSet<u64>,
    /// Bytes that faults put on nodes, and when, until the balancer has been shown them.
    unseen_growth: FxHashMap<NodeId, Vec<(Duration, u64)>>,
}

/// How many replicas each rack, group or domain holds.
fn tally(holders: &[Held], key: impl Fn(&Held) -> u32) -> SmallVec<[usize; 8]> {
    let mut keys: SmallVec<[u32; 16]> = holders.iter().map(key).collect();
    keys.sort_unstable();
    keys.chunk_by(|a, b| a == b).map(<[u32]>::len).collect()
}

impl Judge {
    pub fn new(placement: &Placement, options: &ModelOptions) -> Self {
        Self {
            placement: placement.clone(),
            ceiling: options.ceiling,
            allow_unsynced_only_copies: options.allow_unsynced_only_copies,
            ..Self::default()
        }
    }

    pub fn shown(&mut self, snapshot: &Snapshot, now: Duration) {
        let out = snapshot.nodes_by_id().filter(|(_, node)| !node.in_service());
        self.shown_out_of_service = out.map(|(id, _)| id).collect();
        for growth in self.unseen_growth.values_mut() {
            growth.retain(|&(time, _)| now.saturating_sub(time) <= HEARTBEAT);
        }
    }

    pub fn listed(&mut self, blocks: &[Block]) {
        if !self.disturbed.is_empty() {
            for block in blocks {
                self.disturbed.remove(&block.key.id);
            }
        }
    }

    pub fn disturbed(&mut self, id: u64) {
        self.disturbed.insert(id);
        for open in self.unsettled.get_mut(&id).into_iter().flatten() {
            open.raced = true;
        }
    }

    pub fn grown(&mut self, node: NodeId, bytes: u64, now: Duration) {
        self.unseen_growth.entry(node).or_default().push((now, bytes));
    }

    pub fn balancer_killed(&mut self) {
        self.shown_out_of_service.clear();
        for open in self.unsettled.values_mut().flatten() {
            open.orphaned = true;
        }
    }

    fn record(&mut self, kind: HarmKind, order: Move, at: Duration, raced: bool) {
        if raced { &mut self.raced } else { &mut self.harm }.push(Harm { kind, at, order });
    }

    pub fn ordered(&mut self, order: Move, locked: bool, now: Duration) {
        if !locked || self.halted {
            self.record(HarmKind::WithoutLock, order, now, false);
        }
        if [order.source, order.proxy, order.target]
            .iter()
            .any(|node| self.shown_out_of_service.contains(node))
        {
            self.record(HarmKind::NodeOutOfService, order, now, false);
        }
    }

    /// Only the target's own check of its space stands between this order and a copy.
    pub fn filling(&mut self, order: Move, stored: u64, target: &DataNode, now: Duration) {
        let Some(storage) = target.node.storage_of(order.storage) else {
            return self.record(HarmKind::PastCapacity, order, now, false);
        };
        let spare =
            target.over_reserved.iter().filter(|(kind, _)| *kind == order.storage).map(|entry| entry.1);
        let unseen = self.unseen_growth.get(&order.target).into_iter().flatten().map(|entry| entry.1);
        let filled = spare.chain(unseen).fold(storage.occupied().saturating_add(stored), u64::saturating_sub);
        if filled > storage.capacity {
            self.record(HarmKind::PastCapacity, order, now, false);
        } else if self
            .ceiling
            .is_some_and(|ceiling| filled as f64 > (ceiling * storage.capacity as f64).ceil())
        {
            self.record(HarmKind::PastCeiling, order, now, false);
        }
    }

    pub fn accepted(
        &mut self,
        serial: u64,
        order: Move,
        scene: &Scene,
        nodes: &[DataNode],
        sites: &Sites,
        now: Duration,
    ) {
        let open = self.unsettled.entry(order.block.id).or_default();
        // A stopped node never confirms a deletion, and its replica stays out of every listing.
        open.retain(
            |earlier| !matches!(earlier.progress, Progress::Deleting(node) if !nodes[node.index()].running),
        );
        let overlaps = !open.is_empty();
        let only_orphans = overlaps && open.iter().all(|earlier| earlier.orphaned);
        let raced = only_orphans || self.disturbed.contains(&order.block.id);
        for earlier in open.iter_mut() {
            earlier.raced |= only_orphans;
        }
        open.push(Unsettled { serial, progress: Progress::Copying, raced, orphaned: false });
        let source = scene.live.iter().find(|held| held.node == order.source);
        let crosses = sites.of(order.source).rack != sites.of(order.target).rack;
        let only_copy = !scene.striped && scene.wanted == 1 && scene.live.len() == 1;
        let safe_alone = self.allow_unsynced_only_copies || nodes[order.target.index()].node.syncs_on_close;
        let findings = [
            (HarmKind::Unsettled, overlaps, raced),
            (HarmKind::ChangedStorageType, source.is_some_and(|held| held.storage != order.storage), raced),
            (HarmKind::OnlyCopyUnsynced, only_copy && !safe_alone, only_orphans),
            (
                HarmKind::AcrossRacksUnderUnknownPlacement,
                crosses && matches!(self.placement, Placement::Unknown { .. }),
                false,
            ),
        ];
        for (kind, _, raced) in findings.into_iter().filter(|finding| finding.1) {
            self.record(kind, order, now, raced);
        }
    }

    fn entry(&mut self, serial: u64, id: u64) -> Option<&mut Unsettled> {
        self.unsettled.get_mut(&id)?.iter_mut().find(|open| open.serial == serial)
    }

    /// The copy lands on a node that has another of the group's blocks.
    pub fn displaced(&mut self, serial: u64, order: Move, first: Held, now: Duration) {
        if first.stage == Stage::Live {
            let raced = self.entry(serial, order.block.id).is_some_and(|open| open.raced);
            for kind in [HarmKind::TwoOnNode, HarmKind::LostIndex, HarmKind::FewerReplicas] {
                self.record(kind, order, now, raced);
            }
        }
    }

    #[expect(clippy::too_many_arguments, reason = "the whole of one comparison")]
    pub fn registered(
        &mut self,
        serial: u64,
        order: Move,
        before: &Scene,
        after: &[Held],
        victims: &[Held],
        sites: &Sites,
        now: Duration,
    ) {
        let Some(open) = self.entry(serial, order.block.id) else { return };
        open.progress = Progress::Registered;
        let raced = open.raced;
        // A killed balancer's move changes the block behind the next one's back.
        if open.orphaned {
            self.disturbed.insert(order.block.id);
        }
        // While the deletion waits, the source's replica is as good as gone. None waits for a copy that does not count.
        let waits = victims.is_empty() && after.iter().any(|held| held.node == order.target);
        let lasting: Holders =
            after.iter().copied().filter(|held| !waits || held.node != order.source).collect();
        let by = |holders: &[Held], part: fn(Site) -> u32| tally(holders, |held| part(sites.of(held.node)));
        let most = |holders: &[Held], part| by(holders, part).into_iter().max().unwrap_or(0);
        let was = &before.live[..];
        let source_counted = was.iter().any(|held| held.node == order.source);
        // Trimming a surplus that was already there is the NameNode's doing.
        let replicated = !before.striped && was.len() <= before.wanted;
        let domains_needed = match self.placement {
            Placement::UpgradeDomains { factor } => by(was, |site| site.domain).len().min(factor.into()),
            _ => 0,
        };
        let indices = |holders: &[Held]| tally(holders, |held| held.index.into()).len();
        let findings = [
            (HarmKind::FewerReplicas, !before.striped && after.len() < was.len().min(before.wanted)),
            (
                HarmKind::FewerRacks,
                replicated && by(after, |site| site.rack).len() < by(was, |site| site.rack).len(),
            ),
            (HarmKind::FewerUpgradeDomains, by(&lasting, |site| site.domain).len() < domains_needed),
            (
                HarmKind::TwoInNodeGroup,
                most(&lasting, |site| site.group) > most(was, |site| site.group).max(1),
            ),
            (
                HarmKind::FullerRack,
                before.striped
                    && source_counted
                    && most(&lasting, |site| site.rack) > most(was, |site| site.rack),
            ),
            (HarmKind::LostIndex, indices(after) < indices(was)),
            (HarmKind::PinnedRemoved, victims.iter().any(|victim| victim.pinned)),
        ];
        for (kind, _) in findings.into_iter().filter(|finding| finding.1) {
            self.record(kind, order, now, raced);
        }
    }

    /// The NameNode has chosen what to delete, which may be nothing.
    pub fn decided(&mut self, id: u64, victims: &[Held]) {
        let waiting = self.unsettled.get_mut(&id).into_iter().flatten();
        for (open, victim) in waiting.filter(|open| open.progress == Progress::Registered).zip(victims) {
            open.progress = Progress::Deleting(victim.node);
        }
        self.settle(id, |open| open.progress == Progress::Registered);
    }

    pub fn unlisted(&mut self, id: u64, node: NodeId) {
        self.settle(id, |open| open.progress == Progress::Deleting(node));
    }

    /// The move has ended without a copy that counts.
    pub fn closed(&mut self, serial: u64, id: u64) {
        self.settle(id, |open| open.serial == serial);
    }

    fn settle(&mut self, id: u64, done: impl Fn(&Unsettled) -> bool) {
        let Some(open) = self.unsettled.get_mut(&id) else { return };
        open.retain(|open| !done(open));
        if open.is_empty() {
            self.unsettled.remove(&id);
        }
    }
}
