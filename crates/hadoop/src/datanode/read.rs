//! `OP_READ_BLOCK`, for timing: a replica's bytes are counted and dropped. The NameNode is not involved, so
//! no access time changes.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use prost::Message;

use super::channel::Channel;
use super::reply::{BadReply, Parsed, parse_message};
use super::{DataNodes, Signer, TransferSecurity};
use crate::proto::{
    Caching, ClientHeader, DatanodeId, OperationHeader, OperationReply, PoolBlock, ReadBlock,
};
use crate::rpc::CallError;
use crate::text::one_line;

/// Protocol version 28, then the operation's code.
const PREAMBLE: [u8; 3] = [0, 28, 81];
const SUCCESS: i32 = 0;
const TOKEN_REJECTED: i32 = 5;

/// What one volume holds of a block or of an erasure-coded group.
#[derive(Clone, Copy, PartialEq)]
pub struct StoredReplica {
    pub id: u64,
    pub generation: u64,
    pub bytes: u64,
}

/// Shows what reads have received while they go on.
#[derive(Default)]
pub struct Meter {
    pub bytes: AtomicU64,
    pub wrapped: AtomicBool,
}

impl DataNodes {
    /// Reads a replica to its end. `Ok(Err(_))` is the DataNode's refusal of this replica alone.
    pub async fn read_replica(
        &self,
        node: &DatanodeId,
        StoredReplica { id, generation, bytes }: StoredReplica,
        (signer, security): (&Signer, &TransferSecurity),
        meter: &Meter,
    ) -> Result<Result<(), String>, CallError> {
        let (token, port) = (signer.token(id, &["READ"]), node.transfer_port);
        let mut channel =
            Channel::open(&self.address(node, port), security.handshake(signer, &token, port)).await?;
        meter.wrapped.store(channel.is_wrapped(), Relaxed);
        let block = PoolBlock { pool_id: signer.pool_id.clone(), id, generation, bytes: Some(bytes) };
        let request = ReadBlock {
            header: ClientHeader { header: OperationHeader { block, token }, client: "evenkeel".into() },
            offset: 0,
            bytes,
            // So that we push nothing out of the page cache, and the next timing finds the block cold too.
            caching: Caching { drop_behind: Some(true) },
        };
        channel.send([&PREAMBLE[..], &request.encode_length_delimited_to_vec()].concat()).await?;
        let reply = channel.receive(parse_message::<OperationReply>).await?;
        match reply.status.ok_or(BadReply::Malformed)? {
            SUCCESS => {}
            TOKEN_REJECTED => return Err(CallError::Security("it rejected the block token".into())),
            _ => return Ok(Err(format!("it refused a read: {}", one_line(reply.message())))),
        }
        loop {
            let Packet { header, payload } = channel.receive(parse_packet).await?;
            channel.skip(header, |_| {}).await?;
            if payload == 0 {
                break;
            }
            channel.skip(payload, |bytes| _ = meter.bytes.fetch_add(bytes as u64, Relaxed)).await?;
        }
        // Without this answer the DataNode counts a network error.
        let done = OperationReply { status: Some(SUCCESS), message: None };
        channel.send(done.encode_length_delimited_to_vec()).await.map(Ok)
    }
}

/// The lengths of what follows. The payload is checksums and data, and the last packet has none.
struct Packet {
    header: usize,
    payload: usize,
}

fn parse_packet(bytes: &[u8]) -> Parsed<Packet> {
    let Some(&[a, b, c, d, e, f]) = bytes.first_chunk() else { return Ok(None) };
    // The payload's length counts its own four bytes.
    let payload = u32::from_be_bytes([a, b, c, d]).checked_sub(4).ok_or(BadReply::Malformed)?;
    Ok(Some((Packet { header: u16::from_be_bytes([e, f]).into(), payload: payload as usize }, 6)))
}
