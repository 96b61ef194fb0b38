//! Labs with Kerberos.

use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::{MIB, Node, Protection, Security, Spec};

fn nodes() -> impl Iterator<Item = Node> {
    (0..3).map(|i| Node::new(format!("n{i}"), 20 * MIB).rack(format!("/r{}", i % 2)).used(8 * MIB))
}

#[test]
fn hadoops_balancer_works_under_privacy() -> Result<()> {
    let spec = Spec::new().secure(Security::new(Protection::Privacy));
    let lab = spec.nodes(nodes()).node(Node::new("new", 20 * MIB)).start()?;
    assert_eq!(lab.node_report("n0")?.rack, "/r0");
    assert_eq!(lab.node_address("n0")?.scheme, "https");
    assert!(lab.conf_dir().join("ssl-client.xml").exists());
    let kerberos = lab.kerberos()?;
    let (alice, keytab) = kerberos.add_user("alice")?;
    assert!(std::fs::read(kerberos.kinit(&alice, &keytab)?)?.starts_with(&[5]), "the ticket cache's magic");
    assert_eq!(lab.client_env()?.len(), 3);

    let before = lab.census()?;
    let balancer = lab.run_balancer(&[])?;
    assert!(lab.assert_unharmed(&before).replicas_on("new") > 0, "{balancer:?}");
    assert!(lab.fsck_healthy()?);
    Ok(())
}

#[test]
fn the_daemons_outlive_their_tickets_and_keys() -> Result<()> {
    let lifetime = Duration::from_secs(15);
    let security = Security {
        encrypt_transfer: true,
        transfer: None,
        spnego: true,
        ticket_lifetime: lifetime,
        ..Security::new(Protection::Integrity)
    };
    let lab = Spec::new().secure(security).key_rotation(Duration::from_secs(8)).nodes(nodes()).start()?;
    let before = lab.census()?;
    std::thread::sleep(lifetime);
    lab.add_nodes([Node::new("late", 20 * MIB)])?;
    lab.write_on("/late", MIB, &["late"])?;
    assert_eq!(lab.assert_unharmed(&before).replicas_on("late"), 1);
    assert!(lab.fsck_healthy()?);
    Ok(())
}
