use serde_json::{Value, json};

use crate::scratch::{Scratch, number};
use crate::{ONE_RUN, folder, job, list};

const SWIM: &str = "a\t0\t0\t1073741824\t5000000\t1000\tin1\t\t\nb\t90\t90\t0\t0\t2000\tin2\t\t\nc\t200\t110\t1073741824\t0\t0\tin1\t\t\n";

fn jobs_of(scratch: &Scratch, text: impl AsRef<[u8]>, options: &str) -> Value {
    scratch
        .write("trace", text)
        .json(&format!("simulate --cluster unequal.csv {ONE_RUN} --workload trace{options}"))
}

fn figures(document: &Value, key: &str) -> Vec<f64> {
    list(document, "jobs").iter().map(|job| number(job, key)).collect()
}

#[test]
fn a_swim_trace_reads_as_people_save_it() {
    let scratch = folder();
    let clean = jobs_of(&scratch, SWIM, "");
    assert_eq!(figures(&clean, "submit_seconds"), [0.0, 90.0, 200.0]);
    let titled = format!(
        "\u{feff}Monday\r\n\r\njob;submit;gap;input;shuffle;output\r\n{}",
        SWIM.replace('\t', ";").replace('\n', "\r\n")
    );
    for saved in [
        titled,
        format!("{}Total\t290\t200\t2147483648\t5000000\t3000\n", SWIM.replace("2000", "2.000")),
        SWIM.replace('\t', ","),
        SWIM.replace('\t', "   "),
        SWIM.replace("1073741824", "1,073,741,824"),
    ] {
        assert_eq!(jobs_of(&scratch, &saved, ""), clean, "{saved}");
    }
    let adjusted = jobs_of(&scratch, SWIM, ",first=2,at=1m,queue=etl,scale=20");
    assert_eq!(figures(&adjusted, "submit_seconds"), [60.0, 150.0]);
    let seconds = |document| number(&job(document, "a")["seconds"], "mean");
    assert!(job(&adjusted, "a")["queue"] == "etl" && seconds(&adjusted) > 2.0 * seconds(&clean));
}

#[test]
fn an_sls_task_takes_as_long_as_the_trace_says() {
    let tasks = json!([
        {"container.host": "/r1/old1", "container.start.ms": 1000, "container.end.ms": "101000", "count": 2},
        {"container.type": "reduce", "container.duration.ms": 50_000},
    ]);
    let job = json!({"job.id": "j", "job.start.ms": 5000, "job.count": 2, "job.queue.name": "q", "job.tasks": tasks});
    let scratch = folder();
    let document = jobs_of(&scratch, format!("{}\n{job}", json!({"num.nodes": 3})), "");
    assert_eq!(document, jobs_of(&scratch, json!([job]).to_string(), ""));
    assert_eq!(
        (&document["jobs"][1]["id"], figures(&document, "submit_seconds")),
        (&json!("j-2"), vec![5.0; 2])
    );
    assert!(
        figures(&document, "finish_seconds").iter().all(|end| (155.0..175.0).contains(end)),
        "{document}"
    );
}

#[test]
fn a_rumen_job_costs_what_its_tasks_did() {
    let job = |id: &str, at: u64, millis: u64, outcome: &str| {
        let usage = json!({"cumulativeCpuUsage": millis});
        let attempt = json!({"hostName": "/r1/old1", "startTime": at + 5000, "finishTime": at + 5000 + millis,
            "result": "SUCCESS", "hdfsBytesRead": 64 << 20, "mapOutputBytes": -1, "resourceUsageMetrics": usage});
        json!({"jobID": id, "submitTime": at, "finishTime": at + 6000 + millis, "outcome": outcome, "queue": "q", "mapTasks": [{"attempts": [attempt]}]})
    };
    let trace = [
        job("light", 1_000_000, 10_000, "SUCCESS"),
        job("heavy", 1_500_000, 200_000, "SUCCESS"),
        job("lost", 1, 1, "KILLED"),
    ];
    let document = jobs_of(&folder(), trace.map(|job| job.to_string()).join("\n"), "");
    assert_eq!(figures(&document, "submit_seconds"), [0.0, 500.0]);
    let ends = figures(&document, "finish_seconds");
    assert!((10.0..25.0).contains(&ends[0]) && (660.0..760.0).contains(&ends[1]), "{document}");
    assert!(document["notes"].to_string().contains("leaves out 1 job"));
}

#[test]
fn a_bad_trace_names_its_line() {
    let scratch = folder();
    let good = json!({"job.tasks": [{"container.duration.ms": 1}]});
    for (text, phrases) in [
        (format!("{SWIM}d\t300\t100\t12"), &["line 4", "shuffle bytes"][..]),
        (SWIM.replace("5000000", "lots"), &["line 1", "shuffle bytes", "lots"]),
        (format!("{good}\n\n{{\"job.tasks\": [\n{{"), &["line 4", "ends early"]),
        (format!("{good}\n{}", json!({"job.id": "x", "job.tasks": [{}]})), &["line 2", "`x`", "no duration"]),
        (json!({"job.tasks": [{"count": 1_u64 << 40}]}).to_string(), &["line 1", "tasks"]),
        (json!({"workloads": []}).to_string(), &["SYNTH"]),
        ("hello".into(), &["no workload"]),
        (String::new(), &["no workload"]),
    ] {
        scratch
            .write("trace", text)
            .run("simulate --cluster unequal.csv --workload trace")
            .refuses(1, phrases);
    }
}
