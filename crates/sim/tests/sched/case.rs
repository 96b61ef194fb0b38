//! A cluster, its settings and some jobs.

use std::time::Duration;

use evenkeel_sim::yarn::{
    Label, NodeId, Resources, SchedulerFiles, SchedulerKind, SchedulerSetup, SetupError,
};

pub fn size(gigabytes: u64, vcores: u64) -> Resources {
    Resources::new(gigabytes * 1024, vcores)
}

#[derive(Clone, Debug)]
pub struct Node {
    pub size: Resources,
    pub rack: u32,
    pub label: Option<&'static str>,
}

/// Times are in steps. A step is one heartbeat of every node and every master.
#[derive(Clone, Debug)]
pub struct Job {
    pub queue: String,
    pub user: &'static str,
    pub priority: u32,
    pub label: Option<&'static str>,
    pub submit: u32,
    pub master: Resources,
    pub task: Resources,
    pub tasks: u32,
    /// The shortest task. Others take up to two steps more.
    pub steps: u32,
    /// The tasks' data lies on these nodes, in turn.
    pub hosts: Vec<NodeId>,
}

pub fn job(queue: &str, submit: u32, tasks: u32, steps: u32) -> Job {
    let (queue, one) = (queue.to_owned(), size(1, 1));
    Job {
        queue,
        user: "ann",
        priority: 0,
        label: None,
        submit,
        master: one,
        task: one,
        tasks,
        steps,
        hosts: Vec::new(),
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub files: SchedulerFiles,
    pub labels: Vec<Label>,
    pub nodes: Vec<Node>,
    /// In order of submission.
    pub jobs: Vec<Job>,
    /// Set where Hadoop's own timers matter, so that the real run must keep time.
    pub pace: Option<Duration>,
}

impl Case {
    /// Nodes of 8 GB and 8 cores, in two racks. Capacity schedules on heartbeats.
    pub fn new(kind: SchedulerKind, nodes: u32) -> Self {
        let class = match kind {
            SchedulerKind::Fifo => "fifo.FifoScheduler",
            SchedulerKind::Capacity => "capacity.CapacityScheduler",
            SchedulerKind::Fair => "fair.FairScheduler",
        };
        let nodes = (0..nodes).map(|node| Node { size: size(8, 8), rack: node % 2, label: None }).collect();
        let case = Self {
            files: SchedulerFiles::default(),
            labels: Vec::new(),
            nodes,
            jobs: Vec::new(),
            pace: None,
        };
        let case = case.site(&format!(
            "yarn.resourcemanager.scheduler.class=org.apache.hadoop.yarn.server.resourcemanager.scheduler.{class}"
        ));
        if kind == SchedulerKind::Capacity {
            case.capacity("schedule-asynchronously.enable=false")
        } else {
            case
        }
    }

    /// Takes `key=value` pairs between spaces.
    pub fn site(mut self, pairs: &str) -> Self {
        self.files.yarn_site.extend(split("", pairs));
        self
    }

    pub fn capacity(mut self, pairs: &str) -> Self {
        self.files.capacity_scheduler.extend(split("yarn.scheduler.capacity.", pairs));
        self
    }

    pub fn fair(mut self, pairs: &str, allocations: &str) -> Self {
        self.files.yarn_site.extend(split("yarn.scheduler.fair.", pairs));
        self.files.fair_scheduler = Some(format!("<allocations>{allocations}</allocations>"));
        self
    }

    pub fn label(mut self, name: &'static str, exclusive: bool, nodes: std::ops::Range<usize>) -> Self {
        self.labels.push(Label { name: name.to_owned(), exclusive });
        self.nodes[nodes].iter_mut().for_each(|node| node.label = Some(name));
        self
    }

    pub fn jobs(mut self, jobs: impl IntoIterator<Item = Job>) -> Self {
        self.jobs.extend(jobs);
        self
    }

    pub fn paced(mut self, millis: u64) -> Self {
        self.pace = Some(Duration::from_millis(millis));
        self.site(&format!("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms={millis}"))
    }

    pub fn setup(&self) -> Result<SchedulerSetup, SetupError> {
        let queues: Vec<&str> = self.jobs.iter().map(|job| job.queue.as_str()).collect();
        SchedulerSetup::new(&self.files, None, &queues, &self.labels)
    }
}

fn split(prefix: &str, pairs: &str) -> Vec<(String, String)> {
    let pairs = pairs.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(key, value)| (format!("{prefix}{key}"), value.to_owned())).collect()
}
