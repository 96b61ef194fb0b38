//! Paths, rules, HBase, and hot and cold data.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use evenkeel_lab::{Census, Fill, KIB, Lab, Node};

use crate::clusters::{BLOCK, FAST, small};
use crate::scratch::number;
use crate::shell::{Shell, assert_mentions};

const TABLE: &str = "host,disk_speed\nfast*,400 MB/s\nslow*,100 MB/s\n";

/// `fast0` and `fast1`, then `slow0` and `slow1`, with their capacities in blocks.
fn start(fast: u64, slow: u64) -> Result<Lab> {
    let pair = |kind: &'static str, blocks| {
        [0, 1].map(|at| Node::new(format!("{kind}{at}"), blocks * (BLOCK + KIB)))
    };
    small(FAST)
        .replication(1)
        .set("dfs.datanode.synconclose", true)
        .nodes(pair("fast", fast))
        .nodes(pair("slow", slow))
        .start()
}

fn fill(lab: &Lab, folder: &str, fast: u64, slow: u64) -> Result<Vec<String>> {
    let blocks = [("fast0", fast), ("fast1", fast), ("slow0", slow), ("slow1", slow)];
    lab.fill(&Fill::new(blocks.map(|(node, blocks)| (node, blocks * (BLOCK + KIB)))).folder(folder))
}

fn under(census: &Census, folder: &str) -> Census {
    census.only(|file| file.path.starts_with(folder))
}

fn part_on_fast(census: &Census) -> f64 {
    (census.replicas_on("fast0") + census.replicas_on("fast1")) as f64 / census.blocks().count() as f64
}

#[test]
fn a_path_follows_speed_and_what_is_left_alone_stays() -> Result<()> {
    let lab = start(100, 100)?;
    let input = fill(&lab, "/input", 10, 10)?;
    for (folder, blocks) in [("/hbase/data", 4), ("/kept", 4), ("/other", 30)] {
        fill(&lab, folder, 0, blocks)?;
    }
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    shell.folder.write("nodes.csv", TABLE);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1);
    lab.set_times(&input[0], long_ago, long_ago)?;

    let status = shell.json("status --nodes nodes.csv --path /input/ --path /gone", 0)?;
    assert_eq!(number(&status["paths"][0], "fullest_against_target"), 2.5);
    assert!(status["paths"][1].is_null());
    assert_eq!(status["notes"].to_string().matches("/gone").count(), 1);
    shell.refuses("balance --nodes nodes.csv --path /gone", &["/gone"])?;
    shell.run("plan --nodes nodes.csv --path /input --save plan.json")?.exits(0).fits_100_columns();
    shell.run("apply plan.json")?.exits(0).fits_100_columns();
    assert_eq!(lab.layout()?.file(&input[0]).map(|file| file.accessed_ms), Some(1000));
    let spread = lab.assert_unharmed(&before);
    assert_eq!(part_on_fast(&under(&spread, "/input")), 0.8);
    assert_eq!(spread.moved_since(&before), under(&spread, "/input").moved_since(&before));
    assert_eq!(number(&shell.json("status --nodes nodes.csv --path /input", 0)?, "bytes_to_move"), 0.0);

    shell.run("rules --leave /kept")?.exits(0).says("left alone");
    let report = shell.json("balance --nodes nodes.csv --threshold 2", 0)?;
    assert_mentions(&report["notes"], &["`/hbase` is left alone", "`/kept` is left alone"]);
    let after = lab.assert_unharmed(&before);
    assert!(after.moved_since(&spread) > 30);
    assert_eq!(under(&after, "/hbase").moved_since(&before) + under(&after, "/kept").moved_since(&before), 0);
    shell.run("rules --remove /kept")?.exits(0).says("no rules");
    Ok(())
}

#[test]
fn on_a_full_cluster_recent_files_take_the_place_of_old_ones() -> Result<()> {
    let lab = start(40, 120)?;
    fill(&lab, "/new", 6, 18)?;
    let old = fill(&lab, "/old", 24, 72)?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    let last_year = SystemTime::now() - Duration::from_secs(365 * 86_400);
    old.iter().try_for_each(|path| lab.set_times(path, last_year, last_year))?;
    shell.folder.write("nodes.csv", TABLE);

    let log = format!(
        "{} INFO FSNamesystem.audit: allowed=true\tugi=a\tip=/127.0.0.1\tcmd=open\tsrc={}\tdst=null\tperm=null\n",
        jiff::Timestamp::now().strftime("%F %T,000"),
        old[0]
    );
    shell.folder.write("audit.log", log);
    assert_mentions(
        &shell.json("plan --nodes nodes.csv --audit-log audit.log", 0)?["notes"],
        &["nearly all data is"],
    );

    shell.run("balance --nodes nodes.csv")?.exits(0).says("data in use").fits_100_columns();
    assert_eq!(number(&shell.json("plan --nodes nodes.csv", 0)?, "bytes_to_move"), 0.0);
    let after = lab.assert_unharmed(&before);
    assert!(part_on_fast(&under(&after, "/new")) >= 0.75);
    assert!(lab.report()?.iter().all(|node| node.percent_used() <= 85.0));
    Ok(())
}
