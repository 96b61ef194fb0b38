//! Other versions, kinds of capacity, and ways of reaching a ResourceManager.

use anyhow::Result;
use evenkeel_lab::{Lab, MIB, Node, Protection, Security, Spec, Yarn};

use crate::file_store;
use crate::judge::Judge;
use crate::shell::{Shell, assert_mentions, node};

pub fn two_hosts(yarn: Yarn) -> Spec {
    let nodes = ["big", "small"].map(|name| Node::new(name, 10 * MIB));
    Spec::new().replication(2).nodes(nodes).yarn(yarn.node("big", 8192, 8).node("small", 8192, 2))
}

/// The queues `default`, `team.a` and `team.b`, of which the last has no label open to it.
fn nested([default, team, a, b]: [&str; 4]) -> Yarn {
    let settings = [
        ("queues", "team, default"),
        ("default.capacity", default),
        ("team.capacity", team),
        ("team.queues", "b,a"),
        ("team.a.capacity", a),
        ("team.b.capacity", b),
        ("team.b.accessible-node-labels", " "),
    ];
    let set = |yarn: Yarn, (key, value)| yarn.set(&format!("yarn.scheduler.capacity.root.{key}"), value);
    settings.into_iter().fold(Yarn::new().labels().scheduler_conf_api(), set)
}

fn in_percent() -> Yarn {
    nested(["33.3", "66.70", "25", "75"])
}

/// Every call of the client, with lists of no item, one and several.
fn round_trip(lab: &Lab, new_queues: bool) -> Result<()> {
    let (shell, judge) = (Shell::of(lab)?, Judge::of(lab, 0)?);
    let at_first = judge.labelling()?;
    let suggested = shell.json("labels suggest --save labels.json", 0)?;
    assert!(node(&suggested, "big")["label"] == "high_cpu" && node(&suggested, "small")["label"].is_null());
    let queues = if new_queues { "--queues team:60,default:30,extra:10" } else { "" };
    let lines = [
        ("labels apply labels.json".to_owned(), "high_cpu"),
        (format!("labels apply --label x=big --exclusive x --share x=a:70,default:30 {queues}"), "x"),
    ];
    for (line, label) in lines {
        shell.run(&line)?.exits(0).says("Applied");
        assert_eq!(judge.hosts_of(label)?, ["big"]);
        shell.run(&line)?.exits(0).says("Nothing to change");
        let checked = shell.json("check", 0)?;
        assert!(
            checked["unusable_partitions"][0].is_null() && !checked.to_string().contains("Labels"),
            "{checked}"
        );
    }
    shell.run("labels revert")?.exits(0);
    assert_eq!(judge.labelling()?, at_first);
    Ok(())
}

fn on_version(version: &str) -> Result<()> {
    round_trip(&two_hosts(in_percent().version(version)).start()?, true)
}

#[test]
#[ignore = "fetches and starts other versions"]
fn queues_in_a_file_on_the_oldest_and_the_newest() -> Result<()> {
    ["2.10.2", "3.5.0"].into_iter().try_for_each(|version| {
        file_store::edit_is_printed_and_awaited(&two_hosts(Yarn::new().labels().version(version)).start()?)
    })
}

#[test]
#[ignore = "fetches and starts another version"]
fn on_hadoop_2_10() -> Result<()> {
    on_version("2.10.2")
}

#[test]
#[ignore = "fetches and starts another version"]
fn on_hadoop_3_3() -> Result<()> {
    on_version("3.3.6")
}

#[test]
#[ignore = "fetches and starts another version"]
fn on_hadoop_3_5() -> Result<()> {
    on_version("3.5.0")
}

#[test]
#[ignore = "starts four clusters"]
fn with_each_kind_of_capacity() -> Result<()> {
    let absolute =
        [4096, 4096, 1024, 3072].map(|megabytes| format!("[memory={megabytes},vcores={}]", megabytes / 1024));
    round_trip(&two_hosts(in_percent()).start()?, true)?;
    round_trip(&two_hosts(nested(["1w", "2w", "1w", "3w"])).start()?, true)?;
    round_trip(&two_hosts(nested(absolute.each_ref().map(String::as_str))).start()?, false)?;
    let mixed =
        nested(["1w", "50", "1w", "3w"]).set("yarn.scheduler.capacity.legacy-queue-mode.enabled", false);
    round_trip(&two_hosts(mixed).start()?, false)
}

#[test]
#[ignore = "starts a cluster of its own"]
fn a_refusal_by_the_scheduler_leaves_nothing_behind() -> Result<()> {
    let csrf = "yarn.resourcemanager.webapp.rest-csrf";
    let yarn = (in_percent().set("yarn.scheduler.capacity.root.extra.state", "MISTYPED"))
        .set(&format!("{csrf}.enabled"), true)
        .set(&format!("{csrf}.custom-header"), "X-Asked-By")
        .set(&format!("{csrf}.browser-useragents-regex"), ".*");
    let lab = two_hosts(yarn).start()?;
    let (shell, judge) = (Shell::of(&lab)?, Judge::of(&lab, 0)?);
    let at_first = judge.labelling()?;
    let ran = shell.run("labels apply --label y=big --queues default:90,extra:10")?;
    assert_mentions(&ran.exits(1).err, &["nothing was changed", "MISTYPED"]);
    assert_eq!(judge.labelling()?, at_first);
    shell.run("labels revert")?.exits(0).says("Nothing to revert");
    Ok(())
}

#[test]
#[ignore = "starts two ResourceManagers"]
fn across_a_failover() -> Result<()> {
    let lab =
        two_hosts(Yarn::new().labels().ha().set("yarn.scheduler.configuration.store.class", "fs")).start()?;
    let shell = Shell::of(&lab)?;
    let at_first = Judge::of(&lab, 0)?.labelling()?;
    shell.run("labels apply --label x=big")?.exits(0);
    lab.fail_over_yarn()?;

    let judge = Judge::of(&lab, 1)?;
    assert_eq!(judge.hosts_of("x")?, ["big"]);
    shell.run("labels apply --label x=big")?.exits(0).says("Nothing to change");
    let standby = lab.resource_manager(0)?.web();
    shell.refuses(
        &format!("labels revert --resource-manager {standby}"),
        &["No active ResourceManager", &standby],
    )?;
    shell.run("labels revert")?.exits(0);
    assert_eq!(judge.labelling()?, at_first);
    Ok(())
}

#[test]
#[ignore = "starts a KDC and a secure cluster"]
fn with_spnego_over_https() -> Result<()> {
    let yarn = in_percent().set("yarn.acl.enable", true).set("yarn.admin.acl", "hdfs");
    let lab =
        two_hosts(yarn).secure(Security { spnego: true, ..Security::new(Protection::Privacy) }).start()?;
    assert_eq!(lab.resource_manager(0)?.scheme, "https");
    let (shell, kerberos) = (Shell::of(&lab)?, lab.kerberos()?);
    let label_of_big = || anyhow::Ok(node(&shell.json("labels suggest", 0)?, "big")["was"].clone());

    shell.run("labels apply --label x=big")?.exits(0);
    assert_eq!(label_of_big()?, "x");
    let login = format!("--principal {} --keytab {}", kerberos.principal(), kerberos.keytab().display());
    Shell::of(&lab)?
        .env("KRB5CCNAME", "FILE:none")
        .run(&format!("labels revert {login}"))?
        .exits(0)
        .says("Reverted");
    assert!(label_of_big()?.is_null());
    Ok(())
}
