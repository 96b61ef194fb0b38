//! A run that is killed at any step is reverted exactly, and a running job notices nothing.

use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::{Job, wait_for};

use crate::judge::Judge;
use crate::relay::Relay;
use crate::shell::Shell;
use crate::six_hosts::{BLOCK, six_hosts};

const APPLY: &str = "labels apply --queues default:80,extra:20 --label X=cpu1,cpu2 --exclusive X --share X=extra:100 \
                     --label Y=mem1,mem2 --read-on X=/kept";

#[test]
fn each_is_reverted() -> Result<()> {
    let lab = &six_hosts().start()?;
    let (shell, judge) = (Shell::of(lab)?, Judge::of(lab, 0)?);
    // Its map fits only on the nodes that will be labelled Y.
    let job =
        lab.submit_job(&Job::sleep(1, Duration::from_secs(3600)).set("mapreduce.map.memory.mb", 8192))?;
    lab.write_on("/kept", BLOCK, &["std1", "std2", "cpu1"])?;
    wait_for("the job's master", || Ok(lab.job_state(&job)?.state == "RUNNING"))?;
    wait_for("the job's map", || Ok(judge.containers(&job)?.len() == 2))?;
    // Someone else's labels, on a whole host and on one NodeManager.
    lab.rmadmin(&["-addToClusterNodeLabels", "old(exclusive=false)"])?.success()?;
    lab.rmadmin(&["-replaceLabelsOnNode", &format!("mem1=old {}=old", judge.node_id("mem2")?)])?.success()?;
    let (containers, at_first) = (judge.containers(&job)?, judge.labelling()?);
    assert!(containers.iter().any(|(_, node)| node.starts_with("mem")));

    let relay = Relay::to(lab.resource_manager(0)?.web())?;
    let relayed = |line: &str| format!("{line} --resource-manager {}", relay.url);
    let (apply, revert) = (relayed(APPLY), relayed("labels revert"));
    let revert_elsewhere = || {
        relay.stop_at(None);
        Shell::of(lab)?.run(&revert)?.exits(0);
        assert_eq!(judge.labelling()?, at_first);
        assert!(!shell.run("rules")?.exits(0).out.contains("/kept"));
        anyhow::Ok(())
    };
    let kill_at = |point, line: &str| {
        relay.stop_at(Some(point));
        shell.start(line)?.wait_until("the step", |_| Ok(relay.has_stopped_a_run()))
    };
    let changes_of = |line: &str| {
        relay.stop_at(None);
        shell.run(line)?.exits(0);
        anyhow::Ok(relay.changes())
    };

    let [applying, again, reverting] = [changes_of(&apply)?, changes_of(&apply)?, changes_of(&revert)?];
    assert_eq!([applying, again, reverting], [3, 0, 6]);
    for point in 0..2 * applying {
        kill_at(point, &apply)?;
        revert_elsewhere()?;
    }
    // Being stopped just after one step of a revert is the same as just before the next.
    for point in (1..2 * reverting).step_by(2) {
        changes_of(&apply)?;
        kill_at(point, &revert)?;
        revert_elsewhere()?;
    }

    lab.write_on("/moved", 16 * BLOCK, &["std1", "std2", "mem1"])?;
    let before = lab.census()?;
    drop(shell.start_moving(&format!("{apply} --read-on X=/moved --max-rate 64KB/s"))?);
    assert!(judge.hosts_of("X")?.is_empty());
    revert_elsewhere()?;
    lab.assert_unharmed(&before);

    assert_eq!((judge.containers(&job)?, lab.job_state(&job)?.state.as_str()), (containers, "RUNNING"));
    lab.kill_job(&job)
}
