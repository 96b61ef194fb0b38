//! Talking to DataNodes. No connection outlives its request.

mod channel;
mod read;
mod replace;
pub mod reply;
mod security;
mod token;

use std::sync::Arc;
use std::time::Duration;

use evenkeel_mover::ClusterError;
use prost::Message;

pub use read::{Meter, StoredReplica};
pub use replace::Parties;
pub use security::TransferSecurity;
pub use token::{ALGORITHM_KEY, Algorithm, Signer};

use crate::config::Configuration;
use crate::http::{Http, HttpError, Site};
use crate::proto::{DatanodeId, TriggerBlockReport};
use crate::rpc::{CallError, Endpoint, Login, Protocol};
use crate::text::host_and_port;

pub const CALL_TIMEOUT: Duration = Duration::from_secs(10);

pub struct DataNodes {
    login: Arc<Login>,
    by_host_name: bool,
}

impl DataNodes {
    pub fn new(configuration: &Configuration, login: Arc<Login>) -> Result<Self, ClusterError> {
        Ok(Self {
            login,
            by_host_name: configuration.get_bool("dfs.client.use.datanode.hostname")? == Some(true),
        })
    }

    fn address(&self, node: &DatanodeId, port: u32) -> String {
        host_and_port(if self.by_host_name { &node.host } else { &node.address }, port)
    }

    pub fn site(&self, http: &Http, node: &DatanodeId) -> Result<Site, HttpError> {
        let plain = (node.http_port != 0).then(|| self.address(node, node.http_port));
        // Certificates name hosts, not addresses.
        let secure = (node.https_port() != 0).then(|| host_and_port(&node.host, node.https_port()));
        http.site(&node.host, plain, secure)
    }

    async fn call<R: Message + Default>(
        &self,
        node: &DatanodeId,
        method: &str,
        request: &impl Message,
    ) -> Result<R, CallError> {
        let endpoint =
            Endpoint::new(self.login.clone(), self.address(node, node.ipc_port), Protocol::Datanode);
        endpoint.call(method, request, CALL_TIMEOUT).await
    }

    pub async fn balance_limit(&self, node: &DatanodeId) -> Result<u64, CallError> {
        self.call(node, "getBalancerBandwidth", &()).await
    }

    pub async fn request_block_report(&self, node: &DatanodeId) -> Result<(), CallError> {
        self.call(node, "triggerBlockReport", &TriggerBlockReport { incremental: false }).await
    }
}
