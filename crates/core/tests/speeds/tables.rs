use evenkeel_core::table::{NodeTable, write};
use evenkeel_core::{Fact, Hardware, Node, Snapshot, Source};
use proptest::prelude::*;

use crate::rig::{MB, Machine, Rig};
use crate::{assert_notes_once, moves_nothing, seeded, source, speeds};

fn applied(table: &str, nodes: usize) -> Result<Snapshot, String> {
    let mut snapshot = Rig::of(&[(nodes, Machine::new(1, MB))]).snapshot();
    NodeTable::parse(table)
        .and_then(|table| table.apply(&mut snapshot))
        .map_err(|error| error.to_string())?;
    Ok(snapshot)
}

#[test]
fn a_typed_glob_beats_a_measured_host() {
    let table = "host,disk_speed\ndn0,1 MB/s (measured)\ndn1,2 MB/s (Measured)\n*0,3 MB/s";
    let snapshot = applied(table, 2).unwrap();
    assert_eq!(speeds(&snapshot), [Some(3.0 * MB), Some(2.0 * MB)]);
    assert_eq!([0, 1].map(|node| source(&snapshot, node).unwrap()), [Source::Given, Source::Measured]);
}

#[test]
fn a_measured_node_may_leave_but_the_table_must_be_this_clusters() {
    let row = |host| format!("{host},1 MB/s (measured)\n");
    let snapshot = applied(&format!("host,disk_speed\n{}{}", row("dn0"), row("gone")), 1).unwrap();
    assert_notes_once(&snapshot, "`gone` in line 3");
    assert!(
        applied(&format!("host,disk_speed\n{}", row("gone")), 1).unwrap_err().contains("matches no node")
    );
}

#[test]
fn a_speed_of_zero_or_below_is_refused_with_its_row() {
    for speed in ["0", "0 MB/s", "-5 MB/s", "0.0 KB/s (measured)", "-1 GB/s (probed)"] {
        for column in ["disk_speed", "network_speed"] {
            let error = applied(&format!("host,{column}\ndn0,1 GB/s\ndn1,{speed}"), 2).unwrap_err();
            assert!(error.starts_with(&format!("line 3, column `{column}`: `{speed}` is ")), "{error}");
        }
    }
}

#[test]
fn no_cell_becomes_a_formula_and_nodes_on_one_host_keep_their_rows() {
    let node = |host: &str, port| Node {
        address: "192.0.2.1".into(),
        port,
        label: Some("=1+1,\"x\"".into()),
        ..Node::with_disk(host, "/r1", 1, 0)
    };
    let nodes = vec![node("=cmd", 1), node("twin", 2), node("twin", 3)];
    let text = write(&nodes);
    assert!(text.contains("\n192.0.2.1:1,,,,,,,,,\" =1+1,\"\"x\"\"\"\ntwin:2,"), "{text}");
    let mut snapshot = Snapshot::of(nodes.iter().map(|node| Node { label: None, ..node.clone() }).collect());
    NodeTable::parse(&text).unwrap().apply(&mut snapshot).unwrap();
    assert_eq!(snapshot.nodes, nodes);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn a_table_reads_back_with_its_sources_and_typed_figures_exactly(
        bytes in prop_oneof![1e3..1e13, (1..1_u64 << 20).prop_map(|it| (it << 17) as f64)],
        ghz in (1..9000).prop_map(|mhz| f64::from(mhz) / 1000.0 + 0.5),
        source in prop::sample::select(&Source::ALL[..]),
    ) {
        let fact = |value| Some(Fact { value, source });
        let hardware = Hardware {
            cpu_ghz: fact(ghz), memory: fact(bytes), disk_speed: fact(bytes), network_speed: fact(bytes),
            ..Hardware::default()
        };
        let text = write(&[Node { hardware: hardware.clone(), ..Node::with_disk("dn0", "/r1", 1, 0) }]);
        // As a spreadsheet saves it where the comma is decimal.
        let read = applied(&text.replace(',', ";"), 1).unwrap().nodes.remove(0).hardware;
        prop_assert_eq!(read.facts().count(), 4);
        for (read, written) in read.facts().zip(hardware.facts()) {
            let error = (read.value / written.value - 1.0).abs();
            let allowed = if source == Source::Given { 0.0 } else { 0.005 };
            prop_assert!(read.source == source && error <= allowed);
        }
    }

    #[test]
    fn the_joined_probes_of_equal_machines_move_nothing(
        probes in prop::collection::vec((prop::option::weighted(0.9, 820.0..1200.0), 2.0..2.9), 2..12),
    ) {
        let table = |(at, &(speed, ghz)): (usize, &(Option<f64>, f64))| {
            let probed = |value| Fact { value, source: Source::Probed };
            let hardware = Hardware {
                cores: Some(probed(24.0)), cpu_ghz: Some(probed(ghz)), disk_speed: speed.map(|it| probed(it * MB)),
                ..Hardware::default()
            };
            write(&[Node { host: format!("dn{at}"), hardware, ..Node::default() }])
        };
        let joined: String = probes.iter().enumerate().map(table).collect();
        prop_assert!(moves_nothing(&applied(&joined, probes.len()).unwrap()));
    }
}
