//! Every request, on an unsecured cluster.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::Result;
use evenkeel_core::{Move, NodeState, Placement, StorageType};
use evenkeel_lab::{AdminState, KIB, Lab, MIB, Node, Spec, Storage, Volume, wait_for};
use evenkeel_mover::{Cluster, ErrorKind, Event, Outcome, Refusal, Request};

use crate::child::{Job, run_job};
use crate::client::*;
use crate::stand_ins::Relay;

const PERMITS: &str = "dfs.datanode.balance.max.concurrent.moves";

#[test]
fn every_request_works_on_an_unsecured_cluster() -> Result<()> {
    if let Some(done) = run_job() {
        return done;
    }
    let volumes = [Storage::Disk, Storage::Disk, Storage::Ssd].map(|storage| Volume::new(storage, 16 * MIB));
    let lab = Spec::new()
        .replication(2)
        .pinning()
        .quick_death()
        .set("dfs.ls.limit", 2)
        .node(Node::new("a", 64 * MIB).used(6 * MIB).limit(50 * MIB).set("dfs.datanode.synconclose", true))
        .node(Node::with_volumes("b", volumes).used(6 * MIB).upgrade_domain("u1"))
        .node(Node::new("empty", 64 * MIB))
        .node(Node::new("full", 8 * MIB).other_data(8 * MIB - KIB))
        .node(Node::new("slow", 64 * MIB).limit(200 * KIB).set(PERMITS, 1))
        .node(Node::new("frail", 64 * MIB).own_jvm())
        .start()?;
    let mut client = Client::open(only_address(&lab.uri()))?;
    observes(&lab, &client)?;
    lists(&lab, &mut client)?;
    walks(&lab, &mut client)?;
    backs_off_from_a_slow_namenode(&lab)?;
    moves(&lab, &mut client)?;
    runs_out_of_permits(&lab, &mut client)?;
    drop(client);
    follows_nodes(&lab, &mut Client::of(&lab, &[])?)?;
    refuses_the_wrong_user_or_address(&lab)?;
    reports_health(&lab, &mut Client::of(&lab, &[])?)
}

fn observes(lab: &Lab, client: &Client) -> Result<()> {
    let snapshot = &client.snapshot;
    assert_eq!((snapshot.block_size, snapshot.replication, &snapshot.placement), (MIB, 2, &Placement::Racks));
    assert_eq!(snapshot.hadoop_version.as_deref(), Some(lab.version()));
    assert!(snapshot.cluster_id.starts_with("CID-") && snapshot.pools[0].id.starts_with("BP-"));
    for truth in lab.report()? {
        let node = snapshot.node(client.node_at(truth.port)?);
        assert_eq!((&node.uuid, &node.host, &node.rack), (&truth.uuid, &truth.name, &truth.rack));
        assert_eq!((node.capacity(), node.used()), (truth.capacity, truth.used));
        assert!(node.in_service() && node.pins_replicas, "{node:?}");
        assert!(node.hardware.cores.is_some() && node.hardware.memory.is_some(), "{:?}", snapshot.notes);
    }
    let [a, b, slow] = ["a", "b", "slow"].map(|name| snapshot.node(client.node(lab, name).unwrap()));
    assert_eq!((a.balance_limit, a.syncs_on_close, b.syncs_on_close), (Some(50 * MIB), true, false));
    assert_eq!((slow.move_permits, b.upgrade_domain.as_deref()), (Some(1), Some("u1")));
    let groups: Vec<_> = b.storage.iter().map(|storage| (storage.kind, storage.volumes)).collect();
    assert_eq!(groups, [(StorageType::Disk, 2), (StorageType::Ssd, 1)]);
    assert_eq!(Client::of(lab, &[])?.snapshot.notes, [""; 0]);
    Ok(())
}

fn lists(lab: &Lab, client: &mut Client) -> Result<()> {
    let listed = client.list(client.node(lab, "a")?, POOL)?;
    let ours: BTreeMap<_, _> = listed
        .iter()
        .map(|it| (it.key.id, (it.generation, it.bytes, places(&client.snapshot, it))))
        .collect();
    let layout = lab.layout()?;
    let truth =
        layout.blocks().map(|it| (it.id as u64, (it.generation, it.length, true_places(it)))).collect();
    assert!(!ours.is_empty());
    assert_eq!(ours, truth);
    Ok(())
}

fn walks(lab: &Lab, client: &mut Client) -> Result<()> {
    let paths = ["/tree/a", "/tree/b/c/deep", "/tree/b/d", "/tree/b/e", "/tree/b/f é", "/tree/z"];
    paths.iter().try_for_each(|path| lab.write_on(path, MIB + 1, &["a", "empty"]))?;
    lab.dfs(&["-mkdir", "/tree/hollow"])?.success()?;
    lab.set_times("/tree/a", UNIX_EPOCH + Duration::from_secs(1), UNIX_EPOCH + Duration::from_secs(1))?;
    let files = client.files(POOL, "/tree/")?;
    assert_eq!(files.iter().map(|file| &file.path).collect::<Vec<_>>(), paths);
    assert!(files.iter().all(|file| file.replication == 2 && file.blocks.len() == 2));
    assert_eq!(client.files(POOL, "/tree/z")?, files[5..]);
    assert_eq!(lab.layout()?.file("/tree/a").unwrap().accessed_ms, 1000);
    for missing in ["/absent", "/tree/z/under", "tree"] {
        assert_error(client.files(POOL, missing), ErrorKind::NotFound, missing);
    }

    for (at, after) in paths.iter().enumerate() {
        let mut rest = Vec::new();
        client.cluster.walk_after(POOL, "/tree", after, &mut |file| {
            rest.push(file);
            ControlFlow::Continue(())
        })?;
        assert_eq!(rest, files[at + 1..]);
    }

    let mut seen = Vec::new();
    client.cluster.walk(POOL, "/tree", &mut |file| {
        if seen.is_empty() {
            lab.delete("/tree/b").unwrap();
        }
        seen.push(file.path);
        ControlFlow::Continue(())
    })?;
    // The first page of the deleted folder may have been listed already.
    seen.retain(|path| path != "/tree/b/d");
    assert_eq!(seen, ["/tree/a", "/tree/z"]);
    Ok(())
}

fn backs_off_from_a_slow_namenode(lab: &Lab) -> Result<()> {
    const ANSWER: Duration = Duration::from_millis(240);
    lab.write(["/pages/a", "/pages/b", "/pages/c"], 0)?;
    let relay = Relay::to(lab.namenode_address(0)?.rpc())?;
    let mut client = Client::open(only_address(&format!("hdfs://{}", relay.address)))?;
    relay.slow_down(ANSWER / 2);
    let mut seen = Vec::new();
    client.cluster.walk(POOL, "/pages", &mut |_| {
        seen.push(Instant::now());
        ControlFlow::Continue(())
    })?;
    // The third file is on the second page, which is answered and then rested after.
    assert!(seen.len() == 3 && seen[2] - seen[1] >= 10 * ANSWER, "{seen:?}");
    Ok(())
}

fn moves(lab: &Lab, client: &mut Client) -> Result<()> {
    let [a, b, empty, full, slow] =
        ["a", "b", "empty", "full", "slow"].map(|name| client.node(lab, name).unwrap());
    lab.write_on("/moved", MIB, &["a", "b"])?;
    let (before, block) = (lab.census()?, client.block_of("/moved")?);
    assert_refused(client.carry_out(order(&block, a, empty)), Refusal::Other);
    client.lock_all()?;
    assert_refused(client.carry_out(order(&block, a, b)), Refusal::Outdated);
    assert_refused(client.carry_out(order(&block, a, full)), Refusal::NoSpace);
    assert_refused(client.carry_out(Move { proxy: slow, ..order(&block, a, empty) }), Refusal::Outdated);
    lab.pin("a", "/moved")?;
    assert_refused(client.carry_out(order(&block, a, empty)), Refusal::Pinned);
    assert_eq!(client.carry_out(order(&block, b, empty)), Outcome::Copied);
    let moved = || Ok(lab.layout()?.file("/moved").unwrap().blocks[0].nodes() == ["a", "empty"].into());
    wait_for("the source's replica to go", moved)?;
    lab.assert_unharmed(&before);
    Ok(client.block_report(a)?)
}

fn runs_out_of_permits(lab: &Lab, client: &mut Client) -> Result<()> {
    let [a, empty, slow] = ["a", "empty", "slow"].map(|name| client.node(lab, name).unwrap());
    for (holder, source, target, busy) in
        [("a", a, slow, Refusal::TargetBusy), ("slow", slow, empty, Refusal::ProxyBusy)]
    {
        for number in 0..2 {
            let path = format!("/{busy:?}/{number}");
            lab.write_on(&path, MIB, &[holder])?;
        }
        for file in client.files(POOL, &format!("/{busy:?}"))? {
            client
                .cluster
                .send(Request::Move { order: order(&file.blocks[0], source, target), timeout: PATIENCE });
        }
        let (Event::Moved(_, first), Event::Moved(_, second)) = (client.answer(), client.answer()) else {
            panic!()
        };
        assert_refused(first, busy);
        assert_eq!(second, Outcome::Copied);
    }
    Ok(())
}

fn follows_nodes(lab: &Lab, client: &mut Client) -> Result<()> {
    let [a, frail, full, empty] = ["a", "frail", "full", "empty"].map(|name| client.node(lab, name).unwrap());
    let block = client.block_of("/data/f00000")?;
    let await_state = |client: &mut Client, node, state| {
        wait_for("a node's new state", || Ok(client.observe()?.node(node).state == state))
    };
    client.lock_all()?;
    lab.freeze_node("frail")?;
    assert_eq!(client.carry_out_within(order(&block, a, frail), Duration::from_secs(2)), Outcome::Unknown);
    lab.kill_node("frail")?;
    await_state(client, frail, NodeState::Stale)?;
    assert_refused(client.carry_out(order(&block, a, frail)), Refusal::TargetUnreachable);
    assert_refused(client.carry_out(Move { proxy: frail, ..order(&block, a, empty) }), Refusal::ProxyFailed);
    await_state(client, frail, NodeState::Dead)?;

    lab.dfsadmin(&["-setBalancerBandwidth", "1000000"])?.success()?;
    lab.add_nodes([Node::new("aa", 64 * MIB)])?;
    assert_eq!(client.observe()?.nodes.last().unwrap().host, "aa");
    lab.restart_node("frail")?;
    await_state(client, frail, NodeState::InService)?;
    wait_for("a node that reported to be asked again", || {
        client.block_report(a)?;
        Ok(client.observe()?.node(a).balance_limit == Some(1_000_000))
    })?;
    lab.decommission("full")?;
    lab.await_admin_state("full", AdminState::Decommissioned)?;
    await_state(client, full, NodeState::Decommissioned)
}

fn refuses_the_wrong_user_or_address(lab: &Lab) -> Result<()> {
    Job::default().env("HADOOP_USER_NAME", "mallory").expect(lab, &["Denied", "HDFS superuser"]);
    let at = |address: String| Client::open(only_address(&format!("hdfs://{address}")));
    assert_error(at(lab.node_address("a")?.rpc()), ErrorKind::Configuration, "not a NameNode");
    assert_error(at(lab.namenode_address(0)?.web()), ErrorKind::Unreachable, "Check the address");
    assert_error(Client::open(only_address(&lab.start_router()?)), ErrorKind::Configuration, "is a Router");
    let kerberos = Job::default().set("hadoop.security.authentication", "kerberos");
    kerberos.expect(lab, &["Configuration", "does not offer it"]);
    let mut encrypting = Client::of(lab, &[("dfs.encrypt.data.transfer", "true")])?;
    assert_error(encrypting.cluster.lock(&[POOL]), ErrorKind::Configuration, "does not encrypt");
    Client::of(lab, &[("hadoop.security.authentication", "SIMPLE"), ("hadoop.rpc.protection", "privacy")])
        .map(drop)
}

fn reports_health(lab: &Lab, client: &mut Client) -> Result<()> {
    let health = client.health()?;
    assert!(!health.safe_mode && !health.upgrading && health.missing_blocks == 0, "{health:?}");
    assert!(health.stale_volumes.is_some() && health.call_queue.is_some(), "{health:?}");
    lab.set_replication("/moved", 20)?;
    wait_for("an under-replicated block", || Ok(client.health()?.under_replicated_blocks > 0))?;
    lab.set_safe_mode(true)?;
    assert!(client.health()?.safe_mode);
    assert_error(client.cluster.lock(&[POOL]), ErrorKind::SafeMode, "safe mode");
    lab.prepare_rolling_upgrade()?;
    assert!(client.health()?.upgrading);
    lab.finalize_rolling_upgrade()?;
    assert!(!client.health()?.upgrading);
    Ok(())
}
