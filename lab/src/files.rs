//! Writing and changing files through Hadoop's client.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;

use crate::{Block, Lab, wait_for};

/// How a DataNode marks a pinned replica's file.
const STICKY_BIT: u32 = 0o1000;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Contents {
    /// Seeded noise. TeraSort takes it for rows, if the size is a multiple of their 100 bytes.
    Noise,
    /// Lines of a few very long words, so that counting them is bound by reading.
    Words,
}

pub struct NewFile<'a> {
    pub path: String,
    pub contents: Contents,
    pub bytes: u64,
    pub replication: usize,
    /// Empty to let the NameNode choose.
    pub nodes: Vec<&'a str>,
}

impl Lab {
    pub(crate) fn write_files(&self, files: &[NewFile]) -> Result<()> {
        let mut requests = Vec::new();
        for NewFile { path, contents, bytes, replication, nodes } in files {
            let nodes = nodes.iter().map(|name| self.node_address(name)).collect::<Result<Vec<_>>>()?;
            let on: Vec<_> =
                nodes.iter().map(|node| json!({ "ip": node.ip(), "port": node.transfer_port })).collect();
            requests.push(json!({
                "path": path,
                "contents": contents,
                "bytes": bytes,
                "replication": replication,
                "nodes": on,
            }));
        }
        self.main().run("Writer.write", json!({ "files": requests }))?;
        self.await_usage()
    }

    /// Writes files of one size wherever the NameNode puts them, erasure-coded if their folder is.
    pub fn write(&self, paths: impl IntoIterator<Item = impl ToString>, bytes: u64) -> Result<()> {
        let replication = self.spec.replication;
        let file = |path| NewFile { path, contents: Contents::Noise, bytes, replication, nodes: Vec::new() };
        self.write_files(&paths.into_iter().map(|path| file(path.to_string())).collect::<Vec<_>>())
    }

    /// Writes a file with one replica on each of these nodes, and fails if the placement policy forbids that.
    /// In an erasure-coded folder, name one node for each block of a group.
    pub fn write_on(&self, path: &str, bytes: u64, nodes: &[&str]) -> Result<()> {
        self.write_files(&[NewFile {
            path: path.into(),
            contents: Contents::Noise,
            bytes,
            replication: nodes.len(),
            nodes: nodes.into(),
        }])
    }

    pub fn append(&self, path: &str, bytes: u64) -> Result<()> {
        self.main().run("Writer.append", json!({ "path": path, "bytes": bytes }))
    }

    /// Deletes a file or folder, and waits until its replicas have left the running nodes' disks.
    pub fn delete(&self, path: &str) -> Result<()> {
        let blocks = self.blocks_under(path)?;
        self.dfs(&["-rm", "-r", "-skipTrash", path])?.success()?;
        for name in self.answering_nodes() {
            wait_for("deleted blocks to leave the disks", || {
                let files = self.block_files(&name)?;
                let on_disk =
                    |block: &Block| block.replicas.iter().any(|r| files.contains_key(&block.file_key(r)));
                Ok(!blocks.iter().any(on_disk))
            })?;
        }
        self.await_usage()
    }

    /// Empties the first nameservice, and waits until the disks are empty too.
    pub fn delete_all(&self) -> Result<()> {
        self.dfs(&["-rm", "-r", "-f", "-skipTrash", "/*"])?.success()?;
        for name in self.answering_nodes() {
            wait_for("deleted blocks to leave the disks", || Ok(self.block_files(&name)?.is_empty()))?;
        }
        self.await_usage()
    }

    /// Sets the replication of a file, or of all under a folder, without waiting for the replicas.
    pub fn set_replication(&self, path: &str, replication: usize) -> Result<()> {
        self.dfs(&["-setrep", &replication.to_string(), path])?.success().map(drop)
    }

    pub fn set_times(&self, path: &str, modified: SystemTime, accessed: SystemTime) -> Result<()> {
        let ms = |time: SystemTime| time.duration_since(UNIX_EPOCH).map(|since| since.as_millis() as u64);
        self.main().run(
            "Writer.setTimes",
            json!({ "path": path, "modified": ms(modified)?, "accessed": ms(accessed)? }),
        )
    }

    /// Makes a folder with a storage policy such as `ALL_SSD`, `ONE_SSD` or `COLD`.
    pub fn set_storage_policy(&self, folder: &str, policy: &str) -> Result<()> {
        self.dfs(&["-mkdir", "-p", folder])?.success()?;
        self.main().run("Writer.setStoragePolicy", json!({ "path": folder, "policy": policy }))
    }

    /// Makes a folder whose new files are Reed-Solomon coded in 1 MiB cells: (6, 3), (3, 2) or (10, 4).
    pub fn set_erasure_coding(&self, folder: &str, data: usize, parity: usize) -> Result<()> {
        ensure!(!self.spec.is_hadoop_2(), "Hadoop 2 has no erasure coding; use Spec::needs_hadoop_3");
        let (admin, policy) = ("org.apache.hadoop.hdfs.tools.ECAdmin", format!("RS-{data}-{parity}-1024k"));
        self.dfs(&["-mkdir", "-p", folder])?.success()?;
        for nameservice in 0..self.spec.nameservices {
            self.tool(admin, &["-fs", &self.uri_of(nameservice), "-enablePolicy", "-policy", &policy])?
                .success()?;
        }
        self.tool(admin, &["-setPolicy", "-path", folder, "-policy", &policy])?.success().map(drop)
    }

    /// Pins a node's replicas of the files at or under a path, and returns how many. Needs `Spec::pinning`.
    pub fn pin(&self, node: &str, path: &str) -> Result<usize> {
        let (files, mut pinned) = (self.block_files(node)?, 0);
        for block in self.blocks_under(path)? {
            let held = block.replicas.iter().filter(|replica| replica.node == node);
            for file in held.filter_map(|replica| files.get(&block.file_key(replica))) {
                let mode = fs::metadata(file)?.permissions().mode();
                fs::set_permissions(file, fs::Permissions::from_mode(mode | STICKY_BIT))?;
                pinned += 1;
            }
        }
        Ok(pinned)
    }

    /// Moves one replica with no regard for safety, to build a bad layout on a lab without block tokens.
    /// The old copy goes later: see [`Lab::settle`].
    pub fn move_replica(&self, block: &Block, from: &str, to: &str) -> Result<()> {
        let replica = block.replicas.iter().find(|replica| replica.node == from);
        let replica = replica.with_context(|| format!("{from} holds no replica of block {}", block.id))?;
        let (pool, id) = block.file_key(replica);
        let target = self.node_address(to)?.transfer_port;
        let args = json!({
            "pool": pool,
            "id": id,
            "generation": block.generation,
            "storage": replica.storage.hadoop_name(),
            "from": replica.port,
            "to": target,
        });
        self.main().run("Transfers.move", args)?;
        wait_for("the NameNode to list the new replica", || {
            Ok(self
                .layout()?
                .blocks()
                .any(|now| (&now.pool, now.id) == (&pool, block.id) && now.nodes().contains(to)))
        })
    }

    fn blocks_under(&self, path: &str) -> Result<Vec<Block>> {
        Ok(self.list(path, false)?.into_iter().flat_map(|file| file.blocks).collect())
    }
}
