//! Blocks, as listed by node and by file.

use prost::Message;

use super::{Datanode, DatanodeId};

#[derive(Clone, PartialEq, Message)]
pub struct GetBlocks {
    #[prost(message, required, tag = "1")]
    pub node: DatanodeId,
    #[prost(uint64, required, tag = "2")]
    pub bytes: u64,
    #[prost(uint64, required, tag = "3")]
    pub min_block_bytes: u64,
    #[prost(uint64, optional, tag = "4")]
    pub hot_millis: Option<u64>,
    #[prost(int32, optional, tag = "5")]
    pub storage_type: Option<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Block {
    #[prost(uint64, required, tag = "1")]
    pub id: u64,
    #[prost(uint64, required, tag = "2")]
    pub generation: u64,
    #[prost(uint64, optional, tag = "3")]
    pub bytes: Option<u64>,
}

/// `node_uuids`, `storage_types` and `indices` run in parallel.
#[derive(Clone, PartialEq, Message)]
pub struct ListedBlock {
    #[prost(message, required, tag = "1")]
    pub block: Block,
    #[prost(string, repeated, tag = "2")]
    pub node_uuids: Vec<String>,
    #[prost(string, repeated, tag = "3")]
    pub volume_ids: Vec<String>,
    #[prost(int32, repeated, tag = "4")]
    pub storage_types: Vec<i32>,
    #[prost(bytes, optional, tag = "5")]
    pub indices: Option<Vec<u8>>,
    #[prost(uint32, optional, tag = "6")]
    pub data_blocks: Option<u32>,
    #[prost(uint32, optional, tag = "7")]
    pub cell_bytes: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ListedBlocks {
    #[prost(message, repeated, tag = "1")]
    pub blocks: Vec<ListedBlock>,
}

#[derive(Clone, PartialEq, Message)]
pub struct PoolBlock {
    #[prost(string, required, tag = "1")]
    pub pool_id: String,
    #[prost(uint64, required, tag = "2")]
    pub id: u64,
    #[prost(uint64, required, tag = "3")]
    pub generation: u64,
    #[prost(uint64, optional, tag = "4")]
    pub bytes: Option<u64>,
}

/// `nodes`, `storage_types` and `indices` run in parallel.
#[derive(Clone, PartialEq, Message)]
pub struct LocatedBlock {
    #[prost(message, required, tag = "1")]
    pub block: PoolBlock,
    #[prost(message, repeated, tag = "3")]
    pub nodes: Vec<Datanode>,
    #[prost(bool, required, tag = "4")]
    pub all_corrupt: bool,
    #[prost(int32, repeated, tag = "7")]
    pub storage_types: Vec<i32>,
    #[prost(bytes, optional, tag = "9")]
    pub indices: Option<Vec<u8>>,
}

#[derive(Clone, PartialEq, Message)]
pub struct LocatedBlocks {
    #[prost(message, repeated, tag = "2")]
    pub blocks: Vec<LocatedBlock>,
    #[prost(message, optional, tag = "4")]
    pub last: Option<LocatedBlock>,
    #[prost(bool, required, tag = "5")]
    pub last_is_complete: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct CodeSchema {
    #[prost(uint32, required, tag = "2")]
    pub data: u32,
    #[prost(uint32, required, tag = "3")]
    pub parity: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct CodePolicy {
    #[prost(message, optional, tag = "2")]
    pub schema: Option<CodeSchema>,
    #[prost(uint32, optional, tag = "3")]
    pub cell_bytes: Option<u32>,
    #[prost(uint32, required, tag = "4")]
    pub id: u32,
    #[prost(int32, optional, tag = "5")]
    pub state: Option<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct CodePolicies {
    #[prost(message, repeated, tag = "1")]
    pub policies: Vec<CodePolicy>,
}
