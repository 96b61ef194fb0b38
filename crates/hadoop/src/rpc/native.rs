//! The only module that names hadoop-native's types.

use std::collections::HashMap;
use std::sync::Arc;

use hadoop_native::HadoopError;
use hadoop_native::config::Configuration;
use hadoop_native::rpc::{RpcConnection, RpcConnectionSettings};
use hadoop_native::security::gssapi::SpnegoSession;
use hadoop_native::security::sasl::SaslSession;
use hadoop_native::security::{ClientAuth, DigestSaslSession, KerberosCredentials, KerberosServerPrincipal};
use prost::Message;

use super::CallError;
use crate::text::one_line;

/// Who a server must prove to be.
#[derive(Clone)]
pub enum ServerPrincipal {
    /// May hold `_HOST`.
    Named(String),
    Pattern(String),
}

/// Opens connections as one user, whose tickets they share.
#[derive(Clone)]
pub struct Connector {
    settings: Arc<Configuration>,
    auth: Arc<ClientAuth>,
}

impl Connector {
    pub fn new(
        mut settings: HashMap<String, String>,
        principal: Option<String>,
        keytab: Option<String>,
    ) -> Result<Self, CallError> {
        // Callers set their own deadlines.
        settings.insert("ipc.client.rpc-timeout.ms".into(), "0".into());
        // Without a folder it would read the site files again, by its own rules.
        let settings = Configuration::new(Some("/dev/null".into()), Some(settings))?;
        let credentials = KerberosCredentials::new(principal, keytab, None)?.unwrap_or_default();
        Ok(Self { settings: Arc::new(settings), auth: ClientAuth::new(credentials) })
    }

    pub async fn connect(
        &self,
        address: &str,
        protocol: &str,
        server: ServerPrincipal,
    ) -> Result<Connection, CallError> {
        let settings = RpcConnectionSettings {
            protocol,
            token_kind: "",
            token_service: "",
            effective_user: None,
            auth: Some(self.auth.clone()),
            token_service_aliases: &[],
            token: None,
            server_principal: Some(match server {
                ServerPrincipal::Named(name) => KerberosServerPrincipal::Configured(name),
                ServerPrincipal::Pattern(glob) => KerberosServerPrincipal::Pattern(glob),
            }),
        };
        let runtime = tokio::runtime::Handle::current();
        Ok(Connection(RpcConnection::connect(address, settings, None, &self.settings, &runtime).await?))
    }

    /// A token for HTTP's `Negotiate`. Blocks on the KDC.
    pub fn spnego_token(&self, host: &str) -> Result<Vec<u8>, CallError> {
        Ok(SpnegoSession::with_auth("HTTP", host, Some(self.auth.clone()))?.step(None)?)
    }
}

pub struct Connection(RpcConnection<()>);

impl Connection {
    pub fn is_alive(&self) -> bool {
        self.0.is_alive()
    }

    pub async fn call<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<R, CallError> {
        let call = self.0.call(method, &request.encode_length_delimited_to_vec());
        let reply = call.await.map_err(|error| error.into_error())?;
        Ok(R::decode_length_delimited(reply).map_err(HadoopError::from)?)
    }
}

/// The client's side of DIGEST-MD5 with a DataNode. It takes the strongest protection offered.
pub struct Digest(DigestSaslSession);

impl Digest {
    pub fn new(user: String, password: String) -> Self {
        Self(DigestSaslSession::new("hdfs".into(), "0".into(), user, password))
    }

    pub fn step(&mut self, challenge: &[u8]) -> Result<Vec<u8>, CallError> {
        Ok(self.0.step(Some(challenge))?.0)
    }

    /// Known once the exchange is complete.
    pub fn signs(&self) -> bool {
        self.0.has_security_layer()
    }

    /// Known after the first step.
    pub fn encrypts(&self) -> bool {
        self.0.supports_encryption()
    }

    pub fn wrap(&mut self, plain: &[u8]) -> Result<Vec<u8>, CallError> {
        Ok(self.0.encode(plain)?)
    }

    pub fn unwrap(&mut self, wrapped: &[u8]) -> Result<Vec<u8>, CallError> {
        Ok(self.0.decode(wrapped)?)
    }
}

impl From<HadoopError> for CallError {
    fn from(error: HadoopError) -> Self {
        match error {
            HadoopError::IOError(error) => error.into(),
            HadoopError::InvalidRPCResponse(_) => Self::Transport("its reply is not Hadoop's RPC".into()),
            HadoopError::RPCError(class, text) | HadoopError::FatalRPCError(class, text) => Self::Remote {
                class: class.rsplit(['.', '$']).next().map(one_line).unwrap_or_default(),
                message: one_line(&text),
            },
            HadoopError::NoSASLMechanism => Self::NoCredentials,
            HadoopError::GSSAPIError(_, _, text)
            | HadoopError::SASLError(text)
            | HadoopError::OperationFailed(text) => Self::Security(one_line(&text)),
            other => Self::Security(one_line(&other.to_string())),
        }
    }
}
