//! Learns costs from job history.

use std::collections::BTreeMap;

use evenkeel_core::history::{Attempt, JobRecord, TaskKind};

use super::{Container, Costs, Data, Input, Job, Machines, Split, USUAL_GHZ, Work};

/// The costs that these jobs' tasks showed. What the history does not tell stays as in [`Costs::default`].
pub fn calibrate(records: &[JobRecord], machines: &Machines) -> Costs {
    let mut costs = Costs::default();
    let cycles = |attempt: &Attempt| {
        let machine = machines.nodes.iter().find(|machine| machine.host == attempt.host);
        attempt.cpu_millis as f64 * 1e6 * machine.map_or(USUAL_GHZ, |machine| machine.ghz)
    };
    let all = |kind| records.iter().flat_map(move |record| winners(record, kind));
    let read: f64 = all(TaskKind::Map).map(|map| map.bytes_read as f64).sum();
    if read > 0.0 {
        (costs.map_cycles, costs.sort_cycles) = (all(TaskKind::Map).map(cycles).sum::<f64>() / read, 0.0);
    }
    costs
}

/// The attempt that completed each task.
fn winners(record: &JobRecord, kind: TaskKind) -> impl Iterator<Item = &Attempt> {
    let completed = record.attempts.iter().filter(|attempt| attempt.succeeded && attempt.kind == kind);
    completed.map(|attempt| (attempt.task, attempt)).collect::<BTreeMap<_, _>>().into_values()
}

impl Job {
    /// The recorded job, submitted at once, with its own costs. The layout places its input.
    pub fn replaying(record: &JobRecord, machines: &Machines) -> Self {
        let sum =
            |kind, bytes: fn(&Attempt) -> u64| winners(record, kind).map(bytes).fold(0, u64::saturating_add);
        let splits =
            winners(record, TaskKind::Map).map(|map| Split { bytes: map.bytes_read, holders: Vec::new() });
        let written = |attempt: &Attempt| attempt.bytes_written;
        let data = Data {
            input: Input::Splits(splits.collect()),
            shuffle_bytes: sum(TaskKind::Reduce, |reduce| reduce.bytes_shuffled),
            output_bytes: sum(TaskKind::Map, written).saturating_add(sum(TaskKind::Reduce, written)),
            reduces: Some(winners(record, TaskKind::Reduce).count() as u32),
            output_replication: None,
        };
        let usual = Self::new(&record.id, Work::Data(data));
        let sized = |usual: &Container, memory: Option<u64>, vcores: Option<u32>| Container {
            memory: memory.unwrap_or(usual.memory),
            vcores: vcores.unwrap_or(usual.vcores),
            label: None,
        };
        let or_usual =
            |recorded: &String, usual: &String| if recorded.is_empty() { usual } else { recorded }.clone();
        Self {
            queue: or_usual(&record.queue, &usual.queue),
            user: or_usual(&record.user, &usual.user),
            label: record.label.clone(),
            map: sized(&usual.map, record.map_memory, record.map_vcores),
            reduce: sized(&usual.reduce, record.reduce_memory, record.reduce_vcores),
            costs: calibrate(std::slice::from_ref(record), machines),
            ..usual
        }
    }
}
