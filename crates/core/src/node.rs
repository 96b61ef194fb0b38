//! One DataNode at one instant.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Hardware;

/// The rack that Hadoop gives a node when no topology is configured.
pub const DEFAULT_RACK: &str = "/default-rack";

/// A node's position in [`Snapshot::nodes`](crate::Snapshot::nodes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    #[default]
    InService,
    /// Silent for a while, though the NameNode still counts it as live.
    Stale,
    Decommissioning,
    Decommissioned,
    /// In maintenance, or entering it.
    Maintenance,
    Dead,
}

impl fmt::Display for NodeState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InService => "in service",
            Self::Stale => "stale",
            Self::Decommissioning => "decommissioning",
            Self::Decommissioned => "decommissioned",
            Self::Maintenance => "in maintenance",
            Self::Dead => "dead",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum StorageType {
    #[default]
    Disk,
    Ssd,
    Archive,
    RamDisk,
    Provided,
    Nvdimm,
}

impl StorageType {
    /// Memory is transient, and provided storage lies outside the cluster.
    pub fn is_balanced(self) -> bool {
        !matches!(self, Self::RamDisk | Self::Provided)
    }
}

impl fmt::Display for StorageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Disk => "DISK",
            Self::Ssd => "SSD",
            Self::Archive => "ARCHIVE",
            Self::RamDisk => "RAM_DISK",
            Self::Provided => "PROVIDED",
            Self::Nvdimm => "NVDIMM",
        })
    }
}

/// All of a node's working, writable volumes of one type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub kind: StorageType,
    pub capacity: u64,
    /// Held by HDFS, over all block pools.
    pub used: u64,
    pub remaining: u64,
    /// Held by each of [`Snapshot::pools`](crate::Snapshot::pools), in that order.
    pub pool_used: Vec<u64>,
    pub volumes: u32,
    /// The most that any one volume has remaining: a block cannot span two.
    pub largest_remaining: u64,
}

impl Storage {
    /// One volume in one block pool, holding nothing but HDFS's data.
    pub fn single(kind: StorageType, capacity: u64, used: u64) -> Self {
        let remaining = capacity.saturating_sub(used);
        Self {
            kind,
            capacity,
            used,
            remaining,
            pool_used: vec![used],
            volumes: 1,
            largest_remaining: remaining,
        }
    }

    /// Bytes that are not free, whoever holds them.
    pub fn occupied(&self) -> u64 {
        self.capacity.saturating_sub(self.remaining).max(self.used)
    }

    /// Bytes that HDFS neither holds nor can use.
    pub fn other(&self) -> u64 {
        self.occupied() - self.used
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    /// Unique in a snapshot: the DataNode's UUID, or its name where the input has none.
    pub uuid: String,
    pub host: String,
    /// The IP address; empty if unknown.
    pub address: String,
    /// The data transfer port; 0 if unknown.
    pub port: u16,
    /// The whole network location, which under node groups ends with the group.
    pub rack: String,
    pub upgrade_domain: Option<String>,
    pub state: NodeState,
    /// At most one entry for each type.
    pub storage: Vec<Storage>,
    /// Volumes that have failed or are read-only. They are not part of `storage`.
    pub failed_volumes: u32,
    /// Replicas held, over all block pools.
    pub blocks: Option<u64>,
    /// Open data transfer connections.
    pub connections: Option<u32>,
    /// The bytes per second that the node allows for moves, sent and received together.
    pub balance_limit: Option<u64>,
    /// The moves that the node allows at once, sent and received together.
    pub move_permits: Option<u32>,
    /// Whether the node is known to sync a new replica to disk before reporting it.
    pub syncs_on_close: bool,
    /// Whether the node may hold pinned replicas.
    pub pins_replicas: bool,
    pub hardware: Hardware,
    /// The YARN label.
    pub label: Option<String>,
    /// The YARN containers that run there now.
    pub containers: Option<u32>,
}

impl Node {
    /// A node in service with one disk, as a node table describes it.
    pub fn with_disk(host: &str, rack: &str, capacity: u64, used: u64) -> Self {
        Self {
            uuid: host.to_owned(),
            host: host.to_owned(),
            rack: rack.to_owned(),
            storage: vec![Storage::single(StorageType::Disk, capacity, used)],
            ..Self::default()
        }
    }

    pub fn in_service(&self) -> bool {
        self.state == NodeState::InService
    }

    pub fn storage_of(&self, kind: StorageType) -> Option<&Storage> {
        self.storage.iter().find(|storage| storage.kind == kind)
    }

    pub fn capacity(&self) -> u64 {
        self.storage.iter().map(|storage| storage.capacity).sum()
    }

    pub fn used(&self) -> u64 {
        self.storage.iter().map(|storage| storage.used).sum()
    }

    /// Every lower-case spelling that a user may pick this node by: host or address, alone or with the port.
    pub fn names(&self) -> impl Iterator<Item = String> {
        [&self.host, &self.address].into_iter().filter(|name| !name.is_empty()).flat_map(|name| {
            let name = name.to_lowercase();
            let with_port = (self.port != 0).then(|| format!("{name}:{}", self.port));
            std::iter::once(name).chain(with_port)
        })
    }
}
