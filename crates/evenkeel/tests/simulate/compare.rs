use serde_json::Value;

use crate::scratch::number;
use crate::{ONE_RUN, UNEQUAL, folder, job, job_seconds, list, site};

fn rows(document: &Value) -> Vec<String> {
    let row =
        |run: &Value| format!("{} {} {}", run["layout"], run["scheduler"], run["labels"]).replace('"', "");
    list(document, "runs").iter().map(row).collect()
}

#[test]
fn with_one_replica_a_layout_by_speed_wins_and_one_seed_gives_one_result() {
    let (scratch, line) = (folder(), "simulate --cluster unequal.csv -D dfs.replication=1 --threshold 1");
    let document = scratch.json(line);
    assert_eq!(document, scratch.json(line));
    let layouts = ["current", "capability", "node-features", "utilization"]
        .map(|layout| format!("{layout} capacity null"));
    assert_eq!(
        rows(&document),
        [&layouts[..], &["current fifo null".into(), "current fair null".into()]].concat()
    );
    let runs = list(&document, "runs");
    assert!(
        job_seconds(&runs[1]) < 0.7 * job_seconds(&runs[0]) && runs[0]["bottleneck"] == "disks",
        "{document}"
    );
    let spread = &runs[0]["job_seconds"];
    assert!(
        number(spread, "least") < job_seconds(&runs[0]) && job_seconds(&runs[0]) < number(spread, "most")
    );
    assert!(document["modelled"] == true && document["jobs"] == runs[0]["jobs"]);
    scratch
        .run(line)
        .exits(0)
        .fits_100_columns()
        .says("Every time is modelled")
        .says("Fastest is the capability layout");
}

#[test]
fn a_plan_forecasts_a_scan_or_the_users_workload() {
    let (scratch, line) = (folder(), "plan --cluster unequal.csv -D dfs.replication=1 --threshold 1");
    let scan = &scratch.json(line)["forecast"];
    assert!(
        scan["modelled"] == true && scan["gain_expected"] == true && scan["limit_before"] == "disks",
        "{scan}"
    );
    let own = &scratch.json(&format!("{line} --workload grep:100GB"))["forecast"];
    assert!(
        own["subject"] == "grep of 100.00 GB" && (number(own, "gain") - number(scan, "gain")).abs() < 0.15,
        "{own} {scan}"
    );
    scratch.run(line).exits(0).fits_100_columns().says("Forecast (modelled): a scan of all data takes");
    scratch.run(&format!("{line} --workload wordcount:50GB")).exits(0).says("no gain expected");
    scratch
        .run("plan --cluster paper.csv")
        .exits(0)
        .says("no gain expected")
        .says("limited by processors")
        .says("disk_speed is");
    scratch.run(&format!("{line} --path /data")).exits(0).says("a scan of /data");
}

#[test]
fn a_forecast_says_when_the_scan_is_too_short_for_its_formula() {
    let scratch = folder();
    let line = "plan --cluster short.csv";
    for (size, is_short) in [("GB", true), ("TB", false)] {
        let rows = format!(
            "slow,3,/r1,20 {size},4 {size},2,2 GB,10 MB/s\nfast,3,/r1,20 {size},4 {size},4,4 GB,40 MB/s"
        );
        scratch.write(
            "short.csv",
            format!("host,count,rack,capacity,used,cores,yarn_memory,disk_speed\n{rows}\n"),
        );
        assert_eq!(scratch.json(line)["forecast"]["few_waves"], is_short, "{size}");
        if is_short {
            scratch.run(line).exits(0).fits_100_columns().says("--workload");
        }
    }
}

#[test]
fn labels_are_compared_with_none() {
    let scratch = folder();
    scratch.write("labels.csv", "host,label\nnew*,fast\n");
    let line = "simulate --cluster unequal.csv --nodes labels.csv --layout current --workload wordcount:20GB,label=fast";
    let document = scratch.json(line);
    assert_eq!(rows(&document), ["current capacity true", "current capacity false"]);
    let runs = list(&document, "runs");
    assert!(job_seconds(&runs[0]) > 1.4 * job_seconds(&runs[1]), "half the nodes take longer: {document}");
    scratch.run(&line.replace("=fast", "=gpu")).refuses(1, &["wordcount", "gpu"]);
    scratch.run(&format!("{line} --non-exclusive fsat")).refuses(2, &["fsat"]);
}

#[test]
fn settings_are_read_and_the_unused_ones_named() {
    let (scratch, line) =
        (folder(), format!("simulate --cluster unequal.csv {ONE_RUN} --workload wordcount:8GB"));
    let yarn = [("yarn.nodemanager.resource.memory-mb", "4096"), ("yarn.log-aggregation-enable", "true")];
    scratch.write("conf/yarn-site.xml", site(&yarn));
    scratch.write(
        "conf/mapred-site.xml",
        site(&[("mapreduce.job.queuename", "etl"), ("mapreduce.task.io.sort.mb", "hunter2")]),
    );
    let document = scratch.json(&format!("{line} --yarn-conf conf"));
    assert_eq!(
        document["ignored_settings"],
        serde_json::json!(["mapreduce.task.io.sort.mb", "yarn.log-aggregation-enable"])
    );
    assert!(job(&document, "wordcount")["queue"] == "etl" && !document.to_string().contains("hunter2"));
    assert!(job_seconds(&document["runs"][0]) > 1.2 * job_seconds(&scratch.json(&line)["runs"][0]));
    scratch
        .run(&format!("{line} --yarn-conf conf"))
        .exits(0)
        .says("ignores these settings: mapreduce.task.io.sort.mb, yarn.log");
}

#[test]
fn what_can_never_run_is_named() {
    let scratch = folder();
    let refuses = |flags: &str, code, phrases: &[&str]| {
        scratch.run(&format!("simulate --cluster unequal.csv {flags}")).refuses(code, phrases)
    };
    let queues = |a, b| {
        let keys =
            ["queues", "a.capacity", "b.capacity"].map(|key| format!("yarn.scheduler.capacity.root.{key}"));
        site(&[(&keys[0], "a,b"), (&keys[1], a), (&keys[2], b)])
    };
    scratch.write("good.xml", queues("60", "40")).write("bad.xml", queues("60", "60"));
    refuses("--workload grep:1GB,id=huge,memory=1TB", 1, &["huge"]);
    refuses("--workload grep:1GB,id=lost,queue=c --yarn-conf good.xml", 1, &["lost", "c"]);
    refuses("--workload grep:1GB,queue=a --yarn-conf bad.xml", 1, &["root", "120"]);
    refuses("--workload grep:5EB", 1, &["grep"]);
    refuses("--workload grep:much", 2, &["much", "size"]);
    refuses("--workload grep,colour=red", 2, &["colour", "queue"]);
    refuses("--workload wordcuont", 1, &["wordcuont does not exist", "wordcount"]);
    refuses("--seeds 0", 2, &["--seeds"]);
}

#[test]
fn names_stay_text_in_a_timeline_of_any_size() {
    let scratch = folder();
    for (count, phrase) in [("3", "Each bar is one"), ("180", "A band is 3 nodes")] {
        scratch.write("nodes.csv", UNEQUAL.replace(",3,", &format!(",{count},")));
        let jobs = "--workload grep:20GB,id=<script>&'x --workload terasort:5GB";
        scratch
            .run(&format!("simulate --cluster nodes.csv {ONE_RUN} {jobs} --timeline t.svg --html t.html"))
            .exits(0);
        let (svg, html) = (crate::read(&scratch, "t.svg"), crate::read(&scratch, "t.html"));
        assert!(
            svg.starts_with("<svg") && svg.contains(phrase) && svg.contains(">old") && svg.len() < 1 << 20
        );
        assert!(
            svg.contains("&#60;script&#62;&#38;&#39;x")
                && !svg.contains("<script")
                && !html.contains("<script>&")
        );
    }
}

#[test]
fn assumed_hardware_never_limits_a_node_whose_speed_is_known() {
    let scratch = folder();
    scratch.write(
        "disks.csv",
        "host,count,capacity,used,disk_speed\nold,3,9 TB,2 TB,500 MB/s\nnew,3,9 TB,2 TB,2 GB/s\n",
    );
    let forecast = &scratch.json("plan --cluster disks.csv -D dfs.replication=1 --threshold 1")["forecast"];
    assert!(forecast["limit_before"] == "disks" && number(forecast, "gain") > 0.5, "{forecast}");
}
