//! A real cluster behind the [`Cluster`] trait. Each request runs as a task on a small runtime.

mod blocks;
mod directory;
mod health;
mod keys;
mod lease;
mod limit;
mod listing;
mod lock;
mod measure;
mod merge;
mod moves;
mod observe;
mod placement;
mod pool;
mod probe;
mod records;
mod session;
mod walk;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use evenkeel_core::PoolId;
use evenkeel_mover::{Cluster, ClusterError, ErrorKind, Event, File, LimitRecord, Lock, Request};
use tokio::runtime::{Builder, Handle, Runtime};

use self::lock::Locks;
use self::session::Session;
use crate::config::Configuration;
use crate::events::Events;

#[derive(Clone, Debug, Default)]
pub struct LiveOptions {
    /// The Kerberos principal, in place of `dfs.balancer.kerberos.principal`.
    pub principal: Option<String>,
    /// In place of `dfs.balancer.keytab.file`. With neither, the ticket cache is used.
    pub keytab: Option<PathBuf>,
}

/// Its methods block, so call them outside any async runtime. Moves need the pool's lock.
pub struct LiveCluster {
    session: Arc<Session>,
    events: Receiver<Event>,
    locks: Locks,
    opened: Instant,
    tasks: Handle,
    _runtime: DetachedRuntime,
}

impl LiveCluster {
    /// Finds each nameservice's active NameNode, and checks that the user may balance.
    pub fn open(configuration: Configuration, options: LiveOptions) -> Result<Self, ClusterError> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(2)
            // These wait for DNS and the KDC.
            .max_blocking_threads(16)
            .thread_name("hadoop")
            .enable_all()
            .build()
            .map_err(|error| {
                ClusterError::new(
                    ErrorKind::Other,
                    format!("No thread can start: {error}. Check `ulimit -u`."),
                )
            })?;
        let tasks = runtime.handle().clone();
        let runtime = DetachedRuntime(Some(runtime));
        let (sender, events) = Events::channel();
        let session = Arc::new(tasks.block_on(Session::open(configuration, &options, sender))?);
        Ok(Self { session, events, locks: Locks::new(), opened: Instant::now(), tasks, _runtime: runtime })
    }

    /// Each kind of request is its own task type, so that thousands of moves take little memory.
    fn answer<F: Future<Output = Event> + Send + 'static>(&self, work: impl FnOnce(Arc<Session>) -> F) {
        let events = self.session.events.clone();
        let work = Box::pin(work(self.session.clone()));
        self.tasks.spawn(async move { events.send(work.await) });
    }
}

impl Cluster for LiveCluster {
    fn now(&self) -> Duration {
        self.opened.elapsed()
    }

    fn send(&mut self, request: Request) {
        match request {
            Request::Observe => {
                self.answer(async |session| Event::Observed(session.observe().await.map(Box::new)))
            }
            Request::Health => self.answer(async |session| Event::Health(session.health().await)),
            Request::List(listing) => {
                self.answer(async move |session| Event::Listed(listing, session.list(&listing).await));
            }
            Request::Move { order, timeout } => {
                self.answer(async move |session| {
                    Event::Moved(order.block, session.relocate(&order, timeout).await)
                });
            }
            Request::Transfers(node) => {
                self.answer(async move |session| Event::Transfers(node, session.transfers(node).await));
            }
            Request::BlockReport(node) => {
                self.answer(async move |session| {
                    Event::BlockReportAsked(node, session.block_report(node).await)
                });
            }
        }
    }

    fn next_event(&mut self, deadline: Duration) -> Option<Event> {
        let event = self.events.recv_timeout(deadline.saturating_sub(self.now())).ok()?;
        if let Event::Observed(Ok(snapshot)) = &event {
            self.session.directory.write().mark_shown(snapshot.nodes.len());
        }
        Some(event)
    }

    fn lock(&mut self, pools: &[PoolId]) -> Result<Lock, ClusterError> {
        self.tasks.block_on(self.locks.take(&self.session, pools))
    }

    fn unlock(&mut self) {
        self.tasks.block_on(self.locks.release(&self.session));
    }

    fn set_balance_limit(&mut self, bytes_per_second: u64) -> Result<(), ClusterError> {
        self.tasks.block_on(self.session.set_balance_limit(bytes_per_second))
    }

    fn limit_record(&mut self) -> Result<Option<LimitRecord>, ClusterError> {
        self.tasks.block_on(self.session.limit_record())
    }

    fn set_limit_record(&mut self, record: Option<LimitRecord>) -> Result<(), ClusterError> {
        self.tasks.block_on(self.session.set_limit_record(record))
    }

    fn record(&mut self, name: &str) -> Result<Option<String>, ClusterError> {
        self.tasks.block_on(self.session.record(name))
    }

    fn set_record(&mut self, name: &str, text: Option<&str>) -> Result<(), ClusterError> {
        self.tasks.block_on(self.session.set_record(name, text))
    }

    fn walk_after(
        &mut self,
        pool: PoolId,
        path: &str,
        after: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError> {
        walk::Walk { session: &self.session, tasks: &self.tasks, pool }.run(path, after, visit)
    }
}

impl Drop for LiveCluster {
    fn drop(&mut self) {
        self.unlock();
    }
}

/// Lets a login under way finish, but does not wait for a thread that is stuck on DNS or the KDC.
struct DetachedRuntime(Option<Runtime>);

impl Drop for DetachedRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_timeout(Duration::from_secs(2));
        }
    }
}
