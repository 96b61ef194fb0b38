//! The calls about the cluster: its nodes, blocks, keys and state.

use prost::Message;

use super::NameService;
use crate::proto::{
    BlockKeys, CodePolicies, CodePolicy, FsStats, GetBlocks, ListedBlock, ListedBlocks, NamespaceInfo,
    NodeReport, NodeReports, RollingUpgrade, ServerDefaults, Wrapped,
};
use crate::rpc::CallError;
use crate::rpc::Protocol::{self, Client, Namenode};

impl NameService {
    /// For calls without arguments, whose reply wraps one message.
    async fn fetch<R: Message + Default>(&self, protocol: Protocol, method: &str) -> Result<R, CallError> {
        let Wrapped(reply) = self.call(protocol, method, &()).await?;
        reply.ok_or_else(|| CallError::Transport(format!("its reply to {method} is empty")))
    }

    pub async fn namespace(&self) -> Result<NamespaceInfo, CallError> {
        self.fetch(Namenode, "versionRequest").await
    }

    pub async fn server_defaults(&self) -> Result<ServerDefaults, CallError> {
        self.fetch(Client, "getServerDefaults").await
    }

    pub async fn block_keys(&self) -> Result<BlockKeys, CallError> {
        self.fetch(Namenode, "getBlockKeys").await
    }

    /// The live nodes and the dead ones.
    pub async fn node_reports(&self) -> Result<(Vec<NodeReport>, Vec<NodeReport>), CallError> {
        const LIVE: i32 = 2;
        const DEAD: i32 = 3;
        self.confirm_active().await?;
        let live: NodeReports = self.call(Client, "getDatanodeStorageReport", &LIVE).await?;
        let dead: NodeReports = self.call(Client, "getDatanodeStorageReport", &DEAD).await?;
        Ok((live.nodes, dead.nodes))
    }

    pub async fn blocks(
        &self,
        request: &GetBlocks,
        try_standby: bool,
    ) -> Result<Vec<ListedBlock>, CallError> {
        // A standby lists nothing for volumes that have not reported to it.
        if try_standby
            && let Some(Wrapped(Some(ListedBlocks { blocks }))) =
                self.call_standby(Namenode, "getBlocks", request).await
            && !blocks.is_empty()
        {
            return Ok(blocks);
        }
        let Wrapped::<ListedBlocks>(listed) = self.call(Namenode, "getBlocks", request).await?;
        Ok(listed.unwrap_or_default().blocks)
    }

    pub async fn code_policies(&self) -> Result<Vec<CodePolicy>, CallError> {
        Ok(self.call::<CodePolicies>(Client, "getErasureCodingPolicies", &()).await?.policies)
    }

    pub async fn set_balance_limit(&self, bytes_per_second: u64) -> Result<(), CallError> {
        self.call(Client, "setBalancerBandwidth", &bytes_per_second).await
    }

    pub async fn stats(&self) -> Result<FsStats, CallError> {
        self.call(Client, "getFsStats", &()).await
    }

    pub async fn in_safe_mode(&self) -> Result<bool, CallError> {
        // The other actions enter and leave safe mode.
        const GET: i32 = 3;
        self.call(Client, "setSafeMode", &GET).await
    }

    pub async fn upgrade_is_finalized(&self) -> Result<bool, CallError> {
        self.call(Namenode, "isUpgradeFinalized", &()).await
    }

    pub async fn in_rolling_upgrade(&self) -> Result<bool, CallError> {
        // The other actions start and finalise an upgrade.
        const QUERY: i32 = 1;
        let Wrapped::<RollingUpgrade>(upgrade) = self.call(Client, "rollingUpgrade", &QUERY).await?;
        Ok(upgrade.is_some_and(|upgrade| upgrade.finalized_at == 0 && !upgrade.status.finalized()))
    }
}
