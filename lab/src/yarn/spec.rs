//! What a lab's YARN is to be made of.

use std::time::Duration;

use crate::settings::{Settings, settings};

/// The version whose jars all resolve, and on which the job benchmark runs.
pub const YARN_VERSION: &str = "3.4.2";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduler {
    Fifo,
    Capacity,
    Fair,
}

impl Scheduler {
    fn class(self) -> String {
        let package = format!("{self:?}").to_lowercase();
        format!("org.apache.hadoop.yarn.server.resourcemanager.scheduler.{package}.{self:?}Scheduler")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeManager {
    pub name: String,
    pub memory_mb: u64,
    pub vcores: u32,
}

/// A ResourceManager and its NodeManagers. Give it to [`Spec::yarn`](crate::Spec::yarn).
#[derive(Clone, Debug, PartialEq)]
pub struct Yarn {
    pub(crate) version: String,
    pub(crate) nodes: Vec<NodeManager>,
    pub(crate) ha: bool,
    pub(crate) history_server: bool,
    pub(crate) task_start: Option<Duration>,
    pub(crate) allocations: Option<String>,
    pub(crate) settings: Settings,
}

impl Default for Yarn {
    fn default() -> Self {
        Self::new()
    }
}

impl Yarn {
    /// The Capacity scheduler with one queue, `default`. Every container, a master's too, asks for 1,024 MB.
    pub fn new() -> Self {
        Self {
            version: YARN_VERSION.into(),
            nodes: Vec::new(),
            ha: false,
            history_server: false,
            task_start: None,
            allocations: None,
            settings: settings! {
                "yarn.resourcemanager.scheduler.class" => Scheduler::Capacity.class(),
                "yarn.scheduler.capacity.root.queues" => "default",
                "yarn.scheduler.capacity.root.default.capacity" => 100,
                "yarn.app.mapreduce.am.resource.mb" => 1024,
                "mapreduce.map.memory.mb" => 1024,
                "mapreduce.reduce.memory.mb" => 1024,
                "mapreduce.task.io.sort.mb" => 16,
            },
        }
    }

    /// A NodeManager. It shares the rack and the host of the DataNode of the same name, if there is one.
    pub fn node(mut self, name: impl Into<String>, memory_mb: u64, vcores: u32) -> Self {
        self.nodes.push(NodeManager { name: name.into(), memory_mb, vcores });
        self
    }

    /// YARN's version need not be that of HDFS. Jobs run on [`YARN_VERSION`] alone.
    pub fn version(self, version: &str) -> Self {
        Self { version: version.into(), ..self }
    }

    pub fn scheduler(self, scheduler: Scheduler) -> Self {
        self.set("yarn.resourcemanager.scheduler.class", scheduler.class())
    }

    /// The Fair scheduler, with this text as its `fair-scheduler.xml`.
    pub fn fair(self, allocations: impl Into<String>) -> Self {
        Self { allocations: Some(allocations.into()), ..self }.scheduler(Scheduler::Fair)
    }

    pub fn labels(self) -> Self {
        self.set("yarn.node-labels.enabled", true)
    }

    /// Turns `/ws/v1/cluster/scheduler-conf` on. The ResourceManager then refuses [`Lab::set_queues`].
    ///
    /// [`Lab::set_queues`]: crate::Lab::set_queues
    pub fn scheduler_conf_api(self) -> Self {
        self.set("yarn.scheduler.configuration.store.class", "memory")
    }

    /// Two ResourceManagers, `rm1` and `rm2`, that share their state. The first starts active.
    pub fn ha(self) -> Self {
        Self { ha: true, ..self }
    }

    pub fn history_server(self) -> Self {
        Self { history_server: true, ..self }
    }

    /// Runs one task after another in the same JVMs, as starting one for each would keep the machine's few cores
    /// busy. Each task first waits as long as a JVM is to take to start.
    pub fn reuse_task_jvms(self, start: Duration) -> Self {
        Self { task_start: Some(start), ..self }
    }

    /// A setting for `yarn-site.xml`, `capacity-scheduler.xml` or `mapred-site.xml`, as its name implies.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.settings.set(key, value);
        self
    }

    /// The settings that bear on scheduling and on jobs, without the lab's addresses and folders.
    pub fn settings(&self) -> impl Iterator<Item = (&String, &String)> {
        self.settings.iter()
    }

    pub fn allocations(&self) -> Option<&str> {
        self.allocations.as_deref()
    }
}
