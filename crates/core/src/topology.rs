//! The failure domains that nodes lie in, numbered so that placement rules compare integers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Block, NodeId, NodeState, Placement, Replica, Snapshot};

#[derive(Clone, Copy, Debug)]
struct Place {
    rack: u32,
    node_group: u32,
    upgrade_domain: u32,
    state: NodeState,
}

/// Every node stays in the topology, whatever the run leaves out: its replicas still count.
#[derive(Clone, Debug)]
pub struct Topology {
    places: Vec<Place>,
    rack_names: Vec<String>,
    spans_racks: bool,
}

#[derive(Default)]
struct Numbering<'a> {
    numbers: FxHashMap<&'a str, u32>,
    names: Vec<&'a str>,
}

impl<'a> Numbering<'a> {
    fn number(&mut self, name: &'a str) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() as u32 - 1
        })
    }
}

impl Topology {
    pub fn of(snapshot: &Snapshot) -> Self {
        let (mut racks, mut groups, mut domains) = <(Numbering, Numbering, Numbering)>::default();
        let places: Vec<Place> = snapshot
            .nodes
            .iter()
            .map(|node| {
                let rack = match (&snapshot.placement, node.rack.rsplit_once('/')) {
                    (Placement::NodeGroups, Some((rack, _group))) => rack,
                    _ => &node.rack,
                };
                Place {
                    rack: racks.number(rack),
                    node_group: groups.number(&node.rack),
                    // Hadoop counts a node without a domain as a domain of its own.
                    upgrade_domain: domains.number(node.upgrade_domain.as_ref().unwrap_or(&node.uuid)),
                    state: node.state,
                }
            })
            .collect();
        let mut serving =
            places.iter().filter(|place| place.state == NodeState::InService).map(|place| place.rack);
        let spans_racks = serving.next().is_some_and(|first| serving.any(|rack| rack != first));
        Self { places, rack_names: racks.names.into_iter().map(str::to_owned).collect(), spans_racks }
    }

    pub fn rack_count(&self) -> usize {
        self.rack_names.len()
    }

    /// Whether the nodes in service lie in more than one rack.
    pub fn spans_racks(&self) -> bool {
        self.spans_racks
    }

    pub fn rack(&self, node: NodeId) -> u32 {
        self.places[node.index()].rack
    }

    pub fn rack_name(&self, rack: u32) -> &str {
        &self.rack_names[rack as usize]
    }

    pub fn node_group(&self, node: NodeId) -> u32 {
        self.places[node.index()].node_group
    }

    pub fn upgrade_domain(&self, node: NodeId) -> u32 {
        self.places[node.index()].upgrade_domain
    }

    /// A node that joined after the snapshot counts as out of service.
    pub fn in_service(&self, node: NodeId) -> bool {
        self.state(node) == Some(NodeState::InService)
    }

    pub fn state(&self, node: NodeId) -> Option<NodeState> {
        self.places.get(node.index()).map(|place| place.state)
    }

    /// The replicas that can be relied on: those on nodes in service.
    pub fn protecting<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = Replica> + Clone + 'a {
        block.replicas.iter().copied().filter(|replica| self.in_service(replica.node))
    }

    pub fn spread(&self, replicas: impl Iterator<Item = Replica>) -> Spread {
        replicas.map(|replica| self.rack(replica.node)).collect()
    }
}

/// How many of a block's replicas lie in each rack, or other domain.
#[derive(Clone, Debug, Default)]
pub struct Spread(SmallVec<[(u32, u16); 8]>);

impl FromIterator<u32> for Spread {
    fn from_iter<I: IntoIterator<Item = u32>>(domains: I) -> Self {
        let mut spread = Self::default();
        for domain in domains {
            match spread.0.iter_mut().find(|(known, _)| *known == domain) {
                Some((_, count)) => *count += 1,
                None => spread.0.push((domain, 1)),
            }
        }
        spread
    }
}

impl Spread {
    pub fn counts(&self) -> impl Iterator<Item = (u32, usize)> {
        self.0.iter().map(|&(domain, count)| (domain, usize::from(count)))
    }

    pub fn count(&self, domain: u32) -> usize {
        self.counts().find(|&(known, _)| known == domain).map_or(0, |(_, count)| count)
    }

    pub fn distinct(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> usize {
        self.counts().map(|(_, count)| count).sum()
    }

    pub fn fullest(&self) -> usize {
        self.counts().map(|(_, count)| count).max().unwrap_or(0)
    }

    /// Whether moving one replica would empty its domain without opening another.
    pub fn narrowed_by(&self, from: u32, to: u32) -> bool {
        from != to && self.count(from) == 1 && self.count(to) > 0
    }
}
