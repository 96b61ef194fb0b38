use std::net::TcpListener;
use std::thread;

use crate::scratch::{PAPER, REPORT, Ran, Scratch};

#[test]
fn no_cluster_is_named() {
    let scratch = Scratch::new();
    scratch.run("status").refuses(2, &["HADOOP_CONF_DIR", "--cluster"]);
    scratch.run("status --cluster nowhere").refuses(1, &["nowhere does not exist", "hdfs://"]);
    scratch.run("status --cluster .").refuses(1, &["core-site.xml"]);
    scratch.write("hadoop/etc/hadoop/core-site.xml", "<configuration>");
    for (variable, folder) in [("HADOOP_CONF_DIR", "hadoop/etc/hadoop"), ("HADOOP_HOME", "hadoop")] {
        Ran::of(scratch.command("status").env(variable, folder)).refuses(1, &[variable, "core-site.xml"]);
    }
}

#[test]
fn what_listens_there_is_no_namenode() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || listener.incoming().for_each(drop));
    let scratch = Scratch::new();
    scratch.run(&format!("balance --cluster hdfs://{address}")).refuses(1, &[&address]);
    scratch
        .run(&format!("balancer -fs hdfs://{address}"))
        .exits(252)
        .says("Exiting ...")
        .says("Balancing took");
    let retries = "-D dfs.balancer.service.interval=1 -D dfs.balancer.service.retries.on.exception=1";
    let service = scratch.run(&format!("balancer -fs hdfs://{address} -asService {retries}"));
    assert_eq!(service.exits(252).out.matches("Time Stamp").count(), 2);
}

#[test]
fn a_bad_file_is_named() {
    let scratch = Scratch::new();
    let snapshot = include_str!("fixtures/snapshot-v1.json");
    let files: [(&[u8], &str); 6] = [
        (b"", "bad"),
        (b"host\n\xff\xfe", "UTF-8"),
        (&REPORT.as_bytes()[..REPORT.len() / 2], "report"),
        (&snapshot.as_bytes()[..snapshot.len() / 2], "save it again"),
        (include_bytes!("fixtures/plan-v1.json"), "give an evenkeel-snapshot"),
        (b"<?xml version=\"1.0\"?><configuration/>", "folder"),
    ];
    for (content, phrase) in files {
        scratch.write("bad", content).run("balance --cluster bad").refuses(1, &["bad", phrase]);
    }
    scratch.run("apply paper.csv --cluster paper.csv").refuses(1, &["paper.csv", "evenkeel-plan"]);
    scratch.run("plan --cluster paper.csv --save no/folder.json").refuses(1, &["no/folder.json"]);
}

#[test]
fn a_bad_node_table_moves_nothing() {
    let scratch = Scratch::new();
    scratch.write("cell.csv", PAPER.replace("2.6", "fast")).write("row.csv", "host,cores\nPC1,4\nPC77,4\n");
    scratch.run("balance --cluster cell.csv").refuses(1, &["cell.csv", "line 7", "cpu_ghz", "fast"]);
    scratch.run("balance --cluster paper.csv --nodes cell.csv").refuses(1, &["cell.csv", "line 7"]);
    scratch.run("balance --cluster paper.csv --nodes row.csv").refuses(1, &["row.csv", "line 3", "PC77"]);
}

#[test]
fn wrong_usage_exits_2() {
    let scratch = Scratch::new();
    for (flags, phrase) in [
        ("--threshold 0", "above 0"),
        ("--threshold -3", "above 0"),
        ("--threshold NaN", "above 0"),
        ("--threshold 100.5", "at most 100"),
        ("--policy fast", "node-features"),
        ("--max-bytes lots", "lots"),
        ("--max-rate 0", "above 0"),
        ("--max-time 5", "--max-time"),
        ("--treshold 5", "--threshold"),
        ("-D key", "KEY=VALUE"),
        ("--exclude PC1,PC77", "pc77"),
        ("--include ,", "names no node"),
        ("--blockpools BP-9", "BP-9"),
    ] {
        scratch.run(&format!("balance --cluster paper.csv {flags}")).refuses(2, &[phrase]);
    }
}

#[test]
fn with_json_an_error_is_the_one_document() {
    let ran = Scratch::new().run("plan --cluster nowhere --json");
    assert!(ran.exits(1).json()["error"].as_str().unwrap().contains("nowhere"));
    assert_eq!(ran.err.lines().count(), 1);
}
