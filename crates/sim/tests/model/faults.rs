//! Faults, as the balancer sees them.

use evenkeel_core::{NodeId, NodeState, PoolId};
use evenkeel_mover::{Cluster, ErrorKind, Event, Lock, Outcome, Refusal, Request};
use evenkeel_sim::{Fault, Faults, ModelCluster, ModelOptions, clusters};

use crate::driver::*;
use crate::judge::{striped, three_racks};
use crate::moves::refusal;

fn struck(fault: Fault) -> (ModelCluster, evenkeel_core::Block) {
    let faults = Faults::default().at(secs(1), fault);
    let mut model = locked(&three_and_three(), ModelOptions { faults, ..Default::default() });
    let block = model.blocks_on(0).remove(0);
    (model, block)
}

#[test]
fn a_killed_node_goes_stale_then_dead_and_its_blocks_are_repaired() {
    let (mut model, block) = struck(Fault::Kill(NodeId(0)));
    assert_eq!(refusal(model.carry_out(order(&block, 0, 0, 3))), Refusal::ProxyFailed);
    for (time, state, short) in
        [(40, NodeState::Stale, 0), (632, NodeState::Dead, 10), (700, NodeState::Dead, 0)]
    {
        model.run_until(secs(time));
        assert_eq!(
            (model.observed().nodes[0].state, model.healthy().under_replicated_blocks),
            (state, short)
        );
    }
    model.schedule(secs(800), Fault::Restart(NodeId(0)));
    model.run_until_quiet();
    assert_eq!((model.observed().nodes[0].state, model.holders(&block).len()), (NodeState::InService, 3));
}

#[test]
fn decommissioning_ends_once_the_blocks_are_elsewhere() {
    let (mut model, block) = struck(Fault::Decommission(NodeId(0)));
    model.run_until_quiet();
    assert_eq!(
        (model.observed().nodes[0].state, model.holders(&block).len()),
        (NodeState::Decommissioned, 4)
    );
}

#[test]
fn after_a_failover_listings_and_deletions_wait_for_block_reports() {
    let (mut model, block) = struck(Fault::Failover { outage: secs(5) });
    model.carry_out(order(&block, 0, 0, 3));
    assert!(
        matches!(model.ask(Request::Health), Event::Health(Err(error)) if error.kind == ErrorKind::Unreachable)
    );
    model.run_until_quiet();
    let health = model.healthy();
    assert_eq!((health.failovers, health.stale_volumes), (1, Some(6)));
    assert_eq!((model.blocks_on(0), model.holders(&block).len()), (vec![], 4));
    for node in 0..4 {
        model.ask(Request::BlockReport(NodeId(node)));
    }
    model.run_until_quiet();
    assert_eq!((model.blocks_on(3).len(), model.holders(&block).len()), (1, 3));
}

#[test]
fn a_copy_of_an_appended_block_is_thrown_away() {
    let (mut model, block) = struck(Fault::Append { blocks: 10 });
    assert_eq!(model.carry_out(order(&block, 0, 0, 3)), Outcome::Copied);
    model.run_until_quiet();
    assert_eq!((model.holders(&block), model.truth().nodes[3].used()), (vec![0, 1, 2], 0));
}

#[test]
fn a_stalled_move_is_unknown_and_may_finish_late() {
    for (delay, holders) in [(None, [0, 1, 2]), (Some(secs(400)), [1, 2, 3])] {
        let (mut model, block) = struck(Fault::Stall { node: NodeId(3), moves: 1, delay });
        model.run_until(secs(2));
        assert_eq!(model.carry_out(order(&block, 0, 0, 3)), Outcome::Unknown);
        assert!(model.next_event(secs(500)).is_none());
        assert_eq!(model.holders(&block), holders);
    }
}

#[test]
fn a_halted_and_killed_balancer_leaves_its_moves_and_its_lease() {
    let (mut model, block) = struck(Fault::LoginExpires);
    model.start(order(&block, 0, 0, 3));
    assert!(matches!(model.event(), Event::Halt(error) if error.kind == ErrorKind::Denied));
    model.abandon();
    assert!(model.next_event(secs(60)).is_none());
    assert!(matches!(model.lock(&[PoolId(0)]), Ok(Lock::Waiting { .. })));
    model.run_until(secs(61));
    assert_eq!((model.lock(&[PoolId(0)]), model.holders(&block)), (Ok(Lock::Taken), vec![1, 2, 3]));
}

#[test]
fn groups_gain_and_lose_internal_blocks() {
    for (fault, count) in
        [(Fault::ExcessInternalBlock { groups: 10 }, 4), (Fault::MissingInternalBlock { groups: 10 }, 2)]
    {
        let mut model = locked(&three_racks(), striped());
        model.schedule(secs(1), fault);
        model.run_until(secs(2));
        assert_eq!(
            model.all_blocks(1).values().map(|block| block.replicas.len()).collect::<Vec<_>>(),
            [count; 10]
        );
    }
}

#[test]
fn careless_moves_among_random_faults_keep_the_books_and_repeat_exactly() {
    let run = |seed| {
        let (snapshot, options) = clusters::random(seed);
        let faults = Faults::random(seed, &snapshot, 8, secs(30));
        let mut model = locked(&snapshot, ModelOptions { faults, ..options });
        let blocks = model.all_blocks(snapshot.pools.len());
        let (mut sent, mut answered) = (0, 0);
        for (number, block) in blocks.values().take(40).cycle().take(200).enumerate() {
            let source = block.replicas[number % block.replicas.len()].node.0;
            model.start(order(block, source, source, (number * 7 % snapshot.nodes.len()) as u32));
            sent += 1;
            model.run_until(secs(number as u64 / 5));
        }
        while let Some(event) = model.next_event(secs(5000)) {
            answered += u32::from(matches!(event, Event::Moved(..)));
        }
        assert_eq!(sent, answered, "seed {seed}");
        // A node that starts stale never answers an order to delete.
        let silent = snapshot.nodes.iter().any(|node| node.state == NodeState::Stale);
        assert!(silent || model.healthy().pending_deletions == 0, "seed {seed}");
        for storage in model.truth().nodes.iter().flat_map(|node| &node.storage) {
            assert_eq!(storage.used, storage.pool_used.iter().sum::<u64>(), "seed {seed}");
        }
        (model.truth(), model.harm(), model.stats().clone())
    };
    for seed in 0..100 {
        assert_eq!(run(seed), run(seed));
    }
}
