//! The DataNodes' limit for moves: changing it, recording that, and seeing how busy a node is.

use std::time::{Duration, Instant};

use evenkeel_core::NodeId;
use evenkeel_mover::{ClusterError, LimitRecord};
use futures_util::stream::{self, StreamExt};

use super::pool::Pool;
use super::records::RECORD_FOLDER;
use super::session::{PROBES_AT_ONCE, Session};
use crate::rpc::CallError;

/// For this long after a change, each observation asks the nodes that do not show it yet.
const WATCH_CHANGE: Duration = Duration::from_secs(120);
const TRANSFERS_TIMEOUT: Duration = Duration::from_secs(2);

/// The record is the name of an empty folder, so writing it needs no DataNode and is atomic.
fn record_name(record: LimitRecord) -> String {
    format!("limit-{}-raised-to-{}", record.old, record.raised)
}

fn parse_record(name: &[u8]) -> Option<LimitRecord> {
    let (old, raised) = str::from_utf8(name).ok()?.strip_prefix("limit-")?.split_once("-raised-to-")?;
    Some(LimitRecord { old: old.parse().ok()?, raised: raised.parse().ok()? })
}

impl Pool {
    async fn limit_records(&self) -> Result<Vec<LimitRecord>, CallError> {
        let page = self.service.list(RECORD_FOLDER, Vec::new()).await?;
        Ok(page.iter().flat_map(|page| &page.entries).filter_map(|entry| parse_record(&entry.name)).collect())
    }

    async fn set_limit_record(&self, record: Option<LimitRecord>) -> Result<(), CallError> {
        let path = |record| format!("{RECORD_FOLDER}/{}", record_name(record));
        for outdated in self.limit_records().await? {
            self.service.delete(&path(outdated)).await?;
        }
        match record {
            Some(record) => self.service.make_folder(&path(record)).await,
            None => Ok(()),
        }
    }
}

impl Session {
    pub async fn limit_record(&self) -> Result<Option<LimitRecord>, ClusterError> {
        for pool in self.pools.iter().filter(|pool| pool.lease.is_held()) {
            if let Some(record) =
                pool.limit_records().await.map_err(|error| pool.service.explain(error))?.pop()
            {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    pub async fn set_limit_record(&self, record: Option<LimitRecord>) -> Result<(), ClusterError> {
        for pool in &self.pools {
            pool.set_limit_record(record).await.map_err(|error| pool.service.explain(error))?;
        }
        Ok(())
    }

    pub async fn set_balance_limit(&self, limit: u64) -> Result<(), ClusterError> {
        // A node may serve only some of the pools.
        for pool in &self.pools {
            pool.service.set_balance_limit(limit).await.map_err(|error| pool.service.explain(error))?;
        }
        *self.limit_change.lock() = Some((limit, Instant::now()));
        Ok(())
    }

    pub async fn follow_limit_change(&self) {
        let Some((limit, _)) = self.limit_change.lock().filter(|(_, at)| at.elapsed() < WATCH_CHANGE) else {
            return;
        };
        let behind = self.directory.read().without_limit(limit);
        let ask = async |(id, identity): (NodeId, std::sync::Arc<_>)| {
            if let Ok(limit) = self.datanodes.balance_limit(&identity).await {
                self.directory.write().record_limit(id, limit);
            }
        };
        stream::iter(behind).for_each_concurrent(PROBES_AT_ONCE, |node| Box::pin(ask(node))).await;
    }

    /// Read live from the node, where its metrics beans are up to ten seconds old.
    pub async fn transfers(&self, node: NodeId) -> Option<u32> {
        let site = self.datanodes.site(&self.http, &*self.datanode(node).ok()?).ok()?;
        let query = "get=Hadoop:service=DataNode,name=DataNodeInfo::XceiverCount";
        let count = self.http.beans(&site, query, TRANSFERS_TIMEOUT).await.ok()?.largest("XceiverCount")?;
        // Hadoop 2 counts the thread that accepts connections too.
        u32::try_from(count.saturating_sub(self.pools[0].version.starts_with("2.").into())).ok()
    }
}
