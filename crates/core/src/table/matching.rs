//! Which rows speak of which node.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::globs::{Globs, literal_parts};
use super::{NodeTable, TableError, host};
use crate::Node;
use crate::quantity::quoted;

/// How closely a row names a node, from the loosest to the closest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closeness {
    Glob { literal_bytes: usize },
    Name,
    NameAndPort,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Match {
    pub closeness: Closeness,
    pub row: usize,
}

/// A row's host, or one of its numbered hosts.
struct Named {
    row: usize,
    port: Option<u16>,
}

struct Glob {
    row: usize,
    text: String,
}

pub(super) struct Matcher {
    /// By the lower-case host or address, as the cluster spells it.
    named: FxHashMap<String, Vec<Named>>,
    globs: Vec<Glob>,
    index: Globs,
}

impl Matcher {
    pub fn new(table: &NodeTable, nodes: &[Node]) -> Result<Self, TableError> {
        let spellings = Spellings::of(nodes);
        let mut named: FxHashMap<String, Vec<Named>> = FxHashMap::default();
        let mut globs = Vec::new();
        for (index, row) in table.rows.iter().enumerate() {
            if host::is_glob(&row.host) {
                globs.push(Glob { row: index, text: row.host.to_lowercase() });
                continue;
            }
            for host in row.hosts() {
                let host = host.to_lowercase();
                let (name, port) = host::split_port(&host);
                let known = spellings.resolve(name).map_err(|problem| table.host_error(row, problem))?;
                if let Some(known) = known {
                    let port = port.and_then(|port| port.parse().ok());
                    named.entry(known.to_owned()).or_default().push(Named { row: index, port });
                }
            }
        }
        let index = Globs::new(&globs.iter().map(|glob| glob.text.as_str()).collect::<Vec<_>>())?;
        Ok(Self { named, globs, index })
    }

    /// The closest first, and then in the table's order.
    pub fn rows_for(&mut self, node: &Node) -> Result<Vec<Match>, TableError> {
        let mut matches = Vec::new();
        let (host, address) = (node.host.to_lowercase(), node.address.to_lowercase());
        for named in [&host, &address].into_iter().filter_map(|name| self.named.get(name)).flatten() {
            match named.port {
                None => matches.push(Match { closeness: Closeness::Name, row: named.row }),
                Some(port) if port == node.port => {
                    matches.push(Match { closeness: Closeness::NameAndPort, row: named.row });
                }
                Some(_) => {}
            }
        }
        if !self.globs.is_empty() {
            self.add_globs(&host, node.port, &[], &mut matches)?;
            if let Some(short) = host::short_name(&host) {
                self.add_globs(short, node.port, &[], &mut matches)?;
            }
            // `*1` is about names. It should not catch another node by its address or its port.
            self.add_globs(&address, node.port, &['.', ':'], &mut matches)?;
        }
        matches.sort_unstable_by_key(|found| (Reverse(found.closeness), found.row));
        matches.dedup();
        Ok(matches)
    }

    /// Unless `marks` is empty, only a glob that holds one of them may match.
    fn add_globs(
        &mut self,
        name: &str,
        port: u16,
        marks: &[char],
        matches: &mut Vec<Match>,
    ) -> Result<(), TableError> {
        let with_port = format!("{name}:{port}");
        for (name, marks) in [(name, marks), (&with_port, &[':'])] {
            self.index.find(name, |found| {
                let Glob { row, text } = &self.globs[found];
                if marks.is_empty() || text.contains(marks) {
                    let literal_bytes = literal_parts(text).map(str::len).sum();
                    matches.push(Match { closeness: Closeness::Glob { literal_bytes }, row: *row });
                }
            })?;
        }
        Ok(())
    }
}

/// The cluster's hosts and addresses, in lower case.
#[derive(Default)]
pub(crate) struct Spellings {
    whole: FxHashSet<String>,
    by_short_name: FxHashMap<String, Vec<String>>,
}

impl Spellings {
    pub fn of(nodes: &[Node]) -> Self {
        let mut spellings = Self::default();
        for name in nodes.iter().flat_map(|node| [&node.host, &node.address]).map(|name| name.to_lowercase())
        {
            if spellings.whole.insert(name.clone())
                && let Some(short) = host::short_name(&name)
            {
                spellings.by_short_name.entry(short.to_owned()).or_default().push(name);
            }
        }
        spellings
    }

    /// The cluster's spelling of `name`. Either side may have left the domain off.
    pub fn resolve(&self, name: &str) -> Result<Option<&String>, String> {
        match (self.whole.get(name), self.by_short_name.get(name).map(Vec::as_slice)) {
            (Some(whole), _) => Ok(Some(whole)),
            (None, Some([only])) => Ok(Some(only)),
            (None, Some([one, other, ..])) => {
                Err(format!("could be {} or {}; write the full name", quoted(one), quoted(other)))
            }
            (None, _) => Ok(host::short_name(name).and_then(|short| self.whole.get(short))),
        }
    }
}
