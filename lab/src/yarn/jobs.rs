//! MapReduce jobs: what they are, and running them.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;

use super::{JobReport, sites};
use crate::Lab;
use crate::disks::entries;
use crate::distribution::Role;
use crate::settings::{Settings, settings};

const EXAMPLES: &str = "org.apache.hadoop.examples";
const TEXT: &str = "org.apache.hadoop.io.Text";
const INPUT: &str = "mapreduce.input.fileinputformat.inputdir";
const OUTPUT: &str = "mapreduce.output.fileoutputformat.outputdir";
/// Several times the benchmark's slowest job.
const PATIENCE: Duration = Duration::from_secs(1800);

/// A job of Hadoop's example classes, which are on every task's class path. Paths are in the lab's HDFS.
#[derive(Clone, Debug)]
pub struct Job(Settings);

impl Job {
    /// For input from [`Contents::Words`](crate::Contents::Words), or any text. One reducer.
    pub fn word_count(input: &str, output: &str) -> Self {
        Self(settings! {
            "mapreduce.job.name" => "word count",
            "mapreduce.job.map.class" => format!("{EXAMPLES}.WordCount$TokenizerMapper"),
            "mapreduce.job.combine.class" => format!("{EXAMPLES}.WordCount$IntSumReducer"),
            "mapreduce.job.reduce.class" => format!("{EXAMPLES}.WordCount$IntSumReducer"),
            "mapreduce.job.output.key.class" => TEXT,
            "mapreduce.job.output.value.class" => "org.apache.hadoop.io.IntWritable",
            INPUT => input,
            OUTPUT => output,
        })
    }

    /// For any noise in whole rows of 100 bytes. It uses TeraSort's simple
    /// partitioner, as the keys are even and the other's sample would be much of a small input.
    pub fn tera_sort(input: &str, output: &str, reducers: u32) -> Self {
        Self::tera("TeraSort", output)
            .set("mapreduce.job.inputformat.class", format!("{EXAMPLES}.terasort.TeraInputFormat"))
            .set("mapreduce.job.partitioner.class", format!("{EXAMPLES}.terasort.TeraSort$SimplePartitioner"))
            .set("mapreduce.job.reduces", reducers)
            .set("dfs.replication", 1)
            .set(INPUT, input)
    }

    /// Maps that only hold their containers. It needs no HDFS.
    pub fn sleep(maps: u32, each: Duration) -> Self {
        let job = Self(settings! {
            "mapreduce.job.name" => "Sleep",
            "mapreduce.job.map.class" => "lab.Sleep",
            "mapreduce.job.outputformat.class" => "org.apache.hadoop.mapreduce.lib.output.NullOutputFormat",
            "mapreduce.map.speculative" => false,
            "lab.sleep.ms" => each.as_millis(),
        });
        job.over_rows(maps.into(), maps)
    }

    fn tera(name: &str, output: &str) -> Self {
        Self(settings! {
            "mapreduce.job.name" => name,
            "mapreduce.job.outputformat.class" => format!("{EXAMPLES}.terasort.TeraOutputFormat"),
            "mapreduce.job.output.key.class" => TEXT,
            "mapreduce.job.output.value.class" => TEXT,
            OUTPUT => output,
        })
    }

    fn over_rows(self, rows: u64, maps: u32) -> Self {
        self.set("mapreduce.job.inputformat.class", format!("{EXAMPLES}.terasort.TeraGen$RangeInputFormat"))
            .set("mapreduce.terasort.num-rows", rows)
            .set("mapreduce.job.maps", maps)
            .set("mapreduce.job.reduces", 0)
    }

    pub fn queue(self, queue: &str) -> Self {
        self.set("mapreduce.job.queuename", queue)
    }

    /// The label of the master and of every task.
    pub fn label(self, label: &str) -> Self {
        self.set("mapreduce.job.node-label-expression", label)
    }

    /// Any job property, such as `mapreduce.jobhistory.jhist.format`.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.0.set(key, value);
        self
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct JobState {
    /// YARN's word for it, such as `ACCEPTED`, `RUNNING` or `FINISHED`.
    pub state: String,
    pub diagnostics: String,
}

impl Lab {
    /// Runs a job to its end, and fails if the job does.
    pub fn run_job(&self, job: &Job) -> Result<JobReport> {
        self.await_job(&self.submit_job(job)?)
    }

    /// Returns the job's id.
    pub fn submit_job(&self, job: &Job) -> Result<String> {
        ensure!(self.spec.security.is_none(), "jobs do not run on a secure lab; start one without Kerberos");
        let (master, task) = (self.options_file(Role::Master)?, self.options_file(Role::Task)?);
        let mut settings = sites::common(&self.scratch).with(&settings! {
            "yarn.app.mapreduce.am.command-opts" => format!("{master} -Xmx256m"),
            "mapreduce.map.java.opts" => format!("{task} -Xmx128m"),
            "mapreduce.reduce.java.opts" => format!("{task} -Xmx256m"),
            "mapreduce.map.log.level" => "WARN",
            "mapreduce.reduce.log.level" => "WARN",
            "mapreduce.job.process-tree.class" => "lab.OwnProcess",
            "mapreduce.client.genericoptionsparser.used" => true,
        });
        for (key, value) in job.0.iter() {
            let is_path = [INPUT, OUTPUT].contains(&key.as_str()) && value.starts_with('/');
            settings.set(key, if is_path { self.uri() + value } else { value.clone() });
        }
        self.running_yarn()?.client().call("Jobs.submit", json!({ "settings": settings }))
    }

    pub fn job_state(&self, id: &str) -> Result<JobState> {
        self.running_yarn()?.client().call("Jobs.state", json!({ "id": id }))
    }

    pub fn kill_job(&self, id: &str) -> Result<()> {
        self.running_yarn()?.client().run("Jobs.kill", json!({ "id": id }))
    }

    /// Waits for a job's end, and fails if the job did.
    pub fn await_job(&self, id: &str) -> Result<JobReport> {
        let start = Instant::now();
        loop {
            let JobState { state, diagnostics } = self.job_state(id)?;
            if state == "FINISHED" {
                break;
            }
            let is_lost = ["FAILED", "KILLED"].contains(&state.as_str()) || start.elapsed() > PATIENCE;
            ensure!(!is_lost, "{id} is {state}: {diagnostics}");
            std::thread::sleep(Duration::from_millis(500));
        }
        let report = self.read_history(id)?;
        ensure!(report.succeeded, "{id} failed: {}", report.errors);
        // Only a job that reads, sorts and writes has loaded all that tasks need.
        if report.counter("REDUCE_INPUT_RECORDS") > 0 {
            for role in [Role::Master, Role::Task] {
                let lists: Vec<_> = entries(&self.class_lists(role)).collect();
                self.running_yarn()?.distribution.archive_classes(role, &lists);
            }
        }
        Ok(report)
    }

    fn class_lists(&self, role: Role) -> PathBuf {
        self.scratch.path(format!("yarn/classes-{role:?}"))
    }

    /// The class path that YARN gives a container starts with its own folder, which no class archive can match.
    fn options_file(&self, role: Role) -> Result<String> {
        let distribution = &self.running_yarn()?.distribution;
        let mut options = distribution.options(role, &[self.conf_dir(), ".".as_ref()]);
        options.extend(self.yarn_host_flags());
        fs::create_dir_all(self.class_lists(role))?;
        options.extend(distribution.listing_flag(role, &self.class_lists(role).join("%p.list")));
        let file = self.scratch.fresh_folder("job-")?.join("options");
        fs::write(&file, options.iter().map(|option| format!("{option:?}\n")).collect::<String>())?;
        Ok(format!("@{}", file.display()))
    }
}
