//! Blocks as the NameNode shows them: by node, and by file.

use std::ops::ControlFlow;

use evenkeel_core::{Block, NodeState, PoolId, is_under};
use evenkeel_mover::{ClusterError, ErrorKind, File, Listing};
use rand::RngExt;

use super::ModelCluster;
use super::blocks::{Form, Held, Stage};

const BLOCKS_PER_FILE: usize = 8;
const FOLDERS: u32 = 10;

impl ModelCluster {
    fn is_listed(&self, held: &Held) -> bool {
        !matches!(held.stage, Stage::Unreported | Stage::Condemned)
            && self.nodes[held.node.index()].node.state != NodeState::Dead
    }

    pub(super) fn list(&mut self, listing: Listing) -> Result<Vec<Block>, ClusterError> {
        if listing.bytes == 0 || i64::try_from(listing.bytes).is_err() {
            let message = "a listing's size must be positive as a signed number; ask for another";
            return Err(ClusterError::new(ErrorKind::Other, message));
        }
        let start = self.random.random();
        let datanode = &self.nodes[listing.node.index()];
        let hidden = datanode.owes_block_report || datanode.node.state == NodeState::Dead;
        let blocks = if hidden { Vec::new() } else { self.run_of_blocks(listing, start) };
        self.stats.listings += 1;
        self.stats.blocks_listed += blocks.len() as u64;
        self.judge.listed(&blocks);
        Ok(blocks)
    }

    fn run_of_blocks(&self, listing: Listing, start: f64) -> Vec<Block> {
        let storage = listing.storage.filter(|_| !self.options.old_namenode);
        let wanted = |form: Form| form.pool == listing.pool && form.bytes >= listing.min_block_bytes;
        let mut run = self.blocks.run(listing.node, start, wanted).filter(|&id| {
            self.blocks.held(id, listing.node).is_some_and(|held| {
                held.stage != Stage::Unreported && storage.is_none_or(|storage| storage == held.storage)
            })
        });
        let is_hot = |id| {
            self.touched.get(&id).is_some_and(|time| self.lasts(time.saturating_add(listing.hot_window)))
        };
        let (mut blocks, mut hot, mut bytes) = (Vec::new(), Vec::new(), 0u64);
        while bytes < listing.bytes {
            let id = match run.next() {
                Some(id) if is_hot(id) => {
                    hot.push(id);
                    continue;
                }
                cold => cold.or_else(|| hot.pop()),
            };
            let Some(id) = id else { break };
            let block = self.blocks.block(id, |held| self.is_listed(held));
            if let Some(block) = block.filter(|block| !block.replicas.is_empty()) {
                bytes =
                    bytes.saturating_add(block.bytes / block.stripe.map_or(1, |stripe| stripe.data.into()));
                blocks.push(block);
            }
        }
        blocks
    }

    /// Files are named `/data/dN/fCOHORT-PART`, with N from 0 to 9.
    pub(super) fn walk_files(
        &mut self,
        pool: PoolId,
        under: &str,
        after: &str,
        visit: &mut dyn FnMut(File) -> ControlFlow<()>,
    ) -> Result<(), ClusterError> {
        let under = under.trim_end_matches('/');
        let mut found = under.is_empty() || !after.is_empty();
        let place = after.rsplit_once("/f").and_then(|(_, name)| name.split_once('-'));
        let last =
            place.and_then(|(cohort, part)| Some((cohort.parse::<u32>().ok()?, part.parse::<usize>().ok()?)));
        for cohort in last.map_or(0, |(cohort, _)| cohort)..self.blocks.cohort_count() {
            let folder = format!("/data/d{}", cohort % FOLDERS);
            if !is_under(&folder, under) && !under.starts_with(&format!("{folder}/f{cohort}-")) {
                continue;
            }
            let ids: Vec<u64> = self.blocks.cohort(cohort).collect();
            let is_new = |&(part, _): &(usize, &[u64])| Some((cohort, part)) > last;
            for (part, ids) in ids.chunks(BLOCKS_PER_FILE).enumerate().filter(is_new) {
                let path = format!("{folder}/f{cohort}-{part}");
                let inside = is_under(&path, under);
                let form = self.blocks.form(ids[0]);
                if !inside || form.pool != pool {
                    continue;
                }
                let blocks: Vec<Block> =
                    ids.iter().filter_map(|&id| self.blocks.block(id, |held| self.is_listed(held))).collect();
                if blocks.is_empty() {
                    continue;
                }
                found = true;
                self.judge.listed(&blocks);
                let replication =
                    if form.stripe.is_some() { 0 } else { self.blocks.written(ids[0]).len() as u16 };
                if visit(File { path, replication, touched: None, blocks, growing: None }).is_break() {
                    return Ok(());
                }
            }
        }
        let message = || format!("{under} does not exist; modelled files are under /data");
        found.then_some(()).ok_or_else(|| ClusterError::new(ErrorKind::NotFound, message()))
    }
}
