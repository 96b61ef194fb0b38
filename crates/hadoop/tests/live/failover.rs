//! High availability, with block keys that rotate.

use std::time::Duration;

use anyhow::Result;
use evenkeel_core::Placement;
use evenkeel_lab::{Lab, MIB, Node, Spec, wait_for};
use evenkeel_mover::{ErrorKind, Outcome, Refusal};

use crate::client::*;
use crate::stand_ins::Relay;

const ALGORITHM: &str = "hadoop.security.secret-manager.key-generator.algorithm";
const ROTATION: Duration = Duration::from_secs(4);

#[test]
fn the_lock_and_the_moves_outlive_failovers_and_keys() -> Result<()> {
    let nodes = ["a", "b"].map(|name| Node::new(name, 64 * MIB).upgrade_domain(name));
    let lab = (Spec::new().ha().replication(1).nodes(nodes).upgrade_domains())
        .key_rotation(ROTATION)
        .set("dfs.namenode.get-blocks.check.operation", false)
        .set(ALGORITHM, "HmacSHA256")
        .start()?;
    (0..6).try_for_each(|number| lab.write_on(&format!("/{number}"), MIB, &["a"]))?;
    if lab.version() >= "3.5" {
        names_the_algorithm(&lab)?;
    }
    let standby = only_address(&format!("hdfs://{}", lab.namenode_address(1)?.rpc()));
    assert_error(Client::open(standby), ErrorKind::Unreachable, "standby");
    let bare = Client::open(only_address(&format!("hdfs://{}", lab.namenode_address(0)?.rpc())))?;
    assert!(matches!(bare.snapshot.placement, Placement::UpgradeDomains { .. }));

    let relay = Relay::to(lab.namenode_address(0)?.rpc())?;
    let ours =
        [("dfs.namenode.rpc-address.ns1.nn1", &*relay.address), ("dfs.block.replicator.classname", "x.Y")];
    let mut client = Client::of(&lab, &ours)?;
    assert_eq!(client.snapshot.placement, bare.snapshot.placement);
    client.lock_all()?;
    assert_eq!(move_file(&lab, &mut client, "/0")?, Outcome::Copied);
    lists_from_the_standby(&lab, &mut client)?;

    // Long enough for the DataNodes to drop the key that signed the first move.
    std::thread::sleep(5 * ROTATION);
    assert_eq!(move_file(&lab, &mut client, "/1")?, Outcome::Copied);

    lab.failover()?;
    follows(&lab, &mut client, 1, "/2")?;
    lab.stop_namenode(1)?;
    lab.failover()?;
    follows(&lab, &mut client, 2, "/3")?;
    lab.restart_namenode(1)?;
    relay.freeze();
    lab.failover()?;
    follows(&lab, &mut client, 3, "/4")?;
    drop(client);
    assert_ne!(lab.dfs(&["-test", "-e", "/system/balancer.id"])?.code, 0);
    Ok(())
}

fn move_file(lab: &Lab, client: &mut Client, path: &str) -> Result<Outcome> {
    let order = order(&client.block_of(path)?, client.node(lab, "a")?, client.node(lab, "b")?);
    Ok(client.carry_out(order))
}

fn names_the_algorithm(lab: &Lab) -> Result<()> {
    let mut client = Client::of(lab, &[(ALGORITHM, "HmacSHA1")])?;
    client.lock_all()?;
    let outcome = move_file(lab, &mut client, "/0")?;
    assert!(
        matches!(&outcome, Outcome::Refused(Refusal::Denied, text) if text.contains(ALGORITHM)),
        "{outcome:?}"
    );
    Ok(())
}

/// A standby before 3.4 refuses under this setting, and the active NameNode answers in its place.
fn lists_from_the_standby(lab: &Lab, client: &mut Client) -> Result<()> {
    let calls =
        |namenode| anyhow::Ok(lab.namenode_calls(namenode)?.get("GetBlocks").map_or(0, |calls| calls.count));
    wait_for("the standby to be asked", || {
        assert!(!client.list(client.node(lab, "a")?, POOL)?.is_empty());
        Ok(lab.version() < "3.4" || calls(1)? > calls(0)?)
    })
}

fn follows(lab: &Lab, client: &mut Client, failovers: u32, path: &str) -> Result<()> {
    let outcome = move_file(lab, client, path)?;
    assert_eq!((outcome, client.health()?.failovers), (Outcome::Copied, failovers));
    assert_eq!((client.notices.len(), &client.halt), (failovers as usize, &None));
    let source = client.node(lab, "a")?;
    wait_for("listings to come back", || {
        client.block_report(source)?;
        Ok(!client.list(source, POOL)?.is_empty())
    })
}
