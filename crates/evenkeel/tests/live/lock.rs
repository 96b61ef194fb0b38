//! One balancer at a time, however the last one ended.

use anyhow::Result;

use crate::clusters::{FAST, SLOW, assert_balanced, lock_exists, lopsided, set_limit};
use crate::scratch::number;
use crate::shell::{Shell, assert_mentions};

#[test]
fn a_run_excludes_others_and_frees_the_lock_when_interrupted() -> Result<()> {
    let lab = lopsided(FAST).start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    // One block a minute, after the first.
    let running = shell.start_moving("balance --max-rate 2KB/s --json")?;
    shell.run("balance")?.refuses(1, &["is held by evenkeel", "It is running"]);
    let hadoops = lab.run_balancer(&[])?;
    assert_eq!(hadoops.code, 252, "{hadoops:?}");

    running.interrupt()?;
    let report = running.wait()?.exits(3).json();
    assert_eq!(report["ending"], "interrupted");
    assert!(!lock_exists(&lab)?);
    let moved = lab.assert_unharmed(&before).moved_since(&before);
    assert_eq!(report["tally"]["moves"], moved);
    assert!(number(&report, "bytes_moved") < number(&report, "bytes_to_move"));

    let next = shell.run("balance")?;
    assert!(!next.exits(0).err.contains("lease"));
    assert_balanced(&lab, &before).map(drop)
}

#[test]
fn after_kill_9_the_next_run_waits_out_the_lease_and_carries_on() -> Result<()> {
    let lab = lopsided(SLOW).start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    drop(shell.start_moving("balance")?);
    assert!(lock_exists(&lab)?);
    let next = shell.start("balance")?;
    set_limit(&lab, FAST)?;
    assert_mentions(&next.wait()?.exits(0).err, &["evenkeel", "seems dead", "waiting out its lease"]);
    assert!(!lock_exists(&lab)?);
    assert_balanced(&lab, &before).map(drop)
}
