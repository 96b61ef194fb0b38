//! From a cluster's settings to a scheduler.

use std::collections::BTreeMap;
use std::time::Duration;

use super::books::Books;
use super::capacity::{Capacity, CapacityConfig};
use super::fair::{Fair, FairConfig};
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

    /// The scheduler that the settings choose.
    pub fn configured(files: &SchedulerFiles) -> Result<Self, SetupError> {
        configured_kind(&Settings::new(files.yarn_site.iter()))
    }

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
    config: Config,
    sizing: Sizing,
    labels: Vec<Label>,
    node_heartbeat: Duration,
    node_size: Resources,
    ignored: Vec<String>,
}

#[derive(Clone, Debug)]
enum Config {
    Fifo,
    Capacity(CapacityConfig),
    Fair(FairConfig),
}

impl SchedulerSetup {
    /// `kind` overrides the settings. `queues` are those that the workload names, and are used where the
    /// files define none.
    pub fn new(
        files: &SchedulerFiles,
        kind: Option<SchedulerKind>,
        queues: &[&str],
        labels: &[Label],
    ) -> Result<Self, SetupError> {
        let settings = Settings::new(files.yarn_site.iter().chain(&files.capacity_scheduler));
        let configured = configured_kind(&settings);
        let kind = kind.map_or(configured, Ok)?;
        let node_heartbeat =
            settings.millis("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 1000)?;
        let mut sizing = sizing(&settings)?;
        let mut ignored = Vec::new();
        let config = match kind {
            SchedulerKind::Fifo => Config::Fifo,
            SchedulerKind::Capacity => {
                Config::Capacity(CapacityConfig::read(&settings, queues, node_heartbeat, &mut sizing)?)
            }
            SchedulerKind::Fair => {
                let file = files.fair_scheduler.as_deref();
                Config::Fair(FairConfig::read(&settings, file, node_heartbeat, &mut sizing, &mut ignored)?)
            }
        };
        if kind != SchedulerKind::Fair && files.fair_scheduler.is_some() {
            ignored.push("fair-scheduler.xml".to_owned());
        }
        if kind == SchedulerKind::Capacity {
            settings.raw("yarn.node-labels.enabled");
        } else {
            ignored.extend(labels.iter().map(|label| format!("node label {}", label.name)));
        }
        let node_size = Resources::new(
            settings.count("yarn.nodemanager.resource.memory-mb")?.unwrap_or(8192),
            settings.count("yarn.nodemanager.resource.cpu-vcores")?.unwrap_or(8),
        );
        ignored.splice(0..0, settings.unread());
        Ok(Self { config, sizing, labels: labels.to_vec(), node_heartbeat, node_size, ignored })
    }

    pub fn kind(&self) -> SchedulerKind {
        match self.config {
            Config::Fifo => SchedulerKind::Fifo,
            Config::Capacity(_) => SchedulerKind::Capacity,
            Config::Fair(_) => SchedulerKind::Fair,
        }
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
        let books = |labels| Books::new(self.sizing, labels);
        match &self.config {
            Config::Fifo => Box::new(Manager::new(books(&[]), Fifo::default(), seed)),
            Config::Capacity(config) => {
                Box::new(Manager::new(books(&self.labels), Capacity::new(config), seed))
            }
            Config::Fair(config) => Box::new(Manager::new(books(&[]), Fair::new(config), seed)),
        }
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
    let minimum = size("minimum", Resources::new(1024, 1))?.max(Resources::new(1, 0));
    let maximum = size("maximum", Resources::new(8192, 4))?;
    if !minimum.fits_in(maximum) {
        return Err(SetupError(format!(
            "the smallest container, {minimum}, is above the largest, {maximum}; correct \
             yarn.scheduler.minimum-allocation-* or maximum-allocation-*"
        )));
    }
    Ok(Sizing { minimum, maximum, step: minimum, smallest_offer: minimum, calculator: Calculator::Memory })
}
