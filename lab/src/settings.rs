//! Hadoop settings: those that clients see, and those that only the daemons and the lab's client get.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::Spec;
use crate::scratch::Scratch;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings(BTreeMap<String, String>);

/// Builds [`Settings`] from `key => value` pairs of any printable type.
macro_rules! settings {
    ($($key:expr => $value:expr),* $(,)?) => {{
        let mut settings = $crate::settings::Settings::default();
        $(settings.set(&$key, &$value);)*
        settings
    }};
}
pub(crate) use settings;

impl Settings {
    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.0.insert(key.into(), value.to_string());
    }

    pub fn add(&mut self, over: &Self) {
        self.0.extend(over.0.clone());
    }

    pub fn with(mut self, over: &Self) -> Self {
        self.add(over);
        self
    }

    pub fn without(mut self, taken: &Self) -> Self {
        self.0.retain(|key, _| !taken.0.contains_key(key));
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    pub fn write_xml(&self, file: &Path) -> Result<()> {
        let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let mut xml = String::from("<?xml version=\"1.0\"?>\n<configuration>\n");
        for (key, value) in &self.0 {
            xml += &format!(
                "  <property><name>{}</name><value>{}</value></property>\n",
                escape(key),
                escape(value)
            );
        }
        Ok(fs::write(file, xml + "</configuration>\n")?)
    }

    /// Writes the files that an operator would put these keys in.
    pub fn write_sites(&self, folder: &Path) -> Result<()> {
        let files: BTreeSet<_> = self.0.keys().map(|key| site_of(key)).collect();
        files.into_iter().try_for_each(|file| self.write_site(folder, file))
    }

    pub fn write_site(&self, folder: &Path, file: &str) -> Result<()> {
        let own = self.0.clone().into_iter().filter(|(key, _)| site_of(key) == file);
        Self(own.collect()).write_xml(&folder.join(file))
    }
}

fn site_of(key: &str) -> &'static str {
    let sites = [
        ("dfs.", "hdfs-site.xml"),
        ("yarn.scheduler.capacity.", "capacity-scheduler.xml"),
        ("yarn.app.mapreduce.", "mapred-site.xml"),
        ("mapreduce.", "mapred-site.xml"),
        ("yarn.", "yarn-site.xml"),
    ];
    sites.into_iter().find(|(prefix, _)| key.starts_with(prefix)).map_or("core-site.xml", |(_, file)| file)
}

/// The name of a setting that Hadoop 3 renamed.
fn by_version(spec: &Spec, two: &'static str, three: &'static str) -> &'static str {
    if spec.is_hadoop_2() { two } else { three }
}

pub fn cluster(spec: &Spec) -> Settings {
    let sizes = settings! { "dfs.blocksize" => spec.block_size, "dfs.replication" => spec.replication };
    if spec.default_timings {
        return sizes;
    }
    sizes.with(&settings! {
        "dfs.heartbeat.interval" => 1,
        by_version(spec, "dfs.namenode.replication.interval", "dfs.namenode.redundancy.interval.seconds") => 1,
    })
}

pub fn daemons(spec: &Spec, scratch: &Scratch) -> Settings {
    let mut daemons = settings! {
           "hadoop.tmp.dir" => scratch.path("tmp").display(),
           "net.topology.node.switch.mapping.impl" => "lab.Racks",
           "dfs.hosts" => scratch.path("hosts.json").display(),
           "dfs.namenode.hosts.provider.classname" => "org.apache.hadoop.hdfs.server.blockmanagement.CombinedHostFileManager",
           "dfs.namenode.datanode.registration.ip-hostname-check" => false,
           "dfs.namenode.safemode.extension" => 0,
           "dfs.ha.tail-edits.period" => 1,
           "dfs.datanode.fsdataset.factory" => "lab.SizedDisks",
           "dfs.datanode.disk.check.min.gap" => 0,
           // Small disks and blocks.
           "dfs.namenode.fs-limits.min-block-size" => 0,
           "dfs.balancer.getBlocks.min-block-size" => 1,
           "dfs.datanode.round-robin-volume-choosing-policy.additional-available-space" => 0,
           // A busy node must not be passed over when a file asks for it.
           by_version(spec, "dfs.namenode.replication.considerLoad", "dfs.namenode.redundancy.considerLoad") => false,
           // A periodic `du` would make usage jump in mid-run, and scanners only cost CPU.
           "fs.du.interval" => 86_400_000,
    // A recount after a restart rounds files up, so a restored lab would start 0.4% fuller.
    "dfs.datanode.cached-dfsused.check.interval.ms" => 86_400_000,
           "dfs.datanode.scan.period.hours" => -1,
           "dfs.datanode.directoryscan.interval" => -1,
           "dfs.datanode.handler.count" => 2,
           "dfs.namenode.metrics.logger.period.seconds" => 0,
           "dfs.datanode.metrics.logger.period.seconds" => 0,
           "rpc.metrics.timeunit" => "MICROSECONDS",
       };
    if !spec.default_timings {
        daemons.add(&settings! {
            "dfs.namenode.invalidate.work.pct.per.iteration" => 1.0,
            "dfs.namenode.decommission.interval" => 1,
            "dfs.namenode.replication.work.multiplier.per.iteration" => 10,
            "dfs.namenode.replication.max-streams" => 20,
            "dfs.namenode.replication.max-streams-hard-limit" => 40,
        });
    }
    if spec.security.is_some() {
        daemons.set("dfs.net.topology.impl", "lab.Racks$ByPort");
    }
    daemons.with(&spec.settings)
}

pub fn own_client() -> Settings {
    settings! {
        "dfs.client.block.write.locateFollowingBlock.initial.delay.ms" => 5,
        "dfs.client.block.write.locateFollowingBlock.retries" => 14,
        "dfs.client.block.write.replace-datanode-on-failure.best-effort" => true,
        // The first call after a NameNode's restart goes to a dead connection.
        "dfs.client.retry.policy.enabled" => true,
        "dfs.client.retry.policy.spec" => "100,3",
        "dfs.client.retry.window.base" => 200,
        "dfs.client.failover.sleep.base.millis" => 50,
        "dfs.client.failover.sleep.max.millis" => 2000,
        "dfs.client.socket-timeout" => 30_000,
    }
}
