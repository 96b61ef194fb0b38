//! Finding a machine by name, though HDFS, YARN and the user may each spell it their own way.

use rustc_hash::FxHashMap;

/// Names match in any letter case, and a short name matches the one full name that it starts.
pub struct HostIndex<'a> {
    by_name: FxHashMap<String, &'a str>,
    /// `None` where two domains share a short name.
    by_short_name: FxHashMap<String, Option<&'a str>>,
}

impl<'a> HostIndex<'a> {
    pub fn new(hosts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut index = Self { by_name: FxHashMap::default(), by_short_name: FxHashMap::default() };
        for host in hosts {
            let name = host.to_lowercase();
            if let Some(short) = short_name(&name) {
                let known = index.by_short_name.entry(short.to_owned()).or_insert(Some(host));
                *known = known.filter(|known| known.eq_ignore_ascii_case(host));
            }
            index.by_name.insert(name, host);
        }
        index
    }

    /// The host as it was indexed.
    pub fn find(&self, name: &str) -> Option<&'a str> {
        let name = name.trim().to_lowercase();
        let exact = self.by_name.get(&name).copied();
        exact.or_else(|| match short_name(&name) {
            Some(short) => self.by_name.get(short).copied(),
            None => *self.by_short_name.get(&name)?,
        })
    }

    /// The host that this DataNode runs on.
    pub fn find_node(&self, node: &crate::Node) -> Option<&'a str> {
        self.find(&node.host).or_else(|| self.find(&node.address))
    }
}

fn short_name(name: &str) -> Option<&str> {
    name.split_once('.').map(|(short, _)| short).filter(|_| name.parse::<std::net::IpAddr>().is_err())
}
