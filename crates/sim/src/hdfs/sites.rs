//! Each node's rack, node group and upgrade domain, as numbers.

use evenkeel_core::{Node, NodeId, Placement};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub rack: u32,
    /// Without node groups, each node is its own.
    pub group: u32,
    /// A node with no upgrade domain is its own.
    pub domain: u32,
}

#[derive(Default)]
pub struct Sites {
    sites: Vec<Site>,
    numbers: FxHashMap<String, u32>,
}

impl Sites {
    pub fn add(&mut self, node: &Node, placement: &Placement) {
        let own = u32::MAX - self.sites.len() as u32;
        let (rack, group) = match (placement, node.rack.rsplit_once('/')) {
            (Placement::NodeGroups, Some((rack, _))) if !rack.is_empty() => (rack, self.number(&node.rack)),
            _ => (node.rack.as_str(), own),
        };
        let domain = node.upgrade_domain.as_ref().map_or(own, |domain| self.number(domain));
        let rack = self.number(rack);
        self.sites.push(Site { rack, group, domain });
    }

    pub fn of(&self, node: NodeId) -> Site {
        self.sites[node.index()]
    }

    fn number(&mut self, name: &str) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(name.to_owned()).or_insert(next)
    }
}
