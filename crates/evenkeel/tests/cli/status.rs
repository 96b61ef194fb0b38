use serde_json::json;

use crate::scratch::{GB, REPORT, Scratch, nodes, number};

#[test]
fn node_features_gives_the_papers_loads_and_ideal_sizes() {
    let loads = [0.80, 0.80, 0.80, 0.80, 0.67, 0.60, 0.60, 0.50, 0.46];
    let sizes = [31.56, 31.56, 31.56, 31.56, 26.38, 23.60, 23.60, 19.81, 18.27];
    let status = Scratch::new().json("status --cluster paper.csv --policy node-features");
    assert_eq!(nodes(&status).len(), 9);
    for ((node, load), size) in nodes(&status).iter().zip(loads).zip(sizes) {
        assert!((number(node, "weight") - load).abs() <= 0.01, "{node}");
        assert!((number(node, "target_bytes") / GB - size).abs() <= 0.01, "{node}");
    }
}

#[test]
fn a_report_gives_its_nodes_with_unknown_hardware() {
    let scratch = Scratch::new();
    let status = scratch.json("status --cluster report.txt");
    let first = &nodes(&status)[0];
    assert_eq!((&first["host"], &first["group"]), (&json!("dn1.example"), &json!("over")));
    assert_eq!(["capacity_bytes", "used_bytes"].map(|key| number(first, key) / GB), [100.0, 80.0]);
    assert!((number(first, "target_bytes") / GB - 64.0).abs() < 0.01);
    assert!(first["hardware"]["cores"].is_null());
    let text = scratch.run("status --cluster report.txt");
    text.exits(0).fits_100_columns().says("unknown").says("5 of 5 nodes are outside").says("speed is known");
}

#[test]
fn a_node_table_shifts_targets_and_is_kept_in_the_saved_snapshot() {
    let scratch = Scratch::new();
    scratch.write("nodes.csv", "host,disk_speed\ndn*,100 MB/s\ndn5.example,120 MB/s\n");
    let status = scratch.json("status --cluster report.txt --nodes nodes.csv --save snapshot.json");
    let target = |at: usize| number(&nodes(&status)[at], "target_bytes");
    assert!((target(4) / target(0) - 1.2).abs() < 0.001);
    assert_eq!(scratch.json("status --cluster snapshot.json")["nodes"], status["nodes"]);
}

#[test]
fn text_marks_reported_figures_splits_storage_and_drops_control_characters() {
    let scratch = Scratch::new();
    scratch.write("snapshot.json", include_str!("fixtures/snapshot-v1.json").replace("dn1", r"dn\u001b[2J1"));
    let text = scratch.run("status --cluster snapshot.json --each-pool");
    text.exits(0).fits_100_columns().says("16*").says("As reported").says("dn[2J1");
    text.says("SSD storage, block pool BP-1").says("DISK storage, block pool BP-2");
    assert!(!text.out.contains('\u{1b}'));
}

#[test]
fn a_large_cluster_shows_the_nodes_furthest_from_target() {
    let scratch = Scratch::new();
    scratch.write("big.csv", "host,count,capacity,used\nold,3000,10 TB,6 TB\nempty,1,10 TB,0\n");
    let text = scratch.run("plan --cluster big.csv");
    text.exits(0).fits_100_columns().says("100% empty").says("60 of 3001").says("--all");
    assert!(text.out.lines().count() < 100);
    assert!(scratch.run("plan --cluster big.csv --all").out.lines().count() > 3000);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    scratch.write("big.csv", "host,count,capacity,used\nold,3000,10 TB,6 TB\n");
    for flag in ["--all", "--json"] {
        let mut child = scratch.command(&format!("status --cluster big.csv {flag}")).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn long_names_lose_their_shared_domain_to_fit() {
    let scratch = Scratch::new();
    scratch.write("long.txt", REPORT.replace(".example", ".hadoop.eu-west-1.compute.example"));
    for command in ["status", "plan"] {
        let text = scratch.run(&format!("{command} --cluster long.txt"));
        text.exits(0)
            .fits_100_columns()
            .says("ends in .hadoop.eu-west-1.compute.example")
            .says("dn1 100.00 GB");
    }
}
