//! What `mapred-site.xml` says of every job.

use std::collections::BTreeMap;
use std::str::FromStr;

use evenkeel_core::history::JobRecord;
use evenkeel_core::quantity::quoted;

use super::WorkloadError;
use crate::jobs::{Job, Work};

const MAX_CONTAINER_MB: i64 = 1 << 30;

#[derive(Clone, Debug)]
pub struct JobDefaults {
    /// A job without work.
    like: Job,
    reduces: Option<u32>,
    ignored: Vec<String>,
}

/// The settings that are still unread.
struct Unread(BTreeMap<String, String>);

impl Default for JobDefaults {
    fn default() -> Self {
        let like = Job::new("", Work::Timed { maps: Vec::new(), reduces: Vec::new() });
        Self { like, reduces: None, ignored: Vec::new() }
    }
}

impl JobDefaults {
    /// `settings` are those that the cluster's files give, without Hadoop's defaults.
    pub fn new(settings: BTreeMap<String, String>) -> Result<Self, WorkloadError> {
        let (mut unread, mut like) = (Unread(settings), Self::default().like);
        let containers = [
            (
                &mut like.master,
                "yarn.app.mapreduce.am.resource.mb",
                "yarn.app.mapreduce.am.resource.cpu-vcores",
                "job.am",
            ),
            (&mut like.map, "mapreduce.map.memory.mb", "mapreduce.map.cpu.vcores", "map"),
            (&mut like.reduce, "mapreduce.reduce.memory.mb", "mapreduce.reduce.cpu.vcores", "reduce"),
        ];
        for (container, memory, vcores, role) in containers {
            // Hadoop's own default is -1.
            let megabytes =
                unread.take(memory, "a number of megabytes", |&mb: &i64| mb <= MAX_CONTAINER_MB)?;
            container.memory =
                megabytes.filter(|&mb| mb > 0).map_or(container.memory, |mb| (mb as u64) << 20);
            container.vcores =
                unread.take(vcores, "a number above 0", |&vcores| vcores > 0)?.unwrap_or(container.vcores);
            container.label = unread.text(&format!("mapreduce.{role}.node-label-expression"));
        }
        like.label = unread.text("mapreduce.job.node-label-expression");
        like.queue = unread.text("mapreduce.job.queuename").unwrap_or(like.queue);
        let is_part = |part: &f64| (0.0..=1.0).contains(part);
        let slow_start =
            unread.take("mapreduce.job.reduce.slowstart.completedmaps", "a number from 0 to 1", is_part)?;
        like.slow_start = slow_start.unwrap_or(like.slow_start);
        // The model has one switch for both kinds of task, so a different one for reduces counts as ignored.
        like.speculative =
            unread.take("mapreduce.map.speculative", "true or false", |_| true)?.unwrap_or(true);
        let same = like.speculative.to_string();
        unread
            .0
            .retain(|key, value| key != "mapreduce.reduce.speculative" || !value.eq_ignore_ascii_case(&same));
        let reduces = unread.take("mapreduce.job.reduces", "a whole number", |_: &i32| true)?;
        let reduces = reduces.and_then(|reduces| reduces.try_into().ok()).filter(|&reduces| reduces > 0);
        Ok(Self { like, reduces, ignored: unread.0.into_keys().collect() })
    }

    /// The name of every setting found that the model does not use.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    pub(super) fn map_memory(&self) -> u64 {
        self.like.map.memory
    }

    /// For a job whose source tells only of its work.
    pub(super) fn applied_to(&self, job: Job) -> Job {
        let Job { id, mut work, costs, submit_seconds, .. } = job;
        if let Work::Data(data) = &mut work
            && data.shuffle_bytes > 0
        {
            data.reduces = data.reduces.or(self.reduces);
        }
        Job { id, work, costs, submit_seconds, ..self.like.clone() }
    }

    /// Fills in what a job's history does not tell.
    pub(super) fn complete(&self, job: &mut Job, record: &JobRecord) {
        let like = &self.like;
        job.map.memory = record.map_memory.unwrap_or(like.map.memory);
        job.reduce.memory = record.reduce_memory.unwrap_or(like.reduce.memory);
        (job.master, job.slow_start, job.speculative) =
            (like.master.clone(), like.slow_start, like.speculative);
    }
}

impl Unread {
    fn text(&mut self, key: &str) -> Option<String> {
        self.0.remove(key).filter(|value| !value.is_empty())
    }

    fn take<T: FromStr>(
        &mut self,
        key: &str,
        wanted: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<Option<T>, WorkloadError> {
        let parse = |value: String| {
            let parsed = value.to_lowercase().parse().ok().filter(&is_valid);
            parsed.ok_or_else(|| WorkloadError(format!("{key} is {}; set it to {wanted}", quoted(&value))))
        };
        self.text(key).map(parse).transpose()
    }
}
