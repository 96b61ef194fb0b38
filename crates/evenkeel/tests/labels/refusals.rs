//! What `labels apply` will not do.

use anyhow::Result;
use evenkeel_lab::{Lab, Scheduler, Yarn};

use crate::judge::Judge;
use crate::setups::two_hosts;
use crate::shell::Shell;
use crate::six_hosts::BLOCK;

/// Needs the suggestion in `labels.json`.
pub fn change_nothing(lab: &Lab, shell: &Shell, judge: &Judge) -> Result<()> {
    lab.write_on("/large", 24 * BLOCK, &["std1", "std2", "mem1"])?;
    lab.rmadmin(&["-addToClusterNodeLabels", "gpu(exclusive=true)"])?.success()?;
    lab.rmadmin(&["-replaceLabelsOnNode", "cpu1=gpu"])?.success()?;
    let before = judge.labelling()?;
    let refusals: [(&str, &[&str]); 7] = [
        ("labels.json", &["changed since the suggestion", "cpu1", "gpu"]),
        ("--label x=cpu2,mem1,mem2,std1,std2", &["ApplicationMasters", "nowhere to start"]),
        ("--label x=cpu2 --read-on x=/large --ceiling 2", &["x", "3.0"]),
        ("--label x=cpu2 --read-on x=/nowhere", &["/nowhere", "does not exist"]),
        ("--label x=cpu9", &["no NodeManager runs on", "cpu9"]),
        ("--label x=cpu2 --share x=etl:100", &["no queue is named", "root.default"]),
        ("--share y=default:100", &["there is no label y"]),
    ];
    for (flags, phrases) in refusals {
        shell.refuses(&format!("labels apply {flags}"), phrases)?;
    }
    assert_eq!(judge.labelling()?, before);
    shell.run("labels revert")?.exits(0).says("Nothing to revert");
    lab.delete("/large")?;
    lab.rmadmin(&["-removeFromClusterNodeLabels", "gpu"])?.success().map(drop)
}

#[test]
fn clusters_that_cannot_use_labels_are_left_alone() -> Result<()> {
    let labelled = || Yarn::new().labels();
    let clusters = [
        (Yarn::new(), "labels are switched off"),
        (labelled().fair("<allocations><queue name=\"default\"/></allocations>"), "Fair scheduler"),
        (labelled().scheduler(Scheduler::Fifo), "FIFO scheduler"),
        (labelled().set("yarn.node-labels.configuration-type", "distributed"), "centralized"),
    ];
    for (yarn, reason) in clusters {
        let lab = two_hosts(yarn).start()?;
        let shell = Shell::of(&lab)?;
        shell.refuses("labels apply --label x=big", &[reason])?;
        assert!(Judge::of(&lab, 0)?.labelling()?.labels.is_empty());
        shell.run("labels revert")?.exits(0).says("Nothing to revert");
        assert!(!shell.run("check")?.exits(0).out.contains("Labels"));
    }
    Ok(())
}
