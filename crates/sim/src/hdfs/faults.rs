//! What can go wrong during a run, and when.

use std::time::Duration;

use evenkeel_core::{Node, NodeId, NodeState, Snapshot, Storage};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::Random;

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The node is stale after 30 s and dead after 630 s, when its blocks are re-replicated.
    Kill(NodeId),
    Restart(NodeId),
    Decommission(NodeId),
    /// The node brings no listable blocks.
    Join(Box<Node>),
    /// Calls fail for `outage`. Then every node owes a block report.
    Failover {
        outage: Duration,
    },
    SafeMode {
        lasting: Duration,
    },
    Upgrade {
        lasting: Duration,
    },
    Write {
        blocks: u32,
    },
    /// Raises the generation of this many blocks.
    Append {
        blocks: u32,
    },
    Delete {
        blocks: u32,
    },
    /// The node accepts its next `moves` orders, and copies after `delay` or never.
    Stall {
        node: NodeId,
        moves: u32,
        delay: Option<Duration>,
    },
    RejectTokens {
        node: NodeId,
        lasting: Duration,
    },
    /// One volume of the node's first storage, with its replicas. Losing the last stops the node.
    FailVolume(NodeId),
    /// Other data grows on the node's first storage.
    OtherData {
        node: NodeId,
        bytes: u64,
    },
    /// This many erasure-coded groups gain a second copy of one block.
    ExcessInternalBlock {
        groups: u32,
    },
    /// This many erasure-coded groups lose one block.
    MissingInternalBlock {
        groups: u32,
    },
    /// The node has this many client connections from now on. They use no bandwidth.
    Clients {
        node: NodeId,
        connections: u32,
    },
    /// The balancer is told to halt, and its calls are denied until it is abandoned.
    LoginExpires,
    /// Another balancer has the lock, and takes it from ours if need be.
    OtherBalancer {
        lasting: Duration,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Faults {
    pub schedule: Vec<(Duration, Fault)>,
}

impl Faults {
    pub fn at(mut self, time: Duration, fault: Fault) -> Self {
        self.schedule.push((time, fault));
        self
    }

    /// `count` faults that begin within `window`. None halts the balancer; add those by hand.
    pub fn random(seed: u64, snapshot: &Snapshot, count: usize, window: Duration) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let serving: Vec<(NodeId, &Node)> =
            snapshot.nodes_by_id().filter(|(_, node)| node.in_service()).collect();
        let mut faults = Self::default();
        for number in 0..count {
            let Some(&(node, described)) = serving.choose(&mut random) else { break };
            let time = window.mul_f64(random.random());
            let (short, long) = (random.random_range(2..30), random.random_range(10..900));
            let (short, long) = (Duration::from_secs(short), Duration::from_secs(long));
            let (few, blocks) = (random.random_range(1..4), random.random_range(1..40));
            let fault = match random.random_range(0..16) {
                0 => Fault::Kill(node),
                1 => {
                    faults = faults.at(time.saturating_add(long), Fault::Restart(node));
                    Fault::Kill(node)
                }
                2 => Fault::Decommission(node),
                3 => Fault::Join(Box::new(empty_twin(described, number))),
                4 => Fault::Failover { outage: short },
                5 => Fault::SafeMode { lasting: short },
                6 => Fault::Write { blocks },
                7 => Fault::Append { blocks },
                8 => Fault::Delete { blocks },
                9 => Fault::Stall { node, moves: few, delay: None },
                10 => Fault::Stall { node, moves: few, delay: Some(long) },
                11 => Fault::FailVolume(node),
                12 => {
                    let free = described.storage.first().map_or(0, |storage| storage.remaining);
                    Fault::OtherData { node, bytes: random.random_range(0..=free) }
                }
                13 => Fault::RejectTokens { node, lasting: short },
                14 => Fault::ExcessInternalBlock { groups: few },
                _ => Fault::MissingInternalBlock { groups: few },
            };
            faults = faults.at(time, fault);
        }
        faults
    }
}

fn empty_twin(node: &Node, number: usize) -> Node {
    let host = format!("joined{number}");
    let empty = |storage: &Storage| Storage {
        pool_used: vec![0; storage.pool_used.len()],
        volumes: storage.volumes,
        largest_remaining: storage.capacity / u64::from(storage.volumes.max(1)),
        ..Storage::single(storage.kind, storage.capacity, 0)
    };
    Node {
        uuid: host.clone(),
        host,
        address: String::new(),
        state: NodeState::InService,
        storage: node.storage.iter().map(empty).collect(),
        ..node.clone()
    }
}
