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

#[test]
fn each_figure_shows_its_source_and_each_node_its_limit() {
    let scratch = Scratch::new();
    let table =
        "host,cores,cpu_ghz,disk_speed,yarn_memory\ndn*,8 (reported),,1 GB/s (measured),48 GB\ndn1,2,2,,\n";
    scratch.write("nodes.csv", table);
    let status = scratch.json("status --cluster report.txt --nodes nodes.csv");
    let [first, second, ..] = nodes(&status) else { panic!("{status}") };
    assert_eq!((&first["limited_by"], number(first, "speed")), (&json!("processors"), GB * 80.0 / 1024.0));
    assert_eq!((&second["limited_by"], number(second, "speed")), (&json!("disks"), GB));
    assert_eq!(second["hardware"]["disk_speed"]["source"], "measured");
    let text = scratch.run("status --cluster report.txt --nodes nodes.csv --html status.html");
    text.exits(0)
        .fits_100_columns()
        .says("80 MB/s CPU")
        .says("1 GB/s^")
        .says("^ Measured")
        .says("YARN MEMORY");
    assert!(text.err.contains("status.html"), "{}", text.err);
    scratch.write(
        "wide.csv",
        "host,cores,cpu_ghz,memory,disk_speed,network_speed\n*,64,2.45,503.25 GB,612.35 MB/s,2.5 Gbit/s\n",
    );
    scratch.run("status --cluster report.txt --nodes wide.csv").fits_100_columns().says("612.35 MB/s disks");
}

#[test]
fn a_measurement_needs_live_disks_and_replaces_nothing_typed() {
    let scratch = Scratch::new();
    scratch.run("status --cluster report.txt --measure").refuses(2, &["saved cluster", "--history"]);
    let with_history = "status --cluster report.txt --history jobs --measure";
    scratch.run(&format!("{with_history} paper.csv")).refuses(2, &["paper.csv", "another file"]);
    scratch.run(&format!("{with_history} no/nodes.csv")).refuses(1, &["make its folder"]);
}

#[test]
#[cfg(target_os = "linux")]
fn joined_probes_are_a_node_table() {
    // The usual temporary folder may be in memory, which has no direct reads.
    let volume = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::write(volume.path().join("blk_1"), vec![1; 17 << 20]).unwrap();
    let setting = |key, value| {
        format!(
            "<configuration><property><name>{key}</name><value>{value}</value></property></configuration>"
        )
    };
    let scratch = Scratch::new();
    let folders = format!("[DISK]file://{},/missing,[RAM_DISK]/ram", volume.path().display());
    scratch.write("conf/hdfs-site.xml", setting("dfs.datanode.data.dir", folders.as_str()));
    scratch.write("conf/yarn-site.xml", setting("yarn.nodemanager.resource.memory-mb", "49152"));
    let probe = |host| scratch.run(&format!("probe --cluster conf --host {host}"));
    let (first, second) = (probe("dn1"), probe("dn2"));
    assert!(first.exits(0).err.starts_with("dn1: 1 volume could not be timed: /missing"), "{first:?}");
    scratch.write("nodes.csv", first.out + &second.out);
    for node in &nodes(&scratch.json("status --cluster report.txt --nodes nodes.csv"))[..2] {
        let hardware = &node["hardware"];
        assert!(
            ["cores", "memory", "disk_speed"].iter().all(|it| hardware[it]["source"] == "probed"),
            "{node}"
        );
        assert_eq!(number(&hardware["yarn_memory"], "value"), 48.0 * GB);
    }
    probe("=x").refuses(2, &["--host"]);
}
