//! A NameNode's identity and state.

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct StorageInfo {
    #[prost(string, required, tag = "3")]
    pub cluster_id: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct NamespaceInfo {
    #[prost(string, required, tag = "3")]
    pub pool_id: String,
    #[prost(message, required, tag = "4")]
    pub storage: StorageInfo,
    #[prost(string, required, tag = "5")]
    pub version: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct ServerDefaults {
    #[prost(uint64, required, tag = "1")]
    pub block_size: u64,
    #[prost(uint32, required, tag = "4")]
    pub replication: u32,
    #[prost(bool, optional, tag = "6")]
    pub encrypt_transfer: Option<bool>,
}

#[derive(Clone, PartialEq, Message)]
pub struct FsStats {
    #[prost(uint64, required, tag = "4")]
    pub under_replicated: u64,
    #[prost(uint64, required, tag = "6")]
    pub missing: u64,
    #[prost(uint64, optional, tag = "9")]
    pub pending_deletions: Option<u64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RollingUpgradeStatus {
    #[prost(bool, optional, tag = "2")]
    pub finalized: Option<bool>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RollingUpgrade {
    #[prost(message, required, tag = "1")]
    pub status: RollingUpgradeStatus,
    #[prost(uint64, required, tag = "3")]
    pub finalized_at: u64,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct BlockKey {
    #[prost(uint32, required, tag = "1")]
    pub id: u32,
    #[prost(bytes, optional, tag = "3")]
    pub secret: Option<Vec<u8>>,
}

/// Times are milliseconds.
#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct BlockKeys {
    #[prost(bool, required, tag = "1")]
    pub enabled: bool,
    #[prost(uint64, required, tag = "2")]
    pub update_interval: u64,
    #[prost(uint64, required, tag = "3")]
    pub token_lifetime: u64,
    #[prost(message, required, tag = "4")]
    pub current: BlockKey,
}
