//! A job's record, built up from the events in its file.

use evenkeel_core::history::{Attempt, JobRecord, Locality, TaskKind};
use rustc_hash::FxHashMap;

use super::counters;
use super::datum::Datum;

#[derive(Default)]
pub(super) struct Events {
    job: JobRecord,
    ended: bool,
    /// Each attempt's place in the job's list, by id.
    places: FxHashMap<String, usize>,
    split_hosts: FxHashMap<u32, Vec<String>>,
}

/// The kind and number of the task in an id such as `attempt_1329348432655_0001_m_000005_0`.
pub(super) fn task_of(id: &str) -> Option<(TaskKind, u32)> {
    let mut parts = id.split('_').skip(3);
    let kind = match parts.next()? {
        "m" => TaskKind::Map,
        "r" => TaskKind::Reduce,
        _ => return None,
    };
    Some((kind, parts.next()?.parse().ok()?))
}

impl Events {
    pub fn add(&mut self, datum: &impl Datum) {
        let Some(event) = datum.field("event") else { return };
        match datum.text("type") {
            "JOB_SUBMITTED" => {
                self.job.id = event.text("jobid").into();
                self.job.name = event.text("jobName").into();
                self.job.user = event.text("userName").into();
                self.job.queue = event.text("jobQueueName").into();
                self.job.submitted = event.number("submitTime").unwrap_or(0);
            }
            "JOB_QUEUE_CHANGED" => self.job.queue = event.text("jobQueueName").into(),
            "AM_STARTED" => self.job.launched = self.job.launched.or(event.number("startTime")),
            ending @ ("JOB_FINISHED" | "JOB_FAILED" | "JOB_KILLED" | "JOB_ERROR") => {
                self.job.finished = event.number("finishTime").unwrap_or(0);
                self.job.succeeded = ending == "JOB_FINISHED";
                self.ended = true;
            }
            "TASK_STARTED" => {
                if let Some((TaskKind::Map, task)) = task_of(event.text("taskid")) {
                    let hosts = event.text("splitLocations").split(',').filter(|host| !host.is_empty());
                    self.split_hosts.insert(task, hosts.map(str::to_owned).collect());
                }
            }
            "MAP_ATTEMPT_STARTED" | "REDUCE_ATTEMPT_STARTED" => self.start(event),
            "MAP_ATTEMPT_FINISHED" | "REDUCE_ATTEMPT_FINISHED" => self.end(event, true),
            // These may follow a success, when a map's output is lost.
            "MAP_ATTEMPT_FAILED"
            | "MAP_ATTEMPT_KILLED"
            | "REDUCE_ATTEMPT_FAILED"
            | "REDUCE_ATTEMPT_KILLED" => {
                self.end(event, false);
            }
            _ => {}
        }
    }

    fn start(&mut self, event: &impl Datum) {
        let id = event.text("attemptId");
        let (Some((kind, task)), Some(started)) = (task_of(id), event.number("startTime")) else { return };
        let split_hosts = self.split_hosts.get(&task).filter(|_| kind == TaskKind::Map);
        let split_hosts = split_hosts.cloned().unwrap_or_default();
        // Hadoop calls a task with no input to be near off-switch.
        let locality = match event.text("locality") {
            "NODE_LOCAL" => Some(Locality::Node),
            "RACK_LOCAL" => Some(Locality::Rack),
            "OFF_SWITCH" if !split_hosts.is_empty() => Some(Locality::OffSwitch),
            _ => None,
        };
        self.places.insert(id.to_owned(), self.job.attempts.len());
        self.job.attempts.push(Attempt {
            kind,
            task,
            host: event.text("trackerName").into(),
            started,
            speculative: event.text("avataar") == "SPECULATIVE",
            locality,
            split_hosts,
            ..Attempt::default()
        });
    }

    fn end(&mut self, event: &impl Datum, succeeded: bool) {
        let Some(&place) = self.places.get(event.text("attemptId")) else { return };
        let attempt = &mut self.job.attempts[place];
        attempt.succeeded = succeeded;
        if attempt.finished > 0 {
            return;
        }
        attempt.finished = event.number("finishTime").unwrap_or(0).max(attempt.started);
        attempt.shuffle_finished = event.number("shuffleFinishTime");
        let groups = event.field("counters").map_or(&[][..], |counters| counters.list("groups"));
        let built_in = groups.iter().filter(|group| counters::is_built_in(group.text("name")));
        let counts = built_in.flat_map(|group| group.list("counts"));
        counters::record(
            attempt,
            counts.map(|count| (count.text("name"), count.number("value").unwrap_or(0))),
        );
    }

    /// `None` unless the job was both submitted and ended.
    pub fn into_job(mut self) -> Option<JobRecord> {
        // An attempt that was killed before it had a container ran nowhere.
        self.job.attempts.retain(|attempt| attempt.finished > 0 && attempt.host != "UNKNOWN");
        (self.ended && !self.job.id.is_empty()).then_some(self.job)
    }
}
