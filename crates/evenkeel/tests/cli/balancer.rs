use crate::scratch::{RACK_BOUND, Scratch};

#[test]
fn it_prints_hadoops_lines() {
    let ran = Scratch::new().run("balancer --cluster paper.csv -threshold 5");
    let lines: Vec<&str> = ran.exits(0).out.lines().collect();
    let [header, first, .., last, balanced, took] = lines[..] else { panic!("{}", ran.out) };
    let titles = "Iteration#  Bytes Already Moved  Bytes Left To Move  Bytes Being Moved  NameNode";
    assert_eq!(header, format!("Time Stamp{:15}{titles}", ""));
    // The time stamp may pass its 24 columns, so the fields are counted from it.
    let fields = |row: &str| {
        let (_, rest) = row.split_once("M ").unwrap();
        rest.split("  ")
            .map(str::trim)
            .filter(|field| !field.is_empty())
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    assert_eq!(fields(first)[..2], ["0", "0 B"]);
    assert!(fields(last)[1].ends_with(" GB") && fields(last)[2..4] == ["0 B", "0 B"], "{last}");
    assert_eq!(balanced, "The cluster is balanced. Exiting...");
    assert!(took.contains(" Balancing took ") && ran.err.contains("nothing real moved"));
}

#[test]
fn it_takes_every_stock_flag_in_any_case() {
    let scratch = Scratch::new();
    scratch.write("hosts", "PC4 # leaving\nnowhere\n").write("extra.xml", "<configuration/>");
    let ran = scratch.run(
        "balancer -Ddfs.replication=2 -conf extra.xml --cluster paper.csv -THRESHOLD 12.5 -policy BlockPool \
         -exclude -f hosts -excludesource PC1 -excludeTarget PC3,PC9 -idleIterations -1 -runDuringUpgrade \
         -sortTopNodes -limitOverUtilizedNum 1 -hotBlockTimeInterval 1000",
    );
    ran.exits(0).says("The cluster is balanced");
    assert!(ran.err.contains("warning") && ran.err.contains("nowhere"), "{}", ran.err);
    scratch.run("balancer -help").exits(0).says("-excludeSource");
}

#[test]
fn bad_flags_exit_255() {
    let scratch = Scratch::new();
    for flags in [
        "-threshold 0.5",
        "-threshold 101",
        "-threshold",
        "-policy capability",
        "-include PC1 -exclude PC2",
        "-source PC1 -excludeSource PC2",
        "-target PC1 -excludeTarget PC2",
        "-limitOverUtilizedNum -1",
        "-idleiterations x",
        "-include -f",
        "-fast",
    ] {
        scratch.run(&format!("balancer --cluster paper.csv {flags}")).refuses(255, &["--help"]);
    }
    scratch.run("balancer --cluster paper.csv -include -f missing").exits(255);
}

#[test]
fn it_ignores_the_settings_files_policy_and_threshold() {
    let scratch = Scratch::new();
    scratch.write("evenkeel.toml", "policy = \"capability\"\nthreshold = 1\n");
    scratch.write(
        "even.csv",
        "host,count,capacity,used,disk_speed\na,4,9 GB,4 GB,1 GB/s\nb,4,9 GB,5 GB,1 MB/s\n",
    );
    scratch
        .run("balancer --cluster even.csv")
        .exits(0)
        .says("0 0 B 0 B 0 B 0 modelled The cluster is balanced");
}

#[test]
fn it_ends_as_hadoop_would_when_rules_keep_nodes_from_the_mean() {
    let scratch = Scratch::new();
    scratch.write("racks.csv", RACK_BOUND);
    let ran = scratch.run("balancer --cluster racks.csv");
    ran.exits(254).says("No block can be moved. Exiting...");
    assert!(ran.err.contains("rack"), "{}", ran.err);
    scratch.run("balancer --cluster report.txt -D dfs.replication=1").exits(254);
}

#[test]
fn a_service_repeats_until_it_is_stopped() {
    let line =
        "balancer --cluster report.txt -threshold 90 -asService -D dfs.balancer.service.interval=200ms";
    let ran = Scratch::new().signalled(line, "The next round", 2, "TERM");
    assert!(ran.exits(250).out.matches("The cluster is balanced").count() >= 2);
}
