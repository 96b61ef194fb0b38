//! Learns costs from job history.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use evenkeel_core::history::{Attempt, JobRecord, Locality, TaskKind};
use evenkeel_core::labels::HostIndex;
use evenkeel_core::speeds::median;
use rustc_hash::FxHashMap;

use super::{
    Container, Costs, Data, Input, Job, Machine, Machines, Overhead, Split, USUAL_GHZ, Work, Workload,
};

/// One heartbeat carries a master's first asks, and the next brings the grants.
const FIRST_GRANT_SECONDS: f64 = 2.0;
/// What a start or a commit took beyond this was a wait in a queue, or a fault.
const LONGEST_OVERHEAD: f64 = 30.0;
/// A master that came up later than this had waited for its container.
const LONGEST_LAUNCH: f64 = 5.0;
/// One map in this many is taken to have had its node to itself.
const UNHINDERED: usize = 100;

/// A task's completed attempt, and the machine that ran it if the cluster has one of that name.
struct Sample<'a> {
    attempt: &'a Attempt,
    machine: Option<&'a Machine>,
}

impl Sample<'_> {
    fn cycles(&self) -> f64 {
        self.attempt.cpu_millis as f64 * 1e6 * self.machine.map_or(USUAL_GHZ, |machine| machine.ghz)
    }

    fn is_local(&self) -> bool {
        self.attempt.locality == Some(Locality::Node) || self.attempt.split_hosts.contains(&self.attempt.host)
    }

    /// A map's seconds that neither computing nor reading explains, if its node ran `crowd` maps at once.
    fn unexplained(&self, crowd: f64) -> f64 {
        let Attempt { started, finished, cpu_millis, bytes_read, .. } = *self.attempt;
        let computing = cpu_millis as f64 / 1000.0;
        let explained = self.machine.map_or(computing, |machine| {
            let reading = bytes_read as f64 * crowd.max(machine.disks.into()) / machine.disk_speed;
            reading.max(computing * (crowd / machine.cores).max(1.0))
        });
        (between(started, finished) - explained).max(0.0)
    }
}

fn between(from: u64, to: u64) -> f64 {
    to.saturating_sub(from) as f64 / 1000.0
}

/// The costs that these jobs' tasks showed. What the history does not tell stays as in [`Costs::default`].
pub fn calibrate(records: &[JobRecord], machines: &Machines) -> Costs {
    let named: FxHashMap<&str, &Machine> =
        machines.nodes.iter().map(|machine| (machine.host.as_str(), machine)).collect();
    let spellings =
        LazyCell::new(|| HostIndex::new(machines.nodes.iter().map(|machine| machine.host.as_str())));
    let machine = |host: &str| named.get(host).or_else(|| named.get(spellings.find(host)?)).copied();
    let samples = |kind| -> Vec<Sample> {
        let attempts = records.iter().flat_map(|record| winners(record, kind));
        attempts.map(|attempt| Sample { attempt, machine: machine(&attempt.host) }).collect()
    };
    let (maps, reduces) = (samples(TaskKind::Map), samples(TaskKind::Reduce));
    let mut costs = Costs::default();
    learn_cycles(&mut costs, &maps, &reduces);
    costs.variation = variation(&maps).unwrap_or(costs.variation);

    costs.task_start = lasting(task_start(&maps, costs.task_start), costs.task_start);
    costs.master_start = lasting(median(records.iter().filter_map(master_start)), costs.master_start);
    let commit = |record: &JobRecord| {
        let last = record
            .attempts
            .iter()
            .filter(|attempt| attempt.succeeded)
            .map(|attempt| attempt.finished)
            .max()?;
        Some(between(last, record.finished).min(LONGEST_OVERHEAD))
    };
    costs.commit_seconds = median(records.iter().filter_map(commit)).unwrap_or(costs.commit_seconds);
    costs
}

/// History gives one figure for a map, so its output is charged at the usual rate, up to half of that figure.
fn learn_cycles(costs: &mut Costs, maps: &[Sample], reduces: &[Sample]) {
    let sum = |samples: &[Sample], bytes: fn(&Attempt) -> u64| -> f64 {
        samples.iter().map(|sample| bytes(sample.attempt) as f64).sum()
    };
    let (mapping, reducing): (f64, f64) =
        (maps.iter().map(Sample::cycles).sum(), reduces.iter().map(Sample::cycles).sum());
    let (read, shuffled) = (sum(maps, |map| map.bytes_read), sum(reduces, |reduce| reduce.bytes_shuffled));
    let output = shuffled + sum(maps, |map| map.bytes_written);
    if mapping > 0.0 && output > 0.0 {
        costs.sort_cycles =
            if read > 0.0 { costs.sort_cycles.min(mapping / 2.0 / output) } else { mapping / output };
    }
    if mapping > 0.0 && read > 0.0 {
        costs.map_cycles = (mapping - output * costs.sort_cycles) / read;
    }
    if reducing > 0.0 && shuffled > 0.0 {
        costs.reduce_cycles = reducing / shuffled;
    }
}

/// Among the maps of about the usual size.
fn variation(maps: &[Sample]) -> Option<f64> {
    let bytes = |map: &Sample| map.attempt.bytes_read as f64;
    let usual = median(maps.iter().map(bytes))?;
    let alike =
        maps.iter().filter(|map| (usual / 2.0..=usual * 2.0).contains(&bytes(map)) && map.cycles() > 0.0);
    let logarithms: Vec<f64> = alike.map(|map| (map.cycles() / bytes(map).max(1.0)).ln()).collect();
    let count = Some(logarithms.len() as f64).filter(|&count| count > 1.0)?;
    let mean = logarithms.iter().sum::<f64>() / count;
    Some((logarithms.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt().min(1.0))
}

/// No more than the least hindered maps left unexplained, and more than the usual only where crowding cannot be the cause.
fn task_start(maps: &[Sample], usual: Overhead) -> Option<f64> {
    let sorted = |time: fn(&Attempt) -> u64| {
        let mut times: Vec<(&str, u64)> =
            maps.iter().map(|map| (map.attempt.host.as_str(), time(map.attempt))).collect();
        times.sort_unstable();
        times
    };
    let (starts, ends) = (sorted(|map| map.started), sorted(|map| map.finished));
    let passed = |times: &[(&str, u64)], time: (&str, u64)| times.partition_point(|other| *other <= time);
    let running_at_start: Vec<usize> =
        starts.iter().map(|&start| passed(&starts, start).saturating_sub(passed(&ends, start))).collect();
    // The most at any time of its life: a map that ends alone has lost time in the crowd before.
    let crowd = |map: &Attempt| {
        let at = |time| passed(&starts, (map.host.as_str(), time));
        let own = at(map.started) - 1;
        let during = &running_at_start[own..at(map.finished.saturating_sub(1)).max(own + 1)];
        during.iter().copied().max().unwrap_or(1) as f64
    };
    // Nothing tells how long a remote read took.
    let any_local = maps.iter().any(Sample::is_local);
    let telling = || maps.iter().filter(|map| map.is_local() || !any_local);
    let mut if_alone: Vec<f64> = telling().map(|map| map.unexplained(1.0)).collect();
    if_alone.sort_unstable_by(f64::total_cmp);
    let fewest = telling().map(|map| crowd(map.attempt)).reduce(f64::min)?;
    let least_crowded = telling().filter(|map| crowd(map.attempt) == fewest);
    let if_crowded = median(least_crowded.map(|map| map.unexplained(fewest)))?;
    Some(if_alone[if_alone.len() / UNHINDERED].min(if_crowded.max(usual.seconds_at(USUAL_GHZ))))
}

fn master_start(record: &JobRecord) -> Option<f64> {
    let first = record
        .attempts
        .iter()
        .map(|attempt| attempt.started)
        .filter(|&start| start > record.submitted)
        .min()?;
    let queued = record
        .launched
        .map_or(0.0, |launched| (between(record.submitted, launched) - LONGEST_LAUNCH).max(0.0));
    Some((between(record.submitted, first) - queued - FIRST_GRANT_SECONDS).clamp(0.0, LONGEST_OVERHEAD))
}

/// A start computes no more than the usual one does, and waits for the rest of its time.
fn lasting(seconds: Option<f64>, usual: Overhead) -> Overhead {
    let Some(seconds) = seconds else { return usual };
    let cycles = usual.cycles * (seconds / usual.seconds_at(USUAL_GHZ)).min(1.0);
    Overhead { cycles, seconds: (seconds - cycles / (USUAL_GHZ * 1e9)).max(0.0) }
}

/// The attempt that completed each task.
fn winners(record: &JobRecord, kind: TaskKind) -> impl Iterator<Item = &Attempt> {
    let completed = record.attempts.iter().filter(|attempt| attempt.succeeded && attempt.kind == kind);
    completed.map(|attempt| (attempt.task, attempt)).collect::<BTreeMap<_, _>>().into_values()
}

impl Workload {
    /// Whether any job is built in or from a trace of bytes alone.
    pub fn has_assumed_costs(&self) -> bool {
        self.jobs.iter().any(Job::has_assumed_costs)
    }

    /// Gives those jobs the costs that belong to a cluster and not to a program. Returns how many records told them.
    pub fn learn_overheads(&mut self, records: Vec<JobRecord>, machines: &Machines) -> usize {
        let records: Vec<JobRecord> = records.into_iter().filter(JobRecord::is_whole).collect();
        if !records.is_empty() {
            let Costs { master_start, task_start, commit_seconds, .. } = calibrate(&records, machines);
            for job in self.jobs.iter_mut().filter(|job| job.has_assumed_costs()) {
                job.costs = Costs { master_start, task_start, commit_seconds, ..job.costs };
            }
        }
        records.len()
    }
}

impl Job {
    fn has_assumed_costs(&self) -> bool {
        matches!(self.work, Work::Data(Data { input: Input::File { .. }, .. }))
    }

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
