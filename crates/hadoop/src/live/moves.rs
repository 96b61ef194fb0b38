//! The requests that go to a DataNode: a move, and a block report.

use std::time::Duration;

use evenkeel_core::{Move, NodeId};
use evenkeel_mover::{ClusterError, ErrorKind, Outcome, Refusal};

use super::session::Session;
use crate::datanode::{ALGORITHM_KEY, Parties};
use crate::rpc::CallError;

const UNLOCKED: &str = "the balancer lock is not known to be ours";

impl Session {
    pub async fn relocate(&self, order: &Move, timeout: Duration) -> Outcome {
        let mut if_cut_short = Outcome::Unknown;
        match tokio::time::timeout(timeout, self.attempt(order, &mut if_cut_short)).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(error)) => Outcome::Refused(Refusal::Other, error.message),
            Err(_) => if_cut_short,
        }
    }

    /// Keeps `if_cut_short` at what is true of the move, should its time run out.
    async fn attempt(&self, order: &Move, if_cut_short: &mut Outcome) -> Result<Outcome, ClusterError> {
        let refused = |refusal, text: &str| Outcome::Refused(refusal, text.to_owned());
        let pool = self.pool(order.block.pool)?;
        let (security, algorithm) = pool.transfer.clone()?;
        let (source, proxy) = (self.datanode(order.source)?, self.datanode(order.proxy)?);
        let target = self.datanode(order.target)?;
        let parties = Parties { source: &source, proxy: &proxy, target: &target };

        *if_cut_short = refused(Refusal::Other, "too many files are open; raise `ulimit -n`");
        let _slot = self.move_slots.acquire().await;
        let mut rejected = false;
        loop {
            *if_cut_short = refused(Refusal::Other, UNLOCKED);
            if !pool.lease.wait_until_sure().await {
                return Ok(refused(Refusal::Other, UNLOCKED));
            }
            *if_cut_short = refused(Refusal::Other, "the NameNode did not send its block keys in time");
            let signer = pool.signer(rejected).await?;
            *if_cut_short = refused(Refusal::TargetUnreachable, "the target did not answer in time");
            let outcome = match self.datanodes.prepare_move(order, &parties, &signer, &security).await {
                // The process may have been stopped since the last look.
                Ok(_) if !pool.lease.is_sure() => refused(Refusal::Other, UNLOCKED),
                Ok(prepared) => {
                    *if_cut_short = Outcome::Unknown;
                    prepared.carry_out().await
                }
                Err(outcome) => outcome,
            };
            match outcome {
                Outcome::Refused(Refusal::Denied, _) if !rejected => rejected = true,
                Outcome::Refused(Refusal::Denied, text) => {
                    let advice = format!(
                        "{text}. Check the clocks, and that dfs.data.transfer.protection and {ALGORITHM_KEY} \
                         (here {}) are set as on the cluster.",
                        algorithm.name
                    );
                    return Ok(Outcome::Refused(Refusal::Denied, advice));
                }
                outcome => return Ok(outcome),
            }
        }
    }

    pub async fn block_report(&self, node: NodeId) -> Result<(), ClusterError> {
        let datanode = self.datanode(node)?;
        self.datanodes.request_block_report(&datanode).await.map_err(|error| match error {
            CallError::Explained(error) => error,
            error => {
                let kind = if error.is("AccessControlException") { ErrorKind::Denied } else { ErrorKind::Other };
                let (host, port) = (&datanode.host, datanode.ipc_port);
                let message = format!(
                    "{host} was not asked for a block report: {error}. Run `hdfs dfsadmin -triggerBlockReport \
                     {host}:{port}` as the DataNode's user."
                );
                ClusterError::new(kind, message)
            }
        })
    }
}
