//! Files and their leases.

use prost::Message;

use super::{CodePolicy, LocatedBlocks};

#[derive(Clone, PartialEq, Message)]
pub struct FileStatus {
    #[prost(int32, required, tag = "1")]
    pub kind: i32,
    #[prost(bytes, required, tag = "2")]
    pub name: Vec<u8>,
    #[prost(uint64, required, tag = "7")]
    pub modified: u64,
    #[prost(uint64, required, tag = "8")]
    pub accessed: u64,
    #[prost(uint32, optional, tag = "10")]
    pub replication: Option<u32>,
    #[prost(message, optional, tag = "12")]
    pub locations: Option<LocatedBlocks>,
    #[prost(uint64, optional, tag = "13")]
    pub file_id: Option<u64>,
    #[prost(message, optional, tag = "17")]
    pub code: Option<CodePolicy>,
}

#[derive(Clone, PartialEq, Message)]
pub struct GetListing {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(bytes, required, tag = "2")]
    pub start_after: Vec<u8>,
    #[prost(bool, required, tag = "3")]
    pub with_locations: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct DirectoryPage {
    #[prost(message, repeated, tag = "1")]
    pub entries: Vec<FileStatus>,
    #[prost(uint32, required, tag = "2")]
    pub remaining: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Create {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub permission: Permission,
    #[prost(string, required, tag = "3")]
    pub client: String,
    #[prost(uint32, required, tag = "4")]
    pub flags: u32,
    #[prost(bool, required, tag = "5")]
    pub create_parents: bool,
    #[prost(uint32, required, tag = "6")]
    pub replication: u32,
    #[prost(uint64, required, tag = "7")]
    pub block_size: u64,
    #[prost(int32, repeated, tag = "8")]
    pub crypto_versions: Vec<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Permission {
    #[prost(uint32, required, tag = "1")]
    pub mode: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Append {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Fsync {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(string, required, tag = "2")]
    pub client: String,
    #[prost(uint64, required, tag = "4")]
    pub file_id: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct SetTimes {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(uint64, required, tag = "2")]
    pub modified: u64,
    #[prost(uint64, required, tag = "3")]
    pub accessed: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Delete {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(bool, required, tag = "2")]
    pub recursive: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct MakeFolder {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub permission: Permission,
    #[prost(bool, required, tag = "3")]
    pub create_parents: bool,
}
