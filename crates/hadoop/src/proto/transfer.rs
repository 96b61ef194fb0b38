//! The data transfer protocol.

use prost::Message;

use super::{Datanode, PoolBlock};

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct Token {
    #[prost(bytes, required, tag = "1")]
    pub identifier: Vec<u8>,
    #[prost(bytes, required, tag = "2")]
    pub password: Vec<u8>,
    #[prost(string, required, tag = "3")]
    pub kind: String,
    #[prost(string, required, tag = "4")]
    pub service: String,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct OperationHeader {
    #[prost(message, required, tag = "1")]
    pub block: PoolBlock,
    #[prost(message, required, tag = "2")]
    pub token: Token,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ReplaceBlock {
    #[prost(message, required, tag = "1")]
    pub header: OperationHeader,
    #[prost(string, required, tag = "2")]
    pub source_uuid: String,
    #[prost(message, required, tag = "3")]
    pub proxy: Datanode,
    #[prost(int32, required, tag = "4")]
    pub storage_type: i32,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ClientHeader {
    #[prost(message, required, tag = "1")]
    pub header: OperationHeader,
    #[prost(string, required, tag = "2")]
    pub client: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Caching {
    #[prost(bool, optional, tag = "1")]
    pub drop_behind: Option<bool>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct ReadBlock {
    #[prost(message, required, tag = "1")]
    pub header: ClientHeader,
    #[prost(uint64, required, tag = "2")]
    pub offset: u64,
    #[prost(uint64, required, tag = "3")]
    pub bytes: u64,
    #[prost(message, required, tag = "5")]
    pub caching: Caching,
}

/// Also what a reader answers at the end of a block.
#[derive(Clone, PartialEq, Message)]
pub struct OperationReply {
    #[prost(int32, optional, tag = "1")]
    pub status: Option<i32>,
    #[prost(string, optional, tag = "5")]
    pub message: Option<String>,
}

/// The keys are named from the DataNode's side.
#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct CipherOption {
    #[prost(int32, required, tag = "1")]
    pub suite: i32,
    #[prost(bytes, optional, tag = "2")]
    pub in_key: Option<Vec<u8>>,
    #[prost(bytes, optional, tag = "3")]
    pub in_iv: Option<Vec<u8>>,
    #[prost(bytes, optional, tag = "4")]
    pub out_key: Option<Vec<u8>>,
    #[prost(bytes, optional, tag = "5")]
    pub out_iv: Option<Vec<u8>>,
}

#[derive(Clone, PartialEq, Message)]
#[prost(skip_debug)]
pub struct SaslMessage {
    #[prost(int32, required, tag = "1")]
    pub status: i32,
    #[prost(bytes, optional, tag = "2")]
    pub payload: Option<Vec<u8>>,
    #[prost(string, optional, tag = "3")]
    pub message: Option<String>,
    #[prost(message, repeated, tag = "4")]
    pub ciphers: Vec<CipherOption>,
}
