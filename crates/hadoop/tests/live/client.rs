//! A cluster whose requests wait for their answers.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use evenkeel_core::{Block, Move, NodeId, PoolId, Snapshot};
use evenkeel_hadoop::config::Configuration;
use evenkeel_hadoop::{LiveCluster, LiveOptions};
use evenkeel_lab::Lab;
use evenkeel_mover::{
    Cluster, ClusterError, ErrorKind, Event, File, Health, Listing, Lock, Outcome, Refusal, Request,
};

pub const POOL: PoolId = PoolId(0);
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    pub cluster: LiveCluster,
    pub snapshot: Snapshot,
    pub notices: Vec<String>,
    pub halt: Option<ClusterError>,
}

pub fn configuration(lab: &Lab, overrides: &[(&str, &str)]) -> Result<Configuration> {
    let mut configuration = Configuration::load_dir(lab.conf_dir())?;
    overrides.iter().for_each(|(key, value)| configuration.set(key, value));
    Ok(configuration)
}

pub fn only_address(uri: &str) -> Configuration {
    let mut configuration = Configuration::empty();
    configuration.use_only(uri);
    configuration
}

#[track_caller]
pub fn assert_error<T>(result: Result<T, ClusterError>, kind: ErrorKind, phrase: &str) {
    let Err(error) = result else { panic!("expected an error with {phrase:?}") };
    assert!(error.kind == kind && error.message.contains(phrase), "{error:?}");
    assert!(!error.message.contains(['\n', '\t']) && !error.message.contains(".java:"), "{error:?}");
}

#[track_caller]
pub fn assert_refused(outcome: Outcome, expected: Refusal) {
    assert!(matches!(outcome, Outcome::Refused(refusal, _) if refusal == expected), "{outcome:?}");
}

impl Client {
    pub fn of(lab: &Lab, overrides: &[(&str, &str)]) -> Result<Self> {
        Ok(Self::open(configuration(lab, overrides)?)?)
    }

    pub fn open(configuration: Configuration) -> Result<Self, ClusterError> {
        Self::log_in(configuration, LiveOptions::default())
    }

    pub fn log_in(configuration: Configuration, options: LiveOptions) -> Result<Self, ClusterError> {
        let cluster = LiveCluster::open(configuration, options)?;
        let mut client = Self { cluster, snapshot: Snapshot::default(), notices: Vec::new(), halt: None };
        client.observe()?;
        Ok(client)
    }

    pub fn answer(&mut self) -> Event {
        loop {
            match self.cluster.next_event(self.cluster.now() + PATIENCE).expect("every request is answered") {
                Event::Notice(notice) => self.notices.push(notice),
                Event::Halt(error) => self.halt = Some(error),
                answer => return answer,
            }
        }
    }

    fn ask(&mut self, request: Request) -> Event {
        self.cluster.send(request);
        self.answer()
    }

    pub fn observe(&mut self) -> Result<&Snapshot, ClusterError> {
        let Event::Observed(snapshot) = self.ask(Request::Observe) else { panic!("not an observation") };
        self.snapshot = *snapshot?;
        Ok(&self.snapshot)
    }

    pub fn health(&mut self) -> Result<Health, ClusterError> {
        let Event::Health(health) = self.ask(Request::Health) else { panic!("not a health report") };
        health
    }

    pub fn block_report(&mut self, node: NodeId) -> Result<(), ClusterError> {
        let Event::BlockReportAsked(_, asked) = self.ask(Request::BlockReport(node)) else {
            panic!("no report")
        };
        asked
    }

    pub fn list(&mut self, node: NodeId, pool: PoolId) -> Result<Vec<Block>, ClusterError> {
        let listing = Listing {
            node,
            pool,
            storage: None,
            bytes: u64::MAX,
            min_block_bytes: 0,
            hot_window: Duration::ZERO,
        };
        let Event::Listed(_, blocks) = self.ask(Request::List(listing)) else { panic!("not a listing") };
        blocks
    }

    pub fn files(&mut self, pool: PoolId, path: &str) -> Result<Vec<File>, ClusterError> {
        let mut files = Vec::new();
        self.cluster.walk(pool, path, &mut |file| {
            files.push(file);
            ControlFlow::Continue(())
        })?;
        Ok(files)
    }

    pub fn block_of(&mut self, path: &str) -> Result<Block> {
        self.files(POOL, path)?.remove(0).blocks.pop().context("the file has no block")
    }

    /// By transfer port, since the nodes of a secure lab share one host name.
    pub fn node_at(&self, port: u16) -> Result<NodeId> {
        Ok(self.snapshot.nodes_by_id().find(|(_, node)| node.port == port).context("no such node")?.0)
    }

    pub fn node(&self, lab: &Lab, name: &str) -> Result<NodeId> {
        self.node_at(lab.node_address(name)?.transfer_port)
    }

    pub fn lock_all(&mut self) -> Result<()> {
        let pools: Vec<_> = (0..self.snapshot.pools.len() as u16).map(PoolId).collect();
        match self.cluster.lock(&pools)? {
            Lock::Taken => Ok(()),
            waiting => bail!("{waiting:?}"),
        }
    }

    pub fn carry_out(&mut self, order: Move) -> Outcome {
        self.carry_out_within(order, PATIENCE / 2)
    }

    pub fn carry_out_within(&mut self, order: Move, timeout: Duration) -> Outcome {
        let Event::Moved(_, outcome) = self.ask(Request::Move { order, timeout }) else {
            panic!("not a move")
        };
        outcome
    }
}

/// The move of `source`'s replica, read from `source` itself.
pub fn order(block: &Block, source: NodeId, target: NodeId) -> Move {
    let replica = block.replica_on(source).expect("the source holds a replica");
    Move {
        block: block.key,
        generation: block.generation,
        index: block.stripe.map(|_| replica.index),
        bytes: block.replica_bytes(replica),
        storage: replica.storage,
        source,
        proxy: source,
        target,
    }
}

/// Each replica's transfer port and index, to compare with the lab's own census.
pub fn places(snapshot: &Snapshot, block: &Block) -> Vec<(u16, u8)> {
    let mut places: Vec<_> =
        block.replicas.iter().map(|it| (snapshot.node(it.node).port, it.index)).collect();
    places.sort_unstable();
    places
}

pub fn true_places(block: &evenkeel_lab::Block) -> Vec<(u16, u8)> {
    let mut places: Vec<_> = block.replicas.iter().map(|it| (it.port, it.index.unwrap_or(0))).collect();
    places.sort_unstable();
    places
}
