//! One DataNode: what it truly holds, and what its last heartbeat said.

use std::time::Duration;

use evenkeel_core::{Node, NodeState, PoolId, Storage, StorageType};

pub const HEARTBEAT: Duration = Duration::from_secs(3);
const DEFAULT_PERMITS: u32 = 100;

pub struct DataNode {
    /// True usage, with the state that the NameNode gives the node.
    pub node: Node,
    reported: Vec<Storage>,
    /// Each storage as it was at the start, which says how unevenly its volumes are filled.
    at_first: Vec<Storage>,
    /// Heartbeats are worked out when something looks or changes, not queued.
    next_heartbeat: Duration,
    pub running: bool,
    /// Raised by each death and restart, to disown the timers of an earlier one.
    pub life: u32,
    pub owes_block_report: bool,
    pub moves: u32,
    /// A limit that its next heartbeat will bring.
    pub ordered_limit: Option<u64>,
    /// Space reserved for incoming replicas, beyond what they will need.
    pub over_reserved: Vec<(StorageType, u64)>,
}

impl DataNode {
    pub fn new(node: Node, first_heartbeat: Duration) -> Self {
        Self {
            reported: node.storage.clone(),
            at_first: node.storage.clone(),
            next_heartbeat: first_heartbeat,
            running: !matches!(node.state, NodeState::Stale | NodeState::Dead),
            life: 0,
            owes_block_report: false,
            moves: 0,
            ordered_limit: None,
            over_reserved: Vec::new(),
            node,
        }
    }

    /// Whether the NameNode counts this node's replicas towards their blocks' replication.
    pub fn counts(&self) -> bool {
        matches!(self.node.state, NodeState::InService | NodeState::Stale)
    }

    pub fn transfers(&self) -> Option<u32> {
        self.running.then(|| self.node.connections.unwrap_or(0).saturating_add(self.moves))
    }

    pub fn has_permit(&self) -> bool {
        self.moves < self.node.move_permits.unwrap_or(DEFAULT_PERMITS)
    }

    pub fn has_room(&self, kind: StorageType, bytes: u64) -> bool {
        self.node.storage_of(kind).is_some_and(|storage| storage.largest_remaining >= bytes)
    }

    /// Sends the heartbeats that are due. Usage has not changed since the last call.
    pub fn catch_up(&mut self, now: Duration) {
        let Some(late) = now.checked_sub(self.next_heartbeat) else { return };
        if self.running {
            self.reported.clone_from(&self.node.storage);
        }
        let into_period = Duration::from_nanos((late.as_nanos() % HEARTBEAT.as_nanos()) as u64);
        self.next_heartbeat = now.saturating_add(HEARTBEAT - into_period);
    }

    pub fn as_reported(&mut self, now: Duration) -> Node {
        self.catch_up(now);
        let mut node = self.node.clone();
        node.storage.clone_from(&self.reported);
        node.connections = node.connections.map(|others| others.saturating_add(self.moves));
        node
    }

    pub fn change(&mut self, now: Duration, kind: StorageType, change: impl FnOnce(&mut Storage)) {
        self.catch_up(now);
        let mut pairs = self.node.storage.iter_mut().zip(&self.at_first);
        let Some((storage, first)) = pairs.find(|(storage, _)| storage.kind == kind) else { return };
        change(storage);
        // Volumes are written in turn, so each takes an equal part of a change.
        let volumes = u64::from(storage.volumes.max(1));
        let gained = (i128::from(storage.remaining) - i128::from(first.remaining)) / i128::from(volumes);
        let largest = (i128::from(first.largest_remaining) + gained).clamp(0, storage.remaining.into());
        storage.largest_remaining = (largest as u64).max(storage.remaining / volumes);
    }

    pub fn reserve(&mut self, now: Duration, kind: StorageType, bytes: u64) {
        self.change(now, kind, |storage| storage.remaining = storage.remaining.saturating_sub(bytes));
    }

    pub fn release(&mut self, now: Duration, kind: StorageType, bytes: u64) {
        self.change(now, kind, |storage| {
            storage.remaining = storage.remaining.saturating_add(bytes).min(storage.capacity);
        });
    }

    pub fn store(&mut self, now: Duration, kind: StorageType, pool: PoolId, bytes: u64) {
        self.reserve(now, kind, bytes);
        self.count(now, kind, pool, bytes, u64::saturating_add);
    }

    pub fn erase(&mut self, now: Duration, kind: StorageType, pool: PoolId, bytes: u64) {
        self.release(now, kind, bytes);
        self.count(now, kind, pool, bytes, u64::saturating_sub);
    }

    fn count(&mut self, now: Duration, kind: StorageType, pool: PoolId, bytes: u64, by: fn(u64, u64) -> u64) {
        self.node.blocks = self.node.blocks.map(|blocks| by(blocks, 1));
        self.change(now, kind, |storage| {
            storage.used = by(storage.used, bytes);
            if let Some(used) = storage.pool_used.get_mut(pool.index()) {
                *used = by(*used, bytes);
            }
        });
    }
}
