//! Walking the paths that a run, or a standing rule, is about.

use std::ops::ControlFlow;

use evenkeel_core::{Block, DataOptions, File, PlanOptions, PoolId, Rules, Scan, Scanner, Snapshot, Stored};

use crate::{Cluster, ClusterError, ErrorKind, Interrupt, Observer};

const RULES_RECORD: &str = "rules";

pub fn rules(cluster: &mut dyn Cluster) -> Result<Rules, ClusterError> {
    let Some(text) = cluster.record(RULES_RECORD)? else { return Ok(Rules::default()) };
    Rules::from_json(&text).map_err(|error| {
        ClusterError::new(
            ErrorKind::Configuration,
            format!("the path rules kept in HDFS cannot be used: {error}"),
        )
    })
}

pub fn save_rules(cluster: &mut dyn Cluster, rules: &Rules) -> Result<(), ClusterError> {
    rules.validate().map_err(|problem| {
        ClusterError::new(ErrorKind::Configuration, format!("the path rules cannot be saved: {problem}"))
    })?;
    cluster.set_record(RULES_RECORD, Some(rules.to_json()).filter(|_| *rules != Rules::default()).as_deref())
}

/// Walks `path` in every pool that has it. If none has, the error is [`ErrorKind::NotFound`].
pub(crate) fn walk_pools(
    cluster: &mut dyn Cluster,
    snapshot: &Snapshot,
    path: &str,
    visit: &mut dyn FnMut(PoolId, File) -> ControlFlow<()>,
) -> Result<(), ClusterError> {
    let mut missing = Vec::new();
    for pool in PlanOptions::default().pool_ids(snapshot) {
        match cluster.walk(pool, path, &mut |file| visit(pool, file)) {
            Err(error) if error.kind == ErrorKind::NotFound => missing.push(error),
            other => other?,
        }
    }
    if missing.len() == snapshot.pools.len() { Err(missing.swap_remove(0)) } else { Ok(()) }
}

fn found(walked: Result<(), ClusterError>) -> Result<bool, ClusterError> {
    match walked {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(false),
        other => other.map(|()| true),
    }
}

/// By pool, the highest generation that listings have shown.
#[derive(Clone, Default)]
pub(crate) struct Horizons(Vec<u64>);

impl Horizons {
    pub fn saw<'a>(&mut self, blocks: impl IntoIterator<Item = &'a Block>) {
        for block in blocks {
            let pool = block.key.pool.index();
            self.0.resize(self.0.len().max(pool + 1), 0);
            self.0[pool] = self.0[pool].max(block.generation);
        }
    }
}

/// What these options and rules make of the files. It follows the snapshot's survey, if it has one.
pub fn scan(
    cluster: &mut dyn Cluster,
    snapshot: &Snapshot,
    options: &DataOptions,
    rules: &Rules,
    observer: &dyn Observer,
) -> Result<Scan, ClusterError> {
    scan_with(cluster, snapshot, (options, rules), Horizons::default(), observer, |_| {})
}

pub(crate) fn scan_with(
    cluster: &mut dyn Cluster,
    snapshot: &Snapshot,
    (options, rules): (&DataOptions, &Rules),
    mut horizons: Horizons,
    observer: &dyn Observer,
    correct: impl Fn(&mut Block),
) -> Result<Scan, ClusterError> {
    horizons.saw(snapshot.survey.listed.values().flatten());
    let mut scanner = Scanner::new(snapshot, options, rules, &horizons.0);
    let is_interrupted = || observer.interrupt() > Interrupt::None;
    let (roots, mut absent) = (scanner.roots(), Vec::new());
    for root in &roots {
        let walked = walk_pools(cluster, snapshot, root, &mut |_, mut file| {
            file.blocks.iter_mut().for_each(&correct);
            scanner.add(&file);
            if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if !found(walked)? {
            absent.push(root);
        }
    }
    // Half a scan would leave blocks without the rules that hold them.
    if is_interrupted() {
        return Err(ClusterError::new(ErrorKind::Other, "interrupted while listing paths; run it again"));
    }
    let mut missing = Vec::new();
    for path in scanner.unseen() {
        let exists = match roots.contains(path) {
            true => !absent.contains(&path),
            false => found(walk_pools(cluster, snapshot, path, &mut |_, _| ControlFlow::Break(())))?,
        };
        missing.extend((!exists).then_some(path));
    }
    if let [first, ..] = &options.paths[..]
        && options.paths.iter().all(|path| missing.contains(&path))
    {
        walk_pools(cluster, snapshot, first, &mut |_, _| ControlFlow::Break(()))?;
    }
    Ok(scanner.finish(&missing))
}
