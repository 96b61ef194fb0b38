//! HDFS as a balancer meets it: a NameNode, DataNodes, their faults, and a judge of each move.

mod blocks;
mod calls;
mod datanode;
mod deletion;
mod faults;
mod harm;
mod judge;
pub(crate) mod layout;
mod listing;
mod options;
mod repair;
pub(crate) mod sites;
mod stats;
mod strike;
mod surplus;
mod transfer;

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::time::Duration;

use evenkeel_core::{Node, NodeId, PoolId, Snapshot};
use evenkeel_mover::{Event, LimitRecord, Request};
use rand::{RngExt, SeedableRng};
use rustc_hash::FxHashMap;

use self::blocks::{BlockMap, Holders, Stage};
use self::datanode::{DataNode, HEARTBEAT};
pub use self::faults::{Fault, Faults};
pub use self::harm::{Harm, HarmKind};
use self::judge::Judge;
pub use self::options::{BlockKind, ModelOptions, Pins, Redundancy};
use self::repair::Repairs;
use self::sites::Sites;
pub use self::stats::Stats;
use self::transfer::Transfers;
use crate::Random;
use crate::bandwidth::Bandwidth;
use crate::queue::EventQueue;

/// How long a lease outlives its holder.
const LEASE: Duration = Duration::from_secs(60);

enum Timer {
    /// A call reaches the NameNode, from the balancer of that number.
    Call(u32, Box<Request>),
    MoveArrives(u64),
    MoveResumes(u64),
    MoveTimesOut(u64),
    MoveReported(u64),
    /// The next stage of a replica's deletion.
    Deletion(u64, NodeId),
    BlockReport(NodeId),
    NewLimit(NodeId),
    /// A node has been silent since that life ended.
    Silence(NodeId, u32),
    Repair,
    Fault(Box<Fault>),
}

/// The NameNode's passing conditions, each as the time when it ends.
#[derive(Default)]
struct Conditions {
    unreachable: Duration,
    safe_mode: Duration,
    upgrading: Duration,
    other_balancer: Duration,
    dead_lease: Duration,
}

/// The balancer process that is connected now.
#[derive(Default)]
struct Client {
    number: u32,
    inbox: VecDeque<Event>,
    locked: BTreeSet<PoolId>,
    login_expired: bool,
}

/// A modelled HDFS behind the [`Cluster`](evenkeel_mover::Cluster) trait.
pub struct ModelCluster {
    /// The snapshot that the model began from, without its nodes.
    settings: Snapshot,
    options: ModelOptions,
    random: Random,
    timers: EventQueue<Timer>,
    /// One link for each node: its throttle.
    throttles: Bandwidth,
    nodes: Vec<DataNode>,
    sites: Sites,
    blocks: BlockMap,
    transfers: Transfers,
    repairs: Repairs,
    /// Blocks whose surplus waits for a block report.
    postponed: BTreeSet<u64>,
    pending_deletions: u64,
    /// When faults wrote or appended to blocks.
    touched: FxHashMap<u64, Duration>,
    until: Conditions,
    failovers: u32,
    limit_record: Option<LimitRecord>,
    records: FxHashMap<String, String>,
    faults_over_at: Duration,
    client: Client,
    judge: Judge,
    stats: Stats,
}

impl ModelCluster {
    pub fn new(snapshot: &Snapshot, seed: u64) -> Self {
        Self::with(snapshot, ModelOptions { seed, ..ModelOptions::default() })
    }

    pub fn with(snapshot: &Snapshot, mut options: ModelOptions) -> Self {
        let faults = std::mem::take(&mut options.faults);
        let mut model = Self {
            settings: Snapshot { nodes: Vec::new(), survey: Default::default(), ..snapshot.clone() },
            random: Random::seed_from_u64(options.seed),
            judge: Judge::new(&snapshot.placement, &options),
            options,
            timers: EventQueue::default(),
            throttles: Bandwidth::default(),
            nodes: Vec::new(),
            sites: Sites::default(),
            blocks: BlockMap::default(),
            transfers: Transfers::default(),
            repairs: Repairs::default(),
            postponed: BTreeSet::new(),
            pending_deletions: 0,
            touched: FxHashMap::default(),
            until: Conditions::default(),
            failovers: 0,
            limit_record: None,
            records: FxHashMap::default(),
            faults_over_at: Duration::ZERO,
            client: Client::default(),
            stats: Stats::default(),
        };
        for (node, limit) in snapshot.nodes.iter().zip(snapshot.balance_limits()) {
            model.add_node(node.clone(), limit);
        }
        layout::lay_out(snapshot, &model.sites, &model.options, &mut model.blocks, &mut model.random);
        for (index, datanode) in model.nodes.iter_mut().enumerate() {
            datanode.node.blocks = Some(model.blocks.first_count(NodeId::at(index)));
        }
        for node in &model.options.pins.nodes {
            if let Some(datanode) = model.nodes.get_mut(node.index()) {
                datanode.node.pins_replicas = true;
            }
        }
        for (time, fault) in faults.schedule {
            model.schedule(time, fault);
        }
        model
    }

    /// The harm that moves have caused.
    pub fn harm(&self) -> Vec<Harm> {
        self.judge.harm.clone()
    }

    /// Harm that the balancer could not have foreseen, because a fault changed the block after it
    /// was last listed, or a killed balancer was still moving it.
    pub fn harm_from_races(&self) -> Vec<Harm> {
        self.judge.raced.clone()
    }

    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// The cluster as it is, which heartbeats may not have reported yet.
    pub fn truth(&self) -> Snapshot {
        let nodes = self.nodes.iter().map(|datanode| datanode.node.clone()).collect();
        Snapshot { nodes, ..self.settings.clone() }
    }

    /// Lets time pass. Events for the balancer are kept for it.
    pub fn run_until(&mut self, time: Duration) {
        while self.step(time) {}
    }

    /// Kills the balancer. It hears nothing more, its moves go on, and its lease lives for a minute.
    pub fn abandon(&mut self) {
        if !self.client.locked.is_empty() {
            self.until.dead_lease = self.after(LEASE);
        }
        self.client = Client { number: self.client.number + 1, ..Client::default() };
        self.judge.balancer_killed();
    }

    fn add_node(&mut self, node: Node, limit: u64) {
        self.sites.add(&node, &self.settings.placement);
        self.throttles.add_link(limit as f64);
        self.blocks.add_node();
        let phase = HEARTBEAT.mul_f64(self.random.random());
        self.nodes.push(DataNode::new(node, self.after(phase)));
    }

    /// Does the next thing that is due by `limit`. With nothing due, moves the clock there.
    fn step(&mut self, limit: Duration) -> bool {
        let next_timer = self.timers.peek().map(|(time, _)| time).filter(|&time| time <= limit);
        if let Some((time, serial)) = self.throttles.finish_next(next_timer.unwrap_or(limit)) {
            self.timers.advance_to(time);
            self.finish_copy(serial);
            return true;
        }
        self.timers.advance_to(next_timer.unwrap_or(limit));
        let Some(timer) = next_timer.and_then(|_| self.timers.take()) else { return false };
        match timer {
            Timer::Call(client, request) if client == self.client.number => self.answer(*request),
            Timer::Call(..) => {}
            Timer::MoveArrives(serial) => self.receive_order(serial),
            Timer::MoveResumes(serial) => self.start_copy(serial),
            Timer::MoveTimesOut(serial) => self.time_out(serial),
            Timer::MoveReported(serial) => self.report_copy(serial),
            Timer::Deletion(id, node) => self.advance_deletion(id, node),
            Timer::BlockReport(node) => self.take_block_report(node),
            Timer::Silence(node, life) => self.notice_silence(node, life),
            Timer::NewLimit(node) => self.take_new_limit(node),
            Timer::Repair => self.repair_some(),
            Timer::Fault(fault) => self.strike(*fault),
        }
        true
    }

    fn after(&self, delay: Duration) -> Duration {
        self.timers.now().saturating_add(delay)
    }

    fn lasts(&self, until: Duration) -> bool {
        self.timers.now() < until
    }

    fn set_timer(&mut self, millis: Range<u64>, timer: Timer) {
        let micros = self.random.random_range(millis.start * 1000..millis.end * 1000);
        self.timers.after(Duration::from_micros(micros), timer);
    }

    fn datanode(&mut self, node: NodeId) -> &mut DataNode {
        &mut self.nodes[node.index()]
    }

    /// The replicas that the NameNode counts towards the block's replication.
    fn live(&self, id: u64) -> Holders {
        let mut holders = self.blocks.state(id).holders;
        holders.retain(|held| held.stage == Stage::Live && self.nodes[held.node.index()].counts());
        holders
    }
}
