//! Spreading exposed blocks again, through the same desk and guard as a balancing run.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::{Block, Ceilings, NodeId, PlanOptions, PoolId};

use crate::desk::Desk;
use crate::engine::{Engine, Work};
use crate::ledger::SETTLING;
use crate::settle::Expected;
use crate::{Cluster, ClusterError, Ending, ErrorKind, ExposedFile, Findings, Observer, RunSettings, Tally};

/// Blocks that wait for their move. They are listed just before, so that their replicas are current.
const WAITING_BLOCKS: usize = 256;
const SHELF_LIFE: Duration = Duration::from_secs(120);
const TARGETS_TO_TRY: usize = 64;

#[derive(Clone, Debug)]
pub struct RepairReport {
    pub ending: Ending,
    pub tally: Tally,
    pub before: Findings,
    /// The files of `before` that are still exposed.
    pub after: Findings,
}

/// Moves one replica of each exposed block in a pass, until no move helps. Of `options`, the
/// ceiling and the node filters count.
pub fn repair(
    cluster: &mut dyn Cluster,
    paths: &[String],
    options: &PlanOptions,
    settings: &RunSettings,
    observer: &mut dyn Observer,
) -> Result<RepairReport, ClusterError> {
    let (mut engine, pools) =
        Engine::begin(cluster, observer, settings, |snapshot| Ok(PlanOptions::default().pool_ids(snapshot)))?;
    // A survey shows whether block reports are owed, without which no replica would be deleted.
    engine.surveyed(&pools);
    let desk = &mut engine.desk;
    let before = Findings::under(desk.cluster, &desk.snapshot, paths, desk.observer)?;
    let mut after = before.clone();
    while engine.desk.stop.is_none() && after.files.iter().any(is_mendable) {
        engine.refuse_upgrade();
        engine.start_pacing(&engine.desk.snapshot.clone(), &pools)?;
        let desk = &mut engine.desk;
        let taking_part = desk.snapshot.nodes.iter().filter(|node| options.filters.takes_part(node));
        desk.set_rules(Ceilings::of(taking_part, options.ceiling), false);
        desk.expected = Expected::starting_from(&desk.snapshot);
        let moves_before = desk.tally.moves;
        let mut work = Spreading::new(desk, &after, options);
        engine.drive(&mut work);
        if engine.desk.tally.moves == moves_before {
            break;
        }
        engine.pause(SETTLING + Duration::from_secs(1));
        engine.settle();

        let desk = &mut engine.desk;
        let mut again = Findings::default();
        for file in &after.files {
            match again.add(desk.cluster, &desk.snapshot, desk.guard.topology(), file.pool, &file.path, &()) {
                Err(error) if error.kind != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        after.files = again.files;
    }
    let ending = match engine.desk.stop.take() {
        Some(Ending::Failed(error)) if engine.desk.tally.moves == 0 => return Err(error),
        Some(ending) => ending,
        None if after.files.is_empty() => Ending::Done,
        None => Ending::FellShort,
    };
    Ok(RepairReport { ending, tally: std::mem::take(&mut engine.desk.tally), before, after })
}

/// No move gives a lone replica a second one.
fn is_mendable(file: &ExposedFile) -> bool {
    file.replication != 1
}

struct Spreading {
    files: VecDeque<(PoolId, String)>,
    waiting: VecDeque<(Block, Duration)>,
    /// The nodes that may take, by rack, the emptiest first. Each goes to the back once it has taken.
    targets: Vec<VecDeque<NodeId>>,
    may_give: Vec<bool>,
    bytes_left: u64,
}

enum Attempt {
    Started,
    Busy,
    Impossible,
}

impl Spreading {
    fn new(desk: &Desk, findings: &Findings, options: &PlanOptions) -> Self {
        let (filters, topology) = (&options.filters, desk.guard.topology());
        let mut nodes: Vec<_> = desk
            .snapshot
            .nodes_by_id()
            .filter(|(_, node)| filters.takes_part(node) && filters.targets.admits(node))
            .collect();
        nodes.sort_by_key(|(_, node)| (node.used() as f64 / node.capacity().max(1) as f64 * 1e6) as u64);
        let mut targets = vec![VecDeque::new(); topology.rack_count()];
        nodes.into_iter().for_each(|(id, _)| targets[topology.rack(id) as usize].push_back(id));
        Self {
            files: findings
                .files
                .iter()
                .filter(|file| is_mendable(file))
                .map(|file| (file.pool, file.path.clone()))
                .collect(),
            waiting: VecDeque::new(),
            targets,
            may_give: desk
                .snapshot
                .nodes
                .iter()
                .map(|node| filters.takes_part(node) && filters.sources.admits(node))
                .collect(),
            bytes_left: 0,
        }
    }

    fn refill(&mut self, desk: &mut Desk) {
        while self.waiting.len() < WAITING_BLOCKS
            && let Some((pool, path)) = self.files.pop_front()
        {
            let (now, topology) = (desk.cluster.now(), desk.guard.topology());
            // A file that cannot be listed now is found again by the next pass.
            let _ = desk.cluster.walk(pool, &path, &mut |file| {
                let is_exposed = |block: &Block| topology.exposure(block).is_some();
                self.waiting.extend(file.blocks.into_iter().filter(is_exposed).map(|block| (block, now)));
                ControlFlow::Continue(())
            });
        }
    }

    fn attempt(&mut self, desk: &mut Desk, block: &Block, listed_at: Duration) -> Attempt {
        let (now, topology) = (desk.now(), desk.guard.topology());
        let spread = topology.spread(topology.protecting(block));
        let mut racks: Vec<usize> = (0..self.targets.len()).collect();
        racks.rotate_left(block.key.id as usize / 16 % self.targets.len());
        racks.sort_by_key(|&rack| spread.count(rack as u32));
        let mut sources: Vec<NodeId> = topology.protecting(block).map(|replica| replica.node).collect();
        sources.retain(|node| {
            self.may_give.get(node.index()) == Some(&true) && !desk.pinned.contains(&(block.key, *node))
        });
        sources.sort_by_key(|&node| std::cmp::Reverse(spread.count(topology.rack(node))));

        let mut outcome = Attempt::Impossible;
        let targets = racks.iter().flat_map(|&rack| {
            self.targets[rack].iter().enumerate().take(TARGETS_TO_TRY).map(move |it| (rack, it))
        });
        let found = targets.filter(|(_, (_, target))| desk.traffic.retired(**target).is_none()).find_map(
            |(rack, (place, &target))| {
                let allowed = sources.iter().filter(|&&source| {
                    topology.spreads(block, source, target)
                        && desk.guard.check(block, source, target, &desk.ledger.as_of(listed_at)).is_ok()
                });
                let mut ends = allowed.flat_map(|&source| {
                    desk.guard.proxies(block, source).map(move |proxy| [source, proxy, target])
                });
                let ends = ends.find(|&[_, proxy, _]| {
                    if desk.traffic.retired(proxy).is_none() {
                        outcome = Attempt::Busy;
                    }
                    desk.traffic.is_open(proxy, now) && desk.traffic.is_open(target, now)
                })?;
                Some((rack, place, ends))
            },
        );
        let Some((rack, place, ends)) = found else { return outcome };
        self.targets[rack].remove(place);
        self.targets[rack].push_back(ends[2]);
        match desk.start(block, listed_at, ends) {
            Ok(_) => Attempt::Started,
            Err(_) => Attempt::Impossible,
        }
    }
}

impl Work for Spreading {
    fn start_moves(&mut self, desk: &mut Desk) {
        self.refill(desk);
        self.bytes_left = 0;
        for _ in 0..self.waiting.len().min(WAITING_BLOCKS) {
            let Some((block, listed_at)) = self.waiting.pop_front_if(|_| desk.may_start()) else { break };
            if desk.now() < listed_at + SHELF_LIFE
                && matches!(self.attempt(desk, &block, listed_at), Attempt::Busy)
            {
                self.bytes_left += block.replicas.first().map_or(0, |&replica| block.stored_bytes(replica));
                self.waiting.push_back((block, listed_at));
            }
        }
    }

    fn observed(&mut self, _: &mut Desk, upheaval: bool) {
        if upheaval {
            self.waiting.clear();
        }
    }

    fn is_done(&self, _: &Desk) -> bool {
        self.files.is_empty() && self.waiting.is_empty()
    }

    fn bytes_left(&self) -> u64 {
        self.bytes_left
    }
}
