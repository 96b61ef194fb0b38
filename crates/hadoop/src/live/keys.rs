//! Keeps a pool's block keys fresh: on the NameNode's schedule, after a failover, and on rejection.

use std::sync::Arc;
use std::time::{Duration, Instant};

use evenkeel_mover::ClusterError;
use tokio::sync::Mutex;

use super::pool::Pool;
use crate::datanode::Signer;

/// However many moves are rejected, the NameNode is asked no more often than this.
const LEAST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct KeyRing(Mutex<Option<Fetched>>);

struct Fetched {
    signer: Arc<Signer>,
    asked: Instant,
    failovers: u32,
}

impl Pool {
    /// `rejected` says that a DataNode has refused what we last signed.
    pub async fn signer(&self, rejected: bool) -> Result<Arc<Signer>, ClusterError> {
        let algorithm = self.transfer.clone()?.1;
        let mut ring = self.keys.0.lock().await;
        let failovers = self.service.failovers();
        if let Some(held) = ring.as_ref() {
            let (keys, age) = (&held.signer.keys, held.asked.elapsed());
            let due = keys.enabled && age > Duration::from_millis(keys.update_interval / 4);
            if held.failovers == failovers && (age < LEAST_PAUSE || !due && !rejected) {
                return Ok(held.signer.clone());
            }
        }
        let signer = match (Box::pin(self.service.block_keys()).await, ring.as_ref()) {
            (Ok(keys), _) => Arc::new(Signer { pool_id: self.id.clone(), keys, algorithm }),
            // A key outlives several refreshes, and a rejection brings us back here.
            (Err(_), Some(held)) => held.signer.clone(),
            (Err(error), None) => return Err(self.service.explain(error)),
        };
        *ring = Some(Fetched { signer: signer.clone(), asked: Instant::now(), failovers });
        Ok(signer)
    }
}
