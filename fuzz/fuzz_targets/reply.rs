#![no_main]

use evenkeel_hadoop::reply::parse_reply;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Some((_, length))) = parse_reply(bytes) {
        assert!(length <= bytes.len());
    }
});
