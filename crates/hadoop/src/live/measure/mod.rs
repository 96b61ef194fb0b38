//! A live cluster as a [`Gauge`] of its disks.

mod cold;
mod reading;

use std::sync::Arc;
use std::time::{Duration, Instant};

use evenkeel_core::speeds::{Counters, Gauge, Read, Sample};
use evenkeel_core::{NodeId, Snapshot};
use evenkeel_mover::Cluster;
use futures_util::stream::{self, StreamExt};
use rustc_hash::FxHashMap;

/// A node's volumes, or why it has none to time.
type Found = Result<Vec<Volume>, String>;

use self::cold::Volume;
use super::LiveCluster;
use super::session::{PROBES_AT_ONCE, Session};

const LISTINGS_AT_ONCE: usize = 4;
/// For all the nodes of one call together.
const LONGEST_ASKING: Duration = Duration::from_secs(20);
const PAGE_TIMEOUT: Duration = Duration::from_secs(4);
/// Counters that rest on less reading than this say nothing of a node.
const LEAST_READ_MILLIS: u64 = 60_000;
/// A throttled DataNode learns that we hung up only on its next writes, and counts the transfer as open until then.
const LINGER: Duration = Duration::from_secs(2);

impl LiveCluster {
    /// The snapshot may come from another look at this cluster, but this one must have had its own.
    pub fn gauge<'a>(&'a self, snapshot: &'a Snapshot) -> impl Gauge + 'a {
        LiveGauge { cluster: self, snapshot, volumes: FxHashMap::default(), last_read: None }
    }
}

struct LiveGauge<'a> {
    cluster: &'a LiveCluster,
    snapshot: &'a Snapshot,
    volumes: FxHashMap<NodeId, Vec<Arc<Volume>>>,
    last_read: Option<Instant>,
}

impl LiveGauge<'_> {
    /// The session's own id for a node of the snapshot.
    fn own_id(&self, id: NodeId) -> Option<NodeId> {
        self.cluster.session.directory.read().shown(&self.snapshot.node(id).uuid)
    }

    /// The answers in the order of `questions`, with `None` for those that did not come in time.
    fn ask<T>(&self, questions: Vec<impl Future<Output = T>>, at_once: usize) -> Vec<Option<T>> {
        let mut answers: Vec<Option<T>> = questions.iter().map(|_| None).collect();
        let numbered = stream::iter(questions).enumerate().map(async |(at, question)| (at, question.await));
        let all = numbered.buffer_unordered(at_once).for_each(|(at, answer)| {
            answers[at] = Some(answer);
            async {}
        });
        self.cluster.tasks.block_on(async { _ = tokio::time::timeout(LONGEST_ASKING, all).await });
        answers
    }
}

impl Gauge for LiveGauge<'_> {
    fn now(&self) -> Duration {
        self.cluster.now()
    }

    fn find_blocks(&mut self, wanted: &[(NodeId, usize)]) -> Vec<Result<usize, String>> {
        let find = async |&(id, volumes): &(NodeId, usize)| {
            let own = self.own_id(id).ok_or("it has left the cluster")?;
            let found = self.cluster.session.cold_blocks(own, self.snapshot, id, volumes).await;
            found.map_err(|error| {
                format!("its blocks were not listed: {}", error.message.trim_end_matches('.'))
            })
        };
        let found = self.ask(wanted.iter().map(find).collect(), LISTINGS_AT_ONCE);
        self.volumes.clear();
        let keep = |(&(id, _), found): (&(NodeId, usize), Option<Found>)| {
            let volumes = found.ok_or("the NameNode did not list its blocks in time")??;
            Ok(self.volumes.entry(id).or_insert(volumes.into_iter().map(Arc::new).collect()).len())
        };
        wanted.iter().zip(found).map(keep).collect()
    }

    fn read(&mut self, reads: &[Read]) -> Vec<Result<Sample, String>> {
        let of = |read: &Read| self.volumes.get(&read.node).and_then(|all| all.get(read.volumes.clone()));
        let volumes: Vec<&[Arc<Volume>]> = reads.iter().map(|read| of(read).unwrap_or_default()).collect();
        let samples = self.cluster.tasks.block_on(reading::time(&self.cluster.session, &volumes));
        self.last_read = Some(Instant::now());
        samples
    }

    fn counters(&mut self, nodes: &[NodeId]) -> Vec<Counters> {
        let of = async |&id: &NodeId| Some(self.cluster.session.counters(self.own_id(id)?).await);
        loop {
            let may_linger = self.last_read.is_some_and(|ended| ended.elapsed() < LINGER);
            let answers = self.ask(nodes.iter().map(of).collect(), PROBES_AT_ONCE);
            let counters: Vec<Counters> =
                answers.into_iter().map(|it| it.flatten().unwrap_or_default()).collect();
            if !may_linger || counters.iter().all(|it| it.transfers.unwrap_or(0) == 0) {
                return counters;
            }
            std::thread::sleep(LINGER / 4);
        }
    }
}

impl Session {
    async fn counters(&self, id: NodeId) -> Counters {
        let activity = async {
            let node = self.datanode(id).ok()?;
            let query = format!("qry=Hadoop:service=DataNode,name=DataNodeActivity-*-{}", node.transfer_port);
            self.http.beans(&self.datanodes.site(&self.http, &node).ok()?, &query, PAGE_TIMEOUT).await.ok()
        };
        let (transfers, activity) = tokio::join!(self.transfers(id), activity);
        let counter = |name| activity.as_ref()?.largest(name);
        let (read, millis) =
            (counter("BytesRead"), counter("TotalReadTime").filter(|&it| it >= LEAST_READ_MILLIS));
        Counters {
            transfers,
            bytes: read.zip(counter("BytesWritten")).map(|(read, written)| read.saturating_add(written)),
            read_rate: read.zip(millis).map(|(read, millis)| read as f64 * 1000.0 / millis as f64),
        }
    }
}
