//! The JobHistory server's REST pages. They tell neither where a map's input lay nor how near it ran.

use std::sync::Arc;
use std::time::Duration;

use evenkeel_core::history::{Attempt, JobRecord};
use evenkeel_core::human;
use futures_util::{StreamExt, TryStreamExt, stream};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use serde_json::Value;

use super::events::task_of;
use super::pages::{items, number, text};
use super::{History, HistoryError, HistoryOptions, abridged, counters, job_settings};
use crate::config::Configuration;
use crate::events::Events;
use crate::http::{Http, HttpError, Site};
use crate::rpc::Login;
use crate::text::{host_of, one_line};

/// The server parses a job's whole file for the first call about it.
const TIMEOUT: Duration = Duration::from_secs(60);
const CALLS_AT_ONCE: usize = 8;
/// After so many jobs in a row, the server is taken to be gone.
const MAX_UNANSWERED: usize = 3;

struct Server {
    http: Http,
    site: Site,
    /// Without Kerberos the server takes our word, and shows a job only to those whom its ACL admits.
    user: String,
}

pub(super) fn read(
    address: &str,
    hadoop: &Configuration,
    options: &HistoryOptions,
) -> Result<History, HistoryError> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some((url, host)) = url.as_ref().and_then(|url| Some((url, url.host_str()?))) else {
        return Err(HistoryError::new(
            "job history is read from files or over HTTP; give the JobHistory server's address, such as \
             http://host:19888, or fetch the files with `hdfs dfs -get`",
        ));
    };
    let secure = url.scheme() == "https";
    let place = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
    let failed = |error: &dyn std::fmt::Display| {
        let cause = one_line(&error.to_string());
        HistoryError::new(format!(
            "cannot read job history from {place}: {cause}; check the address and the login"
        ))
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| failed(&error))?;
    let history = runtime.block_on(async {
        let login = Login::new(hadoop, &options.login, Events::channel().0).map_err(HistoryError::new)?;
        let http = Http::new(hadoop, Arc::new(login)).map_err(HistoryError::new)?;
        let user =
            std::env::var("HADOOP_USER_NAME").ok().or_else(|| whoami::username().ok()).unwrap_or_default();
        let server = Server { http, site: Site::new(secure, place.clone()), user };
        server.history(options).await.map_err(|error| failed(&error))
    });
    // A thread may be stuck on DNS or the KDC.
    runtime.shutdown_timeout(Duration::from_secs(2));
    history
}

impl Server {
    async fn page(&self, path: &str) -> Result<Value, HttpError> {
        let (joint, user) =
            (if path.contains('?') { '&' } else { '?' }, utf8_percent_encode(&self.user, NON_ALPHANUMERIC));
        let path = format!("/ws/v1/history/mapreduce/jobs{path}{joint}user.name={user}");
        self.http.get_json(&self.site, &path, TIMEOUT).await
    }

    async fn history(&self, options: &HistoryOptions) -> Result<History, HttpError> {
        // The server's own `limit` would keep the oldest jobs.
        let query = options.since.map(|since| format!("?finishedTimeBegin={since}")).unwrap_or_default();
        let page = self.page(&query).await?;
        let list = page.get("jobs").ok_or_else(|| HttpError::Refused("it is no JobHistory server".into()))?;
        let mut listed: Vec<&Value> =
            items(list, "job").iter().filter(|job| is_id(text(job, "id"))).collect();
        listed.sort_by_key(|job| std::cmp::Reverse(number(job, "finishTime")));

        let (mut jobs, mut problems) = (Vec::new(), Vec::new());
        let (mut calls_left, mut unanswered) = (options.most_calls.saturating_sub(1), 0);
        for summary in &listed {
            if jobs.len() == options.most_jobs || unanswered == MAX_UNANSWERED {
                break;
            }
            let tasks = ["mapsTotal", "reducesTotal"].map(|name| number(summary, name).unwrap_or(0) as usize);
            let for_attempts = tasks[0].saturating_add(tasks[1]).saturating_mul(2).saturating_add(1);
            let calls = if options.attempts { for_attempts.saturating_add(1) } else { 1 };
            let Some(left) = calls_left.checked_sub(calls) else { continue };
            calls_left = left;
            match self.job(summary, options.attempts.then_some(for_attempts / 2)).await {
                Ok(job) => {
                    unanswered = 0;
                    jobs.push(job);
                }
                Err(error) => {
                    unanswered += usize::from(matches!(error, HttpError::Unanswered(_)));
                    problems
                        .push(format!("{} was left out of the job history: {error}.", text(summary, "id")));
                }
            }
        }
        let unread = listed.len() - jobs.len() - problems.len();
        let mut notes = abridged(problems);
        if unread > 0 {
            notes.push(format!(
                "{} of {} on the JobHistory server went unread, to spare it. For all of them, give a copy of its folder.",
                human::count(unread as u64, "job"),
                listed.len(),
            ));
        }
        Ok(History { jobs, notes })
    }

    /// With `tasks`, reads the attempts of at most so many.
    async fn job(&self, summary: &Value, tasks: Option<usize>) -> Result<JobRecord, HttpError> {
        let id = text(summary, "id");
        let mut job = JobRecord {
            id: id.into(),
            name: text(summary, "name").into(),
            user: text(summary, "user").into(),
            queue: text(summary, "queue").into(),
            submitted: number(summary, "submitTime").or(number(summary, "startTime")).unwrap_or(0),
            launched: number(summary, "startTime"),
            finished: number(summary, "finishTime").unwrap_or(0),
            succeeded: text(summary, "state") == "SUCCEEDED",
            ..JobRecord::default()
        };
        let page = self.page(&format!("/{id}/conf")).await?;
        let settings = items(&page["conf"], "property");
        job_settings::record(&mut job, |key| {
            let setting = settings.iter().find(|setting| text(setting, "name") == key)?;
            Some(text(setting, "value").trim().to_owned())
        });
        if let Some(most) = tasks {
            let page = self.page(&format!("/{id}/tasks")).await?;
            let tasks =
                items(&page["tasks"], "task").iter().filter(|task| is_id(text(task, "id"))).take(most);
            let attempts = stream::iter(tasks).map(|task| self.attempts(id, task)).buffered(CALLS_AT_ONCE);
            job.attempts = attempts.try_concat().await?;
            job.attempts.sort_by_key(|attempt| attempt.started);
        }
        Ok(job)
    }

    /// Only the attempt that won has its counters read.
    async fn attempts(&self, job: &str, task: &Value) -> Result<Vec<Attempt>, HttpError> {
        let Some((kind, index)) = task_of(text(task, "id")) else { return Ok(Vec::new()) };
        let path = format!("/{job}/tasks/{}/attempts", text(task, "id"));
        let page = self.page(&path).await?;
        let mut winner = Some(text(task, "successfulAttempt")).filter(|id| is_id(id));
        let mut attempts = Vec::new();
        for listed in items(&page["taskAttempts"], "taskAttempt") {
            let host = host_of(text(listed, "nodeHttpAddress"));
            let Some(started) = number(listed, "startTime").filter(|_| host != "UNKNOWN") else { continue };
            let mut attempt = Attempt {
                kind,
                task: index,
                host: host.into(),
                started,
                shuffle_finished: number(listed, "shuffleFinishTime"),
                finished: number(listed, "finishTime").unwrap_or(0).max(started),
                succeeded: text(listed, "state") == "SUCCEEDED",
                ..Attempt::default()
            };
            if let Some(id) = winner.take_if(|id| *id == text(listed, "id")) {
                let page = self.page(&format!("{path}/{id}/counters")).await?;
                let groups = items(&page["jobTaskAttemptCounters"], "taskAttemptCounterGroup").iter();
                let built_in = groups.filter(|group| counters::is_built_in(text(group, "counterGroupName")));
                let counts = built_in.flat_map(|group| items(group, "counter"));
                let counts = counts.map(|count| (text(count, "name"), number(count, "value").unwrap_or(0)));
                counters::record(&mut attempt, counts);
            }
            attempts.push(attempt);
        }
        Ok(attempts)
    }
}

/// Ids go into addresses.
fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
