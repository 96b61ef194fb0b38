//! The commands in `examples/README.md`, as they are written there.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::scratch::{Scratch, number};
use crate::{job, list, read};

/// One bar of a timeline.
struct Bar {
    node: String,
    job: String,
    is_task: bool,
    start: f64,
    end: f64,
}

fn run(example: &str) -> (Scratch, Value) {
    let (examples, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples"), Scratch::new());
    for file in fs::read_dir(examples.join(example)).unwrap().flatten() {
        scratch.write(&format!("{example}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    let readme = fs::read_to_string(examples.join("README.md")).unwrap().replace("\\\n", "");
    let mut commands = readme.lines().filter_map(|line| line.strip_prefix("evenkeel "));
    let command = commands.find(|command| command.contains(&format!("--yarn-conf {example} "))).unwrap();
    scratch.run(command).exits(0).fits_100_columns();
    let document = scratch.json(command);
    assert_eq!(document["ignored_settings"], serde_json::json!([]));
    (scratch, document)
}

fn bars(svg: &str) -> Vec<Bar> {
    let between = |line: &str, from, to| Some(line.split_once(from)?.1.split_once(to)?.0.to_owned());
    let (mut node, mut bars) = (String::new(), Vec::new());
    for line in svg.lines() {
        node = between(line, "text-anchor='end'>", "<").unwrap_or(node);
        if let Some(job) = between(line, "<title>", ":").filter(|_| line.starts_with("<rect")) {
            let time = |from, to| between(line, from, to).unwrap().parse().unwrap();
            let is_task = !line.contains("ApplicationMaster");
            bars.push(Bar {
                node: node.clone(),
                job,
                is_task,
                start: time(", ", "s"),
                end: time("s to ", "s"),
            });
        }
    }
    bars
}

#[test]
fn a_short_job_waits_longest_under_fifo() {
    let (_, document) = run("schedulers");
    let [fifo, capacity, fair] = list(&document, "runs") else { panic!("{document}") };
    let short = |run, key| number(job(run, "short"), key);
    assert!(short(fifo, "start_seconds") > 240.0, "the long job's last wave has begun: {fifo}");
    assert!((35.0..60.0).contains(&short(capacity, "start_seconds")), "no task has ended yet: {capacity}");
    assert!((60.0..80.0).contains(&short(fair, "start_seconds")), "the first wave has ended: {fair}");
    let running = |run| short(run, "finish_seconds") - short(run, "start_seconds");
    assert!(running(fair) < running(capacity), "half of the cluster beats a quarter: {document}");
    assert!([capacity, fair].iter().all(|run| short(run, "finish_seconds") < short(fifo, "start_seconds")));
}

#[test]
fn applications_keep_to_their_partitions() {
    let (scratch, _) = run("partitions");
    let bars = bars(&read(&scratch, "partitions.svg"));
    let partitions = |number: u32| {
        let own = bars.iter().filter(|bar| bar.job == format!("application-{number}"));
        let labels = own.map(|bar| bar.node.split_once(' ').map_or("default", |(_, label)| label));
        Vec::from_iter(labels.collect::<BTreeSet<_>>()).join(" ")
    };
    assert_eq!([1, 2, 3, 4].map(partitions), ["(X)", "(Y)", "(Y) default", "(Y) default"]);
}

#[test]
fn drf_gives_three_tasks_and_two() {
    let (scratch, _) = run("drf");
    let bars = bars(&read(&scratch, "drf.svg"));
    for at in [50.0, 160.0, 260.0, 370.0, 470.0] {
        let running = |job| {
            bars.iter()
                .filter(|bar| bar.job == job && bar.is_task && (bar.start..bar.end).contains(&at))
                .count()
        };
        assert_eq!(["A", "B"].map(running), [3, 2], "at {at} s");
    }
}
