//! Kerberos, SASL, HTTPS and SPNEGO. Nodes with different settings share a lab.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use evenkeel_lab::{KIB, Lab, MIB, Node, Protection, Security, Spec};

use crate::child::{Job, Task, expect, run_job};

const ANY_LEVEL: &str = "privacy,integrity,authentication";
const RPC: &str = "hadoop.rpc.protection";
const TRANSFER: &str = "dfs.data.transfer.protection";
const SUITES: &str = "dfs.encrypt.data.transfer.cipher.suites";
const TRUSTSTORE: &str = "ssl.client.truststore.location";
const ALL_KNOWN: &str = "notes: []";

fn superuser(lab: &Lab) -> Result<Job> {
    let kerberos = lab.kerberos()?;
    Ok(Job { principal: Some(kerberos.principal()), keytab: Some(kerberos.keytab()), ..Job::default() })
}

fn with_ticket(lab: &Lab) -> Result<Job> {
    Ok(lab.client_env()?.into_iter().fold(Job::default(), |job, (name, value)| job.env(name, value)))
}

/// Writes a new file on the source, for a job to move.
fn move_to(lab: &Lab, target: &str) -> Result<Task> {
    let path = format!("/{}", lab.layout()?.files.len());
    lab.write_on(&path, 64 * KIB, &["source"])?;
    Ok(Task::Move { path, port: lab.node_address(target)?.transfer_port })
}

#[test]
fn every_level_of_protection_carries_a_move() -> Result<()> {
    if let Some(done) = run_job() {
        return done;
    }
    let node = |name, level| Node::new(name, 64 * MIB).set(TRANSFER, level);
    let lab = Spec::new()
        .replication(1)
        .secure(Security { spnego: true, ..Security::new(Protection::Privacy) })
        .set(RPC, ANY_LEVEL)
        .set(TRANSFER, ANY_LEVEL)
        .node(node("source", ANY_LEVEL))
        .node(node("clear", "authentication"))
        .node(node("signed", "integrity"))
        .node(node("des", "privacy").set(SUITES, ""))
        .node(node("aes", "privacy").set("dfs.encrypt.data.transfer.cipher.key.bitlength", 256))
        .start()?;
    let job = superuser(&lab)?;
    for (target, level, suites) in [
        ("clear", "authentication", ""),
        ("signed", "integrity", ""),
        ("des", "privacy", ""),
        ("aes", "privacy", "AES/CTR/NoPadding"),
    ] {
        let job = job.clone().set(RPC, level).set(TRANSFER, level).set(SUITES, suites);
        job.task(move_to(&lab, target)?).expect(&lab, &[ALL_KNOWN, "Copied"]);
    }
    for (target, complaint) in [("signed", "offers only integrity"), ("des", "does not offer AES")] {
        job.clone()
            .set(TRANSFER, "privacy")
            .task(move_to(&lab, target)?)
            .expect(&lab, &["Denied", complaint]);
    }
    lab.settle()?;
    let layout = lab.layout()?;
    assert_eq!(["clear", "signed", "des", "aes"].map(|node| layout.replicas_on(node)), [1; 4]);
    verifies_certificates(&lab)?;
    explains_failed_logins(&lab)
}

fn verifies_certificates(lab: &Lab) -> Result<()> {
    let job = superuser(lab)?;
    let store = lab.temp_dir()?.join("trust.p12").display().to_string();
    let mut keytool = Command::new("keytool");
    keytool.args([
        "-importcert",
        "-noprompt",
        "-storetype",
        "PKCS12",
        "-storepass",
        "changeit",
        "-keystore",
        &store,
    ]);
    ensure!(keytool.arg("-file").arg(lab.certificate()).output()?.status.success());
    let pkcs12 = job.clone().set(TRUSTSTORE, &store);
    pkcs12.expect(lab, &["the password is wrong"]);
    pkcs12.set("ssl.client.truststore.password", "changeit").expect(lab, &[ALL_KNOWN, "call_queue: Some"]);
    let system = job.set(TRUSTSTORE, "");
    system.expect(lab, &["invalid peer certificate", "call_queue: None"]);
    system.env("SSL_CERT_FILE", lab.certificate().display()).expect(lab, &[ALL_KNOWN]);
    Ok(())
}

fn explains_failed_logins(lab: &Lab) -> Result<()> {
    let (kerberos, job) = (lab.kerberos()?, superuser(lab)?);
    let (alice, alices_keytab) = kerberos.add_user("alice")?;
    let with = |principal: &str, keytab| Job {
        principal: Some(principal.into()),
        keytab: Some(keytab),
        ..job.clone()
    };
    Job::default().expect(lab, &["Denied", "no Kerberos ticket", "kinit"]);
    with(&alice, lab.temp_dir()?.join("absent")).expect(lab, &["Denied", "cannot be read"]);
    with(&alice, kerberos.keytab()).expect(lab, &["Denied", "has no key for alice"]);
    with(&alice, alices_keytab.clone()).expect(lab, &["Denied", "HDFS superuser"]);

    // Renaming the principal gives a keytab whose keys the KDC never issued to it.
    let (renamed, bytes) = (lab.temp_dir()?.join("renamed"), std::fs::read(&alices_keytab)?);
    let rename = |to: &[u8; 5]| {
        let mut bytes = bytes.clone();
        while let Some(at) = bytes.windows(5).position(|window| window == b"alice") {
            bytes[at..at + 5].copy_from_slice(to);
        }
        std::fs::write(&renamed, bytes)
    };
    rename(b"carol")?;
    with("carol", renamed.clone()).expect(lab, &["Denied", "does not know carol"]);
    kerberos.add_user("carol")?;
    with("carol", renamed.clone()).expect(lab, &["Denied", "rejects the key"]);

    let elsewhere = job.set("dfs.namenode.kerberos.principal", "other/_HOST");
    elsewhere.expect(lab, &["dfs.namenode.kerberos.principal"]);
    Job::default().set("hadoop.security.authentication", "simple").expect(lab, &["requires Kerberos"]);
    Ok(())
}

#[test]
fn a_keytab_outlasts_its_ticket_and_a_cache_halts() -> Result<()> {
    if let Some(done) = run_job() {
        return done;
    }
    let ticket_lifetime = Duration::from_secs(20);
    let security = Security {
        transfer: None,
        encrypt_transfer: true,
        https: false,
        spnego: true,
        ticket_lifetime,
        ..Security::new(Protection::Integrity)
    };
    let nodes = ["source", "target"].map(|name| Node::new(name, 64 * MIB));
    let lab = Spec::new().replication(1).secure(security).nodes(nodes).start()?;
    let settings = lab.kerberos()?.keytab_settings();
    let keytab = settings.iter().fold(Job::default(), |job, (key, value)| job.set(key, value));
    let keytab = keytab.set("dfs.balancer.kerberos.principal", "hdfs/_HOST");
    keytab.clone().task(move_to(&lab, "target")?).expect(&lab, &[ALL_KNOWN, "Copied"]);
    keytab.clone().set(RPC, "privacy").expect(&lab, &["Configuration", "hadoop.rpc.protection"]);

    let outlast = Task::Outlast(ticket_lifetime + Duration::from_secs(2));
    let (renewing, expiring) =
        (keytab.task(outlast.clone()).spawn(&lab)?, with_ticket(&lab)?.task(outlast).spawn(&lab)?);
    expect(renewing, &["halt: None"]);
    expect(expiring, &["comes from a ticket cache", "halt: Some", "ticket has expired"]);
    Ok(())
}
