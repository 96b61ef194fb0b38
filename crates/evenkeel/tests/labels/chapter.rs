//! The worked example of node labels: X is exclusive to queue A, and Y is shared by A and B and lent out.

use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::Job;

use crate::judge::Judge;
use crate::shell::Shell;
use crate::six_hosts::{hosts_of, six_hosts};

const SET_UP: &str = "labels apply --queues A:40,B:30,C:30 --label X=cpu1,cpu2 --exclusive X --share X=A:100 \
                          --label Y=mem1,mem2 --share Y=A:50,B:50";

#[test]
fn containers_land_as_the_example_says() -> Result<()> {
    let lab = &six_hosts().start()?;
    let (shell, judge) = (Shell::of(lab)?, Judge::of(lab, 0)?);
    let at_first = judge.labelling()?;
    shell.run(SET_UP)?.exits(0);
    let labelling = judge.labelling()?;
    assert_eq!(labelling.labels, [("X".into(), true), ("Y".into(), false)].into());
    let settings = [
        ("A.capacity", "40"),
        ("C.capacity", "30"),
        ("A.accessible-node-labels.X.capacity", "100"),
        ("B.accessible-node-labels", "Y"),
        ("B.accessible-node-labels.Y.capacity", "50"),
        ("C.accessible-node-labels", " "),
    ];
    for (key, value) in settings {
        assert_eq!(labelling.settings[&format!("yarn.scheduler.capacity.root.{key}")], value);
    }
    shell.run(SET_UP)?.exits(0).says("Nothing to change");

    let job =
        |maps, seconds| Job::sleep(maps, Duration::from_secs(seconds)).set("mapreduce.map.memory.mb", 3072);
    assert!(lab.submit_job(&job(1, 0).queue("B").label("X")).is_err());
    // Each unlabelled job has more maps than the unlabelled nodes can run at once.
    let jobs = [
        job(1, 0).queue("A").label("X"),
        job(1, 0).queue("A").label("Y"),
        job(3, 6).queue("A"),
        job(3, 6).queue("C"),
    ];
    let ids = jobs.iter().map(|job| lab.submit_job(job)).collect::<Result<Vec<_>>>()?;
    let reverting = shell.start("labels revert --wait 5m")?;
    let kinds: [&[&str]; 4] = [&["cpu"], &["mem"], &["mem", "std"], &["mem", "std"]];
    for (id, kinds) in ids.iter().zip(kinds) {
        let job = lab.await_job(id)?;
        let mut found: Vec<&str> = hosts_of(&job).iter().map(|host| &host[..3]).collect();
        found.dedup();
        assert_eq!(found, kinds, "{job:?}");
    }
    assert!(reverting.wait()?.exits(0).err.contains("Waiting: application_"));
    assert_eq!(judge.labelling()?, at_first);
    Ok(())
}
