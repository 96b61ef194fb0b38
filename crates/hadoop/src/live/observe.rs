//! Builds a snapshot from the NameNodes' reports and the DataNodes' own answers.

use std::sync::Arc;

use evenkeel_core::{Node, Placement, Snapshot};
use evenkeel_mover::ClusterError;
use futures_util::future::{join_all, try_join_all};

use super::directory::Entry;
use super::merge::{PoolReports, merge};
use super::placement::{PLACEMENT_KEY, Rules};
use super::pool::Pool;
use super::probe::{Facts, PINNING_KEY, Settings};
use super::session::Session;

const TICKET_WARNING: &str = "The Kerberos login comes from a ticket cache, so a run that outlasts the ticket may \
                              stop early. For long runs, log in from a keytab.";

impl Session {
    pub async fn observe(self: &Arc<Self>) -> Result<Snapshot, ClusterError> {
        let _alone = self.observing.lock().await;
        self.read_rules().await;
        let merged = merge(&try_join_all(self.pools.iter().map(|pool| self.reports(pool))).await?);
        let taken_at = jiff::Timestamp::now();
        let partial = merged.iter().filter(|it| it.node.in_service() && !it.in_all_pools).count();
        self.directory.write().update(merged);
        self.probe_nodes().await;
        self.follow_limit_change().await;

        let directory = self.directory.read();
        let entries = directory.entries();
        let mut notes = Vec::new();
        notes.extend(self.login.can_run_out().then(|| TICKET_WARNING.to_owned()));
        notes.extend(unknowns(entries));
        notes.extend(
            (partial > 0).then(|| format!("Not every block pool is served by {partial} of the DataNodes.")),
        );
        let first = &self.pools[0];
        let pool = |pool: &Pool| evenkeel_core::Pool { id: pool.id.clone(), uri: pool.service.uri.clone() };
        Ok(Snapshot {
            cluster_id: first.cluster_id.clone(),
            taken_at: Some(taken_at),
            hadoop_version: Some(first.version.clone()),
            pools: self.pools.iter().map(pool).collect(),
            // A target reserves a whole block for each copy, so the largest size is the safe one.
            block_size: self.pools.iter().map(|pool| pool.defaults.block_size).max().unwrap_or_default(),
            replication: first.defaults.replication.try_into().unwrap_or(u16::MAX),
            placement: self.placement(entries, &mut notes),
            nodes: self.nodes(entries),
            notes,
            ..Snapshot::default()
        })
    }

    /// Only the first reading is waited for.
    async fn read_rules(self: &Arc<Self>) {
        let session = self.clone();
        let first = !self.pools.iter().all(Pool::has_read_rules);
        let reading = tokio::spawn(async move {
            join_all(session.pools.iter().map(|pool| pool.read_rules(&session.http))).await;
        });
        if first {
            let _ = reading.await;
        }
    }

    fn our_rules(&self) -> Rules {
        Rules::read(|key| self.configuration.get(key))
    }

    async fn reports(&self, pool: &Pool) -> Result<PoolReports, ClusterError> {
        let (live, dead) = pool.service.node_reports().await.map_err(|error| pool.service.explain(error))?;
        let now = pool.clock.lock().read(&live);
        let stale_after = pool.rules().unwrap_or_else(|_| self.our_rules()).stale_after;
        Ok(PoolReports { live, dead, now, stale_after })
    }

    fn nodes(&self, entries: &[Entry]) -> Vec<Node> {
        let any_pins = matches!(self.configuration.get_bool(PINNING_KEY), Ok(Some(true)))
            || settings(entries).any(|settings| settings.pins);
        let node = |entry: &Entry| {
            let mut node = Node { pins_replicas: any_pins, ..entry.node.clone() };
            entry.facts.iter().for_each(|facts| facts.apply(&mut node));
            node
        };
        entries.iter().map(node).collect()
    }

    fn placement(&self, entries: &[Entry], notes: &mut Vec<String>) -> Placement {
        let on_datanodes = settings(entries).map(|it| &it.placement).find(|rule| **rule != Placement::Racks);
        let (assumed, origin) = match on_datanodes.filter(|_| !self.configuration.is_set(PLACEMENT_KEY)) {
            Some(rule) => (rule.clone(), "the DataNodes' configuration"),
            None => (self.our_rules().placement, "our configuration"),
        };
        let read: Vec<_> = self.pools.iter().map(Pool::rules).collect();
        if let Some(Err(error)) = read.iter().find(|rules| rules.is_err()) {
            notes.push(format!(
                "The NameNode's /conf was not read ({error}), so the placement rule follows {origin}."
            ));
        }
        let mut rules =
            read.into_iter().map(|rules| rules.map_or_else(|_| assumed.clone(), |it| it.placement));
        let first = rules.next().unwrap_or_default();
        if rules.all(|rule| rule == first) {
            return first;
        }
        Placement::Unknown { class: "a different class in each nameservice".into() }
    }
}

fn settings(entries: &[Entry]) -> impl Iterator<Item = &Settings> {
    entries.iter().filter_map(|entry| entry.facts.as_ref()?.settings.as_ref())
}

/// One line for all that the DataNodes did not tell.
fn unknowns(entries: &[Entry]) -> Option<String> {
    type Known = fn(&Facts) -> bool;
    const TOPICS: [(&str, Known); 3] = [
        ("the balancing limit", |facts| facts.balance_limit.is_some()),
        ("cores and memory", |facts| facts.cores.is_some() && facts.memory.is_some()),
        ("move settings", |facts| facts.settings.is_some()),
    ];
    let up: Vec<&Entry> = entries.iter().filter(|entry| entry.is_up()).collect();
    let lacks = |entry: &Entry, known: Known| !entry.facts.as_ref().is_some_and(known);
    let example = up.iter().find(|entry| TOPICS.iter().any(|&(_, known)| lacks(entry, known)))?;
    let reason =
        example.facts.as_ref().map_or("no answer yet", |it| it.failure.as_deref().unwrap_or("not reported"));
    let counts = TOPICS.iter().filter_map(|&(topic, known)| {
        let count = up.iter().filter(|entry| lacks(entry, known)).count();
        (count > 0).then(|| format!("{topic} of {count}"))
    });
    let counts = counts.collect::<Vec<_>>().join("; ");
    Some(format!("Unknown among {} DataNodes: {counts} ({}: {reason}).", up.len(), example.node.host))
}
