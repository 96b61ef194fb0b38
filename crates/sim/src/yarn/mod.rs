//! The ResourceManager's schedulers, on virtual time. See `docs/schedulers.md`.

mod asks;
mod books;
mod capacity;
mod fair;
mod fifo;
mod manager;
mod nodes;
mod paths;
mod policy;
mod ranking;
mod resources;
mod running;
mod settings;
mod setup;
mod shares;
mod types;

use std::time::Duration;

pub use resources::Resources;
pub use setup::{SchedulerFiles, SchedulerKind, SchedulerSetup};
pub use types::{
    AppId, AppSpec, Container, ContainerId, Label, Locality, MASTER_PRIORITY, NodeId, NodeSpec, Place,
    Priority, RackId, Refusal, SetupError,
};

/// What NodeManagers and ApplicationMasters see of a ResourceManager.
///
/// Results are appended to the caller's vectors, so that they can be reused. A call about a node that
/// is gone, a container that is released or an application that has finished does nothing.
pub trait Scheduler {
    /// The caller numbers nodes and racks, from 0. A removed node may be added again.
    fn add_node(&mut self, node: NodeId, spec: &NodeSpec);

    /// Releases the node's containers, and lists them.
    fn remove_node(&mut self, node: NodeId, lost: &mut Vec<Container>);

    /// Asks for the application's master, which arrives as a grant at [`MASTER_PRIORITY`].
    /// Applications are numbered from 0 in order of acceptance.
    fn submit(&mut self, now: Duration, spec: &AppSpec) -> Result<AppId, Refusal>;

    /// Sets the size and label of the containers at one priority, and returns the size as rounded up.
    /// It comes before the first ask at that priority. No label means the application's.
    fn describe(
        &mut self,
        app: AppId,
        priority: Priority,
        size: Resources,
        label: Option<&str>,
    ) -> Result<Resources, Refusal>;

    /// Replaces one count, as a master's heartbeat does. [`Place::Any`] is the true total. A grant
    /// lowers `Any`, the rack too if it is rack-local, and the host as well if it is node-local.
    fn set_ask(&mut self, app: AppId, priority: Priority, place: Place, count: u32);

    /// The count as it stands, after grants.
    fn asked(&self, app: AppId, priority: Priority, place: Place) -> u32;

    /// A NodeManager's heartbeat. It grants nothing where there is a [`Scheduler::sweep_interval`].
    fn heartbeat(&mut self, now: Duration, node: NodeId, grants: &mut Vec<Container>);

    /// The pause between sweeps, if containers are granted by sweeps instead of heartbeats.
    fn sweep_interval(&self) -> Option<Duration>;

    /// Offers each node once, from a random start.
    fn sweep(&mut self, now: Duration, grants: &mut Vec<Container>);

    fn release(&mut self, container: ContainerId);

    /// Releases all that the application holds, drops its asks, and asks for a new master.
    fn restart(&mut self, app: AppId);

    /// Releases all that the application holds, its master included.
    fn finish(&mut self, app: AppId);

    /// How often [`Scheduler::tick`] is due while any application is unfinished, if at all.
    fn tick_interval(&self) -> Option<Duration>;

    /// Renews shares and preempts. The containers listed are already released.
    fn tick(&mut self, now: Duration, killed: &mut Vec<Container>);

    /// What the application's master is told that it could still get. Where only memory is
    /// scheduled, the virtual cores are as good as unlimited.
    fn headroom(&mut self, app: AppId) -> Resources;

    /// True if heartbeats and sweeps would change nothing until some other call is made. Cheap.
    fn is_idle(&self) -> bool;

    /// False if this node's heartbeat would change nothing until some other call is made. Cheap.
    fn wants(&self, node: NodeId) -> bool;

    /// Why an application gets nothing although the scheduler is idle: the cause, then what to do.
    fn obstacle(&mut self, app: AppId) -> String;

    /// The full path of the queue that the application was placed in.
    fn queue_of(&self, app: AppId) -> &str;
}
