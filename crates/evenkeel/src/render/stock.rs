//! The lines of `hdfs balancer`, which scripts parse.

use std::time::Duration;

pub const HEADER: &str = "Time Stamp               Iteration#  Bytes Already Moved  Bytes Left To Move  Bytes Being Moved  NameNode";

/// `bytes` are those moved, left and being moved.
pub fn row(iteration: u64, bytes: [u64; 3], blocks: u64, namenode: &str) -> String {
    let [moved, left, moving] = bytes.map(size);
    format!("{:<24} {iteration:>10}  {moved:>19}  {left:>18}  {moving:>17}  {blocks:>17}  {namenode}", now())
}

pub fn took(elapsed: Duration) -> String {
    format!("{:<24} Balancing took {}", now(), time(elapsed))
}

/// As Java writes it in an English locale.
fn now() -> String {
    jiff::ZonedDateTime::now().strftime("%b %-d, %Y, %-I:%M:%S %p").to_string()
}

/// Whole where it is exact, otherwise with two decimals.
fn size(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KB", "MB", "GB", "TB", "PB", "EB"];
    let power = bytes.checked_ilog(1024).unwrap_or(0) as usize;
    let unit = 1u64 << (10 * power);
    match format!("{:.2}", bytes as f64 / unit as f64) {
        _ if bytes.is_multiple_of(unit) => format!("{} {}", bytes / unit, UNITS[power]),
        rounded if rounded == "1024.00" => format!("1.00 {}", UNITS[power + 1]),
        rounded => format!("{rounded} {}", UNITS[power]),
    }
}

fn time(elapsed: Duration) -> String {
    let (milliseconds, unit) = match elapsed.as_millis() {
        ..1000 => (1.0, "milliseconds"),
        1000..60_000 => (1e3, "seconds"),
        60_000..3_600_000 => (6e4, "minutes"),
        _ => (3.6e6, "hours"),
    };
    format!("{:?} {unit}", elapsed.as_millis() as f64 / milliseconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_written_as_hadoop_writes_them() {
        let sizes = [0, 1023, 10 << 30, 3 << 29, (1 << 30) - 1, u64::MAX].map(size);
        assert_eq!(sizes, ["0 B", "1023 B", "10 GB", "1.50 GB", "1.00 GB", "16.00 EB"]);
        let times = [812, 1500, 90_000, 7_200_000].map(Duration::from_millis).map(time);
        assert_eq!(times, ["812.0 milliseconds", "1.5 seconds", "1.5 minutes", "2.0 hours"]);
    }
}
