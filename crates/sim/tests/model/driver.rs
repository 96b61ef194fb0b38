//! Calls that wait for their answers.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::{Block, BlockKey, Move, Node, NodeId, PoolId, Snapshot, with_checksums};
use evenkeel_mover::{Cluster, Event, Health, Listing, Lock, Outcome, Request};
use evenkeel_sim::{ModelCluster, ModelOptions};

pub const MIB: u64 = 1 << 20;
pub const BLOCK: u64 = 128 * MIB;
pub const TIMEOUT: Duration = Duration::from_secs(300);

pub fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// One node for each (rack, blocks held), with room for 100 blocks.
pub fn cluster(nodes: &[(&str, u64)]) -> Snapshot {
    let stored = with_checksums(BLOCK);
    let node = |(index, &(rack, blocks))| {
        Node::with_disk(&format!("dn{index}"), rack, 100 * stored, blocks * stored)
    };
    Snapshot::of(nodes.iter().enumerate().map(node).collect())
}

/// Nodes 0 to 2 hold the same ten blocks, and 3 to 5 are empty.
pub fn three_and_three() -> Snapshot {
    cluster(&[("/a", 10), ("/b", 10), ("/b", 10), ("/a", 0), ("/b", 0), ("/c", 0)])
}

pub fn locked(snapshot: &Snapshot, options: ModelOptions) -> ModelCluster {
    let mut model = ModelCluster::with(snapshot, options);
    let pools: Vec<PoolId> = (0..snapshot.pools.len() as u16).map(PoolId).collect();
    assert_eq!(model.lock(&pools), Ok(Lock::Taken));
    model
}

pub fn everything_on(node: u32) -> Listing {
    Listing {
        node: NodeId(node),
        pool: PoolId(0),
        storage: None,
        bytes: 1 << 60,
        min_block_bytes: 0,
        hot_window: Duration::ZERO,
    }
}

pub fn order(block: &Block, source: u32, proxy: u32, target: u32) -> Move {
    let replica = block.replica_on(NodeId(source)).expect("the source holds the block");
    Move {
        block: block.key,
        generation: block.generation,
        index: block.stripe.map(|_| replica.index),
        bytes: block.replica_bytes(replica),
        storage: replica.storage,
        source: NodeId(source),
        proxy: NodeId(proxy),
        target: NodeId(target),
    }
}

pub trait Driver: Cluster {
    fn event(&mut self) -> Event {
        loop {
            match self.next_event(self.now() + secs(3600)).expect("an event") {
                Event::Notice(_) => {}
                event => return event,
            }
        }
    }

    fn ask(&mut self, request: Request) -> Event {
        self.send(request);
        self.event()
    }

    fn observed(&mut self) -> Snapshot {
        let Event::Observed(Ok(snapshot)) = self.ask(Request::Observe) else { panic!("no snapshot") };
        *snapshot
    }

    fn healthy(&mut self) -> Health {
        let Event::Health(Ok(health)) = self.ask(Request::Health) else { panic!("no health") };
        health
    }

    fn listed(&mut self, listing: Listing) -> Vec<Block> {
        let Event::Listed(_, Ok(blocks)) = self.ask(Request::List(listing)) else { panic!("no listing") };
        blocks
    }

    fn blocks_on(&mut self, node: u32) -> Vec<Block> {
        self.listed(everything_on(node))
    }

    fn start(&mut self, order: Move) {
        self.send(Request::Move { order, timeout: TIMEOUT });
    }

    fn outcome(&mut self) -> Outcome {
        let Event::Moved(_, outcome) = self.event() else { panic!("no outcome") };
        outcome
    }

    fn carry_out(&mut self, order: Move) -> Outcome {
        self.start(order);
        self.outcome()
    }

    fn all_blocks(&mut self, pools: usize) -> BTreeMap<BlockKey, Block> {
        let mut blocks = BTreeMap::new();
        for pool in 0..pools {
            let mut keep = |file: evenkeel_mover::File| {
                blocks.extend(file.blocks.into_iter().map(|block| (block.key, block)));
                ControlFlow::Continue(())
            };
            self.walk(PoolId(pool as u16), "/", &mut keep).unwrap();
        }
        blocks
    }

    fn holders(&mut self, block: &Block) -> Vec<u32> {
        let replicas = self.all_blocks(1).remove(&block.key).unwrap().replicas;
        let mut nodes: Vec<u32> = replicas.iter().map(|replica| replica.node.0).collect();
        nodes.sort_unstable();
        nodes
    }
}

impl Driver for ModelCluster {}
