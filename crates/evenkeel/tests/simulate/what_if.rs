use crate::scratch::{GB, nodes, number};
use crate::{folder, job_seconds, list};

const NEW_RACK: &str = "host,count,rack,capacity,cores,cpu_ghz,memory\nbought,3,/rack4,80 GB,8,3,16 GB\n";

#[test]
fn new_nodes_get_data_and_speed_jobs_up() {
    let scratch = folder();
    let plan = scratch.write("new.csv", NEW_RACK).json("plan --cluster paper.csv --add-nodes new.csv");
    assert_eq!(nodes(&plan).len(), 12);
    assert!(
        nodes(&plan)[9..]
            .iter()
            .all(|node| node["used_bytes"] == 0 && number(node, "planned_bytes") > 10.0 * GB)
    );
    assert!(number(&plan["forecast"], "after_seconds") < 0.7 * number(&plan["forecast"], "today_seconds"));

    let document = scratch.json(
        "simulate --cluster paper.csv --add-nodes new.csv --layout capability --workload wordcount:20GB",
    );
    let [changed, today] = list(&document, "runs") else { panic!("{document}") };
    assert!(today["today"] == true && job_seconds(changed) < 0.7 * job_seconds(today), "{document}");
}

#[test]
fn what_removed_nodes_held_stays_in_the_cluster() {
    let scratch = folder();
    let used = |flags: &str| {
        let plan = scratch.json(&format!("plan --cluster paper.csv {flags}"));
        assert!(nodes(&plan).iter().all(|node| number(node, "used_bytes") <= number(node, "capacity_bytes")));
        (
            nodes(&plan).len(),
            (nodes(&plan).iter().map(|node| number(node, "used_bytes")).sum::<f64>() / GB).round(),
        )
    };
    let (_, total) = used("");
    assert_eq!([used("--remove-nodes pc1,PC5"), used("--remove-rack rack3")], [(7, total), (6, total)]);
    scratch
        .run("simulate --cluster paper.csv --remove-rack /rack3")
        .exits(0)
        .fits_100_columns()
        .says("3 nodes removed")
        .says("(today's nodes)");
}

#[test]
fn a_what_if_is_never_applied() {
    let scratch = folder();
    let plan = scratch.run("plan --cluster paper.csv --remove-nodes PC2 --save plan.json");
    assert!(!plan.exits(0).says("It cannot be applied").out.contains("evenkeel apply"));
    let without =
        crate::scratch::PAPER.lines().filter(|line| !line.starts_with("PC2")).collect::<Vec<_>>().join("\n");
    scratch.write("without.csv", without);
    for cluster in ["paper.csv", "without.csv"] {
        scratch.run(&format!("apply plan.json --cluster {cluster}")).refuses(1, &["what-if"]);
    }
    scratch.run("balance --cluster paper.csv --remove-nodes PC2").refuses(2, &["--remove-nodes"]);
}

#[test]
fn an_impossible_change_is_refused() {
    let scratch = folder();
    scratch.write("twin.csv", "host,capacity\npc3,1 TB\n").write("bare.csv", "host,cores\nnew,4\n");
    for (flags, phrases) in [
        ("--remove-nodes PC77", &["no node is named", "pc77"][..]),
        ("--remove-rack /rack", &["no rack is named", "/rack"]),
        ("--remove-rack rack1,rack2", &["the rest have room for"]),
        ("--remove-rack rack1,rack2,rack3", &["0 nodes"]),
        ("--add-nodes twin.csv", &["already has", "pc3"]),
        ("--add-nodes bare.csv", &["bare.csv", "line 2", "capacity"]),
    ] {
        scratch.run(&format!("plan --cluster paper.csv {flags}")).refuses(1, phrases);
    }
}
