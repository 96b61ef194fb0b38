//! `OP_REPLACE_BLOCK`: tells a target to copy one replica from a proxy.

use evenkeel_core::Move;
use evenkeel_mover::{Outcome, Refusal};
use prost::Message;

use super::channel::Channel;
use super::reply::{Reply, parse_reply};
use super::{DataNodes, Signer, TransferSecurity};
use crate::proto::{Datanode, DatanodeId, OperationHeader, PoolBlock, ReplaceBlock, storage_number};
use crate::rpc::CallError;

/// Protocol version 28, then the operation's code.
const PREAMBLE: [u8; 3] = [0, 28, 83];

pub struct Parties<'a> {
    pub source: &'a DatanodeId,
    pub proxy: &'a DatanodeId,
    pub target: &'a DatanodeId,
}

/// A move whose target is on the line, and has not been told anything yet.
pub struct PreparedMove {
    channel: Channel,
    order: Vec<u8>,
}

impl DataNodes {
    pub async fn prepare_move(
        &self,
        order: &Move,
        parties: &Parties<'_>,
        signer: &Signer,
        security: &TransferSecurity,
    ) -> Result<PreparedMove, Outcome> {
        let id = order.block.id.wrapping_add(order.index.unwrap_or(0).into());
        let token = signer.token(id, &["COPY", "REPLACE"]);
        let port = parties.target.transfer_port;
        let address = self.address(parties.target, port);
        let channel =
            Channel::open(&address, security.handshake(signer, &token, port)).await.map_err(|error| {
                let refusal = if matches!(error, CallError::Security(_)) {
                    Refusal::Denied
                } else {
                    Refusal::TargetUnreachable
                };
                Outcome::Refused(refusal, format!("{address}: {error}"))
            })?;
        let block = PoolBlock {
            pool_id: signer.pool_id.clone(),
            id,
            generation: order.generation,
            bytes: Some(order.bytes),
        };
        let message = ReplaceBlock {
            header: OperationHeader { block, token },
            source_uuid: parties.source.uuid.clone(),
            proxy: Datanode { id: parties.proxy.clone() },
            storage_type: storage_number(order.storage),
        };
        Ok(PreparedMove {
            channel,
            order: [&PREAMBLE[..], &message.encode_length_delimited_to_vec()].concat(),
        })
    }
}

impl PreparedMove {
    /// Sends the order, and waits without limit for the verdict.
    pub async fn carry_out(mut self) -> Outcome {
        if self.channel.send(self.order).await.is_err() {
            return Outcome::Unknown;
        }
        loop {
            match self.channel.receive(parse_reply).await {
                Ok(Reply::InProgress) => {}
                Ok(Reply::Copied) => return Outcome::Copied,
                Ok(Reply::Refused(refusal, text)) => return Outcome::Refused(refusal, text),
                Err(_) => return Outcome::Unknown,
            }
        }
    }
}
