//! Placement rules, pins, and nodes that are leaving service.

use anyhow::Result;
use evenkeel_lab::{AdminState, Fill, MIB, Node, Spec};

use crate::clusters::{
    BLOCK, DISK, FAST, THRESHOLD, assert_balanced, assert_even, in_two_racks, lopsided, small,
};
use crate::scratch::number;
use crate::shell::{Shell, assert_mentions, reason};

/// Four nodes in a place each, and two new ones that share the first two places.
fn balance_across(spec: Spec, place: fn(Node, usize) -> Node) -> Result<()> {
    let nodes = in_two_racks("old", 4, 6 * MIB).enumerate().chain(in_two_racks("new", 2, 0).enumerate());
    let lab = spec.nodes(nodes.map(|(i, node)| place(node, i))).start()?;
    let before = lab.census()?;
    Shell::of(&lab)?.run("balance")?.exits(0);
    for block in assert_balanced(&lab, &before)?.blocks() {
        for pair in [["old0", "new0"], ["old1", "new1"]] {
            assert!(!block.nodes().is_superset(&pair.into()), "{block:?}");
        }
    }
    Ok(())
}

#[test]
fn no_two_replicas_come_to_share_an_upgrade_domain() -> Result<()> {
    balance_across(small(FAST).upgrade_domains(), |node, i| node.upgrade_domain(format!("d{i}")))
}

#[test]
fn no_two_replicas_come_to_share_a_node_group() -> Result<()> {
    balance_across(small(FAST).node_groups(), |node, i| node.rack(format!("/r{}/g{i}", i % 2)))
}

#[test]
fn under_an_unknown_class_replicas_stay_in_their_racks() -> Result<()> {
    let lab = (small(FAST).set("dfs.block.replicator.classname", "lab.OwnPlacement"))
        .nodes(in_two_racks("old", 4, 7 * MIB))
        .nodes(["new0", "new1"].map(|name| Node::new(name, DISK).rack("/r0")))
        .start()?;
    let before = lab.census()?;
    // Only the NameNode's own page names the class.
    let conf = lab.conf_dir_with(&[("dfs.block.replicator.classname", "")])?;
    let report = Shell::of(&lab)?.env("HADOOP_CONF_DIR", conf.display()).json("balance", 0)?;
    assert_mentions(&report["notes"], &["stay inside their racks", "lab.OwnPlacement"]);
    for (was, is) in before.blocks().zip(lab.assert_unharmed(&before).blocks()) {
        assert_eq!(was.racks(), is.racks());
    }
    assert_even(lab.report()?.into_iter().filter(|node| node.rack == "/r0"), THRESHOLD);
    Ok(())
}

#[test]
fn nodes_that_are_leaving_service_neither_give_nor_take() -> Result<()> {
    let away = || in_two_racks("leaving", 2, 0).chain(in_two_racks("resting", 2, 0));
    let lab = lopsided(FAST).set("dfs.namenode.decommission.interval", 3600).nodes(away()).start()?;
    lab.write_on("/held", 8 * BLOCK, &["leaving0", "resting0", "old1"])?;
    for (leaving, resting) in [("leaving0", "resting0"), ("leaving1", "resting1")] {
        lab.decommission(leaving)?;
        lab.start_maintenance(resting)?;
    }
    lab.await_admin_state("leaving0", AdminState::Decommissioning)?;
    lab.await_admin_state("resting0", AdminState::EnteringMaintenance)?;
    let before = lab.census()?;
    let report = Shell::of(&lab)?.json("balance", 0)?;
    let after = lab.assert_unharmed(&before);
    for Node { name, .. } in away() {
        reason(&report, &name, "out_of_service");
        let counters = lab.counters(&name)?;
        assert_eq!((counters.replaced, counters.copied), (0, 0), "{name}");
        assert_eq!(after.replicas_on(&name), before.replicas_on(&name), "{name}");
    }
    assert_even(lab.report()?.into_iter().filter(|node| node.state == AdminState::Normal), THRESHOLD);
    Ok(())
}

#[test]
fn each_pinned_replica_is_tried_once_and_reported() -> Result<()> {
    let others = ["n0", "n1", "n2", "n3"];
    let nodes = others.into_iter().chain(["full"]).map(|name| Node::new(name, DISK));
    let lab = small(FAST).replication(2).pinning().nodes(nodes).start()?;
    let fill = |bytes| Fill::new(others.map(|name| (name, bytes / 4)).into_iter().chain([("full", bytes)]));
    lab.fill(&fill(6 * MIB).folder("/pinned"))?;
    lab.fill(&fill(MIB).folder("/free"))?;
    let pinned = lab.pin("full", "/pinned")?;
    let before = lab.census()?;

    let report = Shell::of(&lab)?.json("balance", 3)?;
    let after = lab.assert_unharmed(&before);
    let on_full = |folder| after.only(|file| file.path.starts_with(folder)).replicas_on("full");
    assert_eq!((on_full("/pinned"), on_full("/free")), (pinned, 0));
    let bytes = number(reason(&report, "full", "pinned"), "bytes");
    assert_eq!((bytes / (BLOCK + BLOCK / 128) as f64).round(), pinned as f64);
    let log = lab.log()?;
    for block in before.only(|file| file.path.starts_with("/pinned")).blocks() {
        let tries = log.matches(&format!("Not able to copy block {} ", block.id)).count();
        assert_eq!(tries, usize::from(block.nodes().contains("full")), "{block:?}");
    }
    Ok(())
}
