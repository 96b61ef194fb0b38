use crate::scratch::{Scratch, number};

#[test]
fn replicated_files_are_safe_and_one_rack_is_pointed_out() {
    let scratch = Scratch::new();
    let check = scratch.json("check --cluster paper.csv");
    assert!(check["modelled"] == true && number(&check, "files_checked") > 0.0);
    assert_eq!(
        scratch.json("check --cluster paper.csv --path / --path //")["files_checked"],
        check["files_checked"]
    );
    scratch.run("check --cluster report.txt").exits(0).says("none would be lost").says("has one rack");
}

#[test]
fn single_replicas_are_listed_with_their_remedy() {
    let scratch = Scratch::new();
    scratch.write("small.csv", "host,count,capacity,used\ndn,3,10 GB,1 GB\n");
    for repair in ["", "--repair"] {
        let line = format!("check --cluster small.csv -D dfs.replication=1 {repair}");
        scratch.run(&line).exits(3).says("node dn").says("hdfs dfs -setrep");
        assert_eq!(scratch.run(&format!("{line} --json")).exits(3).json()["files"][0]["lost_with"], "node");
    }
}

#[test]
fn a_missing_path_is_an_error() {
    Scratch::new().run("check --cluster paper.csv --path /nowhere").refuses(1, &["/nowhere"]);
}
