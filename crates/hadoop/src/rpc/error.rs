//! Why a call failed, and what the user can do about it.

use evenkeel_mover::{ClusterError, ErrorKind};

use crate::text::one_line;

#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    /// The call may or may not have been carried out.
    #[error("{0}")]
    Transport(String),
    /// A Java exception: its class without the package, and the first line of its text.
    #[error("{message} ({class})")]
    Remote { class: String, message: String },
    #[error("no Kerberos credentials")]
    NoCredentials,
    /// The security library's own words.
    #[error("{0}")]
    Security(String),
    /// Already in words for the user.
    #[error("{0}")]
    Explained(ClusterError),
}

impl From<std::io::Error> for CallError {
    fn from(error: std::io::Error) -> Self {
        Self::Transport(one_line(&error.to_string()))
    }
}

impl CallError {
    pub fn is(&self, exception: &str) -> bool {
        matches!(self, Self::Remote { class, .. } if class == exception)
    }

    pub fn says(&self, phrase: &str) -> bool {
        matches!(self, Self::Remote { message, .. } if message.contains(phrase))
    }

    fn is_safe_mode(&self) -> bool {
        self.is("SafeModeException") || self.is("RetriableException") && self.says("safe mode")
    }

    /// Whether another NameNode, or this one a moment later, may answer.
    pub fn may_fail_over(&self) -> bool {
        matches!(self, Self::Transport(_))
            || self.is("StandbyException")
            || self.is("ObserverRetryOnActiveException")
            || self.is("RetriableException") && !self.is_safe_mode()
    }

    /// In words for the user, when the nameservice at `uri` was called.
    pub fn explain(self, uri: &str) -> ClusterError {
        let (kind, message) = match &self {
            Self::Explained(error) => return error.clone(),
            _ if self.may_fail_over() => (
                ErrorKind::Unreachable,
                format!(
                    "No active NameNode answers for {uri}: {self}. Check the address, and that HDFS is running."
                ),
            ),
            _ if self.is_safe_mode() => (
                ErrorKind::SafeMode,
                format!("{uri} is in safe mode. Wait until `hdfs dfsadmin -safemode get` says it is off."),
            ),
            _ if self.says("uperuser privilege") => (
                ErrorKind::Denied,
                format!(
                    "{uri} allows balancing only to an HDFS superuser, and this user is not one. Run as the \
                     NameNode's user, or as a member of dfs.permissions.superusergroup."
                ),
            ),
            _ if self.says("SIMPLE authentication is not enabled") => (
                ErrorKind::Denied,
                format!(
                    "{uri} requires Kerberos, and our configuration does not turn it on. Point --cluster or \
                     HADOOP_CONF_DIR at the cluster's configuration folder."
                ),
            ),
            _ if self.is("AuthorizationException") => (
                ErrorKind::Denied,
                format!(
                    "{uri} refused this user: {self}. Allow it in hadoop-policy.xml and hadoop.proxyuser.*."
                ),
            ),
            _ if self.is("AccessControlException") => {
                (ErrorKind::Denied, format!("{uri} refused this user: {self}. Run as an HDFS superuser."))
            }
            _ if self.is("RpcNoSuchProtocolException") || self.says("Unknown protocol") => (
                ErrorKind::Configuration,
                format!("{uri} is a Hadoop service, but not a NameNode. Give the NameNode's RPC address."),
            ),
            _ => (ErrorKind::Other, format!("A call to {uri} failed: {self}. See the NameNode's log.")),
        };
        ClusterError::new(kind, message)
    }
}
