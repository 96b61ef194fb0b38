//! Job history from real jobs and a real JobHistory server, against what Hadoop's own parser reads.

use std::path::Path;

use anyhow::Result;
use evenkeel_core::history::{Attempt, JobRecord};
use evenkeel_hadoop::config::Configuration;
use evenkeel_hadoop::history::{self, HistoryOptions};
use evenkeel_lab::{Contents, Fill, Job, JobReport, MIB, Node, Protection, Security, Spec, Yarn, wait_for};

use crate::list;
use crate::shell::{Shell, assert_mentions};

fn assert_agrees(record: &JobRecord, report: &JobReport) {
    assert_eq!(
        (&record.id, record.submitted, record.finished),
        (&report.id, report.submit_ms, report.finish_ms)
    );
    assert_eq!(
        (record.succeeded, record.name.as_str(), record.map_memory),
        (true, "word count", Some(1024 * MIB))
    );
    assert!(record.input_paths.len() == 1 && record.input_paths[0].ends_with("/data"), "{record:?}");
    let mut attempts: Vec<&Attempt> = record.attempts.iter().collect();
    attempts.sort_by_key(|attempt| (attempt.kind, attempt.task));
    assert_eq!(attempts.len(), report.attempts.len());
    for (ours, theirs) in attempts.into_iter().zip(&report.attempts) {
        let counter = |name: &str| theirs.counters.get(name).map_or(0, |&value| value as u64);
        assert_eq!(
            (ours.started, ours.finished, &ours.host),
            (theirs.start_ms, theirs.finish_ms, &theirs.host)
        );
        assert_eq!(ours.bytes_read, counter("HDFS_BYTES_READ") - counter("SPLIT_RAW_BYTES"));
        assert_eq!(
            ours.bytes_shuffled,
            counter("MAP_OUTPUT_MATERIALIZED_BYTES") + counter("REDUCE_SHUFFLE_BYTES")
        );
        assert_eq!(
            (ours.bytes_written, ours.cpu_millis),
            (counter("HDFS_BYTES_WRITTEN"), counter("CPU_MILLISECONDS"))
        );
        assert!(ours.succeeded && ours.bytes_shuffled > 0);
    }
}

#[test]
fn files_and_the_server_tell_of_the_same_jobs() -> Result<()> {
    let yarn = Yarn::new()
        .node("one", 6144, 6)
        .history_server()
        .set("yarn.scheduler.capacity.maximum-am-resource-percent", 1);
    let lab =
        Spec::new().node(Node::new("one", 64 * MIB)).replication(1).block_size(MIB).yarn(yarn).start()?;
    lab.fill(&Fill::new([("one", 2 * MIB)]).replication(1).contents(Contents::Words))?;
    let submit = |format: &str| {
        let job = Job::word_count("/data", &format!("/out-{format}")).set("fs.s3a.secret.key", "hunter2");
        lab.submit_job(&job.set("mapreduce.jobhistory.jhist.format", format))
    };
    let reports = [submit("binary")?, submit("json")?]
        .map(|id| lab.await_job(&id))
        .into_iter()
        .collect::<Result<Vec<_>>>()?;

    let hadoop = Configuration::load_dir(lab.conf_dir())?;
    let read = |source: &Path, options: HistoryOptions| history::read(source, &hadoop, &options);
    for report in &reports {
        let history = read(&report.history_file, HistoryOptions::default())?;
        assert_agrees(&history.jobs[0], report);
        assert_eq!(history.jobs[0].attempts[0].split_hosts, ["one"]);
        assert!(history.notes.is_empty() && !format!("{history:?}").contains("hunter2"));
    }
    let server = history::configured_server(&hadoop).unwrap();
    wait_for("the server to list both jobs", || {
        Ok(read(&server, HistoryOptions::default())?.jobs.len() == 2)
    })?;
    let history = read(&server, HistoryOptions::default())?;
    history.jobs.iter().zip(&reports).for_each(|(record, report)| assert_agrees(record, report));
    assert!(history.notes.is_empty() && !format!("{history:?}").contains("hunter2"));

    let bounded = read(
        &server,
        HistoryOptions { most_calls: 3 + 2 * reports[0].attempts.len(), ..HistoryOptions::default() },
    )?;
    assert_eq!(bounded.jobs.len(), 1);
    assert_mentions(&bounded.notes[0], &["1 job of 2", "went unread"]);
    let later = reports.iter().map(|report| report.finish_ms + 1).max();
    assert!(read(&server, HistoryOptions { since: later, ..HistoryOptions::default() })?.jobs.is_empty());

    let shell = Shell::of(&lab)?;
    let forecast = shell.json("simulate --layout current --workload history", 0)?;
    assert_eq!(
        list(&forecast, "jobs").iter().map(|job| job["id"].as_str().unwrap()).collect::<Vec<_>>(),
        [&reports[0].id, &reports[1].id]
    );
    assert!(!forecast["assumed"].to_string().contains("yarn_memory"), "{forecast}");
    let manager = lab.resource_manager(0)?.web();
    shell.refuses(&format!("simulate --workload http://{manager}"), &["cannot read job history", &manager])
}

#[test]
fn a_secure_server_is_read_with_a_ticket() -> Result<()> {
    let security = Security { spnego: true, ..Security::new(Protection::Privacy) };
    let lab = Spec::yarn_alone(Yarn::new().history_server()).secure(security).start()?;
    let files = ["core-site.xml", "ssl-client.xml"]
        .map(|name| format!("--conf {}", lab.conf_dir().join(name).display()));
    let line = format!(
        "simulate --cluster paper.csv {} --workload https://{}",
        files.join(" "),
        lab.history_server()?.web()
    );
    Shell::of(&lab)?.refuses(&line, &["the JobHistory server", "holds no job"])?;
    let no_ticket = format!("FILE:{}/none", lab.temp_dir()?.display());
    Shell::of(&lab)?.env("KRB5CCNAME", no_ticket).refuses(&line, &["kinit"])
}
