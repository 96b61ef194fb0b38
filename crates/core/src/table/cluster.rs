//! A table as a whole cluster.

use super::row::Row;
use super::{NodeTable, TableError, host};
use crate::{DEFAULT_RACK, Node, Snapshot, speeds};

impl NodeTable {
    /// The cluster that the table describes. Every row needs `capacity` and `used`.
    pub fn to_snapshot(&self) -> Result<Snapshot, TableError> {
        let remedy = "a whole cluster needs `capacity` and `used`; add them, or give the table with --nodes";
        self.to_nodes((None, None), remedy).map(Snapshot::of)
    }

    /// As [`to_snapshot`](Self::to_snapshot), for a list of hardware: a missing `capacity` or `used` is 0.
    pub fn to_machines(&self) -> Result<Snapshot, TableError> {
        self.to_nodes((Some(0), Some(0)), "").map(Snapshot::of)
    }

    /// Nodes that are yet to join. Every row needs `capacity`; `used` is 0 unless given.
    pub fn to_new_nodes(&self) -> Result<Vec<Node>, TableError> {
        self.to_nodes((None, Some(0)), "a new node needs one; add it")
    }

    /// `defaults` stand in for a missing capacity and use, and `remedy` says what to do without them.
    fn to_nodes(&self, defaults: (Option<u64>, Option<u64>), remedy: &str) -> Result<Vec<Node>, TableError> {
        let mut nodes = Vec::new();
        let mut total: u64 = 0;
        for row in &self.rows {
            let (Some(capacity), Some(used)) = (row.capacity.or(defaults.0), row.used.or(defaults.1)) else {
                let missing = if row.capacity.is_none() { "capacity" } else { "used" };
                return Err(self.host_error(row, format!("has no `{missing}`, and {remedy}")));
            };
            total = total.saturating_add(capacity.saturating_mul(row.count as u64));
            // Hadoop counts bytes in signed longs.
            if i64::try_from(total).is_err() {
                return Err(
                    self.host_error(row, "takes the cluster to 8 EB or more; check the capacities' units")
                );
            }
            for name in row.hosts() {
                if host::is_glob(&name) {
                    let remedy = "name the host and give a `count`, or give the table with --nodes";
                    return Err(
                        self.host_error(row, format!("is a glob, with no cluster to match; {remedy}"))
                    );
                }
                nodes.push(node(row, &name, capacity, used.min(capacity)));
            }
        }
        speeds::level_probed(&mut nodes);
        Ok(nodes)
    }
}

fn node(row: &Row, name: &str, capacity: u64, used: u64) -> Node {
    let (host, port) = host::split_port(name);
    Node {
        uuid: name.to_owned(),
        address: if host::is_address(host) { host.to_owned() } else { String::new() },
        port: port.and_then(|port| port.parse().ok()).unwrap_or(0),
        balance_limit: row.balance_limit,
        hardware: row.hardware.clone(),
        label: row.label.clone(),
        ..Node::with_disk(host, row.rack.as_deref().unwrap_or(DEFAULT_RACK), capacity, used)
    }
}
