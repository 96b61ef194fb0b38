//! Named texts kept in the NameNode's own metadata, so that they need no DataNode.
//!
//! `/system/evenkeel/NAME/NUMBER-ID-BYTES/PART` holds one generation of a text, cut into extended
//! attributes that only a superuser can set. A writer fills a draft and renames it, so readers see
//! whole generations only, and take the highest. The NameNode's plugin reads the same layout.

use std::fmt;

use evenkeel_mover::{ClusterError, ErrorKind};
use futures_util::future::try_join_all;

use super::session::Session;
use crate::namenode::NameService;
use crate::proto::{Attribute, Attributes, Delete, FileStatus, MakeFolder, Permission, Rename, SetAttribute};
use crate::rpc::CallError;
use crate::rpc::Protocol::Client;

pub(super) const RECORD_FOLDER: &str = "/system/evenkeel";
const MAX_RECORD_BYTES: usize = 32 << 20;
/// By default a NameNode allows 16,384 bytes for an attribute with its name, and 32 on a folder.
const CHUNK_BYTES: usize = 16_000;
const CHUNKS_IN_PART: usize = 16;
const CHUNK_PREFIX: &str = "evenkeel.";
const TRUSTED: i32 = 1;
const DRAFT_PREFIX: &str = "draft-";
/// A draft that has not grown for this long has lost its writer.
const ABANDONED_MILLIS: u64 = 10 * 60 * 1000;
/// A reader starts again each time that a writer replaces what it is reading.
const READ_TRIES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Generation {
    number: u64,
    /// Random, so that two writers never share a name.
    id: u32,
    bytes: usize,
}

impl Generation {
    fn of(entry: &FileStatus) -> Option<Self> {
        let name = str::from_utf8(&entry.name).ok()?;
        let (number, rest) = name.split_once('-')?;
        let (id, bytes) = rest.split_once('-')?;
        Some(Self { number: number.parse().ok()?, id: id.parse().ok()?, bytes: bytes.parse().ok()? })
    }

    fn newest(entries: &[FileStatus]) -> Option<Self> {
        entries.iter().filter_map(Self::of).max()
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.number, self.id, self.bytes)
    }
}

/// One record in one pool.
struct Record<'a> {
    service: &'a NameService,
    folder: &'a str,
}

impl Record<'_> {
    async fn entries(&self) -> Result<Vec<FileStatus>, CallError> {
        let mut entries: Vec<FileStatus> = Vec::new();
        loop {
            let after = entries.last().map(|last| last.name.clone()).unwrap_or_default();
            let page = self.service.list(self.folder, after).await?.unwrap_or_default();
            let is_last = page.remaining == 0 || page.entries.is_empty();
            entries.extend(page.entries);
            if is_last {
                return Ok(entries);
            }
        }
    }

    async fn read(&self) -> Result<Option<String>, CallError> {
        let mut tried = None;
        for _ in 0..READ_TRIES {
            let Some(newest) = Generation::newest(&self.entries().await?) else { return Ok(None) };
            if tried.replace(newest) == Some(newest) {
                return Err(self.failure(
                    "is damaged, or hidden from this user. Run as an HDFS superuser; if it still fails, \
                     delete that folder",
                ));
            }
            if let Some(text) = self.read_generation(newest).await? {
                return Ok(Some(text));
            }
        }
        Err(self.failure("keeps changing while it is read. Try again"))
    }

    /// `None` if any of it is missing.
    async fn read_generation(&self, generation: Generation) -> Result<Option<String>, CallError> {
        let mut bytes = Vec::new();
        let mut part = 0;
        while bytes.len() < generation.bytes.min(MAX_RECORD_BYTES) {
            let path = format!("{}/{generation}/{part}", self.folder);
            let mut chunks = match self.service.call(Client, "getXAttrs", &path).await {
                Ok(Attributes { attributes }) => attributes,
                Err(error) if error.is("FileNotFoundException") => return Ok(None),
                Err(error) => return Err(error),
            };
            chunks.retain(|chunk| chunk.namespace == TRUSTED && chunk.name.starts_with(CHUNK_PREFIX));
            if chunks.is_empty() {
                return Ok(None);
            }
            chunks.sort_by(|a, b| a.name.cmp(&b.name));
            bytes.extend(chunks.into_iter().flat_map(|chunk| chunk.value));
            part += 1;
        }
        Ok(String::from_utf8(bytes).ok().filter(|text| text.len() == generation.bytes))
    }

    async fn write(&self, text: &str) -> Result<(), CallError> {
        let draft = format!("{}/{DRAFT_PREFIX}{}", self.folder, rand::random::<u64>());
        let written = async {
            self.fill(&draft, text).await?;
            self.commit(&draft, text.len()).await
        };
        match written.await {
            // The text is in place, and the next writer clears whatever this one cannot.
            Ok(outdated) => {
                for name in outdated {
                    self.delete(format!("{}/{name}", self.folder)).await.ok();
                }
                Ok(())
            }
            Err(error) => {
                if !error.may_fail_over() {
                    self.delete(draft).await.ok();
                }
                Err(error)
            }
        }
    }

    async fn fill(&self, draft: &str, text: &str) -> Result<(), CallError> {
        const CREATE_OR_REPLACE: u32 = 0x03;
        self.service.make_folder(draft).await?;
        for (part, bytes) in text.as_bytes().chunks(CHUNK_BYTES * CHUNKS_IN_PART).enumerate() {
            let path = format!("{draft}/{part}");
            // A draft that someone deleted must not come back without its first parts.
            let folder = MakeFolder {
                path: path.clone(),
                permission: Permission { mode: 0o755 },
                create_parents: false,
            };
            self.service.call::<()>(Client, "mkdirs", &folder).await?;
            let requests: Vec<_> = (bytes.chunks(CHUNK_BYTES).enumerate())
                .map(|(index, chunk)| SetAttribute {
                    path: path.clone(),
                    attribute: Attribute {
                        namespace: TRUSTED,
                        name: format!("{CHUNK_PREFIX}{index:02}"),
                        value: chunk.to_vec(),
                    },
                    flags: CREATE_OR_REPLACE,
                })
                .collect();
            try_join_all(requests.iter().map(|request| self.service.call::<()>(Client, "setXAttr", request)))
                .await?;
        }
        Ok(())
    }

    /// Makes the draft the newest generation, and names the entries that it outdates.
    async fn commit(&self, draft: &str, bytes: usize) -> Result<Vec<String>, CallError> {
        let entries = self.entries().await?;
        let number = Generation::newest(&entries).map_or(1, |newest| newest.number.saturating_add(1));
        let generation = Generation { number, id: rand::random(), bytes };
        let rename = Rename { from: draft.to_owned(), to: format!("{}/{generation}", self.folder) };
        // A rename that is sent again after a failover finds its work done, and says no.
        if !self.service.call::<bool>(Client, "rename", &rename).await?
            && self.service.status(&rename.to).await?.is_none()
        {
            return Err(self.failure("was removed while it was written. Try again"));
        }
        // By the NameNode's clock, since our draft is among them.
        let now = entries.iter().map(|entry| entry.modified).max().unwrap_or(0);
        let is_outdated = |entry: &&FileStatus| {
            Generation::of(entry).is_some()
                || entry.name.starts_with(DRAFT_PREFIX.as_bytes()) && now - entry.modified > ABANDONED_MILLIS
        };
        Ok(entries
            .iter()
            .filter(is_outdated)
            .map(|it| String::from_utf8_lossy(&it.name).into_owned())
            .collect())
    }

    async fn delete(&self, path: String) -> Result<(), CallError> {
        self.service.call(Client, "delete", &Delete { path, recursive: true }).await
    }

    fn failure(&self, what: &str) -> CallError {
        let message = format!("{} in {} {what}.", self.folder, self.service.uri);
        CallError::Explained(ClusterError::new(ErrorKind::Other, message))
    }

    fn explain(&self, error: CallError) -> ClusterError {
        let remedy = if error.says("XAttrs has been disabled") {
            "Set dfs.namenode.xattrs.enabled to true"
        } else if error.says("XAttr is too big") {
            "Set dfs.namenode.fs-limits.max-xattr-size to 16384 or more"
        } else if error.says("Cannot add additional XAttr") {
            "Set dfs.namenode.fs-limits.max-xattrs-per-inode to 16 or more"
        } else {
            return self.service.explain(error);
        };
        let message = format!(
            "{} refuses the extended attributes that hold {}. {remedy}.",
            self.service.uri, self.folder
        );
        ClusterError::new(ErrorKind::Configuration, message)
    }
}

/// Without digits, no name meets a record of the DataNodes' limit.
fn folder_of(name: &str) -> Result<String, ClusterError> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') {
        let message = format!("{name:?} cannot name a record. Use lower-case letters and dashes.");
        return Err(ClusterError::new(ErrorKind::Other, message));
    }
    Ok(format!("{RECORD_FOLDER}/{name}"))
}

impl Session {
    /// From the first pool that has it, which is also the first to be written.
    pub async fn record(&self, name: &str) -> Result<Option<String>, ClusterError> {
        let folder = &folder_of(name)?;
        for pool in &self.pools {
            let record = Record { service: &pool.service, folder };
            if let Some(text) = record.read().await.map_err(|error| record.explain(error))? {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    pub async fn set_record(&self, name: &str, text: Option<&str>) -> Result<(), ClusterError> {
        let folder = &folder_of(name)?;
        if text.is_some_and(|text| text.len() > MAX_RECORD_BYTES) {
            let message =
                format!("{folder} would hold over {} MiB. Keep less in it.", MAX_RECORD_BYTES >> 20);
            return Err(ClusterError::new(ErrorKind::Other, message));
        }
        for pool in &self.pools {
            let record = Record { service: &pool.service, folder };
            let outcome = match text {
                Some(text) => record.write(text).await,
                None => record.delete(folder.clone()).await,
            };
            outcome.map_err(|error| record.explain(error))?;
        }
        Ok(())
    }
}
