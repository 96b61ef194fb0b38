//! The NameNode's plugin in real NameNodes, with weights from `evenkeel publish`.

#[allow(dead_code)]
#[path = "../cli/scratch.rs"]
mod scratch;
#[allow(dead_code)]
#[path = "../live/shell.rs"]
mod shell;
mod site;

use std::collections::BTreeSet;

use anyhow::Result;
use evenkeel_core::weights::Weights;
use evenkeel_core::{Rules, Stored, Wish};
use evenkeel_lab::{MIB, Node, Protection, Security, Storage, Volume, wait_for};
use evenkeel_mover::Cluster;

use crate::scratch::{Scratch, nodes, number};
use crate::site::{BLOCK, Site, with_plugin};

const DISK: u64 = 32 * MIB;
/// A name's letter is its rack.
const NAMES: [&str; 9] = ["a1", "a2", "a3", "b1", "b2", "b3", "c1", "c2", "c3"];
const FAST: [&str; 3] = ["a1", "a2", "b1"];
const SPEEDS: &str = "host,disk_speed\na1,400 MB/s\na2,400 MB/s\nb1,400 MB/s\n\
                      a3,100 MB/s\nb2,100 MB/s\nb3,100 MB/s\nc*,100 MB/s\n";
const VERSION_1: &str = include_str!("../../../core/tests/weights/weights-v1.json");

fn racks(block: &BTreeSet<String>) -> usize {
    block.iter().map(|name| &name[..1]).collect::<BTreeSet<_>>().len()
}

fn on_nine_nodes(steps: &[fn(&Site) -> Result<()>]) -> Result<()> {
    let node = |name: &str| {
        let disk = Volume::new(Storage::Disk, DISK);
        let ssd = name.ends_with('3').then(|| Volume::new(Storage::Ssd, DISK));
        Node::with_volumes(name, std::iter::once(disk).chain(ssd)).rack(format!("/{}", &name[..1]))
    };
    let lab = with_plugin().nodes(NAMES.map(node)).start()?;
    let site = Site::of(&lab, SPEEDS)?;
    let preview = site.shell.run("publish --nodes nodes.csv --dry-run")?;
    preview.exits(0).says("a1 DISK 22.2% 22.2%").fits_100_columns();
    is_default(&site)?;
    assert_eq!(nodes(&site.publish("")?).len(), 12);
    steps.iter().try_for_each(|step| step(&site))?;
    assert!(!lab.log()?.contains("met a fault"), "{}", lab.log()?);
    Ok(())
}

#[test]
fn written_data_lands_inside_the_bands() -> Result<()> {
    on_nine_nodes(&[written_data_needs_no_move])
}

#[test]
fn weights_yield_to_rules_and_to_faults() -> Result<()> {
    on_nine_nodes(&[
        hadoops_rules_hold,
        a_full_node_is_passed_over,
        labelled_paths_keep_a_replica_in_their_partition,
        bad_weights_are_ignored,
    ])
}

/// By weight, the fast nodes would get two thirds.
fn is_default(site: &Site) -> Result<()> {
    site.allocate("outside", "/even", 1, 120)?.assert_chance(&FAST, 1.0 / 3.0);
    Ok(())
}

fn written_data_needs_no_move(site: &Site) -> Result<()> {
    for (replicas, blocks) in [(1, 600), (3, 400)] {
        site.write("outside", "/data", replicas, blocks)?;
        let plan = site.shell.json("plan --nodes nodes.csv", 0)?;
        assert!(!plan["notes"].to_string().contains("placement class"), "{}", plan["notes"]);
        for share in nodes(&plan).iter().flat_map(|node| node["shares"].as_array()).flatten() {
            assert!(
                (number(share, "low_bytes")..=number(share, "high_bytes"))
                    .contains(&number(share, "used_bytes"))
            );
        }
        site.shell.run_idle("balance --nodes nodes.csv --move-only-copies")?.exits(0);
        // An equal share, which the default gives, is outside a fast node's band.
        let equal_share = (replicas * blocks) as f64 * BLOCK as f64 / 9.0;
        assert!(number(&shell::node(&plan, "a1")["shares"][0], "low_bytes") > equal_share);
        assert!(site.lab.layout()?.blocks().all(|block| block.racks().len() == replicas.min(2)));
        site.lab.delete("/data")?;
    }
    Ok(())
}

fn hadoops_rules_hold(site: &Site) -> Result<()> {
    for replicas in [2, 3] {
        let placed = site.allocate("outside", "/shares", replicas, 400)?;
        assert!(placed.0.iter().all(|block| racks(block) == 2));
        let speed = |name| if FAST.contains(&name) { 4.0 } else { 1.0 };
        NAMES.iter().for_each(|&name| placed.assert_chance(&[name], replicas as f64 * speed(name) / 18.0));
    }
    assert!(site.allocate("outside", "/wide", 7, 20)?.0.iter().all(|block| racks(block) == 3));
    site.allocate("inside", "/everywhere", 9, 5)?;
    // The lab's NameNode takes a client inside for any one of the DataNodes.
    site.allocate("inside", "/local", 1, 120)?.assert_chance(&FAST, 1.0 / 3.0);

    site.lab.set_storage_policy("/ssd", "ONE_SSD")?;
    site.write("outside", "/ssd/file", 3, 10)?;
    let on_ssd =
        |block: &evenkeel_lab::Block| block.replicas.iter().filter(|it| it.storage == Storage::Ssd).count();
    assert!(site.lab.layout()?.blocks().map(on_ssd).eq([1; 10]));

    site.lab.decommission("a1")?;
    assert_eq!(site.allocate("outside", "/leaving", 3, 30)?.on(&["a1"]), 0.0);
    site.lab.recommission("a1")?;
    site.lab.delete("/ssd")
}

fn a_full_node_is_passed_over(site: &Site) -> Result<()> {
    let fill = |names: &[&str], bytes| {
        names.iter().try_for_each(|name| site.lab.set_other_data(name, bytes))?;
        site.lab.await_usage()
    };
    fill(&["a1"], DISK / 100 * 88)?;
    wait_for("a1 to be passed over", || Ok(site.allocate("outside", "/full", 3, 50)?.on(&["a1"]) == 0.0))?;
    // The one node with room in its rack cannot hold a pair, and its neighbours must not gain by that.
    fill(&["b2", "b3"], DISK / 100 * 88)?;
    wait_for("b2 to be passed over", || Ok(site.allocate("outside", "/full", 1, 100)?.on(&["b2"]) == 0.0))?;
    let placed = site.allocate("outside", "/full", 3, 300)?;
    assert!(["a1", "b2", "b3"].iter().all(|name| placed.on(&[name]) < 1.0 / 3.0));
    fill(&["a1", "b2", "b3"], 0)
}

fn labelled_paths_keep_a_replica_in_their_partition(site: &Site) -> Result<()> {
    let rules = Rules {
        paths: [("/cpu".into(), Wish::ReadOn("high_cpu".into())), ("/cpu/old".into(), Wish::LeftAlone)]
            .into(),
        partitions: [("high_cpu".into(), ["C1".into(), "c2".into()].into())].into(),
    };
    evenkeel_mover::save_rules(&mut site.cluster()?, &rules)?;
    site.await_state("Labels", 1)?;
    let is_inside = |block: &BTreeSet<String>| block.contains("c1") || block.contains("c2");
    for (from, replicas) in [("outside", 1), ("outside", 3), ("inside", 1), ("inside", 2), ("inside", 3)] {
        let placed = site.allocate(from, "/cpu/day/file", replicas, 40)?;
        assert!(placed.0.iter().all(|block| is_inside(block) && racks(block) == replicas.min(2)));
    }
    for path in ["/cpu/old/file", "/cpus"] {
        site.allocate("outside", path, 1, 50)?.assert_chance(&["c1", "c2"], 1.0 / 9.0);
    }

    let all_inside = |copies| {
        wait_for("the replicas to follow", || {
            Ok(site.lab.layout()?.blocks().map(|block| block.replicas.len()).eq([copies; 20]))
        })?;
        let layout = site.lab.layout()?;
        assert!(
            layout.blocks().all(|block| is_inside(&block.nodes().into_iter().map(String::from).collect()))
        );
        anyhow::Ok(())
    };
    // The default would delete from the fullest node.
    ["c1", "c2"].iter().try_for_each(|name| site.lab.set_other_data(name, DISK / 2))?;
    site.lab.write_on("/moved", 20 * BLOCK, &["a1", "b1"])?;
    site.lab.dfs(&["-mv", "/moved", "/cpu/moved"])?.success()?;
    site.lab.set_replication("/cpu/moved", 3)?;
    all_inside(3)?;
    site.lab.set_replication("/cpu/moved", 1)?;
    all_inside(1)?;
    site.cluster()?.set_record("rules", Some("[]"))?;
    site.await_state("Labels", 0)
}

fn bad_weights_are_ignored(site: &Site) -> Result<()> {
    let good = site.cluster()?.record(Weights::RECORD)?.unwrap_or_default();
    let expired = Weights { expires_at: jiff::Timestamp::UNIX_EPOCH, ..Weights::from_json(&good)? }.to_json();
    let cases = [
        (&good[..good.len() / 2], "corrupt"),
        (&expired, "stale"),
        (&good.replacen("\"of_one\":", "\"of_one\":-", 1), "corrupt"),
        (VERSION_1, "stale"),
        (&good.replace("\"version\":1", "\"version\":2"), "corrupt"),
        (&good, "in use"),
        ("", "corrupt"),
    ];
    for (text, state) in cases {
        site.cluster()?.set_record(Weights::RECORD, Some(text))?;
        site.await_state("Weights", state)?;
        if state != "in use" {
            is_default(site)?;
        }
    }
    site.write("outside", "/unweighted", 3, 2)?;

    site.publish("")?;
    site.shell.json("publish --nodes nodes.csv --valid-for 2s", 0)?;
    site.await_state("Weights", "stale")?;
    site.shell.run("publish --remove")?.exits(0).says("placed by default");
    site.await_state("Weights", "missing")?;
    is_default(site)
}

#[test]
fn a_secure_standby_has_the_weights_ready() -> Result<()> {
    let nodes = [("small", DISK), ("large", 9 * DISK)].map(|(name, capacity)| Node::new(name, capacity));
    let lab = with_plugin().ha().secure(Security::new(Protection::Privacy)).nodes(nodes).start()?;
    let site = Site::of(&lab, "host\nlocalhost\n")?;
    site.publish("")?;
    lab.failover()?;
    site.allocate("outside", "/after", 1, 100)?.assert_chance(&["small"], 0.1);
    site.shell.json("publish --remove", 0)?;
    site.await_state("Weights", "missing")
}

#[test]
fn a_saved_cluster_takes_only_a_dry_run() {
    let folder = Scratch::new();
    folder.run("publish --cluster paper.csv").refuses(2, &["no NameNode", "--dry-run"]);
    let document = folder.json("publish --cluster paper.csv --dry-run");
    let total: f64 = nodes(&document).iter().map(|node| number(node, "expected_share")).sum();
    assert!(document["published"] == false && (total - 1.0).abs() < 1e-9, "{document}");
}
