//! The scan formula, against the WordCount runs of real Hadoop in `lab/runs`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use evenkeel_core::forecast::{Figures, LEAST_GAIN, Scanners};
use evenkeel_core::speeds::median;
use evenkeel_core::{DEFAULT_SCAN_RATE, Fact, Node, Snapshot};
use serde_json::Value;

fn list<'a>(parent: &'a Value, key: &str) -> &'a [Value] {
    parent[key].as_array().unwrap()
}

/// By the formula, which like a plan knows each node's bytes and not each block's holders, and in fact.
fn seconds(run: &Value, job: &Value) -> (f64, f64) {
    let node = |host: &Value| {
        let mut node = Node::with_disk(host["name"].as_str().unwrap(), host["rack"].as_str().unwrap(), 1, 0);
        let [disk, link, cores] = ["disk", "link", "vcores"].map(|key| host[key].as_f64().map(Fact::given));
        (node.hardware.disk_speed, node.hardware.network_speed, node.hardware.cores) = (disk, link, cores);
        node.hardware.yarn_memory =
            host["memory_mb"].as_f64().map(|megabytes| Fact::given(megabytes * 1_048_576.0));
        node
    };
    let blocks = list(job, "blocks");
    let snapshot = Snapshot {
        replication: run["replication"].as_u64().unwrap() as u16,
        block_size: blocks[0]["bytes"].as_u64().unwrap(),
        ..Snapshot::of(list(run, "hosts").iter().map(node).collect())
    };
    let held_by = |node: &Node| {
        let held =
            blocks.iter().filter(|block| list(block, "holders").iter().any(|holder| *holder == node.host));
        held.map(|block| block["bytes"].as_u64().unwrap()).sum()
    };
    let held: Vec<u64> = snapshot.nodes.iter().map(held_by).collect();
    let formula =
        Scanners::new(&snapshot, &Figures::of(&snapshot), DEFAULT_SCAN_RATE).time(&held, &[]).seconds;
    (formula, job["finish"].as_f64().unwrap() - job["submit"].as_f64().unwrap())
}

/// The runs of one job that may use every node, under the default scheduler, by cluster and then by name.
fn clusters() -> BTreeMap<String, BTreeMap<String, (f64, f64)>> {
    let mut clusters: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../lab/runs")).unwrap().flatten();
    for file in files.filter(|file| file.path().extension().is_some_and(|end| end == "json")) {
        let run: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
        if let [job] = list(&run, "jobs")
            && run["name"]
                .as_str()
                .is_some_and(|name| name.contains(".word-count.") && !name.ends_with("own-jvms"))
            && list(&run, "hosts").iter().all(|host| host["disk"].is_number())
        {
            let (cluster, name) = run["name"].as_str().unwrap().split_once('.').unwrap();
            clusters.entry(cluster.to_owned()).or_default().insert(name.to_owned(), seconds(&run, job));
        }
    }
    clusters
}

/// The median of the errors' sizes. Prints their range too.
fn usual_error(title: &str, errors: &[f64]) -> f64 {
    let usual = median(errors.iter().map(|error| error.abs())).unwrap();
    let [lowest, highest] = [f64::min, f64::max].map(|pick| errors.iter().copied().reduce(pick).unwrap());
    println!("{title}: {} changes; median error {usual:.2}, from {lowest:.2} to {highest:.2}", errors.len());
    usual
}

#[test]
fn the_formula_promises_no_gain_that_real_jobs_lack() {
    let (mut one_replica, mut three_replicas) = (Vec::new(), Vec::new());
    for (cluster, runs) in clusters() {
        let errors = if cluster == "one-replica" { &mut one_replica } else { &mut three_replicas };
        for (name, after) in runs.iter().filter(|(name, _)| !name.starts_with("hadoop.")) {
            let (_, placement) = name.split_once('.').unwrap();
            let Some(before) = runs.get(&format!("hadoop.{placement}")) else { continue };
            let (formula, real) = (1.0 - after.0 / before.0, 1.0 - after.1 / before.1);
            println!("{cluster}.{name}: {before:.0?} to {after:.0?} s; gains {formula:.2} and {real:.2}");
            assert!(formula < LEAST_GAIN || formula < real + 0.15, "it promises too much");
            errors.push(formula - real);
        }
    }
    assert!(usual_error("One replica", &one_replica) < 0.05, "{one_replica:.2?}");
    assert!(usual_error("Three replicas", &three_replicas) < 0.3, "{three_replicas:.2?}");
    // With three replicas, these short jobs gain in the last wave, which the formula leaves out. So it errs low.
    assert!(median(three_replicas.iter().copied()).unwrap() < 0.0, "{three_replicas:.2?}");
}
