//! One spelling for each `host:port`.

use std::fmt;

pub const DEFAULT_RPC_PORT: u16 = 8020;

/// A host or a nameservice, as an address or an `hdfs://` URI names it.
#[derive(Clone)]
pub(super) struct Authority {
    /// An IPv6 address keeps its brackets.
    pub host: String,
    pub port: Option<u16>,
}

impl Authority {
    pub fn parse(text: &str) -> Option<Self> {
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        let authority = rest.split('/').next()?;
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !authority.ends_with(']') => (host, Some(port.parse().ok()?)),
            _ => (authority, None),
        };
        let sound = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
            None => !host.is_empty() && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)),
        };
        sound.then(|| Self { host: host.to_owned(), port })
    }

    /// A daemon that listens on every interface is reached at `host`.
    pub fn reached_at(self, host: &str) -> Self {
        if self.is_everywhere() { Self { host: host.to_owned(), ..self } } else { self }
    }

    pub fn is_everywhere(&self) -> bool {
        matches!(self.host.as_str(), "0.0.0.0" | "[::]")
    }

    pub fn or_port(self, port: u16) -> Self {
        Self { port: self.port.or(Some(port)), ..self }
    }
}

impl fmt::Display for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host.to_lowercase(), self.port.unwrap_or(DEFAULT_RPC_PORT))
    }
}

/// Hadoop takes an address without a scheme for HDFS.
pub(super) fn is_hdfs(uri: &str) -> bool {
    match uri.split_once(":/") {
        Some((scheme, _)) => scheme.eq_ignore_ascii_case("hdfs"),
        None => uri != "local" && !uri.starts_with('/'),
    }
}
