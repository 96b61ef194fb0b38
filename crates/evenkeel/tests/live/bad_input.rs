//! Each mistake gives one line and moves nothing, on a cluster that does need balancing.

use anyhow::Result;

use crate::clusters::{FAST, lock_exists, lopsided};
use crate::scratch::number;
use crate::shell::{Shell, assert_mentions};

#[test]
fn each_mistake_gives_one_line_and_moves_nothing() -> Result<()> {
    let lab = lopsided(FAST).start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    assert!(number(&shell.json("plan --save plan.json", 0)?, "bytes_to_move") > 0.0);

    lab.set_safe_mode(true)?;
    shell.refuses("balance", &["safe mode", "dfsadmin -safemode"])?;
    lab.set_safe_mode(false)?;

    Shell::of(&lab)?.env("HADOOP_USER_NAME", "guest").refuses("balance", &["superuser", "Run as"])?;

    shell.folder.write("cell.csv", "host,cores\nold0,4\nold1,many\n");
    shell.refuses("balance --nodes cell.csv", &["cell.csv", "line 3", "cores", "many"])?;
    shell.folder.write("row.csv", "host,cores\nold0,4\nold9,4\n");
    shell.refuses("balance --nodes row.csv", &["row.csv", "old9"])?;

    shell.folder.write("cut/hdfs-site.xml", "<configuration><property><name>dfs.replication");
    shell.refuses("balance --cluster cut", &["hdfs-site.xml"])?;

    shell.run("plan --cluster paper.csv --save other.json")?.exits(0);
    shell.refuses("apply other.json", &["another cluster", "evenkeel plan"])?;
    lab.write_on("/later", 1 << 20, &["old0", "old1", "old2"])?;
    shell.refuses("apply plan.json", &["drifted", "old", "evenkeel plan"])?;

    let router = lab.start_router()?;
    shell.refuses(&format!("balance --cluster {router}"), &["is a Router", "NameNodes"])?;

    lab.prepare_rolling_upgrade()?;
    let ran = shell.run_idle("balance")?;
    assert_mentions(&ran.exits(1).err, &["upgrade is not finalized", "--run-during-upgrade"]);
    lab.finalize_rolling_upgrade()?;
    assert!(!lock_exists(&lab)?);

    let hadoops = lab.hold_balancer_lock()?;
    shell.refuses("balance", &["/system/balancer.id", "is held by", "Wait for it to end"])?;
    assert!(lock_exists(&lab)?);
    drop(hadoops);
    assert_eq!(lab.assert_unharmed(&before).only(|file| file.path != "/later").moved_since(&before), 0);

    lab.stop_namenode(0)?;
    shell.refuses("balance", &["No active NameNode", &lab.uri(), "HDFS is running"])
}
