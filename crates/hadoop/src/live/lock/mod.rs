//! The balancer lock: an open file under a lease, which `hdfs balancer` respects too.

mod contend;
mod holder;
mod keep;

use std::collections::BTreeMap;
use std::sync::Arc;

use evenkeel_core::PoolId;
use evenkeel_mover::{ClusterError, Lock};
use futures_util::future::join_all;

use self::contend::{Attempt, Contender};
use self::keep::Keeper;
use super::lease::Moment;
use super::session::Session;

const LOCK_PATH: &str = "/system/balancer.id";

pub struct Locks {
    client: String,
    contenders: BTreeMap<PoolId, Contender>,
    keepers: BTreeMap<PoolId, Keeper>,
}

impl Locks {
    pub fn new() -> Self {
        Self { client: holder::our_name(), contenders: BTreeMap::new(), keepers: BTreeMap::new() }
    }

    /// All of these pools' locks, or none.
    pub async fn take(&mut self, session: &Arc<Session>, pools: &[PoolId]) -> Result<Lock, ClusterError> {
        let outcome = self.take_each(session, pools).await;
        if outcome != Ok(Lock::Taken) {
            self.release(session).await;
        }
        outcome
    }

    async fn take_each(&mut self, session: &Arc<Session>, ids: &[PoolId]) -> Result<Lock, ClusterError> {
        let mut pools =
            ids.iter().map(|&id| Ok((id, session.pool(id)?))).collect::<Result<Vec<_>, ClusterError>>()?;
        // Two runs that start together meet at the same first lock, so one of them wins.
        pools.sort_by_key(|(_, pool)| &pool.id);
        for (id, pool) in pools {
            if pool.lease.is_held() {
                continue;
            }
            // Whatever would make every move fail is better said now.
            pool.signer(false).await?;
            let sent = Moment::now();
            match self.contenders.entry(id).or_default().try_once(pool, &self.client).await? {
                Attempt::Waiting { holder } => return Ok(Lock::Waiting { holder }),
                Attempt::Taken { file_id } => {
                    pool.lease.confirm(sent);
                    self.keepers.insert(id, Keeper::start(session.clone(), id, self.client.clone(), file_id));
                }
            }
        }
        Ok(Lock::Taken)
    }

    pub async fn release(&mut self, session: &Session) {
        let keepers = std::mem::take(&mut self.keepers);
        join_all(keepers.into_values().map(|keeper| keeper.release(session))).await;
    }
}
