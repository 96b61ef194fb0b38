//! Spreading exposed blocks again, through the same desk and guard as a balancing run.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::{Block, Ceilings, DataOptions, Move, NodeId, PlanOptions};

use crate::desk::Desk;
use crate::engine::Engine;
use crate::errands::{Errand, Errands, first_few};
use crate::ledger::SETTLING;
use crate::settle::Expected;
use crate::sweep::Sweep;
use crate::{Cluster, ClusterError, Ending, ErrorKind, ExposedFile, Findings, Observer, RunSettings, Tally};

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
    // Safety comes before speed, so hot paths are not held where they lie.
    engine.surveyed(&pools, &DataOptions { follows_speed: true, ..DataOptions::default() });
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
        let mut work = Spreading::work(desk, &after, options);
        engine.drive(&mut work);
        if engine.desk.tally.moves == moves_before {
            break;
        }
        engine.pause(SETTLING + Duration::from_secs(1));
        engine.settle();

        let desk = &mut engine.desk;
        let mut again = Findings::default();
        for file in &after.files {
            let mut judge = |found| {
                again.add(&desk.snapshot, desk.guard.topology(), file.pool, found);
                ControlFlow::Continue(())
            };
            match desk.cluster.walk(file.pool, &file.path, &mut judge) {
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
    /// The nodes that may take, by rack, the emptiest first. Each goes to the back once it has taken.
    targets: Vec<VecDeque<NodeId>>,
}

impl Spreading {
    fn work(desk: &Desk, findings: &Findings, options: &PlanOptions) -> Errands<Self> {
        let (filters, topology) = (&options.filters, desk.guard.topology());
        let mut nodes: Vec<_> = desk
            .snapshot
            .nodes_by_id()
            .filter(|(_, node)| filters.takes_part(node) && filters.targets.admits(node))
            .collect();
        nodes.sort_by_key(|(_, node)| (node.used() as f64 / node.capacity().max(1) as f64 * 1e6) as u64);
        let mut targets = vec![VecDeque::new(); topology.rack_count()];
        nodes.into_iter().for_each(|(id, _)| targets[topology.rack(id) as usize].push_back(id));
        let files = findings.files.iter().filter(|file| is_mendable(file));
        let sweep = Sweep::new(files.map(|file| (file.pool, file.path.clone())).collect());
        Errands::new(Self { targets }, sweep, desk, filters)
    }
}

impl Errand for Spreading {
    fn wants(&self, desk: &Desk, block: &Block) -> bool {
        desk.guard.topology().exposure(block).is_some()
    }

    fn order_sources(&self, desk: &Desk, block: &Block, sources: &mut [NodeId]) {
        let topology = desk.guard.topology();
        let spread = topology.spread(topology.protecting(block));
        sources.sort_by_key(|&node| std::cmp::Reverse(spread.count(topology.rack(node))));
    }

    fn targets(&self, desk: &Desk, block: &Block) -> Vec<Vec<NodeId>> {
        let topology = desk.guard.topology();
        let spread = topology.spread(topology.protecting(block));
        let mut racks: Vec<usize> = (0..self.targets.len()).collect();
        racks.rotate_left(block.key.id as usize / 16 % self.targets.len());
        racks.sort_by_key(|&rack| spread.count(rack as u32));
        vec![racks.into_iter().flat_map(|rack| first_few(self.targets[rack].iter().copied())).collect()]
    }

    fn helps(&self, desk: &Desk, block: &Block, source: NodeId, target: NodeId) -> bool {
        desk.guard.topology().spreads(block, source, target)
    }

    fn started(&mut self, desk: &Desk, order: &Move, _: &Block) {
        let queue = &mut self.targets[desk.guard.topology().rack(order.target) as usize];
        queue.retain(|&node| node != order.target);
        queue.push_back(order.target);
    }
}
