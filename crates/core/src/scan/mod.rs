//! What a walk over paths adds to a snapshot: which blocks are in use, and which a rule holds in place.

mod marks;
mod options;
mod scanner;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::marks::{Hold, Marks};
pub use self::options::{DataOptions, InUse};
pub use self::scanner::Scanner;
use crate::{Block, BlockClass, Move, NodeId, StorageType};

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub path: String,
    /// The replicas that each block should have; 0 for an erasure-coded file.
    pub replication: u16,
    /// When it was last written or read, in epoch milliseconds. The model's files have no age.
    pub touched: Option<u64>,
    /// The complete ones, without their corrupt replicas.
    pub blocks: Vec<Block>,
    /// The block that is still being written.
    pub growing: Option<crate::BlockKey>,
}

/// Blocks that are spread by themselves, apart from the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DataSet {
    /// `None` for the files that are in use by their age, or because a log shows them read.
    pub path: Option<String>,
    pub files: u64,
    pub blocks: u64,
    /// Counting each block once.
    pub bytes: u64,
    pub largest_replica_bytes: u64,
    pub makeup: Vec<BlockClass>,
}

impl DataSet {
    pub fn name(&self) -> &str {
        self.path.as_deref().unwrap_or("data in use")
    }
}

/// How much of a path that is read on a label has a replica in that label's partition.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Coverage {
    pub path: String,
    pub label: String,
    pub exists: bool,
    pub blocks: u64,
    pub bytes: u64,
    pub blocks_outside: u64,
    pub bytes_outside: u64,
    /// A group is read from many nodes wherever its task runs, so these are counted apart and not moved.
    pub erasure_coded_bytes: u64,
    /// The partition's nodes in service, each with the bytes of this path that it holds.
    #[serde(skip)]
    pub held: Vec<(NodeId, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scan {
    pub sets: Vec<DataSet>,
    pub coverage: Vec<Coverage>,
    pub marks: Arc<Marks>,
    pub notes: Vec<String>,
    used: FxHashMap<(NodeId, StorageType), Vec<u64>>,
}

impl Scan {
    /// The bytes of each set on this storage. Sets past the end have none there.
    pub fn used(&self, node: NodeId, storage: StorageType) -> &[u64] {
        self.used.get(&(node, storage)).map_or(&[], Vec::as_slice)
    }

    /// Counts a move that has started, or with `undo` takes back one that failed.
    pub fn count(&mut self, order: &Move, undo: bool) {
        let Some(set) = self.marks.set_of(order.block) else { return };
        let bytes = order.stored_bytes() as i64 * if undo { -1 } else { 1 };
        self.add(set, order.source, order.storage, -bytes);
        self.add(set, order.target, order.storage, bytes);
    }

    fn add(&mut self, set: u16, node: NodeId, storage: StorageType, bytes: i64) {
        let (set, used) = (usize::from(set), self.used.entry((node, storage)).or_default());
        used.resize(used.len().max(set + 1), 0);
        used[set] = used[set].saturating_add_signed(bytes);
    }
}

/// Whether `path` is `folder`, or lies inside it.
pub fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Leaves out each path that lies inside another, so that no file is met twice.
pub fn outermost<'a>(paths: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut paths: Vec<&String> = paths.into_iter().collect();
    paths.sort_unstable_by(|a, b| a.trim_end_matches('/').split('/').cmp(b.trim_end_matches('/').split('/')));
    paths.dedup_by(|later, earlier| is_under(later, earlier));
    paths.into_iter().cloned().collect()
}

/// The path itself, then each folder above it, ending with `/`.
fn with_ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        path.rfind('/').filter(|_| path.len() > 1).map(|slash| &path[..slash.max(1)])
    })
}
