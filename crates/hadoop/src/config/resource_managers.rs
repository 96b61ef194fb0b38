//! Where YARN's ResourceManagers serve their web pages.

use std::str::FromStr;

use super::address::Authority;
use super::{ConfigError, Configuration};

const KEYS: &str = "yarn.resourcemanager";
/// Real clusters have two or three.
const MAX_RESOURCE_MANAGERS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebAddress {
    pub secure: bool,
    /// `host:port`.
    pub address: String,
}

impl WebAddress {
    fn new(secure: bool, authority: Authority) -> Self {
        Self { secure, address: authority.or_port(if secure { 8090 } else { 8088 }).to_string() }
    }
}

/// Reads a URL, or a host that is spoken to in plain HTTP.
impl FromStr for WebAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let scheme = text.split_once("://").map_or("http".into(), |(scheme, _)| scheme.to_lowercase());
        let authority = Authority::parse(text).filter(|_| matches!(scheme.as_str(), "http" | "https"));
        Ok(Self::new(scheme == "https", authority.ok_or("write an address such as http://rm1:8088")?))
    }
}

impl Configuration {
    /// Those whose host a key names. Hadoop's default, which is this machine, is never taken.
    pub fn resource_managers(&self) -> Result<Vec<WebAddress>, ConfigError> {
        let suffixes: Vec<String> = if self.get_bool(&format!("{KEYS}.ha.enabled"))? == Some(true) {
            let key = format!("{KEYS}.ha.rm-ids");
            let ids = self.resolve_list(&key)?;
            if ids.len() > MAX_RESOURCE_MANAGERS {
                return Err(self.invalid(&key, format!("lists over {MAX_RESOURCE_MANAGERS}; check the file")));
            }
            ids.iter().map(|id| format!(".{id}")).collect()
        } else {
            vec![String::new()]
        };
        let secure = match self.resolve("yarn.http.policy")?.map(|policy| policy.to_uppercase()).as_deref() {
            None | Some("HTTP_ONLY") => false,
            Some("HTTPS_ONLY") => true,
            Some(_) => {
                return Err(self.invalid("yarn.http.policy", "is unknown; use HTTP_ONLY or HTTPS_ONLY"));
            }
        };
        suffixes.iter().filter_map(|suffix| self.resource_manager(secure, suffix).transpose()).collect()
    }

    fn resource_manager(&self, secure: bool, suffix: &str) -> Result<Option<WebAddress>, ConfigError> {
        let authority = |name: &str| {
            let key = format!("{KEYS}.{name}{suffix}");
            let parse = |text: String| {
                Authority::parse(&text).ok_or_else(|| self.invalid(&key, "is no address; write host:port"))
            };
            self.resolve(&key)?.map(parse).transpose()
        };
        let web = authority(if secure { "webapp.https.address" } else { "webapp.address" })?;
        let port = web.as_ref().and_then(|web| web.port);
        let mut named = [web, authority("hostname")?, authority("address")?].into_iter().flatten();
        let host = named.find(|authority| !authority.is_everywhere()).map(|authority| authority.host);
        Ok(host.map(|host| WebAddress::new(secure, Authority { host, port })))
    }
}
