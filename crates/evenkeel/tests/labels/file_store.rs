//! Queues that are kept in `capacity-scheduler.xml`, as they are by default.

use anyhow::Result;
use evenkeel_lab::{Lab, Yarn};

use crate::judge::{Judge, within};
use crate::setups::two_hosts;
use crate::shell::Shell;

/// Pastes what was printed.
fn edit(lab: &Lab, printed: &str) -> Result<()> {
    lab.set_queues(&within(printed, "name").zip(within(printed, "value")).collect::<Vec<_>>())
}

pub fn edit_is_printed_and_awaited(lab: &Lab) -> Result<()> {
    const APPLY: &str = "labels apply --label x=big";
    let (shell, judge) = (Shell::of(lab)?, Judge::of(lab, 0)?);
    let at_first = judge.labelling()?;
    let printed = shell.run(APPLY)?;
    printed.exits(3).says("yarn rmadmin -refreshQueues").says("no node is mapped yet").fits_100_columns();
    assert_eq!(shell.json(APPLY, 3)?["progress"], "awaiting_edit");

    let mut waiting = shell.start(&format!("{APPLY} --wait 5m"))?;
    waiting.wait_until_it_says("Waiting for the ResourceManager")?;
    assert!(judge.hosts_of("x")?.is_empty());
    edit(lab, &printed.out)?;
    waiting.wait()?.exits(0);
    assert_eq!(judge.hosts_of("x")?, ["big"]);
    shell.run(APPLY)?.exits(0).says("Nothing to change");

    let printed = shell.run("labels revert")?;
    printed.exits(3).says("Remove these:").says("root.default.accessible-node-labels.x.capacity");
    assert!(judge.hosts_of("x")?.is_empty());
    shell.refuses(APPLY, &["a revert was left unfinished"])?;
    edit(lab, &printed.out)?;
    shell.run("labels revert")?.exits(0).says("Reverted");
    assert_eq!(judge.labelling()?, at_first);
    Ok(())
}

#[test]
fn no_node_is_mapped_until_the_file_is_edited() -> Result<()> {
    edit_is_printed_and_awaited(&two_hosts(Yarn::new().labels()).start()?)
}
