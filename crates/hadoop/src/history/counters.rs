//! The counters of one attempt.

use evenkeel_core::history::{Attempt, TaskKind};

/// Jobs may define counters of any name, but only in groups of their own.
pub(super) fn is_built_in(group: &str) -> bool {
    group.starts_with("org.apache.hadoop.mapred") || group == "FileSystemCounters"
}

pub(super) fn record<'a>(attempt: &mut Attempt, counters: impl Iterator<Item = (&'a str, u64)>) {
    let (mut read, mut split) = (0, 0);
    for (name, value) in counters {
        match (name, attempt.kind) {
            ("HDFS_BYTES_READ", _) => read = value,
            ("SPLIT_RAW_BYTES", _) => split = value,
            ("HDFS_BYTES_WRITTEN", _) => attempt.bytes_written = value,
            ("MAP_OUTPUT_MATERIALIZED_BYTES", TaskKind::Map) | ("REDUCE_SHUFFLE_BYTES", TaskKind::Reduce) => {
                attempt.bytes_shuffled = value;
            }
            ("CPU_MILLISECONDS", _) => attempt.cpu_millis = value,
            ("GC_TIME_MILLIS", _) => attempt.gc_millis = value,
            (
                "PHYSICAL_MEMORY_BYTES"
                | "MAP_PHYSICAL_MEMORY_BYTES_MAX"
                | "REDUCE_PHYSICAL_MEMORY_BYTES_MAX",
                _,
            ) => {
                attempt.peak_memory = attempt.peak_memory.max(value);
            }
            _ => {}
        }
    }
    // A map fetches its split's description from HDFS too, and that is not input.
    attempt.bytes_read = read.saturating_sub(split);
}
