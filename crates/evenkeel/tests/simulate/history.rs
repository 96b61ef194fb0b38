//! The binary fixture is a WordCount as Hadoop 3.4.2 wrote it in the lab, cut down to two maps. The JSON
//! one is the same events, encoded again.

use evenkeel_core::history::{Locality, TaskKind};
use evenkeel_hadoop::config::Configuration;
use evenkeel_hadoop::history::{self, History, HistoryError, HistoryOptions};

use crate::scratch::{Scratch, number};
use crate::{ONE_RUN, folder, list, site};

const BINARY: &[u8] = include_bytes!("fixtures/binary.jhist");
const JSON: &[u8] = include_bytes!("fixtures/json.jhist");

fn read(scratch: &Scratch, name: &str) -> Result<History, HistoryError> {
    history::read(&crate::path(scratch, name), &Configuration::empty(), &HistoryOptions::default())
}

#[test]
fn both_encodings_tell_of_every_task() {
    let scratch = folder();
    let as_windows_saves = format!("\u{feff}{}", str::from_utf8(JSON).unwrap().replace('\n', "\r\n"));
    for file in [BINARY, JSON, as_windows_saves.as_bytes()] {
        let job = read(scratch.write("job", file), "job").unwrap().jobs.remove(0);
        let (maps, reduces): (Vec<_>, Vec<_>) =
            job.attempts.iter().partition(|attempt| attempt.kind == TaskKind::Map);
        assert!(maps.len() == 2 && maps.iter().all(|map| map.locality == Some(Locality::Node)));
        assert!(
            maps.iter()
                .all(|map| map.bytes_read.abs_diff(4 << 20) < 200 && map.split_hosts.contains(&map.host))
        );
        assert!(reduces[0].bytes_shuffled > maps[0].bytes_shuffled && maps[0].bytes_shuffled > 0);
        assert_eq!(job, read(scratch.write("binary", BINARY), "binary").unwrap().jobs[0]);
        assert!(job.submitted < job.launched.unwrap() && reduces[0].shuffle_finished.unwrap() < job.finished);

        let document = scratch.json(&format!("simulate --cluster unequal.csv {ONE_RUN} --workload job"));
        assert!(document["jobs"][0]["id"] == job.id && number(&document["jobs"][0], "finish_seconds") > 1.0);
    }
}

#[test]
fn a_built_in_job_starts_as_slowly_as_past_jobs_did() {
    let scratch = folder();
    let past = read(scratch.write("job", JSON), "job").unwrap().jobs.remove(0);
    let [usual, slow] = [0, 10_000].map(|millis| {
        let earlier = |text: String, time: u64| text.replace(&time.to_string(), &(time - millis).to_string());
        let history = String::from_utf8(JSON.to_vec()).unwrap();
        scratch.write("job", [past.submitted, past.launched.unwrap()].into_iter().fold(history, earlier));
        let line = format!("simulate --cluster unequal.csv {ONE_RUN} --workload grep:1GB --history job");
        let document = scratch.json(&line);
        assert!(document["notes"].to_string().contains("learned from 1 past job"), "{document}");
        number(&document["jobs"][0], "finish_seconds")
    });
    assert!((slow - usual - 10.0).abs() <= 2.0, "{usual} and {slow}");
}

#[test]
fn only_harmless_settings_are_kept() {
    let scratch = folder();
    let id = read(scratch.write("job.jhist", BINARY), "job.jhist").unwrap().jobs.remove(0).id;
    let settings = [
        (
            "mapreduce.input.fileinputformat.inputdir",
            "hdfs://nn:8020/a\\,b,s3a://key:hunter2@bucket/c?sig=hunter2",
        ),
        ("mapreduce.job.node-label-expression", "fast"),
        ("mapreduce.map.memory.mb", "2048"),
        ("mapreduce.reduce.memory.mb", "-1"),
        ("mapreduce.reduce.java.opts", "-Dkey=hunter2 -Xmx3g"),
        ("mapreduce.job.heap.memory-mb.ratio", "0.75"),
    ];
    let job =
        read(scratch.write(&format!("{id}_conf.xml"), site(&settings)), "job.jhist").unwrap().jobs.remove(0);
    assert_eq!(job.input_paths, ["hdfs://nn:8020/a,b", "s3a://bucket/c"]);
    assert_eq!(
        (job.label.as_deref(), job.map_memory, job.reduce_memory),
        (Some("fast"), Some(2 << 30), Some(4 << 30))
    );
    assert!(!format!("{job:?}").contains("hunter2"));

    let history =
        read(scratch.write(&format!("{id}_conf.xml"), "<configuration><hunter2"), "job.jhist").unwrap();
    assert!(
        history.jobs.len() == 1
            && history.notes[0].contains("_conf.xml")
            && !history.notes[0].contains("hunter2")
    );
}

#[test]
fn a_file_that_is_cut_anywhere_names_the_place() {
    let scratch = folder();
    for (file, unit) in [(BINARY, "byte"), (JSON, "line")] {
        for length in (20..file.len() - 3).step_by(file.len() / 40) {
            let error =
                read(scratch.write("cut.jhist", &file[..length]), "cut.jhist").unwrap_err().to_string();
            assert!(error.contains(&format!("at {unit} ")) || error.contains("at line 2"), "{error}");
        }
    }
    let half = &JSON[..JSON.len() / 2];
    let line = format!("line {}", half.split(|&byte| byte == b'\n').count());
    scratch
        .write("cut.jhist", half)
        .run("simulate --cluster unequal.csv --workload cut.jhist")
        .refuses(1, &["cut.jhist", &line]);
}

#[test]
fn a_folder_goes_on_past_a_bad_file() {
    let scratch = folder();
    let other = str::from_utf8(JSON).unwrap().replace("job_", "job_1");
    scratch
        .write("done/2027/01/a.jhist", BINARY)
        .write("done/b.jhist", other)
        .write("done/copy/b.jhist", JSON);
    scratch.write("done/bad.jhist", &BINARY[..BINARY.len() - 100]).write("done/notes.txt", "");
    let document = scratch.json(&format!("simulate --cluster unequal.csv {ONE_RUN} --workload done"));
    assert_eq!(
        (list(&document, "jobs").len(), document["notes"].to_string().matches("bad.jhist").count()),
        (2, 1)
    );
    scratch
        .write("empty/notes.txt", "")
        .run("simulate --cluster unequal.csv --workload empty")
        .refuses(1, &["no .jhist file"]);
}
