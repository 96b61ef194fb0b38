//! What lies in the DataNodes' folders, read without asking any daemon.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Lab;

/// A node's block files, by pool and block id.
pub type BlockFiles = HashMap<(String, i64), PathBuf>;

impl Lab {
    pub(crate) fn block_files(&self, name: &str) -> Result<BlockFiles> {
        let mut found = BlockFiles::new();
        for volume in 0..self.datanode(name)?.spec.volumes.len() {
            for pool in entries(&self.volume_folder(name, volume).join("current")) {
                let mut pending = vec![pool.join("current/finalized"), pool.join("current/rbw")];
                while let Some(path) = pending.pop() {
                    match file_name(&path).strip_prefix("blk_").map(str::parse) {
                        Some(Ok(id)) => drop(found.insert((file_name(&pool).into(), id), path)),
                        Some(Err(_checksum_file)) => {}
                        None => pending.extend(entries(&path)),
                    }
                }
            }
        }
        Ok(found)
    }
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A folder that a daemon has just removed, or a failed volume, holds nothing.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Copies a folder, hard-linking the block files: only an append changes one, and it unlinks it first.
pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let path = entry?.path();
        let copy = to.join(file_name(&path));
        if path.is_dir() {
            copy_tree(&path, &copy)?;
        } else if file_name(&path).starts_with("blk_") {
            fs::hard_link(&path, &copy)?;
        } else {
            fs::copy(&path, &copy)?;
        }
    }
    Ok(())
}
