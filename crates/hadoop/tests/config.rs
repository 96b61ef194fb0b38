use std::time::Duration;

use evenkeel_hadoop::config::{ConfigError, Configuration, MAX_CONFIG_BYTES};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HA: &str = "dfs.nameservices=main dfs.ha.namenodes.main=a,b \
                  dfs.namenode.rpc-address.main.a=nn1 dfs.namenode.rpc-address.main.b=nn2:9000";

/// From `key=value` pairs.
fn with(settings: &str) -> Configuration {
    let mut configuration = Configuration::empty();
    for (key, value) in settings.split(' ').filter_map(|pair| pair.split_once('=')) {
        configuration.set(key, value);
    }
    configuration
}

fn load(files: &[(&str, &str)]) -> Result<Configuration, ConfigError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, body) in files {
        let xml =
            format!("<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n{body}</configuration>");
        std::fs::write(folder.path().join(name), xml).unwrap();
    }
    Configuration::load_dir(folder.path())
}

fn uris(configuration: &Configuration) -> Vec<String> {
    configuration.nameservices().unwrap().into_iter().map(|nameservice| nameservice.uri).collect()
}

#[test]
fn later_files_win_unless_final_and_the_command_line_wins_over_all() {
    let core = "<property name='a' value='1' final='true'/><xi:include href='more.xml'/>\
                <xi:include href='none.xml'><xi:fallback><property name='c' value='3'/></xi:fallback></xi:include>";
    let hdfs =
        "<property name='a' value='2'/><property><name>dfs.block.size</name><value> 2M </value></property>";
    let more = "<property name='dfs.blocksize' value='1m'/><property name='b' value='${c}'/>";
    let mut loaded = load(&[("core-site.xml", core), ("hdfs-site.xml", hdfs), ("more.xml", more)]).unwrap();
    assert_eq!(["a", "b"].map(|key| loaded.get_u64(key).unwrap()), [Some(1), Some(3)]);
    assert_eq!(loaded.get_size("dfs.blocksize"), Ok(Some(2 << 20)));
    loaded.set("a", "TRUE");
    assert_eq!(loaded.get_bool("a"), Ok(Some(true)));
}

#[test]
fn bad_files_are_refused_with_their_line() {
    assert!(load(&[]).unwrap_err().to_string().contains("neither"));
    for (body, expected) in [
        ("<xi:include href='core-site.xml'/>", "includes itself"),
        ("<xi:include href='none.xml'/>", "cannot read"),
        ("<xi:include href='unknown://x'/>", "only local files"),
        ("<property></name>", "closing tag"),
        (&"<a>".repeat(100_000), "nest over"),
    ] {
        let error = load(&[("core-site.xml", body)]).unwrap_err().to_string();
        assert!(error.contains("core-site.xml, line 2") && error.contains(expected), "{error}");
    }
}

#[test]
fn a_page_is_bounded_and_cannot_reach_this_machine() {
    let (entity, references) = ("x".repeat(10_000), "&e;".repeat(10_000));
    for (text, expected) in [
        (
            format!("<!DOCTYPE c [<!ENTITY e '{entity}'>]><configuration>{references}</configuration>"),
            "entities",
        ),
        (" ".repeat(MAX_CONFIG_BYTES + 1), "past 16 MB"),
        ("<configuration><include href='a.xml'/></configuration>".into(), "may not include"),
    ] {
        assert!(Configuration::parse(&text).unwrap_err().to_string().contains(expected), "{expected}");
    }
    let page =
        Configuration::parse("<configuration><property name='a' value='${env.PATH}'/></configuration>")
            .unwrap();
    assert_eq!((page.get("a").as_deref(), page.get("dfs.blocksize")), (Some("${env.PATH}"), None));
}

#[test]
fn variables_fail_only_when_needed() {
    let configuration = with(
        "a=${env.EVENKEEL_UNSET} b=${env.EVENKEEL_UNSET:-2}${env.EVENKEEL_UNSET-m} c=${c} d=${env.PATH}",
    );
    assert_eq!(configuration.get("a").unwrap(), "${env.EVENKEEL_UNSET}");
    assert!(configuration.get_u64("a").unwrap_err().to_string().contains("not set"));
    assert_eq!(configuration.get_duration("b", Duration::from_secs(1)), Ok(Some(Duration::from_secs(120))));
    assert!(configuration.resolve("c").unwrap_err().to_string().contains("refers to itself"));
    assert_eq!(configuration.get("d"), std::env::var("PATH").ok());
}

#[test]
fn passwords_are_never_shown() {
    let configuration = with("a.password=hunter2 b=${a.password}");
    let broken = load(&[("core-site.xml", "<property name='a.password' value='x&hunter2;'/>")]);
    let (direct, indirect) = (configuration.get_u64("a.password"), configuration.get_bool("b"));
    assert!(!format!("{configuration:?} {direct:?} {indirect:?} {broken:?}").contains("hunter2"));
}

#[test]
fn each_nameservice_is_found_once() {
    for (settings, expected) in [
        (format!("{HA} fs.defaultFS=hdfs://main/"), &["hdfs://main"][..]),
        (format!("{HA} fs.defaultFS=hdfs://NN1:8020/"), &["hdfs://main"]),
        (format!("{HA} dfs.nameservices=main,far dfs.internal.nameservices=main"), &["hdfs://main"]),
        ("fs.default.name=nn".into(), &["hdfs://nn:8020"]),
        ("fs.defaultFS=hdfs://nn dfs.namenode.rpc-address=0.0.0.0:9000".into(), &["hdfs://nn:9000"]),
        (
            "fs.defaultFS=viewfs://v fs.viewfs.mounttable.v.link./a=hdfs://x/a fs.viewfs.mounttable.v.link./b=hdfs://y".into(),
            &["hdfs://x:8020", "hdfs://y:8020"],
        ),
    ] {
        assert_eq!(uris(&with(&settings)), expected, "{settings}");
    }
    let error = with(&format!("{HA} dfs.nameservices=typo")).nameservices().unwrap_err().to_string();
    assert!(error.contains("`typo`") && error.contains("`main`"), "{error}");
}

#[test]
fn one_address_can_stand_for_the_cluster() {
    let mut configuration = with(HA);
    for (address, uri) in [("hdfs://main/", "hdfs://main"), ("hdfs://other", "hdfs://other:8020")] {
        configuration.use_only(address);
        assert_eq!(uris(&configuration), [uri]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_reads_back_and_a_cut_file_is_refused(value in "[a-z&<é{}]{1,20}", cut in 0usize..80) {
        let escaped = value.replace('&', "&amp;").replace('<', "&lt;");
        let text = format!("<configuration><property><name>k</name><value>{escaped}</value></property></configuration>");
        prop_assert_eq!(Configuration::parse(&text).unwrap().get("k"), Some(value));
        prop_assert!(Configuration::parse(&text[..text.floor_char_boundary(cut)]).is_err());
    }
}
