//! The balancer lock, against Hadoop's balancer and against ourselves.

use anyhow::Result;
use evenkeel_lab::{Lab, MIB, Node, Spec, wait_for};
use evenkeel_mover::{Cluster, ErrorKind, Event, Lock};

use crate::child::{Job, Task, expect, run_job, signal};
use crate::client::*;

const LOCK: &str = "/system/balancer.id";

fn is_locked(lab: &Lab) -> Result<bool> {
    Ok(lab.dfs(&["-test", "-e", LOCK])?.code == 0)
}

#[test]
fn balancers_exclude_each_other() -> Result<()> {
    if let Some(done) = run_job() {
        return done;
    }
    let nodes = [Node::new("old", 16 * MIB).used(4 * MIB), Node::new("new", 16 * MIB)];
    let lab = Spec::new().replication(1).nodes(nodes).start()?;
    keeps_others_out(&lab)?;
    notices_its_loss(&lab)?;
    waits_out_a_stopped_holder(&lab)?;

    let _balancer = lab.hold_balancer_lock()?;
    let mut client = Client::of(&lab, &[])?;
    assert_error(client.cluster.lock(&[POOL]), ErrorKind::LockHeld, "held by DFSClient_");
    // Its lock is also a file whose only block is still being written.
    assert_eq!(client.files(POOL, LOCK)?[0].blocks, []);
    Ok(())
}

fn keeps_others_out(lab: &Lab) -> Result<()> {
    lab.write([LOCK], 10)?;
    let mut holder = Client::of(lab, &[])?;
    holder.lock_all()?;
    let balancer = lab.run_balancer(&[])?;
    assert_eq!(balancer.code, 252, "{balancer:?}");
    let named = format!("evenkeel (process {} on ", std::process::id());
    assert_error(Client::of(lab, &[])?.cluster.lock(&[POOL]), ErrorKind::LockHeld, &named);
    drop(holder);
    assert!(!is_locked(lab)?);
    Ok(())
}

fn notices_its_loss(lab: &Lab) -> Result<()> {
    let (mut first, mut second) = (Client::of(lab, &[])?, Client::of(lab, &[])?);
    first.lock_all()?;
    lab.dfs(&["-rm", "-skipTrash", LOCK])?.success()?;
    second.lock_all()?;
    let Some(Event::Halt(error)) = first.cluster.next_event(first.cluster.now() + PATIENCE) else { panic!() };
    assert_eq!(error.kind, ErrorKind::LockHeld);
    first.cluster.unlock();
    assert!(is_locked(lab)?);
    second.cluster.unlock();
    first.lock_all()
}

fn waits_out_a_stopped_holder(lab: &Lab) -> Result<()> {
    let port = lab.node_address("new")?.transfer_port;
    let holder = Job::default().task(Task::HoldLock { path: "/data/f00000".into(), port }).spawn(lab)?;
    wait_for("the child to lock", || is_locked(lab))?;
    signal(&holder, "STOP")?;
    let mut client = Client::of(lab, &[])?;
    let Lock::Waiting { holder: name } = client.cluster.lock(&[POOL])? else {
        panic!("a live lease was taken")
    };
    assert!(name.contains(&holder.id().to_string()), "{name}");
    wait_for("the lease to run out", || Ok(client.cluster.lock(&[POOL])? == Lock::Taken))?;
    signal(&holder, "CONT")?;
    expect(holder, &["no longer ours", "Refused(Other"]);
    assert!(is_locked(lab)?);
    assert_eq!(lab.total_replaced()?, 0);
    Ok(())
}
