//! From all the evidence to each node's disk speed, or to none.

use std::collections::BTreeMap;

use super::classes::{Class, agreed, classes_by_kind, join_close};
use super::estimate::{Estimate, apart, median};
use super::kinds::kinds;
use super::notes;
use super::tasks::{paces, throughputs};
use super::timing::Timings;
use super::verdict::{Doubt, Verdict, verdicts};
use crate::history::JobRecord;
use crate::{Fact, NodeId, Snapshot, Source, trusted};

/// Like machines share a speed unless theirs differ by this ratio, or by more where samples are noisy.
const TIMED_REACH: f64 = 1.2;
const HISTORY_REACH: f64 = 1.5;
/// Timings are not used at all if their noise would hide a ratio this large.
const TOO_NOISY: f64 = 2.5;
/// A speed within this ratio of the one that was measured before leaves that one standing.
const UNCHANGED: f64 = 1.15;

/// Something that tells fast nodes from slow ones, on a scale of its own.
type Hint = BTreeMap<NodeId, f64>;

/// Sets the disk speeds that the evidence supports, and adds notes on the rest. Typed and probed ones stand.
pub fn weigh(snapshot: &mut Snapshot, timings: Option<&Timings>, jobs: &[JobRecord]) {
    let kinds = kinds(&snapshot.nodes);
    let (tasks, paces) = (throughputs(&snapshot.nodes, jobs), paces(&snapshot.nodes, jobs));
    if tasks.is_empty() && !jobs.is_empty() {
        snapshot.notes.push(notes::NO_TASKS.to_owned());
    }
    let mut found = Vec::new();
    if let Some(timings) = timings {
        let mut verdicts = verdicts(snapshot, &kinds, timings);
        let (mut classes, reach) = timed_classes(&kinds, &mut verdicts);
        settle(&mut classes, reach, snapshot, Source::Measured);
        found = facts(snapshot, &kinds, &classes, Source::Measured, &[&paces, &timings.read_rates]);
        let notes = notes::on_timings(snapshot, timings, &verdicts, &found);
        snapshot.notes.extend(notes);
    }
    // Tasks' speeds are on another scale than disks', so the two are never mixed.
    let is_of_disks = |fact: Option<Fact>| fact.is_some_and(|fact| fact.source > Source::History);
    if found.is_empty()
        && !snapshot.nodes.iter().any(|node| is_of_disks(node.hardware.disk_speed))
        && let Some(reach) = reach(tasks.values().copied(), HISTORY_REACH)
    {
        let mut classes = classes_by_kind(&kinds, reach, |id| tasks.get(&id).copied());
        settle(&mut classes, reach, snapshot, Source::History);
        if slower_tasks_confirm(&classes, &paces) {
            found = facts(snapshot, &kinds, &classes, Source::History, &[]);
        }
    }
    let summary = notes::summary(snapshot, &found);
    snapshot.notes.push(summary);
    if !found.is_empty() {
        for node in &mut snapshot.nodes {
            node.hardware.disk_speed.take_if(|fact| fact.source <= Source::History);
        }
    }
    for (id, fact) in found {
        snapshot.nodes[id.index()].hardware.disk_speed = Some(fact);
    }
}

/// Whether some nodes are slower, and their single tasks are too. A node that holds little has a low
/// throughput for that alone, and tasks that all run alike say nothing of the disks.
fn slower_tasks_confirm(by_kind: &[Vec<Class>], paces: &Hint) -> bool {
    let classes = || by_kind.iter().flatten();
    let pace =
        |class: &Class| median(class.members.iter().filter_map(|id| paces.get(id).copied())).unwrap_or(0.0);
    classes().max_by(|a, b| a.value.total_cmp(&b.value)).is_some_and(|fastest| {
        let (mut slower, bar) =
            (classes().filter(|it| it.value < fastest.value).peekable(), pace(fastest) / TIMED_REACH);
        slower.peek().is_some() && slower.all(|class| pace(class) < bar)
    })
}

/// How far apart two figures must be to differ. `None` if there are none.
fn reach(estimates: impl Iterator<Item = Estimate>, least: f64) -> Option<f64> {
    let spread = median(estimates.map(Estimate::spread))?;
    Some(spread.powi(3).max(least))
}

/// The classes of each kind, and their reach. A verdict that founds none is changed to the reason why.
fn timed_classes(kinds: &[Vec<NodeId>], verdicts: &mut BTreeMap<NodeId, Verdict>) -> (Vec<Vec<Class>>, f64) {
    let timed =
        |verdict: &Verdict| if let Verdict::Timed { speed, .. } = verdict { Some(*speed) } else { None };
    let reach = reach(verdicts.values().filter_map(timed), TIMED_REACH).filter(|&reach| reach <= TOO_NOISY);
    let fastest = verdicts.values().filter_map(timed).map(|speed| speed.middle).fold(0.0, f64::max);
    for verdict in verdicts.values_mut() {
        match (*verdict, reach) {
            (Verdict::Timed { .. }, None) => *verdict = Verdict::Doubted(Doubt::Unsteady),
            // A lower bound is of use only for a node that it shows to be among the fastest.
            (Verdict::AtLeast(speed), _) if reach.is_none_or(|reach| speed.middle * reach < fastest) => {
                *verdict = Verdict::Doubted(Doubt::Link);
            }
            _ => {}
        }
    }
    let reach = reach.unwrap_or(TIMED_REACH);
    let mut by_kind = classes_by_kind(kinds, reach, |id| match verdicts[&id] {
        Verdict::Timed { speed, in_use: false } | Verdict::AtLeast(speed) => Some(speed),
        _ => None,
    });
    let in_use = classes_by_kind(kinds, reach, |id| match verdicts[&id] {
        Verdict::Timed { speed, in_use: true } => Some(speed),
        _ => None,
    });
    // Other work only slows a node, so one in use can show that it is faster than its like, but not slower.
    for (classes, in_use) in by_kind.iter_mut().zip(in_use) {
        for class in in_use.into_iter().rev() {
            if classes.last().is_none_or(|fastest| class.value > fastest.value * reach) {
                classes.push(class);
            } else if let Some(like) = classes.iter_mut().rfind(|it| apart(it.value, class.value) <= reach) {
                like.members.extend(class.members);
            } else {
                verdicts.extend(class.members.into_iter().map(|id| (id, Verdict::Doubted(Doubt::Busy))));
            }
        }
    }
    (by_kind, reach)
}

/// Keeps the speeds that have hardly changed since the last measurement, and joins those that hardly differ.
fn settle(by_kind: &mut [Vec<Class>], reach: f64, snapshot: &Snapshot, source: Source) {
    let earlier = |id: &NodeId| snapshot.node(*id).hardware.disk_speed.filter(|fact| fact.source == source);
    for class in by_kind.iter_mut().flatten() {
        let before = median(class.members.iter().filter_map(earlier).map(|fact| fact.value));
        class.value = before.filter(|&before| apart(before, class.value) <= UNCHANGED).unwrap_or(class.value);
    }
    join_close(by_kind, reach);
}

/// The speeds to set. There are none unless they leave at least half of the nodes with one.
fn facts(
    snapshot: &Snapshot,
    kinds: &[Vec<NodeId>],
    by_kind: &[Vec<Class>],
    source: Source,
    hints: &[&Hint],
) -> Vec<(NodeId, Fact)> {
    let earlier = |id: NodeId| snapshot.node(id).hardware.disk_speed;
    let mut found = BTreeMap::new();
    for (kind, classes) in kinds.iter().zip(by_kind) {
        for &Class { value, ref members } in classes {
            found.extend(members.iter().map(|&id| (id, Fact { value, source })));
        }
        let like = Likeness::of(classes, hints);
        for &id in kind {
            // What a node showed before counts for more than what its like show now.
            let differed = |value| {
                earlier(id).is_some_and(|it| it.source == source && apart(it.value, value) > TIMED_REACH)
            };
            if let Some(value) = like.speed(id).filter(|&value| !differed(value)) {
                found.entry(id).or_insert(Fact { value, source: source.min(Source::Inferred) });
            }
        }
    }
    let all = || kinds.iter().flatten();
    let known = all().filter(|&&id| found.contains_key(&id) || trusted(earlier(id)).is_some()).count();
    let may_change =
        |&(id, _): &(NodeId, Fact)| earlier(id).is_none_or(|fact| fact.source <= Source::Measured);
    found.into_iter().filter(may_change).filter(|_| 2 * known >= all().count()).collect()
}

/// Which class of its kind a node without a figure belongs to.
struct Likeness<'a> {
    agreed: Option<f64>,
    /// For each hint that all the classes have: each class's usual hint, and its speed.
    hinted: Vec<(&'a Hint, Vec<(f64, f64)>)>,
}

impl<'a> Likeness<'a> {
    fn of(classes: &[Class], hints: &[&'a Hint]) -> Self {
        let usual = |hint: &Hint, class: &Class| {
            Some((median(class.members.iter().filter_map(|id| hint.get(id).copied()))?, class.value))
        };
        let hinted =
            |&hint: &&'a Hint| Some((hint, classes.iter().map(|it| usual(hint, it)).collect::<Option<_>>()?));
        Self { agreed: agreed(classes), hinted: hints.iter().filter_map(hinted).collect() }
    }

    /// A hint counts only if it is near that of one class and far from all the others'.
    fn speed(&self, id: NodeId) -> Option<f64> {
        let by_hint = self.hinted.iter().find_map(|(hint, classes)| {
            let own = *hint.get(&id)?;
            let mut near = classes.iter().filter(|&&(usual, _)| apart(usual, own) < HISTORY_REACH);
            let &(usual, speed) = near.next().filter(|_| near.next().is_none())?;
            (apart(usual, own) <= TIMED_REACH).then_some(speed)
        });
        by_hint.or(self.agreed)
    }
}
