//! What a lab is to be made of.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::settings::Settings;
use crate::{Lab, MIB, Network, Security, Yarn};

/// The Hadoop versions that the lab is tested with.
pub const VERSIONS: [&str; 4] = ["2.10.2", "3.3.6", "3.4.2", DEFAULT_VERSION];
pub const DEFAULT_VERSION: &str = "3.5.0";

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "UPPERCASE")]
pub enum Storage {
    Disk,
    Ssd,
    Archive,
}

impl Storage {
    pub fn hadoop_name(self) -> &'static str {
        match self {
            Self::Disk => "DISK",
            Self::Ssd => "SSD",
            Self::Archive => "ARCHIVE",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Volume {
    pub storage: Storage,
    pub capacity: u64,
    /// Bytes that are not HDFS's: they lower the remaining space and leave `dfsUsed` alone.
    pub other_data: u64,
}

impl Volume {
    pub fn new(storage: Storage, capacity: u64) -> Self {
        Self { storage, capacity, other_data: 0 }
    }
}

/// One DataNode.
#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub rack: String,
    pub volumes: Vec<Volume>,
    pub used: u64,
    pub limit: Option<u64>,
    pub(crate) upgrade_domain: Option<String>,
    pub(crate) own_jvm: bool,
    pub(crate) settings: Settings,
}

impl Node {
    /// An empty node in `/r1` with one disk.
    pub fn new(name: impl Into<String>, capacity: u64) -> Self {
        Self::with_volumes(name, [Volume::new(Storage::Disk, capacity)])
    }

    pub fn with_volumes(name: impl Into<String>, volumes: impl IntoIterator<Item = Volume>) -> Self {
        Self {
            name: name.into(),
            rack: "/r1".into(),
            volumes: volumes.into_iter().collect(),
            used: 0,
            limit: None,
            upgrade_domain: None,
            own_jvm: false,
            settings: Settings::default(),
        }
    }

    /// One nearly full disk that is configured as twelve volumes: 8% used, yet 2% remaining.
    pub fn one_disk_listed_twelve_times(name: impl Into<String>, disk: u64) -> Self {
        let volume = Volume { other_data: disk * 9 / 10, ..Volume::new(Storage::Disk, disk) };
        Self::with_volumes(name, vec![volume; 12]).used(disk * 12 * 8 / 100)
    }

    pub fn capacity(&self) -> u64 {
        self.volumes.iter().map(|volume| volume.capacity).sum()
    }

    /// A location such as `/r2`, or `/r2/g1` with [`Spec::node_groups`].
    pub fn rack(self, rack: impl Into<String>) -> Self {
        Self { rack: rack.into(), ..self }
    }

    /// The bytes that the node holds once the lab has started.
    pub fn used(self, used: u64) -> Self {
        Self { used, ..self }
    }

    /// The balancing limit, in bytes a second.
    pub fn limit(self, limit: u64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Bytes that are not HDFS's, shared among the volumes by size.
    pub fn other_data(mut self, bytes: u64) -> Self {
        let share = bytes as f64 / self.capacity() as f64;
        for volume in &mut self.volumes {
            volume.other_data = (volume.capacity as f64 * share).round() as u64;
        }
        self
    }

    pub fn upgrade_domain(self, domain: impl Into<String>) -> Self {
        Self { upgrade_domain: Some(domain.into()), ..self }
    }

    /// Runs the node in a JVM of its own, so that it can be killed or frozen.
    pub fn own_jvm(self) -> Self {
        Self { own_jvm: true, ..self }
    }

    /// A Hadoop setting for this node alone.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.set(key, value);
        self
    }

    pub(crate) fn check(&self) -> Result<()> {
        let name = &self.name;
        let is_host_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
        ensure!(is_host_name, "{name:?} is not a host name; use a letter, then letters, digits, - or .");
        ensure!(self.rack.starts_with('/'), "the rack of {name} must start with /");
        ensure!(!self.volumes.is_empty(), "{name} has no volume; give it one");
        ensure!(self.used <= self.capacity(), "{name} is to hold more than its capacity; lower `used`");
        Ok(())
    }
}

/// A cluster to start.
#[derive(Clone, Debug)]
pub struct Spec {
    pub nodes: Vec<Node>,
    pub(crate) version: String,
    pub(crate) block_size: u64,
    pub(crate) replication: usize,
    pub(crate) seed: u64,
    pub(crate) nameservices: usize,
    pub(crate) ha: bool,
    pub(crate) namenode_jvms: bool,
    pub(crate) default_timings: bool,
    pub(crate) security: Option<Security>,
    pub(crate) network: Option<Arc<Network>>,
    pub(crate) key_rotation: Option<Duration>,
    pub(crate) yarn: Option<Yarn>,
    pub(crate) jars: Vec<PathBuf>,
    pub(crate) settings: Settings,
}

impl Default for Spec {
    fn default() -> Self {
        Self::new()
    }
}

impl Spec {
    /// One NameNode, 1 MiB blocks, three replicas and quick timings, on the version that
    /// `EVENKEEL_LAB_HADOOP` names or else the default.
    pub fn new() -> Self {
        Self {
            nodes: Vec::new(),
            version: std::env::var("EVENKEEL_LAB_HADOOP").unwrap_or_else(|_| DEFAULT_VERSION.into()),
            block_size: MIB,
            replication: 3,
            seed: 1,
            nameservices: 1,
            ha: false,
            namenode_jvms: false,
            default_timings: false,
            security: None,
            network: None,
            key_rotation: None,
            yarn: None,
            jars: Vec::new(),
            settings: Settings::default(),
        }
    }

    pub fn node(self, node: Node) -> Self {
        self.nodes([node])
    }

    pub fn nodes(mut self, nodes: impl IntoIterator<Item = Node>) -> Self {
        self.nodes.extend(nodes);
        self
    }

    pub fn version(self, version: &str) -> Self {
        Self { version: version.into(), ..self }
    }

    /// For a feature that Hadoop 2 lacks, such as erasure coding: takes the default version in its place.
    pub fn needs_hadoop_3(self) -> Self {
        if self.is_hadoop_2() { self.version(DEFAULT_VERSION) } else { self }
    }

    pub fn block_size(self, block_size: u64) -> Self {
        Self { block_size, ..self }
    }

    pub fn replication(self, replication: usize) -> Self {
        Self { replication, ..self }
    }

    /// Decides which nodes share each block of the first fill.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Two NameNodes for each nameservice, with shared edits. The first starts active.
    pub fn ha(self) -> Self {
        Self { ha: true, ..self }
    }

    /// Runs each NameNode in a JVM of its own, so that it can be killed.
    pub fn namenode_jvms(self) -> Self {
        Self { namenode_jvms: true, ..self }
    }

    /// Federation: `ns1`, `ns2` and so on, all on the same DataNodes.
    pub fn nameservices(self, nameservices: usize) -> Self {
        Self { nameservices, ..self }
    }

    /// Hadoop's own heartbeat and redundancy intervals, in place of one second.
    pub fn default_timings(self) -> Self {
        Self { default_timings: true, ..self }
    }

    /// A silent node is stale after 4 s and dead after about 12 s, in place of 30 s and 10 minutes.
    pub fn quick_death(self) -> Self {
        self.set("dfs.namenode.stale.datanode.interval", 4000)
            .set("dfs.namenode.heartbeat.recheck-interval", 1000)
    }

    pub fn secure(self, security: Security) -> Self {
        Self { security: Some(security), ..self }
    }

    /// Puts each node that has [`Node::own_jvm`] on the host of its name. Not for a secure lab.
    pub fn network(self, network: Network) -> Self {
        Self { network: Some(Arc::new(network)), ..self }
    }

    pub fn yarn(self, yarn: Yarn) -> Self {
        Self { yarn: Some(yarn), ..self }
    }

    /// YARN with no HDFS beside it.
    pub fn yarn_alone(yarn: Yarn) -> Self {
        Self::new().nameservices(0).yarn(yarn)
    }

    /// Adds a jar to the class path of every daemon.
    pub fn jar(mut self, jar: impl Into<PathBuf>) -> Self {
        self.jars.push(jar.into());
        self
    }

    /// Turns block tokens on, with this key interval and token lifetime. The NameNode looks every 5 s.
    pub fn key_rotation(self, interval: Duration) -> Self {
        Self { key_rotation: Some(interval), ..self }.set("dfs.block.access.token.enable", true)
    }

    /// DataNodes refuse to copy the replicas that [`Lab::pin`] marks.
    pub fn pinning(self) -> Self {
        self.set("dfs.datanode.block-pinning.enabled", true)
    }

    /// The placement policy that honours [`Node::upgrade_domain`].
    pub fn upgrade_domains(self) -> Self {
        self.placement("BlockPlacementPolicyWithUpgradeDomain")
    }

    /// The topology and placement policy for locations such as `/rack/group`.
    pub fn node_groups(self) -> Self {
        self.placement("BlockPlacementPolicyWithNodeGroup")
            .set("dfs.use.dfs.network.topology", false)
            .set("net.topology.impl", "org.apache.hadoop.net.NetworkTopologyWithNodeGroup")
            .set("net.topology.nodegroup.aware", true)
    }

    /// One of Hadoop's placement classes, by its simple name.
    pub fn placement(self, class: &str) -> Self {
        self.set(
            "dfs.block.replicator.classname",
            format!("org.apache.hadoop.hdfs.server.blockmanagement.{class}"),
        )
    }

    /// A Hadoop setting for every daemon, and for the client configuration folder.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.set(key, value);
        self
    }

    /// Starts the daemons, fills the nodes, and waits until the NameNode's figures are current.
    pub fn start(self) -> Result<Lab> {
        let is_yarn_alone = self.yarn.is_some() && self.nodes.is_empty();
        ensure!(self.nameservices > 0 || is_yarn_alone, "a lab needs a nameservice; ask for one or more");
        ensure!(self.replication > 0 && self.block_size > 0, "replication and block size must be above zero");
        Lab::start(self)
    }

    pub(crate) fn is_hadoop_2(&self) -> bool {
        self.version.starts_with("2.")
    }
}
