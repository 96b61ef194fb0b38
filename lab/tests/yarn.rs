//! A real job runs on the lab's YARN.

use anyhow::Result;
use evenkeel_lab::{Contents, Fill, Job, MIB, Node, Phase, Spec, Yarn};

#[test]
fn word_count_runs_beside_its_blocks() -> Result<()> {
    let yarn = Yarn::new().node("holder", 4096, 4);
    let lab = Spec::new().replication(1).node(Node::new("holder", 64 * MIB)).yarn(yarn).start()?;
    lab.fill(&Fill::new([("holder", 2 * MIB)]).contents(Contents::Words))?;

    let report =
        lab.run_job(&Job::word_count("/data", "/out").set("mapreduce.jobhistory.jhist.format", "json"))?;

    let attempts: Vec<_> =
        report.attempts.iter().map(|attempt| (attempt.phase, attempt.host.as_str())).collect();
    assert_eq!(attempts, [(Phase::Map, "holder"), (Phase::Map, "holder"), (Phase::Reduce, "holder")]);
    assert_eq!(report.counter("DATA_LOCAL_MAPS"), 2);
    assert!(std::fs::read_to_string(report.history_file)?.starts_with("Avro-Json"));
    // Sixteen words of 512 bytes, with their line ends, share two MiB equally.
    let counts = lab.dfs(&["-cat", "/out/part-r-00000"])?.success()?;
    assert_eq!(counts.lines().filter(|line| line.ends_with("\t256")).count(), 16);
    Ok(())
}
