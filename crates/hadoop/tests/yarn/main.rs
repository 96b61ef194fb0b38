//! Which ResourceManagers a configuration folder names. The calls to them are tested through `evenkeel labels`.

use std::fs;

use evenkeel_hadoop::config::{ConfigError, Configuration};

fn load(yarn_site: &str) -> Configuration {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("core-site.xml"), "<configuration/>").unwrap();
    fs::write(folder.path().join("yarn-site.xml"), yarn_site).unwrap();
    Configuration::load_dir(folder.path()).unwrap()
}

/// `settings` are `key=value` words, with `~` for `yarn.resourcemanager.`.
fn site(settings: &str) -> Configuration {
    let settings = settings.replace('~', "yarn.resourcemanager.");
    let pairs = settings.split_whitespace().filter_map(|word| word.split_once('='));
    let properties =
        pairs.map(|(key, value)| format!("<property><name>{key}</name><value>{value}</value></property>"));
    load(&format!("<configuration>{}</configuration>", properties.collect::<String>()))
}

fn urls(configuration: &Configuration) -> Result<String, ConfigError> {
    let addresses = configuration.resource_managers()?.into_iter();
    Ok(addresses.map(|web| format!("http{}://{} ", if web.secure { "s" } else { "" }, web.address)).collect())
}

#[test]
fn only_hosts_that_a_key_names_are_used() {
    let cases = [
        ("", ""),
        ("~webapp.address=0.0.0.0:8088 ~hostname=0.0.0.0", ""),
        ("~hostname=RM", "http://rm:8088"),
        ("~address=rm:8032 ~webapp.address=0.0.0.0:9000", "http://rm:9000"),
        ("master=rm ~webapp.address=${master}:1", "http://rm:1"),
        ("~hostname=rm ~webapp.address=rm:1 yarn.http.policy=HTTPS_ONLY", "https://rm:8090"),
        ("~ha.enabled=true ~ha.rm-ids=x,y,z ~hostname.x=a ~webapp.address.y=b:1", "http://a:8088 http://b:1"),
    ];
    for (settings, expected) in cases {
        assert_eq!(urls(&site(settings)).unwrap().trim_end(), expected, "{settings}");
    }
}

#[test]
fn yarns_file_has_no_bearing_on_hdfs() {
    assert_eq!(site("dfs.replication=1").get_u64("dfs.replication"), Ok(Some(3)));
    let broken = load("<configuration>");
    assert_eq!(broken.resolve("dfs.nameservices"), Ok(None));
    assert!(urls(&broken).unwrap_err().to_string().contains("yarn-site.xml, line 1"));
}
