//! The NameNode's own settings: its placement rule, and when it calls a node stale.

use std::time::Duration;

use evenkeel_core::weights::Weights;
use evenkeel_core::{DEFAULT_REPLICATION, Placement};
use parking_lot::Mutex;

use super::pool::Pool;
use crate::backoff::Backoff;
use crate::http::{Http, HttpError};

pub const PLACEMENT_KEY: &str = "dfs.block.replicator.classname";
const HADOOP_PACKAGE: &str = "org.apache.hadoop.hdfs.server.blockmanagement.";
const PAGE_TIMEOUT: Duration = Duration::from_secs(8);

pub fn placement(setting: impl Fn(&str) -> Option<String>) -> Placement {
    let Some(class) = setting(PLACEMENT_KEY).filter(|class| !class.is_empty() && class != Weights::PLUGIN)
    else {
        return Placement::Racks;
    };
    match class.strip_prefix(HADOOP_PACKAGE) {
        Some(
            "BlockPlacementPolicyDefault"
            | "BlockPlacementPolicyRackFaultTolerant"
            | "AvailableSpaceBlockPlacementPolicy"
            | "AvailableSpaceRackFaultTolerantBlockPlacementPolicy",
        ) => Placement::Racks,
        Some("BlockPlacementPolicyWithNodeGroup") => Placement::NodeGroups,
        Some("BlockPlacementPolicyWithUpgradeDomain") => {
            let factor = setting("dfs.namenode.upgrade.domain.factor").and_then(|factor| factor.parse().ok());
            Placement::UpgradeDomains { factor: factor.unwrap_or(DEFAULT_REPLICATION) }
        }
        _ => Placement::Unknown { class },
    }
}

#[derive(Clone)]
pub struct Rules {
    pub placement: Placement,
    pub stale_after: Duration,
}

impl Rules {
    pub fn read(setting: impl Fn(&str) -> Option<String>) -> Self {
        let millis = setting("dfs.namenode.stale.datanode.interval").and_then(|millis| millis.parse().ok());
        Self { placement: placement(setting), stale_after: Duration::from_millis(millis.unwrap_or(30_000)) }
    }
}

/// The last reading of a NameNode's `/conf`. The rule can be changed while it runs.
#[derive(Default)]
pub struct NameNodePage {
    last: Mutex<Option<Result<Rules, HttpError>>>,
    backoff: Backoff,
}

impl Pool {
    pub fn rules(&self) -> Result<Rules, HttpError> {
        self.page.last.lock().clone().unwrap_or_else(|| Err(HttpError::Unanswered("no answer yet".into())))
    }

    pub fn has_read_rules(&self) -> bool {
        self.page.last.lock().is_some()
    }

    /// Does nothing if the page was asked for a short while ago. A failure keeps an earlier reading.
    pub async fn read_rules(&self, http: &Http) {
        if self.page.backoff.is_waiting() {
            return;
        }
        self.page.backoff.start();
        let page = async { http.settings(&self.site(http)?, PAGE_TIMEOUT).await }.await;
        let rules = page.map(|page| Rules::read(|key| page.get(key)));
        let mut last = self.page.last.lock();
        if rules.is_ok() || !matches!(*last, Some(Ok(_))) {
            *last = Some(rules);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hadoops_classes_and_our_own_are_known() {
        let of =
            |class: &str| placement(|key| Some(if key == PLACEMENT_KEY { class } else { "5" }.to_owned()));
        assert_eq!(of(&format!("{HADOOP_PACKAGE}AvailableSpaceBlockPlacementPolicy")), Placement::Racks);
        assert_eq!(
            of(&format!("{HADOOP_PACKAGE}BlockPlacementPolicyWithUpgradeDomain")),
            Placement::UpgradeDomains { factor: 5 }
        );
        assert_eq!(of(Weights::PLUGIN), Placement::Racks);
        let class = "com.example.BlockPlacementPolicyDefault";
        assert_eq!(of(class), Placement::Unknown { class: class.into() });
    }
}
