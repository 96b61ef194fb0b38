#![no_main]

use evenkeel_core::table::NodeTable;
use evenkeel_core::{Node, Snapshot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(table) = NodeTable::parse(text) else { return };
    if let Ok(snapshot) = table.to_snapshot() {
        assert!(snapshot.nodes.iter().all(|node| node.used() <= node.capacity()));
    }
    let node = |host| Node::with_disk(host, "/r1", 1 << 40, 0);
    let before = Snapshot::of(["old1.example.com", "old2.example.com", "new"].map(node).into());
    let mut after = before.clone();
    if table.apply(&mut after).is_err() {
        assert_eq!(before, after);
    }
    assert!(after.nodes.iter().zip(&before.nodes).all(|(a, b)| a.rack == b.rack && a.storage == b.storage));
});
