use evenkeel_core::{Node, NodeState};
use evenkeel_hadoop::saved::{looks_like_jmx, looks_like_report, parse_jmx, parse_report};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn record(number: usize) -> String {
    format!(
        "Name: 192.0.2.{number}:9866 (dn{number})\nHostname: shared\nRack: /r{number}\nDecommission Status : Normal\n\
         Configured Capacity: 4096 (4 KB)\nDFS Used: 1024 (1 KB)\nDFS Remaining: 2048 (2 KB)\nLast contact: Mon\n\n"
    )
}

fn report(live: usize) -> String {
    let records: String = (1..=live).map(record).collect();
    format!(
        "\u{feff}$ hdfs dfsadmin -report\nConfigured Capacity: {}\nLive datanodes ({live}):\n{records}",
        live * 4096
    )
}

fn bean(total: u64) -> Value {
    let node = |address, state| json!({"xferaddr": address, "adminState": state, "capacity": 4096, "used": 1, "remaining": 9});
    let live = json!({"a:1": node("192.0.2.1:1", "In Service"), "b": node("192.0.2.2:1", "Decommissioned")});
    json!({"Total": total, "Version": "3.4.2, r0", "LiveNodes": live.to_string(), "DeadNodes": r#"{"c:1": {}}"#})
}

fn states(nodes: &[Node]) -> Vec<NodeState> {
    nodes.iter().map(|node| node.state).collect()
}

#[test]
fn a_report_gives_each_node_once() {
    let text = format!("{}Dead datanodes (1):\n{1}Decommissioning datanodes (1):\n{1}", report(2), record(3));
    let nodes = parse_report(&text.replace('\n', "\r\n")).unwrap().nodes;
    assert_eq!(states(&nodes), [NodeState::InService, NodeState::InService, NodeState::Dead]);
    let node = &nodes[1];
    assert_eq!(
        (node.uuid.as_str(), node.host.as_str(), node.rack.as_str()),
        ("192.0.2.2:9866", "shared", "/r2")
    );
    assert_eq!((node.capacity(), node.used(), node.storage[0].other()), (4096, 1024, 1024));
}

#[test]
fn colours_and_non_breaking_spaces_change_nothing() {
    let pasted = report(2).replace(' ', "\u{a0}").replace("Last", "\u{1b}[1;32mLast\u{1b}[0m");
    assert_eq!(parse_report(&pasted).unwrap(), parse_report(&report(2)).unwrap());
}

#[test]
fn hadoop_1_lists_its_dead_nodes_last() {
    let text = format!("Datanodes available: 1 (2 total, 1 dead)\n{}{}", record(1), record(2));
    assert_eq!(states(&parse_report(&text).unwrap().nodes), [NodeState::InService, NodeState::Dead]);
}

#[test]
fn a_paste_without_a_header_loads_with_a_note_unless_a_record_is_cut() {
    let text = record(1);
    assert!(parse_report(&text).unwrap().notes[0].contains("whether it is whole"));
    for cut in [&text[..text.find("48 (2").unwrap()], &report(1).repeat(2)] {
        assert!(parse_report(cut).unwrap_err().to_string().contains("cut"));
    }
}

#[test]
fn jmx_reads_alone_or_wrapped() {
    for page in [
        json!({"beans": [{"Version": 1}, bean(4096)]}),
        json!({"metrics": {"dfs": {"namenode": bean(4096)}}}),
    ] {
        let text = format!("$ curl\n{page}\n$");
        assert!(looks_like_jmx(&text) && !looks_like_report(&text));
        let snapshot = parse_jmx(&text).unwrap();
        assert_eq!(
            states(&snapshot.nodes),
            [NodeState::InService, NodeState::Decommissioned, NodeState::Dead]
        );
        assert_eq!(
            (snapshot.nodes[0].host.as_str(), snapshot.hadoop_version.as_deref()),
            ("a", Some("3.4.2"))
        );
    }
    assert!(parse_jmx(&bean(3 * 4096).to_string()).unwrap_err().to_string().contains("missing"));
}

#[test]
fn other_inputs_are_told_apart() {
    assert!(looks_like_report(&report(1)));
    for text in
        ["Name: inventory\nhost,capacity\nbeans,1t", r#"{"format": "x", "nodes": [{"host": "beans"}]}"#]
    {
        assert!(!looks_like_report(text) && !looks_like_jmx(text));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_cut_report_is_refused_or_has_lost_nothing(live in 1usize..5, cut: prop::sample::Index) {
        let text = report(live);
        if let Ok(snapshot) = parse_report(&text[..text.floor_char_boundary(cut.index(text.len()))]) {
            prop_assert_eq!(snapshot, parse_report(&text).unwrap());
        }
    }

    #[test]
    fn cut_jmx_is_refused(cut: prop::sample::Index) {
        let text = bean(4096).to_string();
        prop_assert!(parse_jmx(&text[..cut.index(text.len())]).is_err());
    }
}
