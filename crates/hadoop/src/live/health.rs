//! The NameNodes' view of the cluster's health.

use std::time::Duration;

use evenkeel_mover::{ClusterError, Health};
use futures_util::future::try_join_all;

use super::pool::Pool;
use super::session::Session;

/// The NameNode counts stale volumes every five minutes.
const RECOUNT_MILLIS: u64 = 330_000;
const GAUGE_TIMEOUT: Duration = Duration::from_secs(4);

impl Session {
    pub async fn health(&self) -> Result<Health, ClusterError> {
        let pools = try_join_all(self.pools.iter().map(|pool| self.health_of(pool))).await?;
        Ok(pools.into_iter().reduce(combine).unwrap_or_default())
    }

    async fn health_of(&self, pool: &Pool) -> Result<Health, ClusterError> {
        let service = &pool.service;
        let answers = async {
            service.confirm_active().await?;
            tokio::try_join!(
                service.stats(),
                service.in_safe_mode(),
                service.upgrade_is_finalized(),
                service.in_rolling_upgrade()
            )
        };
        let (stats, safe_mode, finalized, rolling) = answers.await.map_err(|error| service.explain(error))?;
        let (stale_volumes, became_active, call_queue) = tokio::join!(
            self.gauge(pool, "FSNamesystemState", "NumStaleStorages"),
            self.gauge(pool, "NameNodeStatus", "LastHATransitionTime"),
            self.gauge(pool, "RpcActivityForPort*", "CallQueueLength")
        );
        // Until the NameNode has counted again, any volume may be stale.
        let now = jiff::Timestamp::now().as_millisecond().unsigned_abs();
        let is_uncounted =
            service.has_standby() && became_active.is_some_and(|at| now.abs_diff(at) < RECOUNT_MILLIS);
        let stale_volumes = if is_uncounted { Some(u32::MAX.into()) } else { stale_volumes };
        Ok(Health {
            missing_blocks: stats.missing,
            under_replicated_blocks: stats.under_replicated,
            pending_deletions: stats.pending_deletions(),
            safe_mode,
            upgrading: rolling || !finalized,
            failovers: service.failovers(),
            stale_volumes,
            call_queue,
        })
    }

    /// Asks for one attribute, since some of a NameNode's others are costly to work out.
    async fn gauge(&self, pool: &Pool, bean: &str, attribute: &str) -> Option<u64> {
        if pool.gauges_backoff.is_waiting() {
            return None;
        }
        let query = format!("get=Hadoop:service=NameNode,name={bean}::{attribute}");
        let beans = self.http.beans(&pool.site(&self.http).ok()?, &query, GAUGE_TIMEOUT).await;
        beans.inspect_err(|_| pool.gauges_backoff.start()).ok()?.largest(attribute)
    }
}

fn combine(a: Health, b: Health) -> Health {
    Health {
        missing_blocks: a.missing_blocks.saturating_add(b.missing_blocks),
        under_replicated_blocks: a.under_replicated_blocks.saturating_add(b.under_replicated_blocks),
        pending_deletions: a.pending_deletions.saturating_add(b.pending_deletions),
        safe_mode: a.safe_mode || b.safe_mode,
        upgrading: a.upgrading || b.upgrading,
        failovers: a.failovers.saturating_add(b.failovers),
        stale_volumes: a.stale_volumes.into_iter().chain(b.stale_volumes).reduce(u64::saturating_add),
        call_queue: a.call_queue.max(b.call_queue),
    }
}
