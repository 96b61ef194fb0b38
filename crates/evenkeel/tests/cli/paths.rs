//! `--path` in the model, whose files are under /data.

use crate::scratch::{Scratch, number};

const TABLE: &str =
    "host,count,capacity,used,disk_speed\nfast,3,900 GB,100 GB,2 GB/s\nslow,3,900 GB,200 GB,100 MB/s\n";

#[test]
fn status_times_a_path_and_a_saved_plan_spreads_it() {
    let scratch = Scratch::new();
    scratch.write("t.csv", TABLE);
    let status = scratch.json("status --cluster t.csv --path /data//d0/");
    assert_eq!(status["paths"][0]["path"], "/data/d0");
    assert!(number(&status["paths"][0], "scan_against_best") > 1.5, "{}", status["paths"]);
    scratch
        .run("plan --cluster t.csv --path /data/d0 --save p.json")
        .exits(0)
        .says("/data/d0")
        .fits_100_columns();
    let run = scratch.json("apply p.json --cluster t.csv");
    assert_eq!(run["ending"], "done");
    assert!((0.9..1.1).contains(&(number(&run, "bytes_moved") / number(&run, "bytes_to_move"))), "{run}");
    scratch.run("plan --cluster t.csv --path /gone").refuses(1, &["/gone"]);
    scratch.run("rules --cluster t.csv").refuses(2, &["live cluster"]);
}
