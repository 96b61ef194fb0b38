//! DataNodes and their volumes.

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct DatanodeId {
    #[prost(string, required, tag = "1")]
    pub address: String,
    #[prost(string, required, tag = "2")]
    pub host: String,
    #[prost(string, required, tag = "3")]
    pub uuid: String,
    #[prost(uint32, required, tag = "4")]
    pub transfer_port: u32,
    #[prost(uint32, required, tag = "5")]
    pub http_port: u32,
    #[prost(uint32, required, tag = "6")]
    pub ipc_port: u32,
    #[prost(uint32, optional, tag = "7")]
    pub https_port: Option<u32>,
}

/// Times are milliseconds on the NameNode's clock.
#[derive(Clone, PartialEq, Message)]
pub struct DatanodeInfo {
    #[prost(message, required, tag = "1")]
    pub id: DatanodeId,
    #[prost(uint64, optional, tag = "6")]
    pub last_heartbeat: Option<u64>,
    #[prost(uint32, optional, tag = "7")]
    pub connections: Option<u32>,
    #[prost(string, optional, tag = "8")]
    pub rack: Option<String>,
    #[prost(int32, optional, tag = "10")]
    pub admin_state: Option<i32>,
    #[prost(string, optional, tag = "14")]
    pub upgrade_domain: Option<String>,
    #[prost(uint64, optional, tag = "15")]
    pub last_block_report: Option<u64>,
    #[prost(uint32, optional, tag = "17")]
    pub blocks: Option<u32>,
}

/// A `DatanodeInfo` of which only the identity matters.
#[derive(Clone, PartialEq, Message)]
pub struct Datanode {
    #[prost(message, required, tag = "1")]
    pub id: DatanodeId,
}

#[derive(Clone, PartialEq, Message)]
pub struct Volume {
    #[prost(int32, optional, tag = "2")]
    pub state: Option<i32>,
    #[prost(int32, optional, tag = "3")]
    pub storage_type: Option<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct VolumeReport {
    #[prost(bool, optional, tag = "2")]
    pub failed: Option<bool>,
    #[prost(uint64, optional, tag = "3")]
    pub capacity: Option<u64>,
    #[prost(uint64, optional, tag = "4")]
    pub used: Option<u64>,
    #[prost(uint64, optional, tag = "5")]
    pub remaining: Option<u64>,
    #[prost(uint64, optional, tag = "6")]
    pub pool_used: Option<u64>,
    #[prost(message, optional, tag = "7")]
    pub volume: Option<Volume>,
}

#[derive(Clone, PartialEq, Message)]
pub struct NodeReport {
    #[prost(message, required, tag = "1")]
    pub info: DatanodeInfo,
    #[prost(message, repeated, tag = "2")]
    pub volumes: Vec<VolumeReport>,
}

#[derive(Clone, PartialEq, Message)]
pub struct NodeReports {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<NodeReport>,
}

#[derive(Clone, PartialEq, Message)]
pub struct TriggerBlockReport {
    #[prost(bool, required, tag = "1")]
    pub incremental: bool,
}
