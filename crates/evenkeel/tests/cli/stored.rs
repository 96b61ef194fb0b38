//! Files saved by the first release open in every later one. The fixtures are never saved anew.

use evenkeel_core::{Plan, Rules, Snapshot, Stored};
use serde_json::Value;

use crate::scratch::{Scratch, number};

const SNAPSHOT: &str = include_str!("fixtures/snapshot-v1.json");
const PLAN: &str = include_str!("fixtures/plan-v1.json");

/// Later releases may add keys, and reword a reason's text.
fn assert_keeps(new: &Value, old: &Value, place: &str) {
    match old {
        Value::Object(entries) => entries
            .iter()
            .filter(|(key, _)| !["version", "text"].contains(&key.as_str()))
            .for_each(|(key, old)| assert_keeps(&new[key], old, &format!("{place}.{key}"))),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, old)| assert_keeps(&new[at], old, place))
        }
        _ => assert_eq!(new, old, "{place}"),
    }
}

fn assert_opens_whole<T: Stored>(text: &str) {
    let opened = serde_json::to_value(T::from_json(text).unwrap().labelled()).unwrap();
    assert_keeps(&opened, &serde_json::from_str(text).unwrap(), T::FORMAT);
}

#[test]
fn version_1_opens_whole_and_runs() {
    assert_opens_whole::<Snapshot>(SNAPSHOT);
    assert_opens_whole::<Plan>(PLAN);
    assert_opens_whole::<Rules>(include_str!("fixtures/rules-v1.json"));
    let scratch = Scratch::new();
    let run = scratch.write("s.json", SNAPSHOT).write("p.json", PLAN).json("apply p.json --cluster s.json");
    assert!(run["ending"] == "done" && number(&run, "bytes_moved") > 0.0, "{run}");
}

#[test]
fn a_later_version_asks_for_an_upgrade() {
    let scratch = Scratch::new();
    scratch.write("s.json", SNAPSHOT.replace("\"version\": 1", "\"version\": 99"));
    scratch.run("status --cluster s.json").refuses(1, &["version 99", "upgrade"]);
}
