//! Balancing: plan, move, check the result against the NameNode, and go on if it falls short.

mod board;
mod choice;
mod labelled;
mod pass;
mod queue;
mod stock;
mod supply;
mod worth;

use std::time::Duration;

use evenkeel_core::{Cause, DataOptions, NodeId, Plan, PlanOptions, PoolId, Reason, Snapshot};

use self::labelled::Bringing;
use self::pass::Pass;
use crate::engine::Engine;
use crate::ledger::SETTLING;
use crate::settle::Expected;
use crate::{Cluster, ClusterError, Ending, ErrorKind, Observer, RunSettings, Tally};

/// Each pass after the first aims this much further inside the bands, up to half way.
const MARGIN_PER_PASS: f64 = 0.05;
/// A cluster that drifts as fast as it is balanced would keep a run going for ever.
const MOST_PASSES_WITHOUT_GAIN: u32 = 5;

/// Makes the plan for a snapshot, aiming this part of the tolerance inside the bands.
pub type Planner<'a> = dyn FnMut(&mut Snapshot, f64) -> Result<Plan, ClusterError> + 'a;

#[derive(Clone, Debug)]
pub struct Report {
    pub ending: Ending,
    pub tally: Tally,
    pub elapsed: Duration,
    /// The plan that the run began with.
    pub before: Plan,
    /// The plan that the NameNode's last figures give, with the reason for each node left short.
    pub after: Plan,
}

/// An error means that nothing was moved. A run that fails later says so in its report.
pub fn balance(
    cluster: &mut dyn Cluster,
    options: &PlanOptions,
    planner: &mut Planner,
    settings: &RunSettings,
    observer: &mut dyn Observer,
) -> Result<Report, ClusterError> {
    let (engine, pools) =
        Engine::begin(cluster, observer, settings, |snapshot| match options.pool_ids(snapshot) {
            pools if pools.is_empty() => {
                let known: Vec<&str> = snapshot.pools.iter().map(|pool| pool.id.as_str()).collect();
                Err(ClusterError::new(
                    ErrorKind::NotFound,
                    format!("no such block pool; choose from {}", known.join(", ")),
                ))
            }
            pools => Ok(pools),
        })?;
    let mut run = Run { engine, pools, planner, data: &options.data };
    let (mut plan, mut snapshot) = run.plan(0.0)?;
    let before = plan.clone();
    let (mut passes, mut idle, mut without_gain, mut nearest) = (0, 0, 0, u64::MAX);
    let mut unlisted = Vec::new();
    run.announce(&plan);
    while plan.label_bytes > 0 && idle < 2 && run.engine.desk.stop.is_none() {
        let moves_before = run.begin_pass(&snapshot)?;
        let mut work = Bringing::work(&mut run.engine.desk, &plan, &run.pools);
        run.engine.drive(&mut work);
        idle = if run.engine.desk.tally.moves > moves_before { 0 } else { idle + 1 };
        // Blocks that were passed over while they settled are worth one more look.
        if idle == 1 {
            run.engine.pause(SETTLING);
        }
        run.engine.settle();
        (plan, snapshot) = run.plan(0.0)?;
    }
    idle = 0;
    while plan.bytes_to_move > plan.label_bytes && run.engine.desk.stop.is_none() {
        let (moves_before, margin) = (run.begin_pass(&snapshot)?, margin(passes));
        let mut pass =
            Pass::new(&mut run.engine.desk, &plan, snapshot.makeup, &run.pools, run.planner, margin);
        run.engine.drive(&mut pass);
        let had_to_wait = pass.met_unsettled();
        unlisted = pass.unlisted();
        passes += 1;

        let moved = run.engine.desk.tally.moves > moves_before;
        idle = if moved { 0 } else { idle + 1 };
        // Blocks that were passed over while they settled are worth one more look.
        let gives_up = settings.idle_passes.is_some_and(|most| idle >= most + u32::from(had_to_wait));
        if !moved && !gives_up {
            run.engine.pause(SETTLING);
        }
        let rounds = run.engine.desk.watch.rounds;
        run.engine.settle();
        (plan, snapshot) = run.plan(self::margin(passes))?;
        // Block reports give the NameNode more to list.
        let gives_up = gives_up && run.engine.desk.watch.rounds == rounds;
        without_gain = if plan.distance() < nearest || !moved { 0 } else { without_gain + 1 };
        nearest = nearest.min(plan.distance());
        if gives_up || without_gain >= MOST_PASSES_WITHOUT_GAIN {
            break;
        }
        if !plan.is_empty() {
            run.announce(&plan);
        }
    }
    run.finish(before, plan, &unlisted)
}

fn margin(passes: u32) -> f64 {
    (f64::from(passes) * MARGIN_PER_PASS).min(0.5)
}

struct Run<'a, 'p> {
    engine: Engine<'a>,
    pools: Vec<PoolId>,
    data: &'a DataOptions,
    planner: &'a mut Planner<'p>,
}

impl Run<'_, '_> {
    /// Plans on the latest snapshot, with a fresh survey unless the run is stopping.
    fn plan(&mut self, margin: f64) -> Result<(Plan, Snapshot), ClusterError> {
        let mut snapshot = self.engine.surveyed(&self.pools, self.data);
        let plan = (self.planner)(&mut snapshot, margin)?;
        snapshot.survey = Default::default();
        Ok((plan, snapshot))
    }

    /// Gives the moves made so far.
    fn begin_pass(&mut self, snapshot: &Snapshot) -> Result<u64, ClusterError> {
        self.engine.start_pacing(snapshot, &self.pools)?;
        let desk = &mut self.engine.desk;
        desk.expected = Expected::starting_from(&desk.snapshot);
        desk.traffic.retry_full_disks(desk.cluster.now());
        Ok(desk.tally.moves)
    }

    /// Shows the plan, unless the run must stop instead.
    fn announce(&mut self, plan: &Plan) {
        if !plan.is_empty() {
            self.engine.refuse_upgrade();
        }
        let desk = &mut self.engine.desk;
        if desk.stop.is_none() {
            desk.observer.planned(plan, &desk.tally);
        }
    }

    fn finish(mut self, before: Plan, mut after: Plan, unlisted: &[NodeId]) -> Result<Report, ClusterError> {
        let desk = &mut self.engine.desk;
        let is_deferred =
            after.nodes.iter().flat_map(|node| &node.reasons).any(|reason| reason.cause == Cause::Deferred);
        let is_outside = self.data.paths.is_empty()
            && desk.snapshot.scan.coverage.iter().any(|path| path.blocks_outside > 0);
        let ending = match desk.stop.take() {
            Some(Ending::Failed(error)) if desk.tally.moves == 0 => return Err(error),
            Some(Ending::ByteLimit | Ending::TimeLimit) | None
                if after.distance() == 0 && !is_deferred && !is_outside =>
            {
                Ending::Done
            }
            Some(ending) => ending,
            None if desk.settings.max_bytes == Some(0) => Ending::ByteLimit,
            None => Ending::FellShort,
        };
        if ending == Ending::FellShort {
            // The planner explains what the rules forbid. Only the run knows what the nodes refused.
            for (at, node) in after.nodes.iter_mut().enumerate() {
                let short: u64 = node.shares.iter().map(|share| share.excess() + share.deficit()).sum();
                let id = NodeId::at(at);
                let is_explained = node.reasons.iter().any(|reason| reason.cause.is_shortfall());
                let reason = match (desk.traffic.retired(id), desk.pinned_bytes.get(&id)) {
                    _ if short == 0 => continue,
                    (Some(cause), _) => Reason { cause, bytes: short },
                    (None, Some(&bytes)) => Reason { cause: Cause::Pinned, bytes },
                    _ if is_explained => continue,
                    _ if unlisted.contains(&id) => Reason { cause: Cause::NoBlocksListed, bytes: short },
                    _ => Reason { cause: Cause::NoMoveLeft, bytes: short },
                };
                node.reasons.push(reason);
            }
        }
        Ok(Report {
            ending,
            tally: std::mem::take(&mut desk.tally),
            elapsed: desk.now() - desk.began,
            before,
            after,
        })
    }
}
