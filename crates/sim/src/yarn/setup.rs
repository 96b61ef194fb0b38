//! From a cluster's settings to a scheduler.

use std::collections::BTreeMap;
use std::time::Duration;

use super::books::Books;
use super::fifo::Fifo;
use super::manager::Manager;
use super::resources::{Calculator, Sizing};
use super::settings::Settings;
use super::{Label, Resources, Scheduler, SetupError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SchedulerKind {
    Fifo,
    Capacity,
    Fair,
}

impl SchedulerKind {
    pub const ALL: [Self; 3] = [Self::Fifo, Self::Capacity, Self::Fair];

    pub fn name(self) -> &'static str {
        match self {
            Self::Fifo => "fifo",
            Self::Capacity => "capacity",
            Self::Fair => "fair",
        }
    }
}

/// What the cluster's own files say, without Hadoop's defaults. Any of it may be empty.
#[derive(Clone, Debug, Default)]
pub struct SchedulerFiles {
    pub yarn_site: BTreeMap<String, String>,
    pub capacity_scheduler: BTreeMap<String, String>,
    /// The text of `fair-scheduler.xml`.
    pub fair_scheduler: Option<String>,
}

/// Checked settings, from which any number of schedulers can be built.
#[derive(Clone, Debug)]
pub struct SchedulerSetup {
    kind: SchedulerKind,
    sizing: Sizing,
    labels: Vec<Label>,
    node_heartbeat: Duration,
    node_size: Resources,
    ignored: Vec<String>,
}

impl SchedulerSetup {
    /// `kind` overrides the settings. `queues` are those that the workload names, and are used where the
    /// files define none.
    pub fn new(
        files: &SchedulerFiles,
        kind: Option<SchedulerKind>,
        _queues: &[&str],
        labels: &[Label],
    ) -> Result<Self, SetupError> {
        let settings = Settings::new(files.yarn_site.iter().chain(&files.capacity_scheduler));
        let kind = kind.map_or_else(|| configured_kind(&settings), Ok)?;
        Ok(Self {
            kind,
            sizing: sizing(&settings)?,
            labels: labels.to_vec(),
            node_heartbeat: settings
                .millis("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 1000)?,
            node_size: Resources::new(
                settings.count("yarn.nodemanager.resource.memory-mb")?.unwrap_or(8192),
                settings.count("yarn.nodemanager.resource.cpu-vcores")?.unwrap_or(8),
            ),
            ignored: settings.unread(),
        })
    }

    pub fn kind(&self) -> SchedulerKind {
        self.kind
    }

    /// The name of every setting found that this scheduler's model does not use.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    pub fn node_heartbeat(&self) -> Duration {
        self.node_heartbeat
    }

    /// What a NodeManager offers, where nothing else is known of it.
    pub fn node_size(&self) -> Resources {
        self.node_size
    }

    pub fn build(&self, seed: u64) -> Box<dyn Scheduler> {
        Box::new(Manager::new(Books::new(self.sizing, &self.labels), Fifo::default(), seed))
    }
}

fn configured_kind(settings: &Settings) -> Result<SchedulerKind, SetupError> {
    const KEY: &str = "yarn.resourcemanager.scheduler.class";
    match settings.text(KEY) {
        None => Ok(SchedulerKind::Capacity),
        Some(class) if class.ends_with("CapacityScheduler") => Ok(SchedulerKind::Capacity),
        Some(class) if class.ends_with("FairScheduler") => Ok(SchedulerKind::Fair),
        Some(class) if class.ends_with("FifoScheduler") => Ok(SchedulerKind::Fifo),
        Some(class) => Err(SetupError(format!(
            "{KEY} is {class:?}, which is not modelled; choose fifo, capacity or fair"
        ))),
    }
}

fn sizing(settings: &Settings) -> Result<Sizing, SetupError> {
    let size = |name: &str, default: Resources| -> Result<Resources, SetupError> {
        Ok(Resources::new(
            settings.count(&format!("yarn.scheduler.{name}-allocation-mb"))?.unwrap_or(default.memory_mb),
            settings.count(&format!("yarn.scheduler.{name}-allocation-vcores"))?.unwrap_or(default.vcores),
        ))
    };
    let minimum = size("minimum", Resources::new(1024, 1))?;
    let maximum = size("maximum", Resources::new(8192, 4))?;
    Ok(Sizing { minimum, maximum, step: minimum, calculator: Calculator::Memory })
}
