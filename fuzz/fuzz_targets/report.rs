#![no_main]

use evenkeel_hadoop::saved::{looks_like_report, parse_report};

libfuzzer_sys::fuzz_target!(|text: &str| {
    looks_like_report(text);
    match parse_report(text) {
        Ok(snapshot) => assert!(snapshot.nodes.iter().all(|node| !node.host.contains(char::is_control))),
        Err(error) => assert!(!error.to_string().contains('\n')),
    }
});
