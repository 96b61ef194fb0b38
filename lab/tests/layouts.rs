//! Erasure coding, storage types, topologies and nodes in trouble.

use anyhow::Result;
use evenkeel_lab::{AdminState, Fill, MIB, Node, Spec, Storage, Volume, harm};

#[test]
fn the_judge_sees_a_group_crowd_into_one_rack() -> Result<()> {
    let nodes = (0..7).map(|i| Node::new(format!("n{i}"), 20 * MIB).rack(format!("/r{}", i % 3)));
    let lab = Spec::new().needs_hadoop_3().nodes(nodes).start()?;
    lab.set_erasure_coding("/ec", 3, 2)?;
    lab.write_on("/ec/a", 3 * MIB, &["n0", "n1", "n2", "n3", "n4"])?;
    let before = lab.census()?;
    let group = &before.files[0].blocks[0];
    assert_eq!((group.replicas.len(), group.most_in_one_rack()), (5, 2));
    lab.move_replica(group, "n1", "n6")?;
    lab.settle()?;
    let found = harm(&before, &lab.census()?);
    assert!(found.len() == 1 && found[0].contains("more of its group in one rack"), "{found:?}");
    Ok(())
}

#[test]
fn node_groups_hold_one_replica_each() -> Result<()> {
    let node = |i| Node::new(format!("n{i}"), 20 * MIB).rack(format!("/r{}/g{}", i % 2, i % 4)).used(3 * MIB);
    let lab = Spec::new().node_groups().nodes((0..5).map(node)).start()?;
    let census = lab.census()?;
    assert_eq!(census.blocks().count(), 5);
    assert!(census.blocks().all(|block| !block.nodes().is_superset(&["n0", "n4"].into())));
    Ok(())
}

#[test]
fn disks_and_nodes_misbehave_on_request() -> Result<()> {
    let volumes = [Volume::new(Storage::Disk, 30 * MIB), Volume::new(Storage::Ssd, 10 * MIB)];
    let lab = (Spec::new().replication(2).pinning().upgrade_domains())
        .node(Node::with_volumes("mixed", volumes).used(12 * MIB).upgrade_domain("a"))
        .node(Node::new("apart", 40 * MIB).used(12 * MIB).upgrade_domain("b").own_jvm())
        .node(Node::new("resting", 40 * MIB).upgrade_domain("c"))
        .node(Node::new("spare", 40 * MIB).upgrade_domain("d"))
        .start()?;
    lab.set_other_data("spare", 10 * MIB)?;
    let spare = lab.node_report("spare")?;
    assert!(spare.used < MIB && spare.remaining + spare.used == 30 * MIB, "{spare:?}");

    let before = lab.census()?;
    let block = &before.files[0].blocks[0];
    assert_eq!(block.replicas[0].upgrade_domain.as_deref(), Some("a"));
    assert_eq!(lab.pin("mixed", &before.files[0].path)?, 1);
    assert!(lab.move_replica(block, "mixed", "spare").unwrap_err().to_string().contains("pinned"));
    lab.move_replica(block, "apart", "spare")?;
    lab.settle()?;

    lab.set_storage_policy("/fast", "ALL_SSD")?;
    lab.fill(&Fill::new([("mixed", MIB)]).folder("/fast").replication(1))?;
    assert_eq!(lab.layout()?.file("/fast/f00000").unwrap().blocks[0].replicas[0].storage, Storage::Ssd);
    lab.delete("/fast")?;
    lab.fail_volume("mixed", 1)?;
    assert_eq!(lab.node_report("mixed")?.capacity, 30 * MIB);

    let balancer = lab.hold_balancer_lock()?;
    assert_eq!(lab.run_balancer(&[])?.code, 252);
    drop(balancer);

    lab.freeze_node("apart")?;
    lab.thaw_node("apart")?;
    lab.kill_node("apart")?;
    lab.restart_node("apart")?;
    lab.start_maintenance("resting")?;
    lab.await_admin_state("resting", AdminState::InMaintenance)?;
    lab.decommission("spare")?;
    lab.await_admin_state("spare", AdminState::Decommissioned)?;
    lab.prepare_rolling_upgrade()?;
    lab.finalize_rolling_upgrade()?;
    lab.assert_unharmed(&before);
    Ok(())
}

#[test]
fn one_disk_can_be_listed_twelve_times() -> Result<()> {
    let node = Node::one_disk_listed_twelve_times("twelve", 50 * MIB);
    let report = Spec::new().replication(1).block_size(MIB / 2).node(node).start()?.node_report("twelve")?;
    let percent_remaining = 100.0 * report.remaining as f64 / report.capacity as f64;
    assert_eq!((report.percent_used().round(), percent_remaining.round()), (8.0, 2.0));
    Ok(())
}
