//! What all the tasks of one open cluster share.

use std::sync::Arc;

use evenkeel_core::{NodeId, PoolId};
use evenkeel_mover::{ClusterError, ErrorKind};
use futures_util::future::try_join_all;
use parking_lot::RwLock;
use tokio::sync::{Mutex, Semaphore};

use super::LiveOptions;
use super::directory::Directory;
use super::pool::Pool;
use crate::config::Configuration;
use crate::datanode::DataNodes;
use crate::events::Events;
use crate::http::Http;
use crate::proto::DatanodeId;
use crate::rpc::Login;
use crate::settings::misconfigured;

/// DataNodes that are being asked about themselves at one time.
pub const PROBES_AT_ONCE: usize = 48;
const WANTED_OPEN_FILES: u64 = 1 << 16;
/// Kept for everything but moves.
const RESERVED_FILES: u64 = 256;

pub struct Session {
    pub configuration: Configuration,
    pub login: Arc<Login>,
    pub http: Http,
    pub datanodes: DataNodes,
    /// Never empty.
    pub pools: Vec<Pool>,
    pub directory: RwLock<Directory>,
    pub events: Events,
    /// Held through an observation, so that an older report never replaces a newer one.
    pub observing: Mutex<()>,
    /// The limit that the DataNodes were last told to take, and when.
    pub limit_change: parking_lot::Mutex<Option<(u64, std::time::Instant)>>,
    pub probe_slots: Semaphore,
    pub move_slots: Semaphore,
}

impl Session {
    pub async fn open(
        configuration: Configuration,
        options: &LiveOptions,
        events: Events,
    ) -> Result<Self, ClusterError> {
        let login = Arc::new(Login::new(&configuration, options, events.clone())?);
        let http = Http::new(&configuration, login.clone())?;
        let datanodes = DataNodes::new(&configuration, login.clone())?;
        let nameservices = configuration.nameservices()?.into_iter();
        let opened = nameservices.map(|described| Pool::open(described, &configuration, &login, &events));
        let pools = distinct(try_join_all(opened).await?)?;
        let open_files = rlimit::increase_nofile_limit(WANTED_OPEN_FILES).unwrap_or(0).min(WANTED_OPEN_FILES);
        Ok(Self {
            configuration,
            login,
            http,
            datanodes,
            pools,
            directory: RwLock::default(),
            events,
            observing: Mutex::new(()),
            limit_change: Default::default(),
            probe_slots: Semaphore::new(PROBES_AT_ONCE),
            move_slots: Semaphore::new(open_files.saturating_sub(RESERVED_FILES).max(RESERVED_FILES) as usize),
        })
    }

    pub fn pool(&self, id: PoolId) -> Result<&Pool, ClusterError> {
        self.pools.get(id.index()).ok_or_else(|| unknown("block pool", id.index()))
    }

    pub fn datanode(&self, id: NodeId) -> Result<Arc<DatanodeId>, ClusterError> {
        self.directory.read().identity(id).ok_or_else(|| unknown("node", id.index()))
    }
}

fn unknown(what: &str, index: usize) -> ClusterError {
    ClusterError::new(
        ErrorKind::NotFound,
        format!("This cluster has no {what} number {index}. Observe it again."),
    )
}

/// Only the NameNodes can tell that two addresses lead to one pool.
fn distinct(opened: Vec<Pool>) -> Result<Vec<Pool>, ClusterError> {
    let mut pools: Vec<Pool> = Vec::new();
    for pool in opened {
        if let Some(first) = pools.first().filter(|first| first.cluster_id != pool.cluster_id) {
            return Err(misconfigured(format!(
                "{} and {} belong to different clusters. Name one with --cluster, or list one cluster's \
                 nameservices in dfs.internal.nameservices.",
                first.service.uri, pool.service.uri
            )));
        }
        if pools.iter().all(|known| known.id != pool.id) {
            pools.push(pool);
        }
    }
    Ok(pools)
}
