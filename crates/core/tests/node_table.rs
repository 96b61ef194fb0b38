use evenkeel_core::table::NodeTable;
use evenkeel_core::{Fact, Node, Snapshot};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn whole(text: &str) -> Vec<Node> {
    NodeTable::parse(text).unwrap().to_snapshot().unwrap().nodes
}

fn applied(text: &str, hosts: &[&str]) -> Result<Snapshot, String> {
    let node = |(host, number): (&&str, u32)| Node {
        address: format!("192.0.2.{number}"),
        port: 9866,
        ..Node::with_disk(host, "/r1", 1 << 40, 0)
    };
    let mut snapshot = Snapshot::of(hosts.iter().zip(1..).map(node).collect());
    NodeTable::parse(text).and_then(|table| table.apply(&mut snapshot)).map_err(|error| error.to_string())?;
    Ok(snapshot)
}

fn cores(snapshot: &Snapshot) -> Vec<f64> {
    snapshot.nodes.iter().map(|node| node.hardware.cores.map_or(0.0, |fact| fact.value)).collect()
}

#[test]
fn a_count_numbers_the_hosts() {
    let nodes =
        whole("host,count,rack,capacity,used,network_speed,balance_limit\nold,2,r1,4 TB,25%,10 GbE,8m");
    assert_eq!(nodes.iter().map(|node| node.host.as_str()).collect::<Vec<_>>(), ["old1", "old2"]);
    let node = &nodes[1];
    assert_eq!((node.rack.as_str(), node.used(), node.balance_limit), ("/r1", 1 << 40, Some(8 << 20)));
    assert_eq!(node.hardware.network_speed, Some(Fact::given(1.25e9)));
}

#[test]
fn a_spreadsheet_reads_as_the_plain_table_does() {
    let sheet = "\u{feff}Machines;;\r\n\r\nOwner;Host Name;Capacity (TB);Used %;CPU GHz;RAM [GB]\r\n;;\r\n\
                 \"a;b\";dn1;1,5;50;2,2;64\r\n;Total;1,5;;;64\r\n";
    assert_eq!(whole(sheet), whole("host,capacity,used,cpu_ghz,memory\ndn1,1536g,768g,2.2,64 GB"));
    assert!(NodeTable::parse(sheet).unwrap().notes()[0].contains("`Owner`"));
}

#[test]
fn a_bad_table_is_refused_with_the_place_and_the_fix() {
    for (text, expected) in [
        ("host,memory\r\n\r\na,64", "line 3, column `memory`: `64` has no unit"),
        ("host,capacity\na,80", "`80 TB`"),
        ("host,disk_speed\na,900", "`900 MB/s`"),
        ("host,network_speed\na,10G", "bits or bytes"),
        ("host,capacity\na,\"1,000 GB\"", "write 1000 or 1"),
        ("host;capacity\na;1.000 GB", "thousands or a fraction"),
        ("host,cores\na,0", "is zero"),
        ("host,cores\na,-4", "is negative"),
        ("host,capacity,used\na,1t,2t", "above the capacity"),
        ("host,count\nold,3\nOLD2,1", "line 3, column `host`: `OLD2` repeats `OLD2` from line 2"),
        ("host,count\nold,2000000", "over 1000000 nodes"),
        ("host,label\na,x\u{1b}y", "control character"),
        ("host,cpu_ghz\na,2,2", "past the header's last column"),
        ("host,notes\na,\"x\nb,y\n", "never closed"),
        ("cores\n4", "`host` column"),
    ] {
        let error = NodeTable::parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_closest_row_wins_for_each_column() {
    let table = "host,cores,label,rack\nDN1,1,,/r9\n*,4,all,\ndn*,3,,\n192.0.2.2:9866,2,,";
    let snapshot = applied(table, &["dn1.example.com", "dn2", "dn3", "edge"]).unwrap();
    assert_eq!(cores(&snapshot), [1.0, 2.0, 3.0, 4.0]);
    assert!(snapshot.nodes.iter().all(|node| node.label.as_deref() == Some("all") && node.rack == "/r1"));
    assert!(snapshot.notes[0].contains("not /r9"));
    assert_eq!(cores(&applied("host,count,cores\ndn,2,8", &["dn1", "dn2", "dn3"]).unwrap()), [8.0, 8.0, 0.0]);
}

#[test]
fn a_row_must_name_its_nodes_without_doubt() {
    for (text, expected) in [
        ("host\ndn9", "line 2, column `host`: `dn9` matches no node"),
        ("host\ndn1", "could be `dn1.a` or `dn1.b`"),
        ("host\ndn1.a\n192.0.2.1", "as line 2 does"),
        ("host,cores\ndn*,1\n*.a,2", "a different `cores`"),
    ] {
        let error = applied(text, &["dn1.a", "dn1.b"]).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn figures_survive_any_separator(capacity in 1u64 << 20..1 << 60, separator in "[,;\t|]", end in "\n|\r\n|\r") {
        let text = format!("host,capacity,used{end}a,{capacity},{}", capacity / 3).replace(',', &separator);
        prop_assert_eq!(whole(&text), [Node::with_disk("a", "/default-rack", capacity, capacity / 3)]);
    }

    #[test]
    fn globs_match_as_they_would_one_by_one(glob in "[ab?]{0,3}\\*[ab*?]{0,3}", host in "[ab]{1,6}") {
        let expected = wildmatch::WildMatch::new(&glob).matches(&host);
        prop_assert_eq!(applied(&format!("host\n{glob}"), &[&host]).is_ok(), expected);
    }

    #[test]
    fn any_text_loads_or_gives_one_line(body in "[a1-3,,,\"\n\r.*:%é GB-]{0,40}") {
        match applied(&format!("host,memory,used\n{body}"), &["a"]) {
            Ok(snapshot) => prop_assert_eq!(snapshot.nodes[0].used(), 0),
            Err(error) => prop_assert!(!error.contains(char::is_control)),
        }
    }
}
