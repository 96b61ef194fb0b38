//! What the mover needs of a cluster, live or modelled.
//!
//! Requests go in and events come out, so the mover is one synchronous loop: a live cluster runs
//! its sockets behind the trait, and the model advances virtual time.

use std::ops::ControlFlow;
use std::time::Duration;

use evenkeel_core::{Block, BlockKey, File, Move, NodeId, PoolId, Snapshot, StorageType};
use serde::Serialize;

/// Node and pool ids hold for the life of one `Cluster`: a node that joins is appended to later
/// snapshots, and one that leaves keeps its place as dead.
pub trait Cluster {
    /// The time since the cluster was opened.
    fn now(&self) -> Duration;

    /// Starts a request and returns at once. Each is answered by exactly one event.
    fn send(&mut self, request: Request);

    /// The next event, or `None` once [`now`](Self::now) reaches `deadline`.
    fn next_event(&mut self, deadline: Duration) -> Option<Event>;

    /// One try at the balancer lock of each of these pools. Once taken, they are kept alive until
    /// [`unlock`](Self::unlock). A live holder is an error of kind [`ErrorKind::LockHeld`].
    fn lock(&mut self, pools: &[PoolId]) -> Result<Lock, ClusterError>;

    /// Releases the locks that are still ours.
    fn unlock(&mut self);

    /// Sets every DataNode's limit for moves, from its next heartbeat until it restarts.
    fn set_balance_limit(&mut self, bytes_per_second: u64) -> Result<(), ClusterError>;

    /// The record in any pool whose lock is ours.
    fn limit_record(&mut self) -> Result<Option<LimitRecord>, ClusterError>;

    /// Writes or removes the record in every pool, durably.
    fn set_limit_record(&mut self, record: Option<LimitRecord>) -> Result<(), ClusterError>;

    /// The text kept in the cluster under this name, which is lower-case letters and dashes. Needs no lock.
    fn record(&mut self, name: &str) -> Result<Option<String>, ClusterError>;

    /// Replaces or removes it in every pool, durably. A reader sees the old text or the new, never a part.
    fn set_record(&mut self, name: &str, text: Option<&str>) -> Result<(), ClusterError>;

    /// Shows `visit` every file under `path`, with its complete blocks, leaving access times alone.
    /// A file deleted meanwhile is passed over; a missing `path` is [`ErrorKind::NotFound`].
    fn walk(
        &mut self,
        pool: PoolId,
        path: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError> {
        self.walk_after(pool, path, "", visit)
    }

    /// Goes on with a walk that was stopped at the file `after`, which need not exist any more.
    fn walk_after(
        &mut self,
        pool: PoolId,
        path: &str,
        after: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lock {
    Taken,
    /// The holder may have died. Trying again gives the lock or an error within about a minute.
    Waiting {
        holder: String,
    },
}

/// That a run has raised the DataNodes' limit, and what to put back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LimitRecord {
    pub old: u64,
    pub raised: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Nodes and their usage. What only a DataNode can tell is asked once, and then remembered.
    Observe,
    /// Cheap enough to ask every few seconds.
    Health,
    List(Listing),
    /// Without an answer by `timeout`, the outcome is [`Outcome::Unknown`].
    Move {
        order: Move,
        timeout: Duration,
    },
    /// Asks a node for a full block report, which is heavy for the NameNode.
    BlockReport(NodeId),
    /// Asks a node how many data transfers it has open now, moves among them.
    Transfers(NodeId),
}

/// A run of one node's blocks, from a random start. Listings overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listing {
    pub node: NodeId,
    pub pool: PoolId,
    /// A wish: an old NameNode lists every type.
    pub storage: Option<StorageType>,
    /// The listing stops once it holds this much, so a shorter one is all that the node has.
    pub bytes: u64,
    /// A wish: a 2.10 NameNode applies its own minimum.
    pub min_block_bytes: u64,
    /// Blocks of files touched this recently come last; zero for no such order.
    pub hot_window: Duration,
}

#[derive(Debug)]
pub enum Event {
    Observed(Result<Box<Snapshot>, ClusterError>),
    Health(Result<Health, ClusterError>),
    /// A block with a replica on a node that no snapshot has shown yet is left out.
    Listed(Listing, Result<Vec<Block>, ClusterError>),
    /// The mover has at most one move of a block in flight, so the key names the move.
    Moved(BlockKey, Outcome),
    BlockReportAsked(NodeId, Result<(), ClusterError>),
    /// `None` if the node does not say.
    Transfers(NodeId, Option<u32>),
    /// Unasked: something the user should know, such as a failover.
    Notice(String),
    /// Unasked: no move may start from now on, because the lock or the login is gone.
    Halt(ClusterError),
}

/// The NameNodes' view, summed over the block pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Health {
    pub missing_blocks: u64,
    pub under_replicated_blocks: u64,
    /// Replicas that the NameNode has chosen to delete, and not yet ordered deleted.
    pub pending_deletions: u64,
    pub safe_mode: bool,
    /// During an upgrade DataNodes keep what they delete, so a move only adds usage.
    pub upgrading: bool,
    /// How many failovers this `Cluster` has followed.
    pub failovers: u32,
    /// Volumes that owe the NameNode a block report, as of its last count, and very many if
    /// it has not counted since a failover. Until they send one,
    /// their blocks are not listed and their surplus replicas are not deleted.
    pub stale_volumes: Option<u64>,
    /// Calls waiting in the busiest NameNode's queue, where it says so.
    pub call_queue: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The target has its copy. The NameNode has the source's deleted some seconds later.
    Copied,
    /// No copy was made. The text is the DataNode's or the system's, on one line.
    Refused(Refusal, String),
    /// The order was sent and never answered, so the copy may yet appear.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// The target has no free permit.
    TargetBusy,
    /// The proxy has no free permit.
    ProxyBusy,
    Pinned,
    NoSpace,
    /// The listing was out of date: the proxy lacks the replica, or the target has one.
    Outdated,
    TargetUnreachable,
    /// The target could not read from the proxy, or what it read failed its checksum.
    ProxyFailed,
    /// The token or the handshake was rejected, even with fresh keys.
    Denied,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No active NameNode answers. It may pass, so a run under way keeps trying for a while.
    Unreachable,
    SafeMode,
    Upgrading,
    /// The login failed or ran out, or the user is not a superuser.
    Denied,
    /// Another balancer holds the lock, or has taken it from us.
    LockHeld,
    NotFound,
    Configuration,
    Other,
}

/// The message is one line for the user: the cause, then what to do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ClusterError {
    pub kind: ErrorKind,
    pub message: String,
}

impl ClusterError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}
