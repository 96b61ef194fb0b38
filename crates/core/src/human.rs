//! Figures in the words that people read.

/// A binary size, as Hadoop prints them: `0 B`, `23.30 GB`.
pub fn bytes(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KB", "MB", "GB", "TB", "PB", "EB"];
    match bytes.checked_ilog(1024).unwrap_or(0) {
        0 => format!("{bytes} B"),
        power => format!("{:.2} {}", bytes as f64 / 1024f64.powi(power as i32), UNITS[power as usize]),
    }
}

pub fn rate(bytes_per_second: f64) -> String {
    format!("{}/s", bytes(bytes_per_second as u64))
}

/// The two largest units of a duration: `45s`, `2m 13s`, `3d 4h`.
pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m {}s", s / 60, s % 60),
        s @ ..86_400 => format!("{}h {}m", s / 3600, s % 3600 / 60),
        s => format!("{}d {}h", s / 86_400, s % 86_400 / 3600),
    }
}

/// `1 node`, `2 nodes`.
pub fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_well_at_every_size() {
        assert_eq!([0, 1023, 1024, 3 << 29].map(bytes), ["0 B", "1023 B", "1.00 KB", "1.50 GB"]);
        assert_eq!(bytes(u64::MAX), "16.00 EB");
        assert_eq!([44.6, 133.0, 7260.0, 273_600.0].map(duration), ["45s", "2m 13s", "2h 1m", "3d 4h"]);
    }
}
