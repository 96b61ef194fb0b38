//! What passes between a scheduler and its caller.

use super::Resources;

pub type NodeId = u32;
pub type RackId = u32;
pub type AppId = u32;

/// The order of one application's asks: the lowest number is served first.
pub type Priority = u32;

/// The priority of an ApplicationMaster's own container. No other ask may use it.
pub const MASTER_PRIORITY: Priority = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContainerId {
    pub(super) slot: u32,
    pub(super) serial: u64,
}

impl ContainerId {
    /// A small number that no other live container has. It is reused after release.
    pub fn index(self) -> usize {
        self.slot as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Container {
    pub id: ContainerId,
    pub app: AppId,
    pub node: NodeId,
    pub priority: Priority,
    pub size: Resources,
    /// Which ask the scheduler met. The master may use the container otherwise.
    pub locality: Locality,
}

impl Container {
    pub fn is_master(&self) -> bool {
        self.priority == MASTER_PRIORITY
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Locality {
    Node,
    Rack,
    OffSwitch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host(NodeId),
    Rack(RackId),
    Any,
}

#[derive(Clone, Copy, Debug)]
pub struct NodeSpec<'a> {
    pub size: Resources,
    pub rack: RackId,
    /// Exclusive, unless the setup has a [`Label`] that says otherwise.
    pub label: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub struct AppSpec<'a> {
    /// Names the job in a refusal.
    pub name: &'a str,
    /// A leaf's name or a full path. Empty means `default`.
    pub queue: &'a str,
    pub user: &'a str,
    /// Higher goes first. 0 means the queue's default.
    pub priority: u32,
    /// The partition for its containers. No label means the queue's default, and `""` unlabelled nodes.
    pub label: Option<&'a str>,
    /// The partition for its master, where that differs.
    pub master_label: Option<&'a str>,
    pub master: Resources,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub name: String,
    pub exclusive: bool,
}

/// Why a job can never run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("job {job} cannot run: {reason}")]
pub struct Refusal {
    pub job: String,
    pub reason: String,
}

/// A fault in the settings. It names the key, queue or line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(super) String);
