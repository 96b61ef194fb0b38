//! Forecasts, through the real binary.

#[allow(dead_code, reason = "shared with the other tests of the binary")]
#[path = "../cli/scratch.rs"]
mod scratch;
#[allow(dead_code, reason = "shared with the other tests of the binary")]
#[path = "../live/shell.rs"]
mod shell;

mod compare;
mod examples;
mod history;
mod live;
mod traces;
mod what_if;

use serde_json::Value;

use self::scratch::{Scratch, number};

/// The old nodes' disks are a quarter as fast as their processors.
const UNEQUAL: &str = "host,count,rack,capacity,used,cores,cpu_ghz,memory,disk_speed,network_speed\n\
                       old,3,/r1,4 TB,1 TB,8,2.5,12 GB,60 MB/s,10 Gbit/s\n\
                       new,3,/r1,4 TB,1 TB,8,2.5,12 GB,240 MB/s,10 Gbit/s\n";
const ONE_RUN: &str = "--layout current --scheduler capacity --seeds 1";

/// Holds `unequal.csv` too.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("unequal.csv", UNEQUAL);
    scratch
}

fn list<'a>(document: &'a Value, key: &str) -> &'a [Value] {
    document[key].as_array().unwrap_or_else(|| panic!("no list {key} in {document}"))
}

fn job<'a>(run: &'a Value, id: &str) -> &'a Value {
    list(run, "jobs").iter().find(|job| job["id"] == id).unwrap_or_else(|| panic!("no job {id} in {run}"))
}

fn job_seconds(run: &Value) -> f64 {
    number(&run["job_seconds"], "mean")
}

fn site(settings: &[(&str, &str)]) -> String {
    let property = |(key, value): &(&str, &str)| {
        format!("<property><name>{key}</name><value>{value}</value></property>\n")
    };
    format!("<configuration>\n{}</configuration>\n", settings.iter().map(property).collect::<String>())
}

fn path(scratch: &Scratch, name: &str) -> std::path::PathBuf {
    scratch.command("").get_current_dir().unwrap().join(name)
}

fn read(scratch: &Scratch, name: &str) -> String {
    std::fs::read_to_string(path(scratch, name)).unwrap()
}
