//! RS(6,3). Hadoop 2 has no erasure coding, so there these tests run on the default version.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::{AdminState, Census, Lab, MIB, Node, Spec, wait_for};

use crate::clusters::{FAST, THRESHOLD, assert_even};
use crate::shell::{Shell, assert_mentions, reason};

/// One group of nine 1 MiB blocks.
const GROUP: u64 = 6 * MIB;
const PARITY: usize = 3;

fn start(spec: Spec, nodes: impl IntoIterator<Item = Node>) -> Result<Lab> {
    let lab = spec.needs_hadoop_3().nodes(nodes.into_iter().map(|node| node.limit(FAST))).start()?;
    lab.set_erasure_coding("/ec", 6, PARITY)?;
    Ok(lab)
}

fn write_group(lab: &Lab, name: impl std::fmt::Display, nodes: impl Iterator<Item = String>) -> Result<()> {
    let nodes: Vec<_> = nodes.collect();
    lab.write_on(&format!("/ec/{name}"), GROUP, &nodes.iter().map(String::as_str).collect::<Vec<_>>())
}

fn lost_with_a_rack(census: &Census) -> BTreeSet<String> {
    let exposed = census.only(|file| file.blocks.iter().any(|group| group.most_in_one_rack() > PARITY));
    exposed.files.into_iter().map(|file| file.path).collect()
}

#[test]
fn every_group_can_still_lose_a_rack_and_repair_mends_what_hadoops_balancer_does() -> Result<()> {
    let node = |name: String, rack: usize| Node::new(name, 17 * MIB).rack(format!("/r{rack}"));
    let old = (0..12).map(|i| node(format!("old{i}"), i / 4));
    let lab = start(Spec::new(), old.chain((0..3).map(|i| node(format!("new{i}"), 0))))?;
    for group in 0..16 {
        let holders = (0..12).filter(|i| i % 4 != (group + i / 4 * (group / 4)) % 4);
        write_group(&lab, group, holders.map(|i| format!("old{i}")))?;
    }
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    assert!(lost_with_a_rack(&before).is_empty());

    let report = shell.json("balance", 0)?;
    assert_mentions(&reason(&report, "new0", "target_at_rack_limit")["text"], &["rack can hold no more"]);
    assert!(lost_with_a_rack(&lab.assert_unharmed(&before)).is_empty());
    assert_even(lab.report()?.into_iter().filter(|node| node.rack == "/r0"), THRESHOLD);
    shell.run("check")?.exits(0).says("none would be lost");
    let stock_style = shell.run_idle("balancer")?;
    assert_mentions(&stock_style.exits(254).says("No block can be moved").err, &["rack can hold no more"]);

    let hadoops = lab.run_balancer(&["-idleiterations", "1"])?;
    lab.settle()?;
    let damaged = lost_with_a_rack(&lab.layout()?);
    println!("Hadoop's balancer exited {}, and left {} of 16 groups exposed", hadoops.code, damaged.len());
    assert!(!damaged.is_empty(), "{hadoops:?}");
    let found = shell.run_idle("check --json")?.exits(3).json();
    let files = found["files"].as_array().into_iter().flatten();
    assert_eq!(
        files.filter_map(|file| file["path"].as_str().map(String::from)).collect::<BTreeSet<_>>(),
        damaged
    );

    shell.run("check --repair")?.exits(0);
    assert!(lost_with_a_rack(&lab.assert_unharmed(&before)).is_empty());
    assert!(lab.fsck_healthy()?);
    Ok(())
}

fn in_one_rack(prefix: &str, count: usize) -> impl Iterator<Item = Node> {
    (0..count).map(move |i| Node::new(format!("{prefix}{i}"), 10 * MIB))
}

#[test]
fn with_a_node_decommissioning_each_location_keeps_its_index() -> Result<()> {
    let spec = Spec::new().set("dfs.namenode.decommission.interval", 3600);
    let lab = start(spec, in_one_rack("old", 9).chain(in_one_rack("new", 4)))?;
    for group in 0..8 {
        write_group(&lab, group, (0..9).map(|i| format!("old{}", (i + group) % 9)))?;
    }
    lab.decommission("old0")?;
    lab.await_admin_state("old0", AdminState::Decommissioning)?;
    // Half way through a decommissioning, some of the node's blocks have their second copy.
    for group in lab.layout()?.blocks().step_by(2) {
        lab.move_replica(group, "old0", "new0")?;
    }
    lab.await_usage()?;
    let before = lab.census()?;
    let copied = lab.total_replaced()?;
    Shell::of(&lab)?.run("balance")?.exits(3);
    let after = lab.assert_unharmed(&before);
    assert!(after.moved_since(&before) > 0);
    assert_eq!(after.moved_since(&before) as u64, lab.total_replaced()? - copied);
    assert_eq!(after.replicas_on("old0"), 8);
    // The other groups have a block on no node in service.
    assert!(before.blocks().zip(after.blocks()).skip(1).step_by(2).all(|(was, is)| was == is));
    assert!(lab.fsck_healthy()?);
    Ok(())
}

/// Writes two damaged groups with their first block on `odd`, and two sound ones without it.
fn with_odd_node(spec: Spec) -> Result<Lab> {
    let lab =
        start(spec, in_one_rack("old", 9).chain(in_one_rack("new", 4)).chain([Node::new("odd", 10 * MIB)]))?;
    let old = |first| (first..9).map(|i| format!("old{i}"));
    for group in 0..2 {
        write_group(&lab, format!("damaged{group}"), ["odd".to_owned()].into_iter().chain(old(1)))?;
        write_group(&lab, format!("sound{group}"), old(0))?;
    }
    Ok(lab)
}

#[track_caller]
fn assert_only_sound_groups_moved(lab: &Lab, before: &Census) -> Result<()> {
    let after = lab.census()?;
    let moved = |name| after.only(|file| file.path.contains(name)).moved_since(before) > 0;
    assert_eq!((moved("damaged"), moved("sound")), (false, true));
    let checksums = |census: &Census| census.files.iter().map(|file| file.checksum).collect::<Vec<_>>();
    assert_eq!(checksums(&after), checksums(before));
    Ok(())
}

#[test]
fn a_group_with_a_block_missing_is_left_alone() -> Result<()> {
    // This NameNode rebuilds nothing. Nor does it delete, so the run has to be stopped.
    let spec = (Spec::new().set("dfs.namenode.redundancy.interval.seconds", 3600))
        .set("dfs.namenode.heartbeat.recheck-interval", 5000);
    let lab = with_odd_node(spec)?;
    lab.stop_node("odd")?;
    wait_for("the stopped node to be dead", || Ok(lab.node_report("odd").is_err()))?;
    let before = lab.census()?;
    let mut running = Shell::of(&lab)?.start_moving("balance")?;
    running.wait_until_it_says("waiting for the NameNode's figures")?;
    running.interrupt()?;
    running.wait()?.exits(3);
    assert_only_sound_groups_moved(&lab, &before)
}

#[test]
fn a_group_with_a_block_in_excess_is_left_alone() -> Result<()> {
    let spec = (Spec::new().set("dfs.namenode.decommission.interval", 3600))
        .set("dfs.namenode.stale.datanode.interval", 600_000);
    let lab = with_odd_node(spec)?;
    let damaged = |census: &Census| census.only(|file| file.path.contains("damaged"));
    // The NameNode keeps both copies while the node decommissions. Later it tells the one that has been
    // silent for four heartbeats to delete, and lists the excess until that is done.
    lab.decommission("odd")?;
    for group in damaged(&lab.layout()?).blocks() {
        lab.move_replica(group, "odd", "new0")?;
    }
    lab.stop_node("odd")?;
    std::thread::sleep(Duration::from_secs(5));
    lab.recommission("odd")?;
    let pending = "Pending deletion blocks: 0";
    wait_for("the deletions to be sent", || Ok(lab.dfsadmin(&["-report"])?.text.contains(pending)))?;
    let before = lab.census()?;
    assert!(damaged(&before).blocks().all(|group| group.replicas.len() == 10), "{before:?}");
    Shell::of(&lab)?.run("balance --exclude odd")?;
    assert_only_sound_groups_moved(&lab, &before)
}
