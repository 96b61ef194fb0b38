//! Each harm, caused on purpose.

use evenkeel_core::{Move, NodeId, NodeState, Placement, Snapshot, Storage, StorageType};
use evenkeel_mover::Cluster;
use evenkeel_sim::HarmKind::{self, *};
use evenkeel_sim::{BlockKind, ModelCluster, ModelOptions, Pins, Redundancy};

use crate::driver::*;

fn found(model: &mut ModelCluster) -> Vec<HarmKind> {
    model.run_until_quiet();
    model.harm().iter().map(|harm| harm.kind).collect()
}

/// The harm of moving one of node 0's replicas.
fn harm_of(snapshot: &Snapshot, options: ModelOptions, proxy: u32, target: u32) -> Vec<HarmKind> {
    let mut model = locked(snapshot, options);
    model.observed();
    let block = model.blocks_on(0).remove(0);
    model.carry_out(order(&block, 0, proxy, target));
    found(&mut model)
}

pub fn striped() -> ModelOptions {
    let mix = vec![BlockKind { redundancy: Redundancy::striped(2, 1), share: 1.0 }];
    ModelOptions { mix, ..Default::default() }
}

pub fn three_racks() -> Snapshot {
    cluster(&[("/a", 10), ("/b", 10), ("/c", 11), ("/a", 0), ("/b", 0)])
}

#[test]
fn a_lost_rack() {
    assert_eq!(harm_of(&three_racks(), Default::default(), 0, 3), []);
    assert_eq!(harm_of(&three_racks(), Default::default(), 0, 4), [FewerRacks]);
}

#[test]
fn a_fuller_rack_and_a_displaced_internal_block() {
    assert_eq!(harm_of(&three_racks(), striped(), 0, 3), []);
    assert_eq!(harm_of(&three_racks(), striped(), 0, 4), [FullerRack]);
    assert_eq!(harm_of(&three_racks(), striped(), 0, 1), [TwoOnNode, LostIndex, FewerReplicas]);
}

#[test]
fn a_lost_upgrade_domain() {
    let mut snapshot = Snapshot { placement: Placement::UpgradeDomains { factor: 3 }, ..three_and_three() };
    snapshot.nodes[0].upgrade_domain = Some("shared".to_owned());
    snapshot.nodes[4].upgrade_domain = Some("shared".to_owned());
    let mut model = locked(&snapshot, Default::default());
    let block = model.blocks_on(0).remove(0);
    // Without the failover, the NameNode would undo the move.
    model.schedule(model.now(), evenkeel_sim::Fault::Failover { outage: secs(1) });
    model.carry_out(order(&block, 1, 1, 4));
    assert_eq!(found(&mut model), [FewerUpgradeDomains]);
}

#[test]
fn two_in_a_node_group() {
    let nodes = cluster(&[("/a/1", 10), ("/b/1", 10), ("/b/2", 10), ("/a/1", 0)]);
    let mut model = locked(&Snapshot { placement: Placement::NodeGroups, ..nodes }, Default::default());
    let block = model.blocks_on(0).remove(0);
    // The failover keeps the NameNode from deleting one of the two.
    model.schedule(model.now(), evenkeel_sim::Fault::Failover { outage: secs(1) });
    model.carry_out(order(&block, 1, 1, 3));
    assert_eq!(found(&mut model), [TwoInNodeGroup]);
}

#[test]
fn rules_that_the_namenode_does_not_check() {
    let plain = three_and_three();
    let unknown = Snapshot { placement: Placement::Unknown { class: "Custom".to_owned() }, ..plain.clone() };
    assert_eq!(harm_of(&unknown, Default::default(), 1, 3), []);
    assert_eq!(harm_of(&unknown, Default::default(), 0, 5), [AcrossRacksUnderUnknownPlacement]);

    let pins = Pins { nodes: vec![NodeId(0)], fraction: 1.0 };
    assert_eq!(harm_of(&plain, ModelOptions { pins, ..Default::default() }, 1, 3), [PinnedRemoved]);
    assert_eq!(
        harm_of(&plain, ModelOptions { ceiling: Some(0.005), ..Default::default() }, 0, 3),
        [PastCeiling]
    );

    let mut changed = plain;
    changed.nodes[3].state = NodeState::Decommissioning;
    changed.nodes[5].storage = vec![Storage::single(StorageType::Disk, MIB, 0)];
    assert_eq!(harm_of(&changed, Default::default(), 0, 3), [NodeOutOfService]);
    assert_eq!(harm_of(&changed, Default::default(), 0, 5), [PastCapacity]);
}

#[test]
fn an_only_copy_needs_a_target_that_syncs() {
    let mut snapshot = cluster(&[("/a", 10), ("/a", 0), ("/a", 0)]);
    snapshot.nodes[2].syncs_on_close = true;
    assert_eq!(harm_of(&snapshot, Default::default(), 0, 1), [OnlyCopyUnsynced]);
    assert_eq!(harm_of(&snapshot, Default::default(), 0, 2), []);
    assert_eq!(
        harm_of(&snapshot, ModelOptions { allow_unsynced_only_copies: true, ..Default::default() }, 0, 1),
        []
    );
}

#[test]
fn a_second_move_too_soon_a_changed_type_and_no_lock() {
    let mut snapshot = three_and_three();
    snapshot.nodes[3].storage.push(Storage::single(StorageType::Ssd, 10 * BLOCK, 0));
    let mut model = locked(&snapshot, Default::default());
    let blocks = model.blocks_on(0);
    model.carry_out(order(&blocks[0], 0, 0, 3));
    model.carry_out(order(&blocks[0], 1, 1, 4));
    model.run_until_quiet();
    model.carry_out(order(&blocks[0], 2, 2, 5));
    model.carry_out(Move { storage: StorageType::Ssd, ..order(&blocks[1], 0, 0, 3) });
    model.unlock();
    model.carry_out(order(&blocks[2], 0, 0, 3));
    assert_eq!(found(&mut model), [Unsettled, ChangedStorageType, WithoutLock]);
    assert!(model.harm()[2].to_string().ends_with("from node 0 through 0 to 3 was ordered without the lock"));
}
