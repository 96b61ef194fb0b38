//! One run of the job benchmark, named `CLUSTER.LAYOUT.WORKLOAD.PLACEMENT`, and the jobs in it.

use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use clap::ValueEnum;
use evenkeel_lab::{Job, Scheduler, Yarn};

use super::cluster::{BLOCK, Cluster};

pub const INPUT: &str = "/data";
pub const LABEL: &str = "chosen";
const TERA_SORT_REDUCERS: u32 = 6;
const SECOND_JOB_AFTER: Duration = Duration::from_secs(20);
/// The CPU time of a task in a JVM of its own, which a host with a core for each container would wait for.
const TASK_START: Duration = Duration::from_millis(1500);
const TWO_FAIR_QUEUES: &str = r#"<allocations><queue name="a"/><queue name="b"/></allocations>"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Layout {
    /// What Hadoop's balancer leaves.
    Hadoop,
    /// As first written, with no balancer.
    Untouched,
    /// Written directly in proportion to the disks' speeds.
    BySpeed,
    /// `evenkeel balance --policy node-features`.
    NodeFeatures,
    /// `evenkeel balance`.
    Balance,
    /// `evenkeel balance --path`.
    Path,
    /// The same, cut short at a seventh of the moves.
    Cut,
    /// The same, with speeds from `evenkeel status --measure`.
    Measured,
    /// `evenkeel balance --hot`.
    Hot,
    /// `evenkeel labels apply`.
    LabelsApply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Workload {
    WordCount,
    /// WordCount on every other block.
    Half,
    /// On half as many blocks.
    TeraSort,
    /// WordCount with no rate limits.
    CpuBound,
    Labelled,
    Fifo,
    Fair,
    /// Two WordCounts, each on half of the input.
    TwoFifo,
    TwoCapacity,
    TwoFair,
    NoJob,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    pub cluster: Cluster,
    pub layout: Layout,
    pub workload: Workload,
    /// Decides which hosts first hold each block.
    pub placement: u64,
}

impl FromStr for Scenario {
    type Err = Error;

    /// A fifth part names a repeat. If it is `own-jvms`, each task starts a JVM.
    fn from_str(name: &str) -> Result<Self> {
        let parts: Vec<_> = name.split('.').collect();
        let ([cluster, layout, workload, placement] | [cluster, layout, workload, placement, _]) = parts[..]
        else {
            bail!("{name:?} is not a run; write CLUSTER.LAYOUT.WORKLOAD.PLACEMENT");
        };
        Ok(Self {
            name: name.into(),
            cluster: one_of(cluster)?,
            layout: one_of(layout)?,
            workload: one_of(workload)?,
            placement: placement
                .parse()
                .with_context(|| format!("the placement of {name} must be a number"))?,
        })
    }
}

fn one_of<T: ValueEnum>(word: &str) -> Result<T> {
    T::from_str(word, false).map_err(|_| {
        let known: Vec<_> = T::value_variants().iter().map(crate::table::name).collect();
        anyhow!("{word:?} is unknown; use one of {}", known.join(", "))
    })
}

/// A job of a run.
pub struct Submission {
    pub is_sort: bool,
    pub after: Duration,
    pub queue: &'static str,
    pub label: Option<&'static str>,
    /// The last digits of the files that it reads.
    pub digits: &'static str,
}

impl Submission {
    pub fn reducers(&self) -> u32 {
        if self.is_sort { TERA_SORT_REDUCERS } else { 1 }
    }

    pub fn job(&self, output: &str) -> Job {
        let input = format!("{INPUT}/*[{}]", self.digits);
        let job = match self.is_sort {
            true => Job::tera_sort(&input, output, self.reducers()),
            false => Job::word_count(&input, output),
        };
        self.label.into_iter().fold(job.queue(self.queue), Job::label)
    }
}

impl Scenario {
    pub fn input_blocks(&self) -> usize {
        self.cluster.input_blocks() / if self.workload == Workload::TeraSort { 2 } else { 1 }
    }

    /// Each file is one block, of whole rows for TeraSort.
    pub fn file_size(&self) -> u64 {
        if self.workload == Workload::TeraSort { BLOCK / 100 * 100 } else { BLOCK }
    }

    /// How long a task waits in place of starting a JVM, unless it starts one.
    pub fn task_start(&self) -> Option<Duration> {
        (self.workload != Workload::CpuBound && !self.name.ends_with(".own-jvms")).then_some(TASK_START)
    }

    pub fn yarn(&self) -> Yarn {
        let hosts = self.cluster.hosts();
        let yarn = self.task_start().into_iter().fold(Yarn::new(), Yarn::reuse_task_jvms);
        let yarn = (hosts.iter())
            .fold(yarn, |yarn, host| yarn.node(&host.name, host.memory_mb(), host.hardware.cores));
        let set =
            |yarn: Yarn, key: &str, value: &str| yarn.set(&format!("yarn.scheduler.capacity.{key}"), value);
        match self.workload {
            Workload::Fifo | Workload::TwoFifo => yarn.scheduler(Scheduler::Fifo),
            Workload::Fair | Workload::TwoFair => yarn.fair(TWO_FAIR_QUEUES),
            Workload::TwoCapacity => {
                ["a", "b"].iter().fold(set(yarn, "root.queues", "a,b"), |yarn, queue| {
                    let yarn = set(yarn, &format!("root.{queue}.capacity"), "50");
                    set(yarn, &format!("root.{queue}.user-limit-factor"), "2")
                })
            }
            Workload::Labelled => ["root", "root.default"].iter().fold(
                set(yarn.labels().scheduler_conf_api(), "root.default.accessible-node-labels", LABEL),
                |yarn, queue| set(yarn, &format!("{queue}.accessible-node-labels.{LABEL}.capacity"), "100"),
            ),
            _ => yarn,
        }
    }

    pub fn submissions(&self) -> Vec<Submission> {
        let job = |queue, digits| Submission {
            is_sort: self.workload == Workload::TeraSort,
            after: Duration::ZERO,
            queue,
            label: (self.workload == Workload::Labelled).then_some(LABEL),
            digits,
        };
        let (all, even, odd) = ("0123456789", "02468", "13579");
        let two = |first, second| {
            vec![job(first, even), Submission { after: SECOND_JOB_AFTER, ..job(second, odd) }]
        };
        match self.workload {
            Workload::NoJob => Vec::new(),
            Workload::Half => vec![job("default", even)],
            Workload::Fair => vec![job("a", all)],
            Workload::TwoFifo => two("default", "default"),
            Workload::TwoCapacity | Workload::TwoFair => two("a", "b"),
            _ => vec![job("default", all)],
        }
    }

    /// Whether the lab that ran this can run `next`. Labels are not taken off again.
    pub fn leaves_lab_for(&self, next: &Self) -> bool {
        let speeds =
            |scenario: &Self| scenario.cluster.hosts().iter().map(|host| host.speeds).collect::<Vec<_>>();
        self.workload != Workload::Labelled && self.yarn() == next.yarn() && speeds(self) == speeds(next)
    }
}
