use crate::scratch::{GB, Scratch, nodes, number};

#[test]
fn each_policy_ends_inside_the_bands_and_says_that_it_is_modelled() {
    let scratch = Scratch::new();
    for policy in ["capability", "node-features", "utilization"] {
        let run = scratch.json(&format!("balance --cluster paper.csv --policy {policy}"));
        assert!(run["modelled"] == true && run["ending"] == "done", "{run}");
        assert!(number(&run["tally"], "moves") > 0.0);
        assert!(number(&run, "seconds") > 0.0 && number(&run, "estimated_seconds") > 0.0);
        assert!(
            nodes(&run).iter().all(|node| node["group_after"] == "above" || node["group_after"] == "below")
        );
    }
    let text = scratch.run("balance --cluster report.txt");
    text.exits(0).fits_100_columns().says("nothing real moved").says("Every node is inside its band");
}

#[test]
fn filters_hold_for_the_whole_run() {
    let scratch = Scratch::new();
    scratch.write("keep.txt", "# busy this week\nDN1.example  192.0.2.2:9866 # both\n");
    let run = scratch.run("balance --cluster report.txt --exclude-source @keep.txt --json").json();
    let gained =
        |at: usize| number(&nodes(&run)[at], "after_bytes") - number(&nodes(&run)[at], "before_bytes");
    assert!(gained(0) == 0.0 && gained(1) == 0.0 && gained(4) > GB, "{run}");
    assert_eq!(nodes(&run)[0]["reasons"][0]["cause"], "not_a_source");
}

#[test]
fn a_limit_stops_the_run_without_failing_it() {
    let scratch = Scratch::new();
    let run = scratch.json("balance --cluster paper.csv --max-bytes 2GB");
    assert!(run["ending"] == "byte_limit" && number(&run, "bytes_moved") <= 2.0 * GB, "{run}");
    assert_eq!(scratch.json("balance --cluster paper.csv --max-time 20s")["ending"], "time_limit");
}

#[test]
fn only_copies_fall_short_until_they_are_allowed_to_move() {
    let scratch = Scratch::new();
    let line = "balance --cluster report.txt -D dfs.replication=1";
    scratch.run(line).exits(3).says("Fell short").says("synconclose").says("--move-only-copies");
    scratch.run(&format!("{line} --move-only-copies")).exits(0);
}

#[test]
fn a_signal_stops_the_run_and_it_says_how_far_it_got() {
    let scratch = Scratch::new();
    scratch.write("big.csv", "host,count,capacity,used\nold,40,100 TB,80 TB\nnew,40,100 TB,0\n");
    for signal in ["INT", "TERM"] {
        let ran = scratch.signalled("balance --cluster big.csv --json", "Moving", 1, signal);
        let run = ran.exits(3).json();
        assert_eq!(run["ending"], "interrupted");
        assert!(number(&run, "bytes_moved") < number(&run, "bytes_to_move"));
    }
}
