//! Finds blocks that are unlikely to be in a node's page cache, volume by volume.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use evenkeel_core::speeds::main_storage;
use evenkeel_core::{NodeId, PoolId, Snapshot, StorageType, Stripe};
use evenkeel_mover::ClusterError;

use crate::datanode::StoredReplica;
use crate::live::session::Session;
use crate::proto::{DatanodeId, GetBlocks, ListedBlock, storage_number, storage_type};

/// Blocks of files touched this recently are listed last.
const HOT_MILLIS: u64 = 6 * 3_600_000;
/// Enough for a few seconds of the fastest volume.
const LISTED_BLOCKS: u64 = 64;
/// Smaller blocks would time the opening of connections.
const LEAST_BYTES: u64 = 256 << 10;
/// A listing starts at a random block and seldom leaves its volume, so finding the last few takes many.
const LISTINGS_PER_VOLUME: usize = 2;
/// A NameNode allows 20 listings a second. After this long, the volumes found so far will do.
const LONGEST_SEARCH: Duration = Duration::from_secs(3);

pub struct Volume {
    pub node: Arc<DatanodeId>,
    pub pool: PoolId,
    id: String,
    /// Never empty.
    replicas: Vec<StoredReplica>,
    taken: AtomicUsize,
}

impl Volume {
    /// The next replica, and whether it has been read before.
    pub fn next_replica(&self) -> (StoredReplica, bool) {
        let turn = self.taken.fetch_add(1, Ordering::Relaxed);
        (self.replicas[turn % self.replicas.len()], turn >= self.replicas.len())
    }
}

impl Session {
    /// Up to `wanted` volumes of the snapshot's node `id`, which this session knows as `own`.
    pub(super) async fn cold_blocks(
        &self,
        own: NodeId,
        snapshot: &Snapshot,
        id: NodeId,
        wanted: usize,
    ) -> Result<Vec<Volume>, ClusterError> {
        let (node, mut volumes) = (self.datanode(own)?, Vec::<Volume>::new());
        let Some(storage) = main_storage(snapshot.node(id)) else { return Ok(volumes) };
        let fullest = storage.pool_used.iter().zip(0..).max().map_or(0, |(_, pool)| pool);
        let (pool_id, pool) = (PoolId(fullest), self.pool(PoolId(fullest))?);
        let mut request = GetBlocks {
            node: (*node).clone(),
            bytes: snapshot.block_size.saturating_mul(LISTED_BLOCKS),
            min_block_bytes: (snapshot.block_size / 2).max(LEAST_BYTES),
            hot_millis: Some(HOT_MILLIS),
            storage_type: Some(storage_number(storage.kind)),
        };
        let start = Instant::now();
        for _ in 0..wanted * LISTINGS_PER_VOLUME {
            let listed = pool.service.blocks(&request, pool.lists_from_standby).await;
            let listed = listed.map_err(|error| pool.service.explain(error))?;
            for (id, replica) in listed.iter().filter_map(|block| held(block, &node, storage.kind)) {
                match volumes.iter_mut().find(|volume| volume.id == *id) {
                    Some(volume) if volume.replicas.contains(&replica) => {}
                    Some(volume) => volume.replicas.push(replica),
                    None => volumes.push(Volume {
                        node: node.clone(),
                        pool: pool_id,
                        id: id.clone(),
                        replicas: vec![replica],
                        taken: AtomicUsize::new(0),
                    }),
                }
            }
            if volumes.len() >= wanted || !volumes.is_empty() && start.elapsed() > LONGEST_SEARCH {
                break;
            }
            if listed.is_empty() {
                if request.min_block_bytes == LEAST_BYTES {
                    break;
                }
                (request.min_block_bytes, request.bytes) = (LEAST_BYTES, request.bytes / 8);
            }
        }
        volumes.sort_by_key(|volume| std::cmp::Reverse(volume.replicas.len()));
        volumes.truncate(wanted);
        Ok(volumes)
    }
}

/// The node's part of a block, with its volume's id.
fn held<'a>(
    listed: &'a ListedBlock,
    node: &DatanodeId,
    kind: StorageType,
) -> Option<(&'a String, StoredReplica)> {
    let at = listed.node_uuids.iter().position(|uuid| *uuid == node.uuid)?;
    let (mut id, mut bytes) = (listed.block.id, listed.block.bytes());
    if listed.data_blocks() > 0 {
        let index = *listed.indices().get(at)?;
        let stripe =
            Stripe { data: listed.data_blocks().try_into().ok()?, parity: 0, cell: listed.cell_bytes() };
        (id, bytes) = (id.wrapping_add(index.into()), stripe.internal_bytes(bytes, index));
    }
    let is_fit = bytes >= LEAST_BYTES && storage_type(listed.storage_types.get(at).copied()) == kind;
    is_fit.then_some((
        listed.volume_ids.get(at)?,
        StoredReplica { id, generation: listed.block.generation, bytes },
    ))
}
