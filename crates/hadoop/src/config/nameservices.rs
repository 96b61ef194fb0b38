//! The NameNodes that make up the cluster.

use std::collections::BTreeSet;

use evenkeel_core::quantity::quoted;

use super::address::{Authority, is_hdfs};
use super::error::Origin;
use super::{ConfigError, Configuration, DEFAULT_FS};

/// The most nameservices in a cluster, and the most NameNodes in one of them.
pub const MAX_NAMENODES: usize = 1000;

const ALL: &str = "dfs.nameservices";
const INTERNAL: &str = "dfs.internal.nameservices";
const HA_IDS: &str = "dfs.ha.namenodes";
const RPC: &str = "dfs.namenode.rpc-address";
const SERVICE_RPC: &str = "dfs.namenode.servicerpc-address";
const NOT_AN_ADDRESS: &str = "is not an address; write host:port";

/// One namespace, and so one block pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nameservice {
    /// The configured name, or `host:port` where there is none.
    pub name: String,
    /// `hdfs://name` under high availability, otherwise `hdfs://host:port`.
    pub uri: String,
    /// Never empty.
    pub namenodes: Vec<NameNodeAddress>,
}

/// Each address is `host:port`. One that is not configured is `None`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameNodeAddress {
    /// Empty without high availability.
    pub id: String,
    pub rpc: String,
    pub service_rpc: Option<String>,
    pub http: Option<String>,
    pub https: Option<String>,
}

impl NameNodeAddress {
    fn listens_on(&self, address: &str) -> bool {
        self.rpc == address || self.service_rpc.as_deref() == Some(address)
    }
}

impl Nameservice {
    fn single(namenode: NameNodeAddress) -> Self {
        Self {
            name: namenode.rpc.clone(),
            uri: format!("hdfs://{}", namenode.rpc),
            namenodes: vec![namenode],
        }
    }
}

impl Configuration {
    /// The nameservices to balance, each once. No name is looked up, and nothing is contacted.
    pub fn nameservices(&self) -> Result<Vec<Nameservice>, ConfigError> {
        if let Some(uri) = &self.only {
            return self.chosen(uri).map(|only| vec![only]);
        }
        let list_key = if self.names(INTERNAL)?.is_empty() { ALL } else { INTERNAL };
        let names = self.names(list_key)?;
        let mut found = Vec::new();
        for name in &names {
            match self.named(name)? {
                Some(nameservice) => found.push(nameservice),
                // A lone nameservice may keep its address in the plain keys.
                None if names.len() == 1 && self.has_plain_address(name)? => {}
                None => return Err(self.without_namenodes(list_key, name)),
            }
        }
        match self.namenode("", "")? {
            Some(namenode) => found.push(Nameservice::single(namenode)),
            None => found.extend(self.of_default_fs(&names)?),
        }
        if found.is_empty() {
            found = self.mounted()?;
        }
        if found.is_empty() {
            let remedy =
                "set it to hdfs://host:port, set dfs.nameservices, or give --cluster hdfs://host:port";
            return Err(self.invalid(DEFAULT_FS, format!("names no HDFS cluster; {remedy}")));
        }
        Ok(without_repeats(found))
    }

    fn chosen(&self, uri: &str) -> Result<Nameservice, ConfigError> {
        let authority = Authority::parse(uri).filter(|_| is_hdfs(uri)).ok_or_else(|| {
            let remedy = "write hdfs://host:port or hdfs://nameservice";
            ConfigError::new(format!("{} is not an HDFS address; {remedy}", quoted(uri)))
        })?;
        if let Some(nameservice) = self.logical(&authority)? {
            return Ok(nameservice);
        }
        // The configuration adds this NameNode's other ports. Its faults elsewhere do not matter.
        let address = authority.to_string();
        let configured = Self { only: None, ..self.clone() }.nameservices().unwrap_or_default();
        let known = configured.into_iter().flat_map(|n| n.namenodes).find(|n| n.listens_on(&address));
        let bare = || NameNodeAddress {
            id: String::new(),
            rpc: address,
            service_rpc: None,
            http: None,
            https: None,
        };
        Ok(Nameservice::single(known.unwrap_or_else(bare)))
    }

    fn names(&self, key: &str) -> Result<Vec<String>, ConfigError> {
        let mut names = self.resolve_list(key)?;
        if names.len() > MAX_NAMENODES {
            return Err(self.invalid(key, format!("lists over {MAX_NAMENODES} names; shorten it")));
        }
        for name in &mut names {
            name.truncate(name.trim_end_matches('/').len());
        }
        Ok(names)
    }

    fn named(&self, name: &str) -> Result<Option<Nameservice>, ConfigError> {
        let ids_key = format!("{HA_IDS}.{name}");
        let mut namenodes = Vec::new();
        for id in self.names(&ids_key)? {
            let missing = || self.invalid(&ids_key, format!("gives {id} no address; set {RPC}.{name}.{id}"));
            namenodes.push(self.namenode(&format!(".{name}.{id}"), &id)?.ok_or_else(missing)?);
        }
        let name = name.to_owned();
        if namenodes.is_empty() {
            let namenode = self.namenode(&format!(".{name}"), "")?;
            return Ok(namenode.map(|namenode| Nameservice { name, ..Nameservice::single(namenode) }));
        }
        Ok(Some(Nameservice { uri: format!("hdfs://{name}"), name, namenodes }))
    }

    /// The nameservice that a URI names, unless it names a host.
    fn logical(&self, authority: &Authority) -> Result<Option<Nameservice>, ConfigError> {
        match self.named(&authority.host)? {
            None if authority.port.is_none() && self.get_list(ALL).contains(&authority.host) => {
                let plain = self.namenode("", "")?.filter(|_| self.get_list(ALL).len() == 1);
                plain
                    .map(|n| Some(Nameservice::single(n)))
                    .ok_or_else(|| self.without_namenodes(ALL, &authority.host))
            }
            named => Ok(named),
        }
    }

    fn address(&self, key: &str) -> Result<Option<Authority>, ConfigError> {
        let parse = |text: String| Authority::parse(&text).ok_or_else(|| self.invalid(key, NOT_AN_ADDRESS));
        self.resolve(key)?.map(parse).transpose()
    }

    fn default_fs(&self) -> Result<Option<Authority>, ConfigError> {
        let named = |uri: &String| is_hdfs(uri) && !uri.ends_with("///");
        if self.resolve(DEFAULT_FS)?.filter(named).is_some() { self.address(DEFAULT_FS) } else { Ok(None) }
    }

    fn has_plain_address(&self, name: &str) -> Result<bool, ConfigError> {
        let names_a_host = |fs: Authority| fs.host != name && self.addressed_names().is_empty();
        Ok(self.namenode("", "")?.is_some() || self.default_fs()?.is_some_and(names_a_host))
    }

    /// The NameNode whose keys end with `suffix`.
    fn namenode(&self, suffix: &str, id: &str) -> Result<Option<NameNodeAddress>, ConfigError> {
        let rpc = match self.address(&format!("{RPC}{suffix}"))? {
            Some(rpc) if suffix.is_empty() => match self.default_fs() {
                Ok(Some(default_fs)) => Some(rpc.reached_at(&default_fs.host)),
                _ => Some(rpc),
            },
            None if suffix.is_empty() && self.is_set(SERVICE_RPC) => match self.default_fs()? {
                Some(default_fs) if self.logical_name(&default_fs) => return Ok(None),
                default_fs => default_fs,
            },
            rpc => rpc,
        };
        let rpc = match rpc {
            None => self.address(&format!("{SERVICE_RPC}{suffix}"))?,
            rpc => rpc,
        };
        rpc.map(|rpc| self.with_other_ports(&rpc, suffix, id)).transpose()
    }

    fn logical_name(&self, authority: &Authority) -> bool {
        self.addressed_names().contains(authority.host.as_str())
    }

    fn with_other_ports(
        &self,
        rpc: &Authority,
        suffix: &str,
        id: &str,
    ) -> Result<NameNodeAddress, ConfigError> {
        // Web pages only add detail, so a fault in their addresses does not stop a run.
        let web = |key: &str, port| {
            let own = self.address(&format!("{key}{suffix}")).ok().flatten();
            let shared = || Some(Authority { host: rpc.host.clone(), ..self.address(key).ok()?? });
            own.or_else(shared).map(|address| address.reached_at(&rpc.host).or_port(port).to_string())
        };
        let service_rpc = self.address(&format!("{SERVICE_RPC}{suffix}"))?;
        Ok(NameNodeAddress {
            id: id.to_owned(),
            rpc: rpc.to_string(),
            service_rpc: service_rpc.map(|address| address.reached_at(&rpc.host).to_string()),
            http: web("dfs.namenode.http-address", 9870),
            https: web("dfs.namenode.https-address", 9871),
        })
    }

    fn at(&self, authority: &Authority) -> Result<Nameservice, ConfigError> {
        let host = || self.with_other_ports(authority, "", "").map(Nameservice::single);
        self.logical(authority)?.map_or_else(host, Ok)
    }

    fn of_default_fs(&self, ours: &[String]) -> Result<Option<Nameservice>, ConfigError> {
        let Some(authority) = self.default_fs()? else { return Ok(None) };
        // Clients often default to a Router or to another cluster, which the internal list leaves out.
        let foreign = !ours.contains(&authority.host) && self.get_list(ALL).contains(&authority.host);
        let asked_for = self.setting(DEFAULT_FS).is_some_and(|fs| matches!(fs.origin, Origin::CommandLine));
        if foreign && !asked_for { Ok(None) } else { self.at(&authority).map(Some) }
    }

    /// The targets of the default file system's mount table.
    fn mounted(&self) -> Result<Vec<Nameservice>, ConfigError> {
        let default_fs = self.resolve(DEFAULT_FS)?.unwrap_or_default();
        let Some(table) = default_fs.strip_prefix("viewfs://") else { return Ok(Vec::new()) };
        let table = table.split('/').next().filter(|table| !table.is_empty()).unwrap_or("default");
        let mut seen = BTreeSet::new();
        let mut found = Vec::new();
        for key in self.keys_under(&format!("fs.viewfs.mounttable.{table}.link")) {
            for target in self.resolve_list(key)?.iter().filter(|target| is_hdfs(target)) {
                let authority = Authority::parse(target).ok_or_else(|| self.invalid(key, NOT_AN_ADDRESS))?;
                if seen.insert(authority.to_string()) {
                    found.push(self.at(&authority)?);
                }
                if found.len() > MAX_NAMENODES {
                    let problem = format!("takes the mounts past {MAX_NAMENODES} nameservices; set {ALL}");
                    return Err(self.invalid(key, problem));
                }
            }
        }
        Ok(found)
    }

    /// The nameservices that have NameNode keys, whether or not a list names them.
    fn addressed_names(&self) -> BTreeSet<&str> {
        let under = |prefix: &'static str| self.keys_under(prefix).map(|key| &key[prefix.len()..]);
        let rpc = under("dfs.namenode.rpc-address.").filter_map(|rest| rest.split('.').next());
        under("dfs.ha.namenodes.").chain(rpc).collect()
    }

    fn without_namenodes(&self, list_key: &str, name: &str) -> ConfigError {
        let listed: BTreeSet<String> = self.get_list(ALL).into_iter().collect();
        let remedy = match self.addressed_names().into_iter().find(|&other| !listed.contains(other)) {
            Some(other) if other != name => {
                format!(": the NameNodes are under {}; use one name in both places", quoted(other))
            }
            _ => format!("; set {RPC}.{name}, or {HA_IDS}.{name} and an address for each"),
        };
        self.invalid(list_key, format!("leaves {} without a NameNode{remedy}", quoted(name)))
    }
}

/// Two spellings of one nameservice would take its lock twice.
fn without_repeats(mut nameservices: Vec<Nameservice>) -> Vec<Nameservice> {
    let mut seen = BTreeSet::new();
    nameservices.retain(|nameservice| {
        let namenodes = nameservice.namenodes.iter();
        let addresses: Vec<_> =
            namenodes.flat_map(|n| [Some(&n.rpc), n.service_rpc.as_ref()]).flatten().collect();
        let new = !addresses.iter().any(|&address| seen.contains(address));
        seen.extend(addresses.into_iter().cloned());
        new
    });
    nameservices
}
