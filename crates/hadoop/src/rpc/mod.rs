//! Hadoop's RPC: logging in, and calling one daemon.

mod error;
mod kerberos;
mod login;
mod native;

use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use tokio::sync::Mutex;

pub use error::CallError;
pub use login::{Login, local_host};
use native::Connection;
pub use native::Digest;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// A NameNode's calls for any client.
    Client,
    /// A NameNode's calls for balancers.
    Namenode,
    /// A DataNode's calls for administrators.
    Datanode,
}

impl Protocol {
    fn name(self) -> &'static str {
        match self {
            Self::Client => "org.apache.hadoop.hdfs.protocol.ClientProtocol",
            Self::Namenode => "org.apache.hadoop.hdfs.server.protocol.NamenodeProtocol",
            Self::Datanode => "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol",
        }
    }
}

/// One protocol of one daemon. It connects when first called, and again after the connection fails.
pub struct Endpoint {
    login: Arc<Login>,
    address: String,
    protocol: Protocol,
    connection: Mutex<Option<Arc<Connection>>>,
}

impl Endpoint {
    pub fn new(login: Arc<Login>, address: String, protocol: Protocol) -> Self {
        Self { login, address, protocol, connection: Mutex::new(None) }
    }

    pub async fn call<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        timeout: Duration,
    ) -> Result<R, CallError> {
        let call = async { self.connected().await?.call(method, request).await };
        tokio::time::timeout(timeout, call).await.unwrap_or_else(|_| {
            // A frozen peer leaves the connection looking alive. Whoever has the lock is replacing it.
            if let Ok(mut connection) = self.connection.try_lock() {
                *connection = None;
            }
            Err(CallError::Transport(format!("no answer in {} s", timeout.as_secs())))
        })
    }

    async fn connected(&self) -> Result<Arc<Connection>, CallError> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = slot.as_ref().filter(|connection| connection.is_alive()) {
            return Ok(connection.clone());
        }
        // Boxed, so that the many calls that need no new connection stay small.
        let connection = Box::pin(self.login.connect(&self.address, self.protocol)).await?;
        Ok(slot.insert(Arc::new(connection)).clone())
    }
}
