//! Every file under a path, holding one page of entries for each level of depth.

use std::ops::ControlFlow;

use evenkeel_core::{Block, BlockKey, PoolId};
use evenkeel_mover::{ClusterError, ErrorKind, File};
use tokio::runtime::Handle;

use super::blocks::{replicas, stripe};
use super::directory::Directory;
use super::session::Session;
use crate::proto::{FileStatus, LocatedBlock};

const DIRECTORY: i32 = 1;
const FILE: i32 = 2;

struct Level {
    path: String,
    entries: std::vec::IntoIter<FileStatus>,
    /// The name that the next page follows, if there is another.
    resume_after: Option<Vec<u8>>,
}

pub fn walk(
    session: &Session,
    tasks: &Handle,
    pool: PoolId,
    root: &str,
    visit: &mut dyn FnMut(File) -> ControlFlow<()>,
) -> Result<(), ClusterError> {
    let service = &session.pool(pool)?.service;
    let read = |path: String, after: Vec<u8>| {
        let page = tasks.block_on(service.list(&path, after)).map_err(|error| service.explain(error))?;
        Ok::<_, ClusterError>(page.map(|page| {
            let resume_after =
                page.entries.last().filter(|_| page.remaining > 0).map(|last| last.name.clone());
            Level { path, entries: page.entries.into_iter(), resume_after }
        }))
    };
    let not_found = |remedy| {
        ClusterError::new(ErrorKind::NotFound, format!("{root:?} is not in {}. {remedy}", service.uri))
    };
    let parts: Vec<&str> = root.split('/').filter(|part| !part.is_empty()).collect();
    if !root.starts_with('/') || parts.iter().any(|&part| part == "." || part == ".." || part.contains(':')) {
        return Err(not_found("Give a plain path that starts with /."));
    }
    let top = read(format!("/{}", parts.join("/")), Vec::new())?;
    let mut levels = vec![top.ok_or_else(|| not_found("Check the path with `hdfs dfs -ls`."))?];
    while let Some(mut level) = levels.pop() {
        let Some(entry) = level.entries.next() else {
            if let Some(after) = level.resume_after {
                levels.extend(read(level.path, after)?);
            }
            continue;
        };
        // Listing a file gives one entry without a name.
        let path = match String::from_utf8_lossy(&entry.name) {
            name if name.is_empty() => level.path.clone(),
            name => format!("{}/{name}", level.path.trim_end_matches('/')),
        };
        levels.push(level);
        match entry.kind {
            DIRECTORY if !entry.name.is_empty() => levels.extend(read(path, Vec::new())?),
            FILE => {
                let file = file(&session.directory.read(), pool, path, entry);
                if visit(file).is_break() {
                    break;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn file(directory: &Directory, pool: PoolId, path: String, status: FileStatus) -> File {
    let (coded, stripe) = (status.code.is_some(), status.code.as_ref().and_then(stripe));
    let replication = if coded { 0 } else { status.replication().try_into().unwrap_or(u16::MAX) };
    let locations = status.locations.unwrap_or_default();
    let growing = locations.last.as_ref().filter(|_| !locations.last_is_complete).map(|last| last.block.id);
    let block = |located: &LocatedBlock| {
        let uuids = located.nodes.iter().filter(|_| !located.all_corrupt).map(|node| node.id.uuid.as_str());
        Some(Block {
            key: BlockKey { pool, id: located.block.id },
            generation: located.block.generation,
            bytes: located.block.bytes(),
            stripe: if coded { Some(stripe?) } else { None },
            replicas: replicas(directory, uuids, &located.storage_types, stripe.map(|_| located.indices()))?,
        })
    };
    let complete = locations.blocks.iter().filter(|located| Some(located.block.id) != growing);
    File { path, replication, blocks: complete.filter_map(block).collect() }
}
