//! Taking the lock: refusing a live holder quickly, and waiting out a dead one.

use std::fmt::Display;
use std::time::{Duration, Instant};

use evenkeel_mover::{ClusterError, ErrorKind};

use super::LOCK_PATH;
use super::holder::Holder;
use super::keep::HEARTBEAT;
use crate::live::pool::Pool;
use crate::proto::FileStatus;
use crate::rpc::CallError;

/// A live evenkeel touches the file at least twice in this time.
const WATCH: Duration = HEARTBEAT.saturating_mul(5).checked_div(2).unwrap();
const POLL: Duration = Duration::from_millis(250);
/// A lease that outlasts this is being renewed, or cannot be recovered.
const LONGEST_WAIT: Duration = Duration::from_secs(100);
const UNNAMED: &str = "a balancer that has stopped";

pub enum Attempt {
    Taken { file_id: u64 },
    Waiting { holder: String },
}

/// Remembers the lock file from one try to the next.
#[derive(Default)]
pub struct Contender {
    first_sight: Option<Sight>,
}

struct Sight {
    file_id: u64,
    modified: u64,
    failovers: u32,
    at: Instant,
}

impl Contender {
    pub async fn try_once(&mut self, pool: &Pool, client: &str) -> Result<Attempt, ClusterError> {
        let attempt = self.contend(pool, client).await;
        if !matches!(attempt, Ok(Attempt::Waiting { .. })) {
            self.first_sight = None;
        }
        attempt.map_err(|error| pool.service.explain(error))
    }

    async fn contend(&mut self, pool: &Pool, client: &str) -> Result<Attempt, CallError> {
        // A leftover or a holder that leaves costs one more round.
        for _ in 0..3 {
            let refusal = match create(pool, client).await {
                Ok(file) => return Ok(Attempt::Taken { file_id: file.file_id() }),
                Err(refusal) => refusal,
            };
            if refusal.is("FileAlreadyExistsException") && !refusal.says("as a directory") {
                remove_leftover(pool, client).await?;
                continue;
            }
            if !is_leased(&refusal) {
                return Err(refusal);
            }
            let holder = Holder::named_in(&refusal);
            if let Some(holder) = holder.as_ref().filter(|holder| !holder.is_evenkeel()) {
                return Err(held(
                    pool,
                    holder,
                    "Wait for it to end, or stop it and try again a minute later.",
                ));
            }
            if let Some(waiting) = self.watch(pool, holder).await? {
                return Ok(waiting);
            }
        }
        Err(held(pool, "another balancer", "Try again once it has ended."))
    }

    /// Looks for the holder's heartbeat. `None` if the file is gone or has been replaced.
    async fn watch(&mut self, pool: &Pool, holder: Option<Holder>) -> Result<Option<Attempt>, CallError> {
        let name = holder.as_ref().map_or(UNNAMED.to_owned(), Holder::to_string);
        while let Some(file) = pool.service.status(LOCK_PATH).await? {
            let (failovers, at) = (pool.service.failovers(), Instant::now());
            let sight = Sight { file_id: file.file_id(), modified: file.modified, failovers, at };
            let first = self.first_sight.get_or_insert(sight);
            if first.file_id != file.file_id() {
                break;
            }
            if holder.is_some() && first.modified != file.modified {
                return Err(held(pool, name, "It is running: wait for it to end, or stop it."));
            }
            // A NameNode that becomes active renews every lease, a dead holder's too.
            if first.failovers != failovers {
                (first.failovers, first.at) = (failovers, at);
            }
            if first.at.elapsed() > LONGEST_WAIT {
                return Err(held(
                    pool,
                    name,
                    "Its lease does not run out: if it has stopped, delete that file.",
                ));
            }
            if holder.is_none() || first.at.elapsed() > WATCH {
                return Ok(Some(Attempt::Waiting { holder: name }));
            }
            tokio::time::sleep(POLL).await;
        }
        self.first_sight = None;
        Ok(None)
    }
}

async fn create(pool: &Pool, client: &str) -> Result<FileStatus, CallError> {
    let file = match pool.service.create(LOCK_PATH, client, &pool.defaults).await {
        // An earlier create or release of ours was cut short.
        Err(error) if error.says("already the current lease holder") => {
            pool.service.renew_lease(client).await?;
            pool.service.status(LOCK_PATH).await?
        }
        created => created?,
    };
    file.ok_or_else(|| CallError::Transport("it did not describe the lock file".into()))
}

/// Takes the closed file's lease first, so that we never delete a lock that a rival has just made.
async fn remove_leftover(pool: &Pool, client: &str) -> Result<(), CallError> {
    match pool.service.reopen(LOCK_PATH, client).await {
        Err(error) if is_leased(&error) || error.is("FileNotFoundException") => Ok(()),
        // Nobody can reopen a file whose block is lost.
        Err(error) if !error.says("not sufficiently replicated") => Err(error),
        _ => pool.service.delete(LOCK_PATH).await,
    }
}

fn is_leased(refusal: &CallError) -> bool {
    refusal.is("AlreadyBeingCreatedException") || refusal.is("RecoveryInProgressException")
}

fn held(pool: &Pool, holder: impl Display, remedy: &str) -> CallError {
    let message = format!("The balancer lock {}{LOCK_PATH} is held by {holder}. {remedy}", pool.service.uri);
    CallError::Explained(ClusterError::new(ErrorKind::LockHeld, message))
}
