//! A node's blocks, from `getBlocks`.

use std::time::{Duration, Instant};

use evenkeel_core::{Block, BlockKey, Stripe};
use evenkeel_mover::{ClusterError, Listing};
use parking_lot::Mutex;

use super::blocks::{replicas, stripe};
use super::pool::Pool;
use super::session::Session;
use crate::proto::{CodePolicy, GetBlocks, ListedBlock, storage_number};
use crate::rpc::CallError;

const CODES_KEPT_FOR: Duration = Duration::from_secs(60);
/// The NameNode reads these as signed numbers.
const LARGEST: u64 = i64::MAX as u64;

/// A pool's erasure codes. A listing gives a group's data width, but not its parity.
#[derive(Default)]
pub struct Codes(Mutex<Option<(Instant, Vec<CodePolicy>)>>);

impl Session {
    pub async fn list(&self, listing: &Listing) -> Result<Vec<Block>, ClusterError> {
        let pool = self.pool(listing.pool)?;
        let request = GetBlocks {
            node: (*self.datanode(listing.node)?).clone(),
            bytes: listing.bytes.clamp(1, LARGEST),
            min_block_bytes: listing.min_block_bytes.min(LARGEST),
            hot_millis: Some(listing.hot_window.as_millis().min(LARGEST.into()) as u64),
            storage_type: listing.storage.map(storage_number),
        };
        let listed = match pool.service.blocks(&request, pool.lists_from_standby).await {
            // The node does not serve this pool.
            Err(error) if error.says("Datanode ") && error.says("not found") => Vec::new(),
            listed => listed.map_err(|error| pool.service.explain(error))?,
        };
        let codes = codes_for(pool, &listed).await.map_err(|error| pool.service.explain(error))?;
        let directory = self.directory.read();
        let block = |listed: &ListedBlock| {
            let stripe = if is_striped(listed) { Some(stripe_of(listed, &codes)?) } else { None };
            let uuids = listed.node_uuids.iter().map(String::as_str);
            Some(Block {
                key: BlockKey { pool: listing.pool, id: listed.block.id },
                generation: listed.block.generation,
                bytes: listed.block.bytes(),
                stripe,
                replicas: replicas(
                    &directory,
                    uuids,
                    &listed.storage_types,
                    stripe.map(|_| listed.indices()),
                )?,
            })
        };
        Ok(listed.iter().filter_map(block).collect())
    }
}

fn is_striped(listed: &ListedBlock) -> bool {
    listed.data_blocks() > 0
}

async fn codes_for(pool: &Pool, listed: &[ListedBlock]) -> Result<Vec<CodePolicy>, CallError> {
    let kept = pool.codes.0.lock().clone().filter(|(fetched, _)| fetched.elapsed() < CODES_KEPT_FOR);
    let kept = kept.map(|(_, codes)| codes).unwrap_or_default();
    if listed.iter().all(|block| !is_striped(block) || stripe_of(block, &kept).is_some()) {
        return Ok(kept);
    }
    let codes = pool.service.code_policies().await?;
    *pool.codes.0.lock() = Some((Instant::now(), codes.clone()));
    Ok(codes)
}

/// Where codes differ only in parity, an enabled one wins and then the widest: a group that
/// seems to lack a block is left alone, which is the safe mistake.
fn stripe_of(listed: &ListedBlock, codes: &[CodePolicy]) -> Option<Stripe> {
    const ENABLED: i32 = 2;
    let fits = |shape: &Stripe| {
        u32::from(shape.data) == listed.data_blocks()
            && shape.cell == listed.cell_bytes()
            && listed.indices().iter().all(|&index| index < shape.data.saturating_add(shape.parity))
    };
    let candidates = codes.iter().filter_map(|code| {
        Some((code.state.is_none_or(|state| state == ENABLED), stripe(code).filter(fits)?))
    });
    candidates.max_by_key(|&(enabled, shape)| (enabled, shape.parity)).map(|(_, shape)| shape)
}
