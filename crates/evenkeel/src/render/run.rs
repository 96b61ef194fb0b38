//! The output of `balance` and `apply`.

use evenkeel_core::{Cause, Group, NodePlan, NodeState, Policy, Reason, Snapshot, human};
use evenkeel_mover::{Ending, Refusal, Report, Tally};
use serde::Serialize;

use super::usage::Against;
use super::{MODELLED, Page, View, plan};

pub fn page(view: &View, report: &Report, modelled: bool) -> Page {
    let mut page = Page::default();
    view.heading(&mut page, &report.before);
    nodes(&mut page, view, report);
    if matches!(report.ending, Ending::FellShort | Ending::Failed(_)) {
        refusals(&mut page, &report.tally);
    }
    page.prose(&format!("{} {}", verdict(&report.ending), plan::standing(&report.after)));
    page.prose(&work(report, modelled));
    if modelled {
        page.prose(MODELLED);
    }
    page.notes(notes(report, view.snapshot));
    page
}

pub fn nodes(page: &mut Page, view: &View, report: &Report) {
    view.usage(page, &report.before, Against::Result(&report.after));
    view.reasons(page, pairs(report).map(|(before, after)| (after, reasons(&report.ending, before, after))));
}

pub fn verdict(ending: &Ending) -> &'static str {
    match ending {
        Ending::Done => "Done.",
        Ending::FellShort => "Fell short.",
        Ending::ByteLimit => "Stopped at the limit on bytes.",
        Ending::TimeLimit => "Stopped at the limit on time.",
        Ending::Interrupted => "Interrupted; run it again to go on.",
        Ending::Failed(_) => "Failed part way.",
    }
}

pub fn ending_name(ending: &Ending) -> &'static str {
    match ending {
        Ending::Done => "done",
        Ending::FellShort => "fell_short",
        Ending::ByteLimit => "byte_limit",
        Ending::TimeLimit => "time_limit",
        Ending::Interrupted => "interrupted",
        Ending::Failed(_) => "failed",
    }
}

pub fn error_of(ending: &Ending) -> Option<&str> {
    if let Ending::Failed(error) = ending { Some(&error.message) } else { None }
}

fn work(report: &Report, modelled: bool) -> String {
    if report.tally.moves == 0 {
        return "Nothing was moved.".to_owned();
    }
    format!(
        "Moved {} ({}) in {}{}; the plan was {} in {}.",
        human::bytes(report.tally.bytes_moved),
        human::count(report.tally.moves, "block"),
        human::duration(report.elapsed.as_secs_f64()),
        if modelled { ", modelled" } else { "" },
        human::bytes(report.before.bytes_to_move),
        human::duration(report.before.estimated_seconds),
    )
}

pub fn why_refused(cause: Refusal) -> &'static str {
    match cause {
        Refusal::TargetBusy => "the target was busy",
        Refusal::ProxyBusy => "the sender was busy",
        Refusal::Pinned => "the replica is pinned",
        Refusal::NoSpace => "the target had no space",
        Refusal::Outdated => "the block had changed",
        Refusal::TargetUnreachable => "the target could not be reached",
        Refusal::ProxyFailed => "the replica could not be read",
        Refusal::Denied => "access was denied",
        Refusal::Other => "of another error",
    }
}

/// What the DataNodes would not do.
pub fn refusals(page: &mut Page, tally: &Tally) {
    for (&cause, refusals) in &tally.refusals {
        let why = why_refused(cause);
        let moves = human::count(refusals.count, "move");
        page.item(&format!("{moves} refused because {why}; the last: {}", refusals.example));
    }
    if tally.unanswered > 0 {
        page.item(&format!(
            "{} never answered; those blocks were left alone",
            human::count(tally.unanswered, "move")
        ));
    }
    if tally.pinned_bytes > 0 {
        page.item(&format!("{} of replicas are pinned, and cannot move", human::bytes(tally.pinned_bytes)));
    }
    page.gap();
}

/// Each node before and after. One that joined during the run is the same in both.
fn pairs(report: &Report) -> impl Iterator<Item = (&NodePlan, &NodePlan)> {
    report
        .after
        .nodes
        .iter()
        .enumerate()
        .map(|(at, after)| (report.before.nodes.get(at).unwrap_or(after), after))
}

/// The last plan's reasons speak of a further run. These speak of the one that has ended.
fn reasons(ending: &Ending, before: &NodePlan, after: &NodePlan) -> Vec<Reason> {
    let still_holds = |reason: &Reason| match reason.cause {
        Cause::InBand => before.used_bytes == after.used_bytes,
        Cause::AboveCeiling | Cause::ByteLimit => false,
        _ => true,
    };
    let mut reasons: Vec<Reason> = after.reasons.iter().copied().filter(still_holds).collect();
    let short = after.shares.iter().map(|share| share.excess() + share.deficit()).sum();
    if *ending == Ending::ByteLimit && short > 0 && !reasons.iter().any(|reason| reason.cause.is_shortfall())
    {
        reasons.push(Reason { cause: Cause::ByteLimit, bytes: short });
    }
    reasons
}

/// The first look has what the input lacked, and the last plan what is still held back.
fn notes<'a>(report: &'a Report, first: &'a Snapshot) -> Vec<&'a String> {
    let later = report.after.notes.iter().filter(|note| !first.notes.contains(note));
    first.notes.iter().chain(later).collect()
}

#[derive(Serialize)]
pub struct Document<'a> {
    modelled: bool,
    ending: &'static str,
    error: Option<&'a str>,
    cluster_id: &'a str,
    policy: Policy,
    bytes_to_move: u64,
    bytes_moved: u64,
    seconds: f64,
    estimated_seconds: f64,
    tally: &'a Tally,
    nodes: Vec<NodeResult<'a>>,
    notes: Vec<&'a String>,
}

#[derive(Serialize)]
struct NodeResult<'a> {
    host: &'a str,
    uuid: &'a str,
    rack: &'a str,
    state: NodeState,
    capacity_bytes: u64,
    before_bytes: u64,
    planned_bytes: u64,
    after_bytes: u64,
    target_bytes: u64,
    group_before: Option<Group>,
    group_after: Option<Group>,
    reasons: Vec<Reason>,
}

pub fn document<'a>(report: &'a Report, first: &'a Snapshot, modelled: bool) -> Document<'a> {
    let nodes = pairs(report).map(|(before, after)| NodeResult {
        host: &after.host,
        uuid: &after.uuid,
        rack: &after.rack,
        state: after.state,
        capacity_bytes: after.capacity_bytes,
        before_bytes: before.used_bytes,
        planned_bytes: before.planned_bytes,
        after_bytes: after.used_bytes,
        target_bytes: after.target_bytes,
        group_before: before.group,
        group_after: after.group,
        reasons: reasons(&report.ending, before, after),
    });
    Document {
        modelled,
        ending: ending_name(&report.ending),
        error: error_of(&report.ending),
        cluster_id: &report.before.cluster_id,
        policy: report.before.options.policy,
        bytes_to_move: report.before.bytes_to_move,
        bytes_moved: report.tally.bytes_moved,
        seconds: report.elapsed.as_secs_f64(),
        estimated_seconds: report.before.estimated_seconds,
        tally: &report.tally,
        nodes: nodes.collect(),
        notes: notes(report, first),
    }
}
