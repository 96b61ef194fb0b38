//! The daemons' own counts of the work that they were given.

use std::collections::{BTreeMap, HashMap, VecDeque};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Lab;

/// The calls that DataNodes make, which no client is to blame for.
const DATANODE_CALLS: [&str; 6] = [
    "SendHeartbeat",
    "BlockReceivedAndDeleted",
    "BlockReport",
    "CacheReport",
    "RegisterDatanode",
    "SendLifeline",
];

/// A DataNode's counters since it started.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub struct Counters {
    /// Moves that ended here as their target, whether or not they succeeded.
    #[serde(rename = "ReplaceBlockOpNumOps")]
    pub replaced: u64,
    /// Moves that read from here as their proxy.
    #[serde(rename = "CopyBlockOpNumOps")]
    pub copied: u64,
    #[serde(rename = "BytesWritten")]
    pub bytes_written: u64,
    #[serde(rename = "BytesRead")]
    pub bytes_read: u64,
}

/// The calls of one kind that a NameNode served.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Calls {
    /// Since the NameNode started.
    pub count: u64,
    /// Over the calls since the last reading. Hadoop 2 measures in whole milliseconds.
    pub mean_seconds: f64,
}

/// A completed move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// As Hadoop logs it: the pool, then `:blk_` and the id.
    pub block: String,
    pub proxy: String,
    pub target: String,
}

impl Lab {
    pub fn counters(&self, node: &str) -> Result<Counters> {
        self.ask_datanode(node, "metrics")
    }

    /// The moves that all running nodes have taken as target.
    pub fn total_replaced(&self) -> Result<u64> {
        self.answering_nodes().iter().map(|name| Ok(self.counters(name)?.replaced)).sum()
    }

    /// The calls that clients made to a NameNode, the lab's own among them, by names such as `GetBlocks`.
    pub fn namenode_calls(&self, index: usize) -> Result<BTreeMap<String, Calls>> {
        let metrics: HashMap<String, f64> = self.ask_namenode(index, "calls")?;
        let unit = if self.spec.is_hadoop_2() { 1e-3 } else { 1e-6 };
        let calls = metrics.iter().filter_map(|(metric, &count)| {
            let name = metric.strip_suffix("NumOps")?;
            // Failed calls are counted a second time under their exception, and newer versions add totals.
            let repeats = name.ends_with("Exception") || name.starts_with("Overall");
            let mean_seconds = metrics.get(&format!("{name}AvgTime"))? * unit;
            (!repeats && !DATANODE_CALLS.contains(&name))
                .then(|| (name.into(), Calls { count: count as u64, mean_seconds }))
        });
        Ok(calls.collect())
    }

    /// Starts recording [`Lab::transfers`]. Call it once.
    pub fn watch_transfers(&self) -> Result<()> {
        self.main().run("Transfers.watch", json!({}))
    }

    /// The moves since [`Lab::watch_transfers`], between nodes that have no JVM of their own.
    pub fn transfers(&self) -> Result<Vec<Transfer>> {
        let seen: Vec<(String, String, String)> = self.main().call("Transfers.seen", json!({}))?;
        let (copies, arrivals): (Vec<_>, Vec<_>) = seen.into_iter().partition(|(verb, ..)| verb == "Copied");
        let mut proxies: HashMap<_, VecDeque<_>> = HashMap::new();
        for (_, block, node) in copies {
            proxies.entry(block).or_default().push_back(node);
        }
        let pair = |(_, block, target)| {
            Some(Transfer { proxy: proxies.get_mut(&block)?.pop_front()?, block, target })
        };
        Ok(arrivals.into_iter().filter_map(pair).collect())
    }
}
