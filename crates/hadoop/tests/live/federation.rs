//! Two block pools, one of them erasure-coded.

use anyhow::Result;
use evenkeel_core::{PoolId, Stripe};
use evenkeel_lab::{Lab, MIB, Node, Spec, wait_for};
use evenkeel_mover::{Cluster, ErrorKind, Lock, Outcome};

use crate::client::*;

const SECOND: PoolId = PoolId(1);

#[test]
fn pools_share_their_nodes_and_groups_keep_their_indices() -> Result<()> {
    let nodes = (0..6).map(|number| Node::new(format!("n{number}"), 64 * MIB));
    let spec = Spec::new().needs_hadoop_3().nameservices(2).nodes(nodes);
    let lab = spec.set("dfs.block.access.token.enable", true).start()?;
    lab.set_erasure_coding("/coded", 3, 2)?;
    lab.write_on("/coded/file", 2 * MIB + 100, &["n4", "n2", "n0", "n3", "n1"])?;
    lab.write_on(&format!("{}/plain", lab.uri_of(1)), MIB, &["n0", "n1"])?;

    let mut client = Client::of(&lab, &[])?;
    assert_eq!((client.snapshot.pools.len(), client.snapshot.nodes.len()), (2, 6));
    for pool in 0..2 {
        for truth in lab.report_of(pool)? {
            let node = client.snapshot.node(client.node_at(truth.port)?);
            assert_eq!((node.used(), node.storage[0].pool_used[pool]), (truth.used, truth.pool_used));
        }
    }
    takes_all_locks_or_none(&lab, &mut client)?;
    moves_in_both_pools(&lab, &mut client)?;

    let by_name = format!("localhost:{}", lab.namenode_address(0)?.rpc_port);
    let twice = [("dfs.nameservices", "ns1,ns1/,ns2,alias"), ("dfs.namenode.rpc-address.alias", &by_name)];
    assert_eq!(Client::of(&lab, &twice)?.snapshot.pools, client.snapshot.pools);
    Ok(())
}

fn takes_all_locks_or_none(lab: &Lab, client: &mut Client) -> Result<()> {
    let mut rival = Client::of(lab, &[])?;
    let pools = &client.snapshot.pools;
    let (taken_first, taken_last) = if pools[0].id < pools[1].id { (POOL, SECOND) } else { (SECOND, POOL) };
    assert_eq!(rival.cluster.lock(&[taken_last])?, Lock::Taken);
    assert_error(client.cluster.lock(&[POOL, SECOND]), ErrorKind::LockHeld, "evenkeel");
    assert_eq!(rival.cluster.lock(&[taken_first])?, Lock::Taken);
    drop(rival);
    client.lock_all()
}

fn moves_in_both_pools(lab: &Lab, client: &mut Client) -> Result<()> {
    let before = lab.census()?;
    let (source, target) = (client.node(lab, "n1")?, client.node(lab, "n5")?);
    let group = client.list(source, POOL)?.remove(0);
    assert_eq!(group.stripe, Some(Stripe { data: 3, parity: 2, cell: 1 << 20 }));
    let truth = true_places(&before.file("/coded/file").unwrap().blocks[0]);
    assert_eq!(places(&client.snapshot, &group), truth);
    let walked = client.files(POOL, "/coded")?.remove(0);
    assert_eq!(
        (walked.replication, walked.blocks[0].stripe, walked.blocks[0].bytes),
        (0, group.stripe, group.bytes)
    );
    assert_eq!(places(&client.snapshot, &walked.blocks[0]), truth);

    let plain = client.list(source, SECOND)?.remove(0);
    for block in [&group, &plain] {
        assert_eq!(client.carry_out(order(block, source, target)), Outcome::Copied);
    }
    wait_for("the source's replicas to go", || Ok(lab.layout()?.replicas_on("n1") == 0))?;
    assert_eq!(lab.assert_unharmed(&before).replicas_on("n5"), 2);
    let moved = client.block_of("/coded/file")?.replica_on(target).map(|replica| replica.index);
    assert_eq!(moved, group.replica_on(source).map(|replica| replica.index));
    Ok(())
}
