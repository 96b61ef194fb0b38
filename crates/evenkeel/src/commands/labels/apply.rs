//! `evenkeel labels apply`.

use anyhow::{Context, Result, bail, ensure};
use evenkeel_core::labels::{HostIndex, NodeWish, Scene, Steps, Suggestion, YarnState};
use evenkeel_core::quantity::quoted;
use evenkeel_core::{Coverage, Stored};
use evenkeel_mover::{ClusterError, Ending, ErrorKind, Report};

use super::change::{Change, Planned};
use crate::args::labels::ApplyArgs;
use crate::exit::{Exit, usage};
use crate::files::{self, MAX_INPUT_BYTES};
use crate::inputs::Inputs;
use crate::progress::Meter;
use crate::render::labels::{Outcome, Progress, Verb};
use crate::{output, signals};

const IN_MEMORY: &str = "The scheduler keeps its settings in memory, so a restart or a failover closes the \
                         labels to their queues until this runs again. Set \
                         yarn.scheduler.configuration.store.class to zk or leveldb.";

pub fn run(args: &ApplyArgs) -> Result<Exit> {
    let suggestion = suggestion(args)?;
    let mut inputs = Inputs::read(&args.change.common.cluster)?;
    inputs.settings.take_limits(&args.limits);
    let options = &mut inputs.settings.plan;
    options.ceiling = args.ceiling.unwrap_or(options.ceiling);
    options.move_only_copies |= args.move_only_copies;

    let mut change = Change::open(&inputs, &args.change)?;
    let notes = check_support(&change)?;
    let planner = |scene: &Scene| Steps::to_apply(&as_seen(&suggestion, args, scene.yarn), scene);
    let planned = change.plan(planner)?;
    let mut coverage = check_data(&mut change, &planned.steps)?;
    let (progress, report) = if args.change.dry_run {
        (Progress::Previewed, None)
    } else {
        prepare(&mut change, &planned, &coverage)?
    };
    if progress == Progress::Done && !planned.steps.hosts.is_empty() {
        // Moving data or waiting for an edit can take hours, so every check is made again.
        let latest = change.plan(planner).context("no node is mapped yet")?;
        ensure!(
            latest.steps.journal == latest.journal && latest.steps.add_labels.is_empty(),
            "the labels changed meanwhile, so no node is mapped yet; run this again"
        );
        change.map_hosts(&latest.steps)?;
    }
    if report.is_some() {
        coverage = change.session.coverage(&planned.steps.rules)?;
    }
    change.conclude(&Outcome {
        verb: Verb::Apply,
        progress,
        steps: &planned.steps,
        rules_change: planned.steps.rules != planned.rules,
        queues_in_file: planned.state.stored.is_none(),
        coverage: &coverage,
        report: report.as_ref(),
        notes: &notes,
    })
}

/// The file, with the flags on top.
fn suggestion(args: &ApplyArgs) -> Result<Suggestion> {
    let read = |path: &std::path::PathBuf| {
        Suggestion::from_json(&files::read_text(path, MAX_INPUT_BYTES)?)
            .with_context(|| path.display().to_string())
    };
    let mut suggestion = args.suggestion.as_ref().map(read).transpose()?.unwrap_or_default();
    let named = named_hosts(args);
    suggestion.nodes.retain(|node| named.find(&node.host).is_none());
    for (label, hosts) in &args.label {
        suggestion.labels.entry(label.clone()).or_default();
        let wish = |host: &String| NodeWish {
            host: host.clone(),
            label: Some(label.clone()),
            ..NodeWish::default()
        };
        suggestion.nodes.extend(hosts.iter().map(wish));
    }
    let labels = &mut suggestion.labels;
    for label in &args.exclusive {
        labels.entry(label.clone()).or_default().exclusive = Some(true);
    }
    for (label, shares) in &args.share {
        labels.entry(label.clone()).or_default().queues = shares.clone();
    }
    for (label, path) in &args.read_on {
        labels.entry(label.clone()).or_default().paths.insert(path.clone());
    }
    suggestion.queues = args.queues.clone().unwrap_or(suggestion.queues);
    suggestion.validate().map_err(usage)?;
    Ok(suggestion)
}

fn named_hosts(args: &ApplyArgs) -> HostIndex<'_> {
    HostIndex::new(args.label.iter().flat_map(|(_, hosts)| hosts).map(String::as_str))
}

/// A host that a flag names was chosen just now, so whatever label it has is no surprise.
fn as_seen(suggestion: &Suggestion, args: &ApplyArgs, yarn: &YarnState) -> Suggestion {
    let (mut suggestion, named) = (suggestion.clone(), named_hosts(args));
    yarn.note_labels(suggestion.nodes.iter_mut().filter(|node| named.find(&node.host).is_some()));
    suggestion
}

/// Returns notes for the user.
fn check_support(change: &Change) -> Result<Vec<String>> {
    change.yarn.queues()?;
    let Some(support) = change.yarn.label_support() else { return Ok(Vec::new()) };
    ensure!(
        support.enabled,
        "labels are switched off; set yarn.node-labels.enabled to true, name a folder in \
         yarn.node-labels.fs-store.root-dir, and restart the ResourceManager"
    );
    ensure!(
        support.centralized,
        "this cluster's labels come from its NodeManagers or a provider; set \
         yarn.node-labels.configuration-type to centralized, or label the nodes there"
    );
    Ok(support.queues_in_memory.then(|| IN_MEMORY.to_owned()).into_iter().collect())
}

fn check_data(change: &mut Change, steps: &Steps) -> Result<Vec<Coverage>> {
    if steps.rules.partitions.is_empty() {
        return Ok(Vec::new());
    }
    change.session.check_room(&steps.rules)?;
    let coverage = change.session.snapshot.scan.coverage.clone();
    if let Some(missing) = coverage.iter().find(|it| !it.exists && steps.paths.contains_key(&it.path)) {
        bail!("{} does not exist in HDFS; check its spelling, or create it", quoted(&missing.path));
    }
    Ok(coverage)
}

/// Every step but the last, which maps the nodes.
fn prepare(
    change: &mut Change,
    planned: &Planned,
    coverage: &[Coverage],
) -> Result<(Progress, Option<Report>)> {
    let steps = &planned.steps;
    if steps.journal != planned.journal {
        change.replace_journal(&planned.journal, &steps.journal)?;
    }
    match open_labels(change, planned) {
        Ok(true) => {}
        Ok(false) => return Ok((Progress::AwaitingEdit, None)),
        Err(error) => return Err(take_back(change, planned, error)),
    }
    change.save_rules(planned)?;
    let mut report = None;
    if coverage.iter().any(|path| path.blocks_outside > 0) {
        output::log("Bringing the data to its labels.");
        signals::catch()?;
        let moved = report.insert(change.session.bring_to_partitions(&mut Meter::new(false))?);
        // What no safe move can bring is no reason to hold the labels back for ever.
        if !matches!(moved.ending, Ending::Done | Ending::FellShort) && !steps.hosts.is_empty() {
            return Ok((Progress::AwaitingData, report));
        }
    }
    Ok((Progress::Done, report))
}

fn open_labels(change: &Change, planned: &Planned) -> Result<bool> {
    if !planned.steps.add_labels.is_empty() {
        output::log("Adding the labels.");
        change.yarn.add_labels(&planned.steps.add_labels)?;
    }
    change.set_queues(planned)
}

/// The scheduler takes all of its settings or none, so after a plain refusal only the new labels remain.
fn take_back(change: &mut Change, planned: &Planned, error: anyhow::Error) -> anyhow::Error {
    let kind = error.downcast_ref::<ClusterError>().map(|error| error.kind);
    let mut undo = || {
        let added = change.yarn.labels()?.into_keys().filter(|it| planned.steps.add_labels.contains_key(it));
        added.into_iter().try_for_each(|label| change.yarn.remove_label(&label))?;
        change.replace_journal(&planned.steps.journal, &planned.journal)
    };
    if matches!(kind, Some(ErrorKind::Configuration | ErrorKind::Denied)) && undo().is_ok() {
        return error.context("nothing was changed");
    }
    error.context("stopped part way; run this again, or `evenkeel labels revert`")
}
