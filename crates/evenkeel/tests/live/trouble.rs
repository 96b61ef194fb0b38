//! Trouble that starts while a run is under way.

use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::{MIB, Node, wait_for};

use crate::clusters::{
    BLOCK, DISK, FAST, SLOW, THRESHOLD, assert_balanced, in_two_racks, lock_exists, lopsided, set_limit,
    small,
};
use crate::scratch::number;
use crate::shell::{Shell, reason};

#[test]
fn a_target_that_never_answers_holds_up_no_other() -> Result<()> {
    let lab = (small(FAST).nodes(in_two_racks("old", 4, 6 * MIB)))
        .node(Node::new("new", DISK).rack("/r0"))
        .node(Node::new("silent", DISK).rack("/r1").own_jvm())
        .set("dfs.namenode.stale.datanode.interval", 600_000)
        .start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    shell.folder.write("evenkeel.toml", "move_timeout = \"3s\"");
    lab.freeze_node("silent")?;
    let report = shell.json("balance", 3)?;
    assert!(number(&report["tally"], "unanswered") > 0.0);
    reason(&report, "silent", "unresponsive");
    assert!(lab.node_report("new")?.percent_used() >= 40.0 - THRESHOLD);

    // The node now reads the orders that were given up on. It keeps their space reserved until it restarts.
    lab.thaw_node("silent")?;
    // A census cannot be taken while replicas come and go.
    wait_for("the late copies to end", || {
        let usage = lab.disk_usage()?;
        std::thread::sleep(Duration::from_secs(8));
        Ok(usage == lab.disk_usage()?)
    })?;
    lab.assert_unharmed(&before);
    lab.kill_node("silent")?;
    lab.restart_node("silent")?;
    lab.await_usage()?;
    shell.folder.write("evenkeel.toml", "");
    shell.run("balance")?.exits(0);
    assert_balanced(&lab, &before).map(drop)
}

#[test]
fn a_run_stands_back_from_safe_mode_and_from_rising_under_replication() -> Result<()> {
    let lab = lopsided(SLOW / 2).start()?;
    lab.write(["/wide"], BLOCK)?;
    let before = lab.census()?;
    let mut running = Shell::of(&lab)?.start_moving("balance")?;
    lab.set_replication("/wide", 7)?;
    running.wait_until_it_says("under-replicated blocks is rising")?;
    lab.set_replication("/wide", 3)?;
    lab.set_safe_mode(true)?;
    running.wait_until_it_says("standing back: the NameNode is in safe mode")?;
    lab.set_safe_mode(false)?;
    set_limit(&lab, FAST)?;
    running.wait()?.exits(0);
    assert_balanced(&lab, &before).map(drop)
}

#[test]
fn after_a_failover_it_asks_for_block_reports_and_copies_nothing_twice() -> Result<()> {
    let lab = lopsided(SLOW).ha().start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    let spelled_twice = format!("-D fs.defaultFS={}/", lab.uri());
    let status = shell.json(&format!("status {spelled_twice}"), 0)?;
    assert_eq!(status["pools"].as_array().map(Vec::len), Some(1));

    // One failover before the run, and one in the middle.
    lab.failover()?;
    let mut running = shell.start(&format!("balance {spelled_twice}"))?;
    running.wait_until_it_says("until the DataNodes send block reports")?;
    running.wait_until("a move", |_| Ok(lab.total_replaced()? > 0))?;
    lab.failover()?;
    running.wait_until("a second pause", |log| Ok(log.matches("send block reports").count() > 1))?;
    set_limit(&lab, FAST)?;
    running.wait()?.exits(0);
    assert!(!lock_exists(&lab)?);
    assert_eq!(assert_balanced(&lab, &before)?.moved_since(&before) as u64, lab.total_replaced()?);
    Ok(())
}
