#![no_main]

use evenkeel_hadoop::saved::{looks_like_jmx, parse_jmx};

libfuzzer_sys::fuzz_target!(|text: &str| {
    looks_like_jmx(text);
    match parse_jmx(text) {
        Ok(snapshot) => assert!(snapshot.nodes.iter().all(|node| !node.host.contains(char::is_control))),
        Err(error) => assert!(!error.to_string().contains('\n')),
    }
});
