//! How full each node is, by the NameNode's word and by its own.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use crate::{AdminState, Lab, wait_for};

/// A live node, as the NameNode reports it.
#[derive(Clone, Debug, Deserialize)]
pub struct NodeReport {
    #[serde(default)]
    pub name: String,
    /// The transfer port.
    pub port: u16,
    pub uuid: String,
    pub rack: String,
    pub capacity: u64,
    /// `dfsUsed`, over all nameservices. Checksum files add 1/128 to the blocks' bytes.
    pub used: u64,
    /// The part of `used` that belongs to the nameservice asked.
    pub pool_used: u64,
    pub remaining: u64,
    pub state: AdminState,
}

impl NodeReport {
    pub fn percent_used(&self) -> f64 {
        100.0 * self.used as f64 / self.capacity as f64
    }
}

/// A node's own figures, which reach the NameNode a heartbeat later.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub struct Usage {
    pub capacity: u64,
    pub used: u64,
    pub remaining: u64,
}

impl Lab {
    /// The live nodes in the order given, as the first nameservice sees them now.
    pub fn report(&self) -> Result<Vec<NodeReport>> {
        self.report_of(0)
    }

    pub fn report_of(&self, nameservice: usize) -> Result<Vec<NodeReport>> {
        let args = json!({ "path": format!("{}/", self.uri_of(nameservice)) });
        let mut nodes: Vec<NodeReport> = self.main().call("Client.report", args)?;
        nodes.sort_by_key(|node| node.port);
        for node in &mut nodes {
            node.name = self.name_at(node.port)?;
        }
        Ok(nodes)
    }

    pub fn node_report(&self, name: &str) -> Result<NodeReport> {
        let node = self.report()?.into_iter().find(|node| node.name == name);
        node.with_context(|| format!("the NameNode lists no live node called {name}"))
    }

    pub(crate) fn disk_usage_if_started(&self, name: &str) -> Result<Option<Usage>> {
        self.ask_datanode(name, "usage")
    }

    /// Each running node's own figures. This costs the NameNode nothing.
    pub fn disk_usage(&self) -> Result<BTreeMap<String, Usage>> {
        let mut usage = BTreeMap::new();
        for name in self.answering_nodes() {
            usage.extend(self.disk_usage_if_started(&name)?.map(|figures| (name, figures)));
        }
        Ok(usage)
    }

    /// Waits until every nameservice reports each running node's own figures.
    pub fn await_usage(&self) -> Result<()> {
        wait_for("the NameNode's usage figures to be current", || {
            let own = self.disk_usage()?;
            for nameservice in 0..self.spec.nameservices {
                // The first call after a restart can meet the old NameNode's connection.
                let report = self.report_of(nameservice).or_else(|_| self.report_of(nameservice))?;
                let agrees = |(name, usage): (&String, &Usage)| {
                    report.iter().any(
                        |&NodeReport { name: ref listed, capacity, used, remaining, .. }| {
                            listed == name && *usage == Usage { capacity, used, remaining }
                        },
                    )
                };
                if !own.iter().all(agrees) {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}
