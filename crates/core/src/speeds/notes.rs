//! What a measurement found and missed, in words for the user. Each cause is told once.

use std::collections::BTreeMap;

use super::timing::Timings;
use super::verdict::{Doubt, Verdict};
use crate::quantity::quoted;
use crate::{Fact, NodeId, Snapshot, Source, human, trusted};

const PROBE: &str = "Run `evenkeel probe` on the nodes.";
pub(super) const NO_TASKS: &str =
    "The job history tells no speeds: no node of this cluster ran three maps on its own data.";

pub(super) fn on_timings(
    snapshot: &Snapshot,
    timings: &Timings,
    verdicts: &BTreeMap<NodeId, Verdict>,
    found: &[(NodeId, Fact)],
) -> Vec<String> {
    let mut doubted: BTreeMap<Doubt, Vec<NodeId>> = BTreeMap::new();
    for (&id, verdict) in verdicts {
        if let Verdict::Doubted(doubt) = verdict {
            doubted.entry(*doubt).or_default().push(id);
        }
    }
    let on_doubt = |(doubt, ids): (Doubt, Vec<NodeId>)| {
        let nodes = named(snapshot, &ids);
        match doubt {
            Doubt::Silent => {
                let failure = timings.nodes[&ids[0]].failure.as_deref().unwrap_or_default();
                format!("{nodes} did not answer the timing: {failure}.")
            }
            Doubt::Empty => format!("{nodes} had no block large enough to time. {PROBE}"),
            Doubt::Busy => format!("{nodes} had other work during the timing. Measure at a quiet hour."),
            Doubt::Cached => format!("{nodes} held so little that reads may have come from memory. {PROBE}"),
            Doubt::Wrapped => format!("{nodes} sent without AES, so the timing was that of SASL. {PROBE}"),
            Doubt::Link => format!("On {nodes} the timing was that of a link, not of the disks. {PROBE}"),
            Doubt::Unsteady => {
                format!("The timings of {nodes} varied too much to use. Measure at a quiet hour.")
            }
            Doubt::OutOfTime => {
                format!("Time ran out before the turn of {nodes}. --measure-for allows more.")
            }
        }
    };
    let mut notes: Vec<String> = doubted.into_iter().map(on_doubt).collect();
    let bounded: Vec<NodeId> =
        found.iter().map(|&(id, _)| id).filter(|id| matches!(verdicts[id], Verdict::AtLeast(_))).collect();
    if !bounded.is_empty() {
        let nodes = named(snapshot, &bounded);
        notes.push(format!(
            "On {nodes} a link may have limited the timing, so the disks may be faster. {PROBE}"
        ));
    }
    notes
}

/// `snapshot` does not have the speeds in `found` yet.
pub(super) fn summary(snapshot: &Snapshot, found: &[(NodeId, Fact)]) -> String {
    let those = |source, what: &str| {
        let nodes = found.iter().filter(|(_, fact)| fact.source == source).count();
        (nodes > 0).then(|| format!("{what} {}", human::count(nodes as u64, "node")))
    };
    let parts = [
        those(Source::Measured, "measured on"),
        those(Source::Inferred, "taken from like machines for"),
        those(Source::History, "taken from the pace of past map tasks for"),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    if !parts.is_empty() {
        format!("Disk speeds are {}.", parts.join(", and "))
    } else if snapshot.nodes.iter().any(|node| trusted(node.hardware.disk_speed).is_some()) {
        "The measurement changes no disk speed: those that were known stand.".to_owned()
    } else {
        "The evidence is too weak to set disk speeds, so nodes with no other speed keep to equal percent."
            .to_owned()
    }
}

/// ``2 nodes (`dn1`, `dn2`)``.
fn named(snapshot: &Snapshot, ids: &[NodeId]) -> String {
    const MOST_SHOWN: usize = 5;
    let shown: Vec<String> = ids.iter().take(MOST_SHOWN).map(|&id| quoted(&snapshot.node(id).host)).collect();
    let more = if ids.len() > MOST_SHOWN { " and more" } else { "" };
    format!("{} ({}{more})", human::count(ids.len() as u64, "node"), shown.join(", "))
}
