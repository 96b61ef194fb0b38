//! Keeping the lock: renewing it, showing that we are alive, noticing its loss, and releasing it.

use std::sync::Arc;
use std::time::Duration;

use evenkeel_core::PoolId;
use evenkeel_mover::{ClusterError, ErrorKind, Event};
use tokio::task::JoinHandle;

use super::LOCK_PATH;
use crate::live::lease::Moment;
use crate::live::session::Session;
use crate::namenode::NameService;
use crate::rpc::CallError;

pub const HEARTBEAT: Duration = Duration::from_secs(2);
/// The NameNode logs each proof, so most heartbeats only compare the file's id.
const PROOF_INTERVAL: Duration = Duration::from_secs(30);
/// A lock that cannot be released in this time is left to expire.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
struct Claim {
    pool: PoolId,
    client: String,
    file_id: u64,
}

pub struct Keeper {
    claim: Claim,
    heartbeat: JoinHandle<()>,
}

impl Keeper {
    pub fn start(session: Arc<Session>, pool: PoolId, client: String, file_id: u64) -> Self {
        let claim = Claim { pool, client, file_id };
        Self { heartbeat: tokio::spawn(claim.clone().keep(session)), claim }
    }

    pub async fn release(self, session: &Session) {
        self.heartbeat.abort();
        let _ = self.heartbeat.await;
        let pool = &session.pools[self.claim.pool.index()];
        pool.lease.end();
        // The file is deleted while still under our lease, so nobody can take it in between.
        let delete = async {
            if self.claim.renew(&pool.service, true).await? {
                pool.service.delete(LOCK_PATH).await?;
            }
            Ok::<_, CallError>(())
        };
        if !matches!(tokio::time::timeout(RELEASE_TIMEOUT, delete).await, Ok(Ok(()))) {
            let uri = &pool.service.uri;
            let notice = format!("The lock {uri}{LOCK_PATH} could not be released. It runs out in a minute.");
            session.events.send(Event::Notice(notice));
        }
    }
}

impl Claim {
    async fn keep(self, session: Arc<Session>) {
        let pool = &session.pools[self.pool.index()];
        let mut proved = Moment::now();
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let (sent, prove) = (Moment::now(), proved.elapsed() > PROOF_INTERVAL);
            match self.renew(&pool.service, prove).await {
                Ok(true) => {
                    pool.lease.confirm(sent);
                    if prove {
                        proved = sent;
                    }
                    // Without the touch, a rival only takes longer to learn that we are alive.
                    let _ = pool.service.touch(LOCK_PATH).await;
                }
                Ok(false) => break,
                // Moves stop by themselves if this lasts.
                Err(_) => {}
            }
        }
        pool.lease.end();
        let message = format!(
            "The balancer lock {}{LOCK_PATH} is no longer ours. See whether another balancer is running, and \
             start again when it has ended.",
            pool.service.uri
        );
        session.events.send(Event::Halt(ClusterError::new(ErrorKind::LockHeld, message)));
    }

    /// Whether the lock is still ours. A renewal alone succeeds even when it is not.
    async fn renew(&self, service: &NameService, prove: bool) -> Result<bool, CallError> {
        service.renew_lease(&self.client).await?;
        if service.status(LOCK_PATH).await?.is_none_or(|file| file.file_id() != self.file_id) {
            return Ok(false);
        }
        if !prove {
            return Ok(true);
        }
        match service.check_lease(LOCK_PATH, &self.client, self.file_id).await {
            Err(error) if error.is("LeaseExpiredException") || error.is("FileNotFoundException") => Ok(false),
            checked => checked.map(|()| true),
        }
    }
}
