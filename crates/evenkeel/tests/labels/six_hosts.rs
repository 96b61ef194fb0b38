//! One cluster of three kinds of machine, from a suggestion to jobs that run on their labels.

use std::collections::BTreeSet;

use anyhow::Result;
use evenkeel_lab::{Job, JobReport, KIB, Lab, MIB, Node, Spec, Yarn};

use crate::judge::Judge;
use crate::refusals;
use crate::scratch::nodes;
use crate::shell::{Shell, assert_mentions, node};

pub const BLOCK: u64 = 128 * KIB;
const MACHINES: [(&str, u64, u32); 6] = [
    ("cpu1", 4096, 8),
    ("cpu2", 4096, 8),
    ("mem1", 12_288, 2),
    ("mem2", 12_288, 2),
    ("std1", 4096, 2),
    ("std2", 4096, 2),
];

/// A DataNode and a NodeManager on each, in two racks.
pub fn six_hosts() -> Spec {
    let yarn = Yarn::new().labels().scheduler_conf_api();
    let yarn =
        MACHINES.iter().fold(yarn, |yarn, &(name, megabytes, vcores)| yarn.node(name, megabytes, vcores));
    let node = |(name, ..): (&str, u64, u32)| Node::new(name, 20 * MIB).rack(format!("/r{}", &name[3..]));
    Spec::new().block_size(BLOCK).nodes(MACHINES.map(node)).yarn(yarn)
}

/// Where its master and its tasks ran.
pub fn hosts_of(job: &JobReport) -> BTreeSet<&str> {
    job.attempts.iter().map(|attempt| attempt.host.as_str()).chain([job.master_host.as_str()]).collect()
}

#[test]
fn labels_are_suggested_applied_used_checked_and_reverted() -> Result<()> {
    let lab = six_hosts().start()?;
    let (shell, judge) = (Shell::of(&lab)?, Judge::of(&lab, 0)?);
    let at_first = judge.labelling()?;

    suggest(&shell)?;
    refusals::change_nothing(&lab, &shell, &judge)?;
    apply_with_data(&lab, &shell, &judge)?;
    status_shows_what_yarn_knows(&shell)?;
    jobs_run_on_their_labels(&lab, &shell)?;
    check_finds_faults(&lab, &shell)?;
    shell.run("labels revert")?.exits(0).says("Reverted").fits_100_columns();
    assert_eq!(judge.labelling()?, at_first);
    shell.run("labels revert")?.exits(0).says("Nothing to revert");
    Ok(())
}

fn suggest(shell: &Shell) -> Result<()> {
    let suggested = shell.json("labels suggest --save labels.json", 0)?;
    assert_eq!(nodes(&suggested).len(), MACHINES.len());
    for node in nodes(&suggested) {
        let kind = &node["host"].as_str().unwrap_or_default()[..3];
        assert_eq!(
            node["label"].as_str(),
            (kind != "std").then(|| format!("high_{kind}")).as_deref(),
            "{node}"
        );
    }
    Ok(())
}

fn apply_with_data(lab: &Lab, shell: &Shell, judge: &Judge) -> Result<()> {
    const APPLY: &str = "labels apply labels.json --read-on high_cpu=/words";
    lab.write_on("/words/outside", 2 * BLOCK, &["std1", "std2", "mem1"])?;
    lab.write_on("/words/inside", BLOCK, &["std1", "std2", "cpu1"])?;
    let (before, labelling) = (lab.census()?, judge.labelling()?);
    shell
        .run_idle(&format!("{APPLY} --dry-run"))?
        .exits(0)
        .says("67% 2 of 3 /words")
        .says("dry run")
        .fits_100_columns();
    assert_eq!(judge.labelling()?, labelling);

    shell.run(APPLY)?.exits(0).says("0% 0 of 3 /words").says("Applied").fits_100_columns();
    assert_eq!(
        [judge.hosts_of("high_cpu")?, judge.hosts_of("high_mem")?],
        [["cpu1", "cpu2"], ["mem1", "mem2"]]
    );
    let (after, labelling) = (lab.assert_unharmed(&before), judge.labelling()?);
    assert!(labelling.labels.values().all(|exclusive| !exclusive));
    assert_eq!(after.moved_since(&before), 2);
    assert!(after.blocks().all(|block| block.nodes().iter().any(|node| node.starts_with("cpu"))));

    shell.run_idle(APPLY)?.exits(0).says("Nothing to change");
    assert_eq!(judge.labelling()?, labelling);
    Ok(())
}

fn status_shows_what_yarn_knows(shell: &Shell) -> Result<()> {
    let status = shell.json("status", 0)?;
    for (name, megabytes, vcores) in MACHINES {
        let (node, kind) = (node(&status, name), &name[..3]);
        assert_eq!(node["label"].as_str(), (kind != "std").then(|| format!("high_{kind}")).as_deref());
        assert_eq!(node["containers"], 0);
        assert_eq!(node["hardware"]["yarn_memory"]["value"], (megabytes * MIB) as f64);
        assert_eq!(node["hardware"]["yarn_vcores"]["value"], f64::from(vcores));
    }
    Ok(())
}

fn jobs_run_on_their_labels(lab: &Lab, shell: &Shell) -> Result<()> {
    lab.write(["/rows"], 1000 * 100)?;
    let count = lab.submit_job(&Job::word_count("/words", "/counts").label("high_cpu"))?;
    let sort = lab.submit_job(&Job::tera_sort("/rows", "/sorted", 1).label("high_mem"))?;
    shell.refuses("labels revert", &["application_", "needs the label high_", "--wait"])?;
    for (id, kind) in [(count, "cpu"), (sort, "mem")] {
        let job = lab.await_job(&id)?;
        assert!(
            job.attempts.len() > 1 && hosts_of(&job).iter().all(|host| host.starts_with(kind)),
            "{job:?}"
        );
    }
    Ok(())
}

fn check_finds_faults(lab: &Lab, shell: &Shell) -> Result<()> {
    let clean = shell.json("check --path /words", 0)?;
    assert_eq!(clean["labelled_paths"][0]["blocks_outside"], 0);
    assert!(clean["unusable_partitions"][0].is_null() && clean["mismatched_rules"][0].is_null(), "{clean}");

    lab.write_on("/words/late", BLOCK, &["std1", "std2", "mem2"])?;
    lab.rmadmin(&["-addToClusterNodeLabels", "gpu"])?.success()?;
    lab.rmadmin(&["-replaceLabelsOnNode", "cpu2=gpu"])?.success()?;
    let ran = shell.run("check --path /words")?;
    assert_mentions(
        &ran.exits(0).out,
        &["25% 1 of 4 /words", "No queue can use gpu", "Only in the rules: cpu2"],
    );
    shell.refuses("labels revert", &["someone has changed the label of cpu2", "--force"])?;
    lab.rmadmin(&["-replaceLabelsOnNode", "cpu2=high_cpu"])?.success()?;
    lab.rmadmin(&["-removeFromClusterNodeLabels", "gpu"])?.success().map(drop)
}
