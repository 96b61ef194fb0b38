//! Suggestions from saved files, and mistakes that show before any cluster is asked.

use serde_json::{Value, json};

use crate::scratch::{Scratch, nodes};

const THREE_KINDS: &str = "host,count,cores,cpu_ghz,memory\n\
                           cpu,2,64,3.0,128 GB\nmem,2,16,2.4,1 TB\nstd,6,16,2.4,128 GB\n";

fn labels(table: &str, flags: &str) -> Vec<(String, Option<String>)> {
    let suggested =
        Scratch::new().write("nodes.csv", table).json(&format!("labels suggest --cluster nodes.csv {flags}"));
    let text = |value: &Value| value.as_str().map(str::to_owned);
    nodes(&suggested).iter().map(|node| (text(&node["host"]).unwrap(), text(&node["label"]))).collect()
}

fn labelled(table: &str, flags: &str) -> Vec<String> {
    labels(table, flags).into_iter().filter_map(|(host, label)| Some(format!("{host}={}", label?))).collect()
}

#[test]
fn nodes_that_stand_out_are_labelled_and_the_rest_are_not() {
    assert_eq!(labels(THREE_KINDS, "").len(), 10);
    assert_eq!(
        labelled(THREE_KINDS, ""),
        ["cpu1=high_cpu", "cpu2=high_cpu", "mem1=high_mem", "mem2=high_mem"]
    );
    assert_eq!(labelled(THREE_KINDS, "--ratio 6 --memory-label big"), ["mem1=big", "mem2=big"]);
    Scratch::new()
        .write("nodes.csv", THREE_KINDS)
        .run("labels suggest --cluster nodes.csv")
        .exits(0)
        .says("high_cpu 2 192.0 core-GHz 128.00 GB 5.0x the median's CPU")
        .says("yarn.scheduler.capacity.root.default.accessible-node-labels.high_mem.capacity = 100")
        .says("-D mapreduce.job.node-label-expression=high_cpu")
        .fits_100_columns();
}

#[test]
fn a_node_has_one_label_and_keeps_the_one_it_has() {
    let table =
        "host,count,cores,memory,label\nboth,1,64,256g,\nvast,1,32,1t,\ngpu,1,64,64g,gpu\nstd,5,16,64g,\n";
    assert_eq!(labelled(table, ""), ["both=high_cpu", "vast=high_mem", "gpu=gpu"]);
}

#[test]
fn some_nodes_stay_unlabelled_even_if_all_stand_out() {
    let labelled = labelled("host,count,cores,memory\ncpu,10,64,64g\nmem,10,16,512g\n", "");
    assert_eq!(labelled.len(), 18);
}

#[test]
fn like_or_unknown_hardware_gets_no_label_and_a_reason() {
    let scratch = Scratch::new();
    scratch.write("even.csv", "host,count,cores,memory\na,5,16,64g\nb,3,20,72g\n");
    scratch.run("labels suggest --cluster even.csv").exits(0).says("No label is suggested").says("only slow");
    scratch.run("labels suggest --cluster report.txt").exits(0).says("cores and memory are unknown");
}

#[test]
fn both_the_saved_file_and_the_json_open_as_suggestions() {
    let scratch = Scratch::new();
    let printed =
        scratch.write("nodes.csv", THREE_KINDS).json("labels suggest --cluster nodes.csv --save saved.json");
    scratch.write("printed.json", printed.to_string());
    scratch.write("first.json", include_str!("fixtures/suggestion-1.json"));
    assert_eq!(scratch.read_json("saved.json")["nodes"], printed["nodes"]);
    for file in ["saved.json", "printed.json", "first.json"] {
        scratch
            .run(&format!("labels apply {file} --cluster paper.csv"))
            .refuses(2, &["a saved file has no labels"]);
    }
}

#[test]
fn mistakes_are_named() {
    let scratch = Scratch::new();
    scratch.write("conf/core-site.xml", "<configuration/>");
    let mistakes: [(&str, &str); 8] = [
        ("suggest --cpu-label high.cpu", "not a valid name"),
        ("apply --label _x=a", "not a valid name"),
        ("apply --label x=a --label y=A", "one label at most"),
        ("apply --share x=a:60,b:30", "add up to 90"),
        ("apply --read-on x=logs", "starts with /"),
        ("apply --read-on x=/a --read-on y=/a/", "given twice"),
        ("apply", "<FILE>"),
        ("revert", "no ResourceManager is named"),
    ];
    for (words, cause) in mistakes {
        scratch.run(&format!("labels {words} --cluster conf")).refuses(2, &[cause]);
    }
    let edits = [
        (json!({ "nodes": [{ "host": "a", "label": "typo" }] }), "`labels` does not list"),
        (json!({ "labels": { "x": { "exclusiv": true } } }), "unknown field `exclusiv`"),
        (json!({ "labels": { "a b": {} } }), "not a valid name"),
    ];
    for (mut edit, cause) in edits {
        (edit["format"], edit["version"]) = ("evenkeel-labels".into(), 1.into());
        scratch
            .write("edit.json", edit.to_string())
            .run("labels apply edit.json")
            .refuses(1, &["edit.json", cause]);
    }
}
