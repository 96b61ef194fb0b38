//! The names under which the lock is held.

use std::fmt;

use crate::rpc::{CallError, local_host};

const PREFIX: &str = "evenkeel_";

/// The random part tells apart two clusters in one process, and containers that share a name.
pub fn our_name() -> String {
    format!("{PREFIX}{}_{}_{:08x}", local_host().replace(' ', "-"), std::process::id(), rand::random::<u32>())
}

pub struct Holder {
    client: String,
    address: String,
}

impl Holder {
    /// The NameNode names the holder only in the text of its refusal.
    pub fn named_in(refusal: &CallError) -> Option<Self> {
        let CallError::Remote { message, .. } = refusal else { return None };
        let (client, address) = message.split_once("currently owned by ")?.1.rsplit_once(" on ")?;
        Some(Self { client: client.into(), address: address.into() })
    }

    fn host_and_process(&self) -> Option<(&str, &str)> {
        self.client.strip_prefix(PREFIX)?.rsplit_once('_')?.0.rsplit_once('_')
    }

    pub fn is_evenkeel(&self) -> bool {
        self.host_and_process().is_some()
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host_and_process() {
            Some((host, process)) => write!(f, "evenkeel (process {process} on {host})"),
            None => write!(f, "{} on {}", self.client, self.address),
        }
    }
}
