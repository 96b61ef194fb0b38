//! Times the model on 10,000 nodes that hold a billion replicas.

use std::time::{Duration, Instant};

use evenkeel_core::{Move, Node, NodeId, PoolId, Snapshot};
use evenkeel_mover::{Cluster, Event, Listing, Request};
use evenkeel_sim::ModelCluster;

const NODES: u32 = 10_000;
const MOVES_PER_NODE: u64 = 4;
const MOVES: u64 = 100_000;

fn list(node: NodeId, blocks: u64) -> Request {
    let (bytes, hot_window) = (blocks << 27, Duration::ZERO);
    Request::List(Listing { node, pool: PoolId(0), storage: None, bytes, min_block_bytes: 0, hot_window })
}

fn main() {
    let node =
        |n| Node::with_disk(&format!("dn{n}"), &format!("/rack{}", n / 40), 200_000 << 27, 101_000 << 27);
    let started = Instant::now();
    let mut model = ModelCluster::new(&Snapshot::of((0..NODES).map(node).collect()), 1);
    let built = started.elapsed();
    let replicas: u64 = model.truth().nodes.iter().filter_map(|node| node.blocks).sum();
    println!("built {replicas} replicas in {built:.2?}");

    model.lock(&[PoolId(0)]).expect("no other balancer runs");
    (0..NODES).for_each(|node| model.send(list(NodeId(node), MOVES_PER_NODE)));
    let (started, mut turn, mut next_source) = (Instant::now(), 0, 0);
    while model.stats().moves < MOVES {
        match model.next_event(Duration::MAX) {
            Some(Event::Listed(Listing { node: source, .. }, Ok(blocks))) => {
                for block in blocks {
                    turn += 1;
                    let order = Move {
                        block: block.key,
                        generation: block.generation,
                        index: None,
                        bytes: block.bytes,
                        storage: block.replicas[0].storage,
                        source,
                        proxy: source,
                        target: NodeId((source.0 + turn % 97 + 1) % NODES),
                    };
                    model.send(Request::Move { order, timeout: Duration::from_secs(300) });
                }
            }
            Some(_) => {
                next_source = (next_source + 1) % NODES;
                model.send(list(NodeId(next_source), 1));
            }
            None => break,
        }
    }
    println!("{:.0} moves a second", model.stats().moves as f64 / started.elapsed().as_secs_f64());
}
