//! The calls about files.

use super::NameService;
use crate::proto::{
    Append, Create, Delete, DirectoryPage, FileStatus, Fsync, GetListing, MakeFolder, Permission,
    ServerDefaults, SetTimes, Wrapped,
};
use crate::rpc::CallError;
use crate::rpc::Protocol::Client;

impl NameService {
    pub async fn status(&self, path: &str) -> Result<Option<FileStatus>, CallError> {
        Ok(self.call::<Wrapped<_>>(Client, "getFileInfo", &path.to_owned()).await?.0)
    }

    /// The entries that follow `start_after`, with their blocks; `None` if `path` is missing.
    pub async fn list(&self, path: &str, start_after: Vec<u8>) -> Result<Option<DirectoryPage>, CallError> {
        let request = GetListing { path: path.into(), start_after, with_locations: true };
        match self.call(Client, "getListing", &request).await {
            Ok(Wrapped(page)) => Ok(page),
            Err(error) if error.is("FileNotFoundException") || error.says("is not a directory") => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Makes an empty, replicated file that stays open under `client`'s lease. Never overwrites.
    pub async fn create(
        &self,
        path: &str,
        client: &str,
        defaults: &ServerDefaults,
    ) -> Result<Option<FileStatus>, CallError> {
        const CREATE: u32 = 0x01;
        const REPLICATED: u32 = 0x80;
        const ENCRYPTION_ZONES: i32 = 2;
        let request = Create {
            path: path.into(),
            permission: Permission { mode: 0o644 },
            client: client.into(),
            flags: CREATE | REPLICATED,
            create_parents: true,
            replication: defaults.replication,
            block_size: defaults.block_size,
            crypto_versions: vec![ENCRYPTION_ZONES],
        };
        Ok(self.call::<Wrapped<_>>(Client, "create", &request).await?.0)
    }

    pub async fn make_folder(&self, path: &str) -> Result<(), CallError> {
        let request =
            MakeFolder { path: path.into(), permission: Permission { mode: 0o755 }, create_parents: true };
        self.call(Client, "mkdirs", &request).await
    }

    /// Opens a closed file under `client`'s lease.
    pub async fn reopen(&self, path: &str, client: &str) -> Result<(), CallError> {
        self.call(Client, "append", &Append { path: path.into(), client: client.into() }).await
    }

    /// Succeeds even if `client` no longer holds any file.
    pub async fn renew_lease(&self, client: &str) -> Result<(), CallError> {
        self.call(Client, "renewLease", &client.to_owned()).await
    }

    /// Fails unless the file is open under `client`'s lease.
    pub async fn check_lease(&self, path: &str, client: &str, file_id: u64) -> Result<(), CallError> {
        self.call(Client, "fsync", &Fsync { path: path.into(), client: client.into(), file_id }).await
    }

    pub async fn touch(&self, path: &str) -> Result<(), CallError> {
        const UNCHANGED: u64 = u64::MAX;
        let modified = jiff::Timestamp::now().as_millisecond().unsigned_abs();
        self.call(Client, "setTimes", &SetTimes { path: path.into(), modified, accessed: UNCHANGED }).await
    }

    /// Is never sent twice, since by then the path may name someone else's file.
    pub async fn delete(&self, path: &str) -> Result<(), CallError> {
        self.call_once(Client, "delete", &Delete { path: path.into(), recursive: false }).await
    }
}
