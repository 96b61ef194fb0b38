//! What DataNodes and the NameNode do with a move.

use std::time::Duration;

use evenkeel_core::{BlockKey, Move, NodeId, Storage, StorageType, with_checksums};
use evenkeel_mover::{Cluster, Outcome, Refusal};
use evenkeel_sim::{ModelOptions, Pins};

use crate::driver::*;

pub fn refusal(outcome: Outcome) -> Refusal {
    let Outcome::Refused(refusal, _) = outcome else { panic!("{outcome:?} is no refusal") };
    refusal
}

#[test]
fn a_move_is_reported_late() {
    for seed in 0..20 {
        let mut model = locked(&three_and_three(), ModelOptions { seed, ..Default::default() });
        let block = model.blocks_on(0).remove(0);
        assert_eq!(model.carry_out(order(&block, 0, 1, 3)), Outcome::Copied);
        let copied = model.now();
        assert!((1.29..1.31).contains(&copied.as_secs_f64()));
        let stored = with_checksums(BLOCK);
        for (millis, holders, source_blocks) in
            [(300, &[1, 2, 3][..], Some(10)), (3000, &[0, 1, 2, 3], None), (12_000, &[1, 2, 3], Some(9))]
        {
            model.run_until(copied + Duration::from_millis(millis));
            assert_eq!(model.holders(&block), holders);
            let used = model.observed().nodes[0].used();
            assert!(source_blocks.is_none_or(|blocks| used == blocks * stored));
        }
        assert_eq!(model.observed().nodes, model.truth().nodes);
        assert_eq!(model.truth().nodes[3].used(), stored);
        assert_eq!((model.blocks_on(0).len(), model.blocks_on(3).len()), (9, 1));
        let stats = model.stats();
        assert_eq!((stats.moves, stats.bytes, stats.bytes_across_racks), (1, BLOCK, BLOCK));
        assert_eq!((stats.last_copy_at, model.harm()), (Some(copied), vec![]));
    }
}

#[test]
fn sending_and_receiving_share_one_throttle_and_one_pool_of_permits() {
    let mut snapshot = three_and_three();
    snapshot.nodes[3].move_permits = Some(2);
    let mut model = locked(&snapshot, Default::default());
    let blocks = model.blocks_on(0);
    model.carry_out(order(&blocks[0], 0, 0, 3));
    model.run_until(secs(20));
    model.start(order(&blocks[0], 1, 3, 4));
    model.start(order(&blocks[1], 0, 0, 3));
    model.run_until(secs(21));
    assert_eq!(refusal(model.carry_out(order(&blocks[2], 0, 0, 3))), Refusal::TargetBusy);
    assert_eq!(refusal(model.carry_out(order(&blocks[0], 1, 3, 5))), Refusal::ProxyBusy);
    assert_eq!([model.outcome(), model.outcome()], [Outcome::Copied, Outcome::Copied]);
    assert!((22.57..22.6).contains(&model.now().as_secs_f64()));
    assert_eq!(model.stats().peak_moves_in_flight, 2);
}

#[test]
fn datanodes_refuse_what_they_cannot_do() {
    let mut snapshot = three_and_three();
    snapshot.nodes[4].storage = vec![Storage::single(StorageType::Disk, BLOCK / 2, 0)];
    let pins = Pins { nodes: vec![NodeId(2)], fraction: 1.0 };
    let mut model = locked(&snapshot, ModelOptions { pins, ..Default::default() });
    let block = model.blocks_on(0).remove(0);
    let good = order(&block, 0, 0, 3);
    for (bad, expected) in [
        (order(&block, 0, 0, 4), Refusal::NoSpace),
        (order(&block, 0, 2, 3), Refusal::Pinned),
        (order(&block, 0, 5, 3), Refusal::Outdated),
        (order(&block, 0, 0, 1), Refusal::Outdated),
        (order(&block, 0, 0, 0), Refusal::Outdated),
        (order(&block, 0, 0, 99), Refusal::Other),
        (Move { block: BlockKey { id: u64::MAX, ..block.key }, ..good }, Refusal::Outdated),
    ] {
        assert_eq!(refusal(model.carry_out(bad)), expected);
    }
    assert_eq!((model.stats().refusals[&Refusal::Outdated], model.stats().moves), (4, 0));
}

#[test]
fn the_namenode_ignores_a_hint_that_would_lose_a_rack() {
    let mut model = locked(&three_and_three(), Default::default());
    let block = model.blocks_on(0).remove(0);
    assert_eq!(model.carry_out(order(&block, 0, 0, 4)), Outcome::Copied);
    model.run_until(secs(20));
    assert_eq!((model.holders(&block), model.stats().hints_ignored), (vec![0, 2, 4], 1));
}
