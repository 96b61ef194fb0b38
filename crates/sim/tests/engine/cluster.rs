//! A small cluster with round figures, whose times can be worked out by hand.

use evenkeel_core::{Node, Snapshot};
use evenkeel_sim::jobs::{
    Costs, Data, Failure, Input, Job, JobOutcome, Layout, Machine, Machines, Outcome, Overhead, RunError,
    Scenario, Split, Work, Workload, run,
};
use evenkeel_sim::yarn::{Label, SchedulerFiles, SchedulerKind, SchedulerSetup};

pub const MB: u64 = 1 << 20;
pub const GB: u64 = 1 << 30;
const NOTHING: Overhead = Overhead { cycles: 0.0, seconds: 0.0 };
pub const FREE: Costs = Costs {
    master_start: NOTHING,
    task_start: NOTHING,
    commit_seconds: 0.0,
    exit_seconds: 0.0,
    map_cycles: 0.0,
    sort_cycles: 0.0,
    reduce_cycles: 0.0,
    variation: 0.0,
};

pub struct Cluster {
    pub machines: Machines,
    pub layout: Layout,
    pub kind: SchedulerKind,
    pub files: SchedulerFiles,
    pub labels: Vec<Label>,
    pub failures: Vec<Failure>,
    pub seed: u64,
}

impl Cluster {
    /// Each node has 4 cores of 1 GHz, 8 GB, and a disk and a link of 100 MB/s.
    pub fn new(nodes: usize, racks: usize) -> Self {
        let node =
            |index: usize| Node::with_disk(&format!("n{index}"), &format!("/r{}", index % racks), GB, 0);
        let mut machines = Machines::of(&Snapshot::of((0..nodes).map(node).collect()));
        let speed = (100 * MB) as f64;
        for machine in &mut machines.nodes {
            *machine = Machine {
                cores: 4.0,
                ghz: 1.0,
                disk_speed: speed,
                network_speed: speed,
                yarn_memory: 8 * GB,
                yarn_vcores: 8,
                ..machine.clone()
            };
        }
        Self {
            machines,
            layout: Layout::Even,
            kind: SchedulerKind::Fifo,
            files: SchedulerFiles::default(),
            labels: Vec::new(),
            failures: Vec::new(),
            seed: 1,
        }
    }

    /// Leaves these nodes to HDFS alone.
    pub fn storing_only(mut self, nodes: &[usize]) -> Self {
        nodes.iter().for_each(|&node| self.machines.nodes[node].yarn_memory = 0);
        self
    }

    pub fn try_run(&self, jobs: &[Job]) -> Result<Outcome, RunError> {
        let queues: Vec<&str> = jobs.iter().map(|job| job.queue.as_str()).collect();
        run(&Scenario {
            machines: &self.machines,
            workload: &Workload { jobs: jobs.to_vec() },
            layout: &self.layout,
            scheduler: &SchedulerSetup::new(&self.files, Some(self.kind), &queues, &self.labels).unwrap(),
            seed: self.seed,
            failures: &self.failures,
            max_spans: usize::MAX,
        })
    }

    pub fn run(&self, job: &Job) -> Outcome {
        self.try_run(std::slice::from_ref(job)).unwrap()
    }

    pub fn finish(&self, job: &Job) -> JobOutcome {
        self.run(job).jobs.remove(0)
    }
}

pub fn splits(count: usize, bytes: u64, holders: &[usize]) -> Input {
    Input::Splits(vec![Split { bytes, holders: holders.to_vec() }; count])
}

/// A job that costs no cycles, and does not speculate.
pub fn job(data: Data) -> Job {
    Job { costs: FREE, speculative: false, ..Job::new("job", Work::Data(data)) }
}

pub fn scan(input: Input) -> Job {
    job(Data::new(input, 0, 0))
}

/// Heartbeats add a few seconds to what the hardware needs.
#[track_caller]
pub fn assert_takes(job: &JobOutcome, seconds: f64) {
    assert!(
        (seconds..seconds + 8.0).contains(&job.seconds()),
        "{} is not just over {seconds}",
        job.seconds()
    );
}
