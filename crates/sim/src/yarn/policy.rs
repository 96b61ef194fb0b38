//! The part of a scheduler that chooses. The books are kept for it.

use std::time::Duration;

use super::books::Books;
use super::nodes::PartitionId;
use super::{AppId, AppSpec, Container, ContainerId, NodeId, Resources};

/// What another offer could bring, if nothing else changes. The least hopeful comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outlook {
    /// Nothing, on any node of this partition.
    PartitionStalled,
    /// Nothing on this node.
    NodeStalled,
    Open,
}

pub(super) type QueueId = usize;

/// Errors are the reasons of refusals.
pub(super) trait Policy {
    /// Whether nodes are partitioned by label.
    const USES_LABELS: bool = false;

    /// Nodes have come or gone.
    fn resized(&mut self, _books: &Books) {}

    /// Drops the node's reservation, if it has one.
    fn unreserve(&mut self, books: &mut Books, node: NodeId) {
        books.unreserve(node);
    }

    /// Chooses a leaf for a new application.
    fn place(&mut self, books: &Books, spec: &AppSpec) -> Result<QueueId, String>;

    fn path(&self, queue: QueueId) -> &str;

    fn default_label(&self, _queue: QueueId) -> &str {
        ""
    }

    /// Whether the queue could ever hold such a container, on top of `beside`.
    fn check(
        &self,
        _books: &Books,
        _queue: QueueId,
        _partition: PartitionId,
        _size: Resources,
        _beside: Resources,
    ) -> Result<(), String> {
        Ok(())
    }

    /// The application is in the books, and has not asked for its master yet.
    fn admitted(&mut self, books: &Books, app: AppId, queue: QueueId, spec: &AppSpec);

    /// An ask's total has been changed from `before`, other than by a grant.
    fn asked(&mut self, books: &Books, app: AppId, ask: usize, before: u32);

    fn released(&mut self, _books: &Books, _container: &Container) {}

    /// The application holds and wants nothing any more.
    fn finished(&mut self, _books: &Books, _app: AppId) {}

    /// Fills the node as far as one heartbeat, or one visit of a sweep, allows.
    fn offer(&mut self, books: &mut Books, node: NodeId, grants: &mut Vec<Container>) -> Outlook;

    fn sweep_interval(&self) -> Option<Duration> {
        None
    }

    fn tick_interval(&self) -> Option<Duration> {
        None
    }

    /// Lists the containers to kill.
    fn tick(&mut self, _books: &mut Books, _victims: &mut Vec<ContainerId>) {}

    /// The limit that keeps the application from starting, if there is one.
    fn obstacle(&mut self, _books: &Books, _app: AppId) -> Option<String> {
        None
    }

    fn headroom(&mut self, books: &Books, app: AppId) -> Resources;
}
