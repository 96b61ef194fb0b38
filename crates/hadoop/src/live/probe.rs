//! What only a DataNode can tell about itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use evenkeel_core::{Fact, Node, Placement};
use futures_util::stream::{FuturesUnordered, StreamExt};

use super::placement::placement;
use super::session::Session;
use crate::datanode::CALL_TIMEOUT;
use crate::http::HttpError;
use crate::proto::DatanodeId;

pub const PINNING_KEY: &str = "dfs.datanode.block-pinning.enabled";
/// An observation stops waiting for new nodes when none has answered for this long.
const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Facts {
    pub balance_limit: Option<u64>,
    pub cores: Option<u64>,
    pub memory: Option<u64>,
    pub settings: Option<Settings>,
    /// The first reason why something is missing.
    pub failure: Option<String>,
    pub worth_retrying: bool,
}

pub struct Settings {
    permits: Option<u32>,
    syncs: bool,
    pub pins: bool,
    /// What the NameNode probably has too, since most clusters share one file.
    pub placement: Placement,
}

impl Facts {
    /// Settings are not carried over, since safety rests on them and a restart may change them.
    pub fn fill_from(&mut self, earlier: &Self) {
        self.balance_limit = self.balance_limit.or(earlier.balance_limit);
        self.cores = self.cores.or(earlier.cores);
        self.memory = self.memory.or(earlier.memory);
    }

    pub fn apply(&self, node: &mut Node) {
        node.balance_limit = self.balance_limit;
        node.hardware.cores = self.cores.map(|cores| Fact::reported(cores as f64));
        node.hardware.memory = self.memory.map(|bytes| Fact::reported(bytes as f64));
        if let Some(settings) = &self.settings {
            node.move_permits = settings.permits;
            node.syncs_on_close = settings.syncs;
            node.pins_replicas = settings.pins;
        }
    }

    fn page<T>(&mut self, page: Result<T, HttpError>) -> Option<T> {
        page.inspect_err(|error| self.fail(error, matches!(error, HttpError::Unanswered(_)))).ok()
    }

    fn fail(&mut self, reason: &impl ToString, may_pass: bool) {
        self.failure.get_or_insert_with(|| reason.to_string());
        self.worth_retrying |= may_pass;
    }
}

impl Session {
    /// Starts the probes that are due, and waits a little for nodes that were never asked before.
    pub async fn probe_nodes(self: &Arc<Self>) {
        let due = self.directory.write().start_probes();
        let mut awaited = FuturesUnordered::new();
        for probe in due {
            let session = self.clone();
            let task = tokio::spawn(async move {
                let _slot = session.probe_slots.acquire().await;
                // Boxed, so that the thousands of tasks that wait for a slot stay small.
                let facts = Box::pin(session.probe(&probe.identity)).await;
                session.directory.write().record(probe.id, facts);
            });
            if probe.first {
                awaited.push(task);
            }
        }
        let started = Instant::now();
        while started.elapsed() < LONGEST_WAIT
            && let Ok(Some(_)) = tokio::time::timeout(PATIENCE, awaited.next()).await
        {}
    }

    async fn probe(&self, node: &DatanodeId) -> Facts {
        let site = self.datanodes.site(&self.http, node);
        let (limit, machine, settings) = tokio::join!(
            self.datanodes.balance_limit(node),
            async {
                self.http.beans(&site.clone()?, "qry=java.lang:type=OperatingSystem", CALL_TIMEOUT).await
            },
            async {
                let page = self.http.settings(&site.clone()?, CALL_TIMEOUT).await?;
                Ok(Settings {
                    permits: page.number("dfs.datanode.balance.max.concurrent.moves"),
                    syncs: page.is_on("dfs.datanode.synconclose"),
                    pins: page.is_on(PINNING_KEY),
                    placement: placement(|key| page.get(key)),
                })
            }
        );
        let mut facts = Facts::default();
        facts.balance_limit = limit.inspect_err(|error| facts.fail(error, true)).ok();
        if let Some(beans) = facts.page(machine) {
            facts.cores = beans.largest("AvailableProcessors");
            facts.memory = beans.largest("TotalPhysicalMemorySize");
        }
        facts.settings = facts.page(settings);
        facts
    }
}
