//! Which nodes a run is about, and which may give or take.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Node, Snapshot};

/// Hosts or addresses, each alone or with its transfer port.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeList(BTreeSet<String>);

impl<S: AsRef<str>> FromIterator<S> for NodeList {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        Self(
            names
                .into_iter()
                .map(|name| name.as_ref().trim().to_lowercase())
                .filter(|name| !name.is_empty())
                .collect(),
        )
    }
}

impl NodeList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn has(&self, node: &Node) -> bool {
        !self.is_empty() && node.names().any(|name| self.0.contains(&name))
    }
}

/// Lets through the nodes in `only`, or all when that is empty, less those in `except`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeFilter {
    pub only: NodeList,
    pub except: NodeList,
}

impl NodeFilter {
    pub fn admits(&self, node: &Node) -> bool {
        (self.only.is_empty() || self.only.has(node)) && !self.except.has(node)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeFilters {
    /// The nodes that exist for the run, and for the mean.
    pub scope: NodeFilter,
    pub sources: NodeFilter,
    pub targets: NodeFilter,
}

impl NodeFilters {
    pub fn takes_part(&self, node: &Node) -> bool {
        node.in_service() && self.scope.admits(node)
    }

    /// The names that match no node, which are probably mistyped.
    pub fn unmatched(&self, snapshot: &Snapshot) -> Vec<String> {
        let filters = [&self.scope, &self.sources, &self.targets];
        let mut names: BTreeSet<&String> =
            filters.into_iter().flat_map(|filter| filter.only.0.iter().chain(&filter.except.0)).collect();
        if !names.is_empty() {
            for name in snapshot.nodes.iter().flat_map(Node::names) {
                names.remove(&name);
            }
        }
        names.into_iter().cloned().collect()
    }
}
