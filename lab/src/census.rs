//! Every file's checksum and every block's whereabouts at one moment.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::{Lab, Storage, wait_for};

#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub struct Replica {
    #[serde(default)]
    pub node: String,
    /// The node's transfer port.
    pub port: u16,
    pub rack: String,
    pub storage: Storage,
    pub upgrade_domain: Option<String>,
    pub in_service: bool,
    /// Which block of an erasure-coded group this is.
    pub index: Option<u8>,
}

/// A replicated block, or an erasure-coded group.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub struct Block {
    pub pool: String,
    pub id: i64,
    pub generation: u64,
    pub length: u64,
    /// Those that the NameNode lists and whose file is on the node's disk, in the order of the nodes.
    pub replicas: Vec<Replica>,
}

impl Block {
    pub fn is_striped(&self) -> bool {
        self.id < 0
    }

    pub fn nodes(&self) -> BTreeSet<&str> {
        self.replicas.iter().map(|replica| replica.node.as_str()).collect()
    }

    /// How many replicas each rack holds. A node group is not part of its rack's name.
    pub fn racks(&self) -> BTreeMap<&str, usize> {
        let mut racks = BTreeMap::new();
        for replica in &self.replicas {
            let end = replica.rack.match_indices('/').nth(1).map_or(replica.rack.len(), |(at, _)| at);
            *racks.entry(&replica.rack[..end]).or_default() += 1;
        }
        racks
    }

    pub fn most_in_one_rack(&self) -> usize {
        self.racks().into_values().max().unwrap_or(0)
    }

    /// The name of a replica's file on disk, without its `blk_`.
    pub(crate) fn file_key(&self, replica: &Replica) -> (String, i64) {
        (self.pool.clone(), self.id + i64::from(replica.index.unwrap_or(0)))
    }

    fn has_excess(&self, replication: usize) -> bool {
        let serving = self.replicas.iter().filter(|replica| replica.in_service);
        let indices: BTreeSet<_> = serving.clone().map(|replica| replica.index).collect();
        serving.count() > if self.is_striped() { indices.len() } else { replication }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub struct FileRecord {
    #[serde(default)]
    pub nameservice: usize,
    pub path: String,
    pub length: u64,
    pub replication: usize,
    pub accessed_ms: u64,
    /// CRC-32 of the content as read back; `None` if it was not read, or could not be.
    pub checksum: Option<u32>,
    pub blocks: Vec<Block>,
}

/// The files of every nameservice, but for the balancers' locks in `/system`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Census {
    pub files: Vec<FileRecord>,
}

impl Census {
    /// The file at this path, in the first nameservice that has one.
    pub fn file(&self, path: &str) -> Option<&FileRecord> {
        self.files.iter().find(|file| file.path == path)
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.files.iter().flat_map(|file| &file.blocks)
    }

    pub fn only(&self, keep: impl Fn(&FileRecord) -> bool) -> Self {
        Self { files: self.files.iter().filter(|file| keep(file)).cloned().collect() }
    }

    pub fn replicas_on(&self, node: &str) -> usize {
        self.blocks().flat_map(|block| &block.replicas).filter(|replica| replica.node == node).count()
    }

    /// How many replicas are on a node that did not hold them in `before`.
    pub fn moved_since(&self, before: &Self) -> usize {
        let held: BTreeSet<_> = before.placements().collect();
        self.placements().filter(|placement| !held.contains(placement)).count()
    }

    fn placements(&self) -> impl Iterator<Item = ((String, i64), &str)> {
        self.blocks()
            .flat_map(|block| block.replicas.iter().map(|replica| (block.file_key(replica), &*replica.node)))
    }
}

impl Lab {
    /// Reads every file back and lists its blocks. Reading sets access times, as any read does.
    pub fn census(&self) -> Result<Census> {
        self.take_census(true)
    }

    /// A census without checksums: quick, and it leaves access times alone.
    pub fn layout(&self) -> Result<Census> {
        self.take_census(false)
    }

    fn take_census(&self, read: bool) -> Result<Census> {
        let mut files = Vec::new();
        for nameservice in 0..self.spec.nameservices {
            let listed = self.list(&format!("{}/", self.uri_of(nameservice)), read)?;
            files.extend(listed.into_iter().map(|file| FileRecord { nameservice, ..file }));
        }
        let mut disks = HashMap::new();
        for name in self.node_names() {
            disks.insert(name.clone(), self.block_files(&name)?);
        }
        for block in files.iter_mut().flat_map(|file| &mut file.blocks) {
            let mut replicas = std::mem::take(&mut block.replicas);
            replicas.retain(|replica| disks[&replica.node].contains_key(&block.file_key(replica)));
            block.replicas = replicas;
        }
        Ok(Census { files })
    }

    /// The files at or under a path, by the NameNode's word alone.
    pub(crate) fn list(&self, path: &str, read: bool) -> Result<Vec<FileRecord>> {
        let mut files: Vec<FileRecord> =
            self.main().call("Census.list", json!({ "path": path, "read": read }))?;
        for block in files.iter_mut().flat_map(|file| &mut file.blocks) {
            block.replicas.sort_by_key(|replica| replica.port);
            for replica in &mut block.replicas {
                replica.node = self.name_at(replica.port)?;
            }
        }
        Ok(files)
    }

    /// Waits until no block has an excess replica and the NameNode's usage figures are current.
    pub fn settle(&self) -> Result<()> {
        let mut polls = 0;
        wait_for("excess replicas to be deleted", || {
            polls += 1;
            // After a failover or a restart, deletions wait for block reports that are hours away.
            if polls % 60 == 0 {
                self.report_blocks()?;
            }
            let excess =
                |file: &FileRecord| file.blocks.iter().any(|block| block.has_excess(file.replication));
            Ok(!self.layout()?.files.iter().any(excess))
        })?;
        self.await_usage()
    }
}
