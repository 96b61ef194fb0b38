//! YARN's ResourceManager, over its REST API.

mod link;
mod loose;
mod nodes;
mod scheduler;
mod writes;

use std::collections::BTreeMap;
use std::time::Duration;

use evenkeel_core::Snapshot;
use evenkeel_core::labels::{
    Application, HostLabels, NodeManager, Queues, Settings, YarnState, add_yarn_facts,
};
use evenkeel_mover::ClusterError;

use self::link::Link;
use crate::LiveOptions;
use crate::config::{Configuration, WebAddress};
use crate::settings::misconfigured;

/// Long enough for a standby to take over.
const FAILOVER_WAIT: Duration = Duration::from_secs(60);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// For facts that a command can do without.
const GLANCE_TIMEOUT: Duration = Duration::from_secs(10);

/// Adds each node's label, containers and YARN size, where the configuration names a ResourceManager.
/// One that does not answer leaves a note. What a node table has given stays.
pub fn add_facts(configuration: &Configuration, login: &LiveOptions, snapshot: &mut Snapshot) {
    let managers = ResourceManager::open(configuration, login, &[])
        .and_then(|yarn| yarn.map(|yarn| yarn.without_waiting().managers()).transpose());
    match managers {
        Ok(None) => {}
        Ok(Some(managers)) => {
            if add_yarn_facts(snapshot, &managers) == 0 && !snapshot.nodes.is_empty() {
                snapshot.notes.push("No running NodeManager has the host name of a DataNode.".into());
            }
        }
        Err(error) => snapshot.notes.push(format!("YARN's labels and containers are left out. {error}")),
    }
}

/// What a ResourceManager's own configuration says about labels.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelSupport {
    pub enabled: bool,
    /// Otherwise NodeManagers or a provider choose the labels, and mappings are refused.
    pub centralized: bool,
    /// Changes to queues last only until a restart or a failover.
    pub queues_in_memory: bool,
}

/// The active one of a cluster's ResourceManagers. Its methods block, so call them outside any async runtime.
pub struct ResourceManager {
    link: Link,
}

impl ResourceManager {
    /// Those in `given`, else those in the configuration; `None` if neither names one. Contacts nothing yet.
    pub fn open(
        configuration: &Configuration,
        login: &LiveOptions,
        given: &[WebAddress],
    ) -> Result<Option<Self>, ClusterError> {
        let addresses = if given.is_empty() { configuration.resource_managers()? } else { given.to_vec() };
        if addresses.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { link: Link::new(configuration, login, addresses)? }))
    }

    /// Gives up soon, and does not wait for a failover.
    pub fn without_waiting(mut self) -> Self {
        (self.link.timeout, self.link.failover_wait) = (GLANCE_TIMEOUT, Duration::ZERO);
        self
    }

    /// Each one's `host:port`.
    pub fn addresses(&self) -> Vec<String> {
        self.link.addresses.iter().map(|web| web.address.clone()).collect()
    }

    /// Stopped ones too, as long as the ResourceManager remembers them.
    pub fn managers(&self) -> Result<Vec<NodeManager>, ClusterError> {
        self.link.read("nodes").map(nodes::Nodes::into_managers)
    }

    /// Whether each label is exclusive.
    pub fn labels(&self) -> Result<BTreeMap<String, bool>, ClusterError> {
        self.link.read("get-node-labels").map(|it: Option<nodes::Labels>| it.unwrap_or_default().into_map())
    }

    pub fn hosts(&self, managers: &[NodeManager]) -> Result<BTreeMap<String, HostLabels>, ClusterError> {
        let mappings: Option<nodes::Mappings> = self.link.read("get-node-to-labels")?;
        Ok(mappings.unwrap_or_default().into_hosts(managers))
    }

    /// Fails unless the scheduler is Capacity, which alone places containers by label.
    pub fn queues(&self) -> Result<Queues, ClusterError> {
        self.link.read::<scheduler::Page>("scheduler")?.into_queues().map_err(|name| {
            misconfigured(format!(
                "The ResourceManager runs the {name} scheduler, which ignores labels. Set \
                 yarn.resourcemanager.scheduler.class to the Capacity Scheduler first."
            ))
        })
    }

    /// Those that have not finished.
    pub fn applications(&self) -> Result<Vec<Application>, ClusterError> {
        let path = "apps?states=NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING&deSelects=resourceRequests";
        self.link.read(path).map(scheduler::Applications::into_list)
    }

    /// The scheduler's keys; `None` where they are kept in a file, which the API does not serve.
    pub fn stored_settings(&self) -> Result<Option<Settings>, ClusterError> {
        let answer = self.link.get("scheduler-conf")?;
        // Before Hadoop 2.10 the address is unknown, or takes no GET.
        if matches!(answer.status.as_u16(), 400 | 404 | 405) {
            return Ok(None);
        }
        self.link.parse(answer).map(|page: scheduler::Stored| Some(page.into_settings()))
    }

    /// `None` if its `/conf` page is closed to this user.
    pub fn label_support(&self) -> Option<LabelSupport> {
        let page = self.link.daemon_settings()?;
        let is = |key, value: &str| page.get(key).map(|it| it.eq_ignore_ascii_case(value));
        Some(LabelSupport {
            enabled: page.is_on("yarn.node-labels.enabled"),
            centralized: is("yarn.node-labels.configuration-type", "centralized").unwrap_or(true),
            queues_in_memory: is("yarn.scheduler.configuration.store.class", "memory").unwrap_or(false),
        })
    }

    /// The nodes, labels and queues, which any user may read. Fails under another scheduler.
    pub fn partitions(&self) -> Result<YarnState, ClusterError> {
        let (queues, managers) = (self.queues()?, self.managers()?);
        let (labels, hosts) = (self.labels()?, self.hosts(&managers)?);
        Ok(YarnState { managers, labels, hosts, queues, ..YarnState::default() })
    }

    /// All that a change of labels depends on. Needs one of YARN's administrators.
    pub fn state(&self) -> Result<YarnState, ClusterError> {
        let partitions = self.partitions()?;
        Ok(YarnState { stored: self.stored_settings()?, applications: self.applications()?, ..partitions })
    }
}
