//! `evenkeel publish`, and the same work for the service.

use std::time::Duration;

use anyhow::{Result, ensure};
use evenkeel_core::weights::{Intake, Weights};
use evenkeel_core::{DataOptions, Plan, Snapshot, Stored, human};
use evenkeel_mover::{Cluster, ClusterError};
use jiff::Timestamp;
use serde_json::json;

use crate::args::publish::PublishArgs;
use crate::exit::{Exit, usage};
use crate::inputs::Inputs;
use crate::output;
use crate::render::table::{Column, Table};
use crate::render::{Page, View, some_of};
use crate::session::Session;

const VALID_FOR: Duration = Duration::from_secs(7 * 86_400);
const PLACEMENT_KEY: &str = "dfs.block.replicator.classname";
/// A share that the rules move by less than this part of itself is not worth a note.
const NOTABLE_MISS: f64 = 0.1;
const MOST_NAMES: usize = 8;

pub fn run(args: &PublishArgs) -> Result<Exit> {
    let mut inputs = Inputs::read(&args.cluster)?;
    if inputs.is_modelled() && !args.dry_run {
        return Err(usage(
            "a saved cluster has no NameNode to publish to; name a live one, or add --dry-run",
        ));
    }
    if args.remove {
        inputs.source.open(&inputs.settings)?.set_record(Weights::RECORD, None)?;
        match args.output.json {
            true => output::json(&json!({ "published": false, "removed": true }))?,
            false => output::line("No weights are published now, so new blocks are placed by default."),
        }
        return Ok(Exit::Done);
    }
    let options = &mut inputs.settings.plan;
    options.policy = args.policy.unwrap_or(options.policy);
    options.ceiling = args.ceiling.unwrap_or(options.ceiling);
    // New blocks belong to no path yet.
    options.data = DataOptions::default();
    let mut session = Session::open(&inputs)?;
    session.sample_connections()?;
    let plan = Plan::new(&session.snapshot, &inputs.settings.plan);
    let (weights, intakes) =
        Weights::of(&session.snapshot, &plan, after(args.valid_for.unwrap_or(VALID_FOR)));
    ensure!(!intakes.is_empty(), "no DataNode is in service with room to spare; see `evenkeel status`");
    if !args.dry_run {
        session.cluster()?.0.set_record(Weights::RECORD, Some(&weights.to_json()))?;
    }

    let view = View::of(&session.snapshot, args.output.all);
    let mut notes = plan.notes.clone();
    notes.extend(note_on_misses(&view, &plan, &intakes));
    if !inputs.is_modelled() && inputs.source.hadoop.get(PLACEMENT_KEY).as_deref() != Some(Weights::PLUGIN) {
        notes.push(format!(
            "The weights count only in a NameNode whose {PLACEMENT_KEY} is {}.",
            Weights::PLUGIN
        ));
    }
    if args.output.json {
        output::json(&json!({
            "published": !args.dry_run,
            "expires_at": weights.expires_at,
            "policy": plan.options.policy,
            "replication": session.snapshot.replication,
            "nodes": intakes,
            "notes": notes,
        }))?;
    } else {
        let mut page = shares(&view, &plan, &intakes);
        page.prose(&match args.dry_run {
            true => "Nothing was published.".to_owned(),
            false => {
                format!("Published. The weights hold until {}.", weights.expires_at.strftime("%F %T UTC"))
            }
        });
        page.notes(&notes);
        output::page(&page)?;
    }
    Ok(Exit::Done)
}

/// Publishes the plan's weights, unless those in the cluster are much the same and have half their life left.
/// Says whether it wrote. Needs no lock.
pub fn keep_current(
    cluster: &mut dyn Cluster,
    snapshot: &Snapshot,
    plan: &Plan,
) -> Result<bool, ClusterError> {
    let (weights, intakes) = Weights::of(snapshot, plan, after(VALID_FOR));
    // Whatever cannot be read is written anew, and a fault that lasts shows there.
    let old = cluster.record(Weights::RECORD).ok().flatten().and_then(|text| Weights::from_json(&text).ok());
    if intakes.is_empty()
        || old.is_some_and(|old| old.expires_at > after(VALID_FOR / 2) && old.resemble(&weights))
    {
        return Ok(false);
    }
    cluster.set_record(Weights::RECORD, Some(&weights.to_json())).map(|()| true)
}

fn after(time: Duration) -> Timestamp {
    Timestamp::now().checked_add(time).unwrap_or(Timestamp::MAX)
}

fn shares(view: &View, plan: &Plan, intakes: &[Intake]) -> Page {
    let mut page = Page::default();
    view.heading(&mut page, plan);
    let mut is_shown = vec![false; plan.nodes.len()];
    view.shown(plan).into_iter().for_each(|at| is_shown[at] = true);
    let percent = |share: f64| format!("{:.1$}%", 100.0 * share, if share < 0.01 { 3 } else { 1 });
    let mut table = Table::new(&[
        Column::Left("Node"),
        Column::Left("Storage"),
        Column::Right("Target share"),
        Column::Right("Expected share"),
    ]);
    for intake in intakes.iter().filter(|intake| is_shown[intake.node.index()]) {
        table.row(vec![
            view.name(&plan.nodes[intake.node.index()]).to_owned(),
            intake.storage.to_string(),
            percent(intake.target_share),
            intake.expected_share.map_or("-".to_owned(), percent),
        ]);
    }
    table.write(&mut page);
    if is_shown.contains(&false) {
        page.prose("--all shows every node.");
    }
    page.gap();
    page.prose(&format!(
        "Shares are of new data. Expected shares are worked out for blocks of {}, written from outside the \
         cluster. Nodes that are full or out of service have none.",
        human::count(view.snapshot.replication.into(), "replica")
    ));
    page
}

fn note_on_misses(view: &View, plan: &Plan, intakes: &[Intake]) -> Option<String> {
    let falls_short =
        |it: &&Intake| it.expected_share.is_some_and(|share| share < it.target_share * (1.0 - NOTABLE_MISS));
    let names: Vec<&str> =
        intakes.iter().filter(falls_short).map(|it| view.name(&plan.nodes[it.node.index()])).collect();
    (!names.is_empty()).then(|| {
        format!(
            "Hadoop's replica and rack rules keep these nodes under their shares: {}.",
            some_of(&names, MOST_NAMES)
        )
    })
}

#[cfg(test)]
mod tests {
    use evenkeel_core::{Node, PlanOptions};
    use evenkeel_sim::ModelCluster;

    use super::*;

    #[test]
    fn the_service_writes_only_when_it_matters() -> Result<()> {
        let node = |at: u64| Node::with_disk(&format!("n{at}"), "/r", at << 40, 0);
        let mut snapshot = Snapshot::of((1..6).map(node).collect());
        let mut cluster = ModelCluster::new(&snapshot, 1);
        let writes = |cluster: &mut ModelCluster, snapshot: &Snapshot| {
            keep_current(cluster, snapshot, &Plan::new(snapshot, &PlanOptions::default()))
        };
        assert_eq!([writes(&mut cluster, &snapshot)?, writes(&mut cluster, &snapshot)?], [true, false]);
        snapshot.nodes.push(node(6));
        assert_eq!([writes(&mut cluster, &snapshot)?, writes(&mut cluster, &snapshot)?], [true, false]);
        let current = Weights::from_json(&cluster.record(Weights::RECORD)?.unwrap_or_default())?;
        for text in ["{".to_owned(), Weights { expires_at: after(VALID_FOR / 3), ..current }.to_json()] {
            cluster.set_record(Weights::RECORD, Some(&text))?;
            assert!(writes(&mut cluster, &snapshot)?);
        }
        Ok(())
    }
}
