//! YARN's node labels: which nodes should have one, and the steps that give and take them.

mod hosts;
mod queues;
mod state;

pub use hosts::HostIndex;
pub use queues::{ANY_LABEL, Capacity, Queue, Queues, ROOT_QUEUE, Settings, UNLABELLED};
pub use state::{Application, HostLabels, NodeManager, YarnState, add_yarn_facts};
