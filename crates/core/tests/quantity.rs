use evenkeel_core::quantity::{parse_duration, parse_rate, parse_size};

#[test]
fn sizes_are_binary() {
    for (text, bytes) in [("80 GB", 80 << 30), ("80g", 80 << 30), ("1.5TiB", 3 << 39), ("1,5 TB", 3 << 39)] {
        assert_eq!(parse_size(text), Ok(bytes), "{text}");
    }
    assert_eq!(parse_size("9,007,199,254,740,993"), Ok(9_007_199_254_740_993));
    for text in ["", "GB", "-1", "1,000", "16 EB", "5 parsecs", "NaN", "1e999", "1.2.3"] {
        assert!(parse_size(text).is_err(), "{text}");
    }
}

#[test]
fn rates_are_binary_bytes_or_decimal_bits() {
    for text in ["900 MB/s", "900m", "900 MiB/s", "900MBps", "900 mb/s"] {
        assert_eq!(parse_rate(text), Ok(900 << 20), "{text}");
    }
    for text in ["10 Gbit/s", "10Gbps", "10 GbE", "10 Gb/s", "10000 Mbps", "10gbps"] {
        assert_eq!(parse_rate(text), Ok(1_250_000_000), "{text}");
    }
}

#[test]
fn durations_need_a_unit() {
    for (text, seconds) in [("90s", 90), ("1h 30m", 5400), ("1h30m", 5400), ("2 days", 172_800), ("0", 0)] {
        assert_eq!(parse_duration(text).map(|time| time.as_secs()), Ok(seconds), "{text}");
    }
    for text in ["90", "-5s", "1 month", ""] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}
