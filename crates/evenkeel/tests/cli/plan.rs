use crate::scratch::{GB, PAPER, Scratch, nodes, number};

#[test]
fn the_json_is_the_saved_plan() {
    let scratch = Scratch::new();
    let plan = scratch.json("plan --cluster paper.csv --save plan.json");
    assert_eq!(plan, scratch.read_json("plan.json"));
    assert!(number(&plan, "bytes_to_move") > GB && number(&plan, "estimated_seconds") > 10.0);
    let sum = |key| nodes(&plan).iter().map(|node| number(node, key)).sum::<f64>();
    assert!((sum("planned_bytes") - sum("used_bytes")).abs() < 100.0);
    assert!((sum("target_bytes") - sum("used_bytes")).abs() < 100.0);
}

#[test]
fn it_ends_with_a_command_that_runs() {
    let scratch = Scratch::new();
    let flags = "--cluster paper.csv -D dfs.replication=2 --policy utilization --exclude PC1 --max-time 9h";
    let expected = [
        ("", format!("evenkeel balance {flags}")),
        (
            "--save p.json",
            "evenkeel apply p.json --cluster paper.csv -D dfs.replication=2 --max-time 9h".into(),
        ),
    ];
    for (save, command) in expected {
        let plan = scratch.run(&format!("plan {flags} {save}"));
        assert_eq!(plan.exits(0).out.lines().last().unwrap().trim(), command);
        scratch.run(&command["evenkeel".len()..]).exits(0).says("PC1: left alone: excluded");
    }
    let secret = scratch.run("plan --cluster paper.csv -D ssl.client.keystore.password=hunter2");
    assert!(!secret.exits(0).out.contains("hunter2"));
}

#[test]
fn the_estimate_follows_the_rate_limit() {
    let plan = Scratch::new().json("plan --cluster paper.csv --max-bytes 1GB --max-rate 1MB/s");
    assert!((number(&plan, "estimated_seconds") - 1024.0).abs() < 1.0);
}

#[test]
fn apply_keeps_to_the_plans_policy_and_byte_limit() {
    let scratch = Scratch::new();
    scratch.run("plan --cluster paper.csv --policy utilization --max-bytes 5GB --save plan.json").exits(0);
    let run = scratch.json("apply plan.json --cluster paper.csv --max-bytes 50GB");
    assert_eq!(run["policy"], "utilization");
    assert!((4.0..=5.0).contains(&(number(&run, "bytes_moved") / GB)), "{run}");
}

#[test]
fn apply_refuses_another_cluster_and_drift() {
    let scratch = Scratch::new();
    scratch.run("plan --cluster paper.csv --save plan.json").exits(0);
    scratch.run("apply plan.json --cluster report.txt").refuses(1, &["another cluster", "evenkeel plan"]);
    for (changed, phrase) in [
        (PAPER.replace("23.3 GB", "70 GB"), "PC1 held"),
        (format!("{PAPER}PC10,/rack1,80 GB,0,4,3.5,4 GB,1.6\n"), "PC10 has joined"),
    ] {
        scratch.write("later.csv", changed);
        scratch.run("apply plan.json --cluster later.csv").refuses(1, &["drifted", phrase, "evenkeel plan"]);
    }
}
