//! Every DataNode seen so far, each under an id that never changes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use evenkeel_core::{Node, NodeId, NodeState};
use rustc_hash::FxHashMap;

use super::merge::Merged;
use super::probe::Facts;
use crate::proto::DatanodeId;

const RETRY_PROBE_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Directory {
    entries: Vec<Entry>,
    ids: FxHashMap<String, NodeId>,
    /// How many nodes the caller has seen in a snapshot.
    shown: usize,
}

pub struct Entry {
    identity: Arc<DatanodeId>,
    pub node: Node,
    /// `None` until the first probe ends.
    pub facts: Option<Facts>,
    last_block_report: u64,
    probing: bool,
    next_probe: Option<Instant>,
}

pub struct DueProbe {
    pub id: NodeId,
    pub identity: Arc<DatanodeId>,
    pub first: bool,
}

impl Directory {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn identity(&self, id: NodeId) -> Option<Arc<DatanodeId>> {
        Some(self.entries.get(id.index())?.identity.clone())
    }

    pub fn shown(&self, uuid: &str) -> Option<NodeId> {
        self.ids.get(uuid).copied().filter(|id| id.index() < self.shown)
    }

    pub fn mark_shown(&mut self, nodes: usize) {
        self.shown = self.shown.max(nodes);
    }

    /// A node that is no longer reported stays, as dead.
    pub fn update(&mut self, reported: Vec<Merged>) {
        let mut gone = vec![true; self.entries.len()];
        for Merged { identity, node, last_block_report, .. } in reported {
            let next_probe = Some(Instant::now());
            let Some(id) = self.ids.get(&node.uuid) else {
                self.ids.insert(node.uuid.clone(), NodeId::at(self.entries.len()));
                let identity = Arc::new(identity);
                self.entries.push(Entry {
                    identity,
                    node,
                    facts: None,
                    last_block_report,
                    probing: false,
                    next_probe,
                });
                continue;
            };
            gone[id.index()] = false;
            let entry = &mut self.entries[id.index()];
            if *entry.identity != identity || entry.last_block_report != last_block_report || !entry.is_up() {
                entry.identity = Arc::new(identity);
                entry.last_block_report = last_block_report;
                entry.next_probe = next_probe;
            }
            entry.node = node;
        }
        for (entry, _) in self.entries.iter_mut().zip(gone).filter(|(_, gone)| *gone) {
            entry.node.state = NodeState::Dead;
        }
    }

    /// Marks the probes as under way, so each must end in [`record`](Self::record).
    pub fn start_probes(&mut self) -> Vec<DueProbe> {
        let now = Instant::now();
        let entries = self.entries.iter_mut().enumerate();
        let due =
            entries.filter(|(_, it)| it.is_up() && !it.probing && it.next_probe.is_some_and(|at| at <= now));
        due.map(|(index, entry)| {
            (entry.probing, entry.next_probe) = (true, None);
            DueProbe { id: NodeId::at(index), identity: entry.identity.clone(), first: entry.facts.is_none() }
        })
        .collect()
    }

    /// The nodes that are up and last showed another limit.
    pub fn without_limit(&self, limit: u64) -> Vec<(NodeId, Arc<DatanodeId>)> {
        let differs = |facts: &Facts| facts.balance_limit.is_some_and(|shown| shown != limit);
        let entries = self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_up() && it.facts.as_ref().is_some_and(differs));
        entries.map(|(index, entry)| (NodeId::at(index), entry.identity.clone())).collect()
    }

    pub fn record_limit(&mut self, id: NodeId, limit: u64) {
        self.entries[id.index()].facts.iter_mut().for_each(|facts| facts.balance_limit = Some(limit));
    }

    pub fn record(&mut self, id: NodeId, mut facts: Facts) {
        let entry = &mut self.entries[id.index()];
        entry.probing = false;
        if facts.worth_retrying {
            entry.next_probe.get_or_insert(Instant::now() + RETRY_PROBE_AFTER);
        }
        if let Some(earlier) = &entry.facts {
            facts.fill_from(earlier);
        }
        entry.facts = Some(facts);
    }
}

impl Entry {
    /// Whether the node can be expected to answer.
    pub fn is_up(&self) -> bool {
        matches!(self.node.state, NodeState::InService | NodeState::Decommissioning)
    }
}
