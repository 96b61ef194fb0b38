//! Named texts in real NameNodes: two pools, each with a standby.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::Result;
use evenkeel_hadoop::config::Configuration;
use evenkeel_hadoop::{LiveCluster, LiveOptions};
use evenkeel_lab::{Lab, MIB, Node, Spec};
use evenkeel_mover::Cluster;

const FOLDER: &str = "/system/evenkeel/notes";

fn open(lab: &Lab) -> Result<LiveCluster> {
    Ok(LiveCluster::open(Configuration::load_dir(lab.conf_dir())?, LiveOptions::default())?)
}

fn entries(lab: &Lab, pool: usize) -> Result<Vec<String>> {
    let listing = lab.dfs(&["-ls", "-C", &format!("{}{FOLDER}", lab.uri_of(pool))])?.success()?;
    Ok(listing.lines().map(str::to_owned).collect())
}

/// Every line differs, and characters straddle the chunks' edges.
fn text(seed: usize, lines: usize) -> String {
    (0..lines).map(|line| format!("{seed} é€ {line}\n")).collect()
}

#[test]
fn a_record_is_whole_in_every_pool() -> Result<()> {
    let lab = Spec::new().ha().nameservices(2).node(Node::new("n", 64 * MIB)).start()?;
    let mut cluster = open(&lab)?;
    assert_eq!(cluster.record("notes")?, None);
    cluster.set_record("notes", None)?;
    assert_eq!(lab.dfs(&["-test", "-e", "/system"])?.code, 1);
    assert!(cluster.set_record("../notes", Some("x")).is_err());

    for text in [text(1, 250_000), String::new(), "x".repeat(256_000), text(2, 3)] {
        cluster.set_record("notes", Some(&text))?;
        assert!(cluster.record("notes")? == Some(text));
        assert_eq!((entries(&lab, 0)?.len(), entries(&lab, 1)?.len()), (1, 1));
    }
    a_crash_leaves_the_old_text(&lab, &mut cluster)?;
    rival_writers_never_show_a_part(&lab, &mut cluster)?;

    lab.failover()?;
    cluster.set_record("notes", Some("after"))?;
    assert_eq!(cluster.record("notes")?.as_deref(), Some("after"));

    lab.dfs(&["-rm", "-r", "-skipTrash", &format!("{}/0", entries(&lab, 0)?[0])])?.success()?;
    assert!(cluster.record("notes").is_err_and(|error| error.message.contains("is damaged")));
    cluster.set_record("notes", None)?;
    assert_eq!(cluster.record("notes")?, None);
    Ok(())
}

fn a_crash_leaves_the_old_text(lab: &Lab, cluster: &mut LiveCluster) -> Result<()> {
    let draft = format!("{FOLDER}/draft-7");
    cluster.set_record("notes", Some("old"))?;
    lab.dfs(&["-mkdir", "-p", &format!("{draft}/0")])?.success()?;
    lab.dfs(&["-setfattr", "-n", "trusted.evenkeel.00", "-v", "ne", &format!("{draft}/0")])?.success()?;
    assert_eq!(cluster.record("notes")?.as_deref(), Some("old"));
    lab.set_times(&draft, std::time::UNIX_EPOCH, std::time::UNIX_EPOCH)?;
    cluster.set_record("notes", Some("new"))?;
    assert_eq!(entries(lab, 0)?.len(), 1);
    Ok(())
}

fn rival_writers_never_show_a_part(lab: &Lab, reader: &mut LiveCluster) -> Result<()> {
    let texts = [text(3, 25_000), text(4, 25_000)];
    reader.set_record("notes", Some(&texts[0]))?;
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let write = |text| {
            let written = open(lab)
                .and_then(|mut writer| (0..5).try_for_each(|_| Ok(writer.set_record("notes", Some(text))?)));
            done.store(true, SeqCst);
            written
        };
        let writers = texts.each_ref().map(|text| scope.spawn(move || write(text)));
        while !done.load(SeqCst) {
            assert!(reader.record("notes")?.is_some_and(|read| texts.contains(&read)));
        }
        writers.into_iter().try_for_each(|writer| writer.join().expect("a writer does not panic"))
    })
}
