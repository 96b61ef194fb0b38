//! Disks that are crowded, misreported, of several types, or failed.

use anyhow::Result;
use evenkeel_lab::{Census, Fill, MIB, Node, Storage, Volume};

use crate::clusters::{DISK, FAST, THRESHOLD, assert_even, in_two_racks, small};
use crate::shell::{Shell, assert_mentions, reason};

const SSD: u64 = 4 * MIB;

#[test]
fn a_node_with_no_real_room_is_never_a_target() -> Result<()> {
    let lab = (small(FAST).nodes(in_two_racks("old", 4, 7 * MIB)))
        .node(Node::new("new", DISK).rack("/r0"))
        .node(Node::new("crowded", DISK).rack("/r1").other_data(DISK * 9 / 10))
        .node(Node::one_disk_listed_twelve_times("twelve", DISK).rack("/r1"))
        .start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    let report = shell.run("balance --json")?.json();
    assert_mentions(&reason(&report, "twelve", "implausible_capacity")["text"], &["several volumes"]);
    lab.assert_unharmed(&before);
    assert_eq!([lab.counters("crowded")?.replaced, lab.counters("twelve")?.replaced], [0, 0]);
    let sound = lab.report()?.into_iter().filter(|node| !["crowded", "twelve"].contains(&node.name.as_str()));
    assert_even(sound, THRESHOLD);
    Ok(())
}

fn percent_used(census: &Census, node: &str, storage: Storage, capacity: u64) -> f64 {
    let is_held = |block: &&evenkeel_lab::Block| {
        block.replicas.iter().any(|replica| replica.node == node && replica.storage == storage)
    };
    100.0 * census.blocks().filter(is_held).map(|block| block.length).sum::<u64>() as f64 / capacity as f64
}

#[test]
fn each_storage_type_is_balanced_by_itself_and_a_failed_volume_does_not_count() -> Result<()> {
    let names = ["old0", "old1", "new0", "new1"];
    let volumes = [Volume::new(Storage::Disk, DISK), Volume::new(Storage::Ssd, SSD)];
    let nodes = names.map(|name| Node::with_volumes(name, volumes.clone()).used(6 * MIB));
    let lab = small(FAST).replication(2).nodes(nodes).start()?;
    lab.set_storage_policy("/fast", "ALL_SSD")?;
    lab.fill(&Fill::new([("old0", SSD * 9 / 10), ("old1", SSD * 9 / 10)]).folder("/fast"))?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);

    // Only the SSDs are uneven. Before 3.4, a listing shows the blocks on the disks too.
    shell.run("balance")?.exits(0);
    let after = lab.assert_unharmed(&before);
    assert_eq!(after.only(|file| file.path.starts_with("/data")).moved_since(&before), 0);
    let percents = names.map(|name| percent_used(&after, name, Storage::Ssd, SSD));
    assert!(percents.iter().all(|percent| (percent - 45.0).abs() <= THRESHOLD + 1.0), "{percents:?}");
    let listings = lab.namenode_calls(0)?["GetBlocks"].count;
    assert!(listings <= 60, "{listings} listings");

    lab.add_nodes([Node::with_volumes("halved", vec![Volume::new(Storage::Disk, DISK); 2])])?;
    lab.fail_volume("halved", 1)?;
    shell.run("balance")?.exits(0);
    let percent = percent_used(&lab.assert_unharmed(&before), "halved", Storage::Disk, DISK);
    assert!((percent - 48.0).abs() <= THRESHOLD + 1.0, "{percent}% of the volume that is left");
    Ok(())
}
