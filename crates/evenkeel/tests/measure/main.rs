//! Measuring real DataNodes, and reading a real audit log. The DataNodes' read throttle stands for their disks.

#[allow(dead_code, reason = "shared with the tests that need no daemons")]
#[path = "../cli/scratch.rs"]
mod scratch;
#[allow(dead_code, reason = "shared with the other tests on daemons")]
#[path = "../live/shell.rs"]
mod shell;

use std::fs::File;
use std::io::BufReader;

use anyhow::Result;
use evenkeel_hadoop::audit::read_opens;
use evenkeel_lab::{DEFAULT_VERSION, Lab, MIB, Node, Protection, Security, Spec, Storage, Volume};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::scratch::{nodes, number};
use crate::shell::{Shell, assert_mentions, node};

const THROTTLE: &str = "dfs.datanode.data.read.bandwidthPerSec";

/// Its two volumes share the throttle, so their speeds must not be added.
fn machine(name: &str, speed: u64) -> Node {
    let volumes = [Volume::new(Storage::Disk, 32 * MIB), Volume::new(Storage::Disk, 32 * MIB)];
    Node::with_volumes(name, volumes).used(16 * MIB).set(THROTTLE, speed)
}

fn access_times(lab: &Lab) -> Result<Vec<u64>> {
    Ok(lab.layout()?.files.iter().map(|file| file.accessed_ms).collect())
}

#[test]
fn unequal_nodes_are_measured_past_a_silent_one_and_the_table_reads_back() -> Result<()> {
    let speeds = [("fast1", 4 * MIB), ("fast2", 4 * MIB), ("slow1", MIB), ("typed", MIB)];
    let lab = Spec::new()
        .version(DEFAULT_VERSION)
        .replication(1)
        .set("dfs.namenode.accesstime.precision", 1)
        .nodes(speeds.map(|(name, speed)| machine(name, speed)))
        .node(machine("silent", MIB))
        .start()?;
    let accessed = access_times(&lab)?;
    let shell = Shell::of(&lab)?;
    shell.folder.write("typed.csv", "host,disk_speed,label\ntyp*,3 MB/s,=old\n");
    lab.stop_node("silent")?;
    let status = shell.json("status --nodes typed.csv --measure nodes.csv", 0)?;
    for (name, speed) in &speeds[..3] {
        let node = node(&status, name);
        assert!((number(node, "speed") / *speed as f64 - 1.0).abs() <= 0.15, "{node}");
        assert_eq!(node["hardware"]["disk_speed"]["source"], "measured");
        assert_eq!(node["limited_by"], "disks");
    }
    assert_eq!(node(&status, "fast1")["weight"], node(&status, "fast2")["weight"]);
    assert_eq!(status["notes"].to_string().matches("did not answer the timing").count(), 1);
    assert_mentions(&status["notes"], &["1 node (`silent`) did not answer the timing"]);
    assert_eq!(access_times(&lab)?, accessed);

    let again = shell.json("status --nodes nodes.csv", 0)?;
    for (name, _) in speeds {
        let (first, again) = (node(&status, name), node(&again, name));
        assert!((number(again, "speed") / number(first, "speed") - 1.0).abs() < 0.006);
        for figure in ["disk_speed", "cores"] {
            assert_eq!(again["hardware"][figure]["source"], first["hardware"][figure]["source"]);
        }
    }
    let typed = node(&again, "typed");
    assert_eq!((number(typed, "speed"), typed["label"].as_str()), (3.0 * MIB as f64, Some("=old")));
    shell.run("status --nodes nodes.csv")?.exits(0).fits_100_columns().says("MB/s^").says("^ Measured");
    audit_log_gives_the_opens(&lab)
}

fn audit_log_gives_the_opens(lab: &Lab) -> Result<()> {
    let path = "/a \"b\"\\\t\u{e9}\u{1f600}";
    let (log, start) = (lab.start_audit_log()?, Timestamp::now().as_millisecond().unsigned_abs());
    lab.write([path], 0)?;
    lab.layout()?;
    let _ = lab.census();
    let mut opens = Vec::new();
    let log = BufReader::new(File::open(log)?);
    let tally = read_opens(log, &TimeZone::system(), |path, at| opens.push((path.to_owned(), at)))?;
    assert!(tally.skipped == 0 && tally.lines > tally.opens, "{tally:?}");
    let now = Timestamp::now().as_millisecond().unsigned_abs();
    assert!(opens.iter().any(|(opened, at)| opened == path && (start..=now).contains(at)), "{opens:?}");
    Ok(())
}

#[test]
fn equal_secure_nodes_are_read_through_aes_and_nothing_moves() -> Result<()> {
    equal_nodes_are_read_and_nothing_moves(Security { spnego: true, ..Security::new(Protection::Privacy) })
}

#[test]
fn equal_secure_nodes_are_read_through_sasl_wrapping_and_nothing_moves() -> Result<()> {
    equal_nodes_are_read_and_nothing_moves(Security::new(Protection::Integrity))
}

fn equal_nodes_are_read_and_nothing_moves(security: Security) -> Result<()> {
    let lab = Spec::new()
        .secure(security)
        .nodes(["a", "b", "c"].map(|name| Node::new(name, 16 * MIB).used(8 * MIB).set(THROTTLE, MIB)))
        .start()?;
    let shell = Shell::of(&lab)?;
    let status = shell.json("status --measure nodes.csv", 0)?;
    assert!(!status["notes"].to_string().contains("did not answer"), "{}", status["notes"]);
    for name in lab.node_names() {
        assert!(lab.counters(&name)?.bytes_read > MIB, "{name} served no whole block");
    }
    let plan = shell.json("plan --nodes nodes.csv --threshold 1", 0)?;
    assert_eq!(plan["bytes_to_move"], 0);
    assert!(nodes(&plan).iter().all(|node| node["weight"] == nodes(&plan)[0]["weight"]));
    Ok(())
}
