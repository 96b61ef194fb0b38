//! HA, federation and the Router.

use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::{Fill, MIB, Node, Spec};

fn nodes() -> impl Iterator<Item = Node> {
    (0..3).map(|i| Node::new(format!("n{i}"), 100 * MIB).used(4 * MIB))
}

#[test]
fn data_survives_failovers_under_churn() -> Result<()> {
    let lab = Spec::new().ha().namenode_jvms().nodes(nodes()).start()?;
    let before = lab.census()?;
    lab.start_churn("/churn", 1, Duration::from_millis(50))?;
    lab.failover()?;
    assert_eq!(lab.active_namenode(), 1);
    lab.kill_namenode(1)?;
    lab.failover()?;
    lab.restart_namenode(1)?;
    let churned = lab.stop_churn()?;
    assert!(churned.writes > 0, "{churned:?}");
    churned.assert_intact(&lab.assert_unharmed(&before));
    assert!(lab.fsck_healthy()?);
    Ok(())
}

#[test]
fn nameservices_share_the_nodes() -> Result<()> {
    let lab = Spec::new().nameservices(2).nodes(nodes()).start()?;
    let fill = Fill::new(lab.node_names().into_iter().map(|name| (name, 2 * MIB)));
    lab.fill(&fill.folder(format!("{}/other", lab.uri_of(1))))?;
    let second = &lab.report_of(1)?[0];
    assert_eq!((second.used / MIB, second.pool_used / MIB), (6, 2));
    let before = lab.census()?;
    assert_eq!(before.only(|file| file.nameservice == 1).files.len(), 2);
    assert!(lab.fsck_healthy()?);

    let saved = lab.save()?;
    lab.delete("/data")?;
    lab.restore(&saved)?;
    assert_eq!(lab.assert_unharmed(&before).moved_since(&before), 0);

    let router = lab.start_router()?;
    assert!(lab.dfs(&["-ls", &format!("{router}/data")])?.success()?.contains("f00000"));
    Ok(())
}
