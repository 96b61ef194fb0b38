//! Every file under a path, in order of name, holding a few pages of entries for each level of depth.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use evenkeel_core::{Block, BlockKey, File, PoolId};
use evenkeel_mover::{ClusterError, ErrorKind, rest_after_listing};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::blocks::{replicas, stripe};
use super::directory::Directory;
use super::session::Session;
use crate::proto::{DirectoryPage, FileStatus, LocatedBlock};

const DIRECTORY: i32 = 1;
const FILE: i32 = 2;
/// Folders that are listed before their turn, so that small ones do not each cost a round trip.
const FOLDERS_AHEAD: usize = 4;

/// A page on its way, with the time that it took. There is none of a path that is gone.
type Asked = JoinHandle<(Result<Option<DirectoryPage>, ClusterError>, Duration)>;

struct Level {
    path: String,
    entries: std::vec::IntoIter<FileStatus>,
    /// The folders of this page that have not been asked for, and before them those that have.
    folders: VecDeque<String>,
    ahead: VecDeque<Asked>,
    /// The name that the next page follows, if there is another.
    resume_after: Option<Vec<u8>>,
    next_page: Option<Asked>,
}

pub struct Walk<'a> {
    pub session: &'a Arc<Session>,
    pub tasks: &'a Handle,
    pub pool: PoolId,
}

impl Walk<'_> {
    pub fn run(
        &self,
        root: &str,
        after: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError> {
        let mut levels = self.start(root, after)?;
        while let Some(level) = levels.last_mut() {
            let Some(entry) = level.entries.next() else {
                let Some(Level { path, resume_after, next_page, .. }) = levels.pop() else { break };
                if let Some(asked) = next_page.or(resume_after.map(|after| self.ask(&path, after))) {
                    self.descend(&mut levels, path, asked)?;
                }
                continue;
            };
            let path = child(&level.path, &entry.name);
            if is_folder(&entry) {
                let asked = level.ahead.pop_front().unwrap_or_else(|| {
                    level.folders.pop_front();
                    self.ask(&path, Vec::new())
                });
                self.descend(&mut levels, path, asked)?;
            } else if entry.kind == FILE {
                let file = file(&self.session.directory.read(), self.pool, path, entry);
                if visit(file).is_break() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// The levels from `root` down to the file `after`, each with the entries that follow.
    fn start(&self, root: &str, after: &str) -> Result<Vec<Level>, ClusterError> {
        let uri = &self.session.pool(self.pool)?.service.uri;
        let not_found =
            |remedy| ClusterError::new(ErrorKind::NotFound, format!("{root:?} is not in {uri}. {remedy}"));
        let parts: Vec<&str> = root.split('/').filter(|part| !part.is_empty()).collect();
        if !root.starts_with('/')
            || parts.iter().any(|&part| part == "." || part == ".." || part.contains(':'))
        {
            return Err(not_found("Give a plain path that starts with /."));
        }
        let (mut path, mut levels) = (format!("/{}", parts.join("/")), Vec::new());
        if after.is_empty() {
            self.descend(&mut levels, path.clone(), self.ask(&path, Vec::new()))?;
            if levels.is_empty() {
                return Err(not_found("Check the path with `hdfs dfs -ls`."));
            }
        }
        for name in after.split('/').filter(|part| !part.is_empty()).skip(parts.len()) {
            self.descend(&mut levels, path.clone(), self.ask(&path, name.into()))?;
            path = child(&path, name.as_bytes());
        }
        Ok(levels)
    }

    fn ask(&self, path: &str, after: Vec<u8>) -> Asked {
        let (session, pool, path) = (self.session.clone(), self.pool, path.to_owned());
        self.tasks.spawn(async move {
            let asked_at = Instant::now();
            let page = async {
                let service = &session.pool(pool)?.service;
                service.list(&path, after).await.map_err(|error| service.explain(error))
            };
            (page.await, asked_at.elapsed())
        })
    }

    /// Waits for a page and puts it on top. Unless the NameNode is busy, it asks for what comes next.
    fn descend(&self, levels: &mut Vec<Level>, path: String, asked: Asked) -> Result<(), ClusterError> {
        let (page, latency) = (self.tasks.block_on(asked)).map_err(|error| {
            ClusterError::new(ErrorKind::Other, format!("Listing {path:?} failed: {error}."))
        })?;
        let Some(page) = page? else { return Ok(()) };
        levels.push(Level {
            folders: page
                .entries
                .iter()
                .filter(|it| is_folder(it))
                .map(|it| child(&path, &it.name))
                .collect(),
            ahead: VecDeque::new(),
            resume_after: page.entries.last().filter(|_| page.remaining > 0).map(|last| last.name.clone()),
            next_page: None,
            entries: page.entries.into_iter(),
            path,
        });
        match rest_after_listing(latency, None) {
            Some(rest) => std::thread::sleep(rest),
            None => levels.iter_mut().rev().take(2).for_each(|level| self.ask_ahead(level)),
        }
        Ok(())
    }

    fn ask_ahead(&self, level: &mut Level) {
        while level.ahead.len() < FOLDERS_AHEAD
            && let Some(folder) = level.folders.pop_front()
        {
            level.ahead.push_back(self.ask(&folder, Vec::new()));
        }
        if let Some(after) = level.resume_after.take_if(|_| level.folders.is_empty()) {
            level.next_page = Some(self.ask(&level.path, after));
        }
    }
}

fn is_folder(entry: &FileStatus) -> bool {
    entry.kind == DIRECTORY && !entry.name.is_empty()
}

/// Listing a file gives one entry without a name.
fn child(path: &str, name: &[u8]) -> String {
    match String::from_utf8_lossy(name) {
        name if name.is_empty() => path.to_owned(),
        name => format!("{}/{name}", path.trim_end_matches('/')),
    }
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
    File {
        path,
        replication,
        touched: Some(status.modified.max(status.accessed)),
        blocks: complete.filter_map(block).collect(),
        growing: growing.map(|id| BlockKey { pool, id }),
    }
}
