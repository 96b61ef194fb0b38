//! The settings of the whole Capacity scheduler.

use std::time::Duration;

use super::tree::{self, QueueConfig};
use crate::yarn::SetupError;
use crate::yarn::resources::{Calculator, Sizing};
use crate::yarn::running::{NO_LIMIT, UserLimits};
use crate::yarn::settings::Settings;

pub(super) const PREFIX: &str = "yarn.scheduler.capacity.";

#[derive(Clone, Debug)]
pub(in crate::yarn) struct CapacityConfig {
    /// Parents come before their children.
    pub(super) queues: Vec<QueueConfig>,
    /// Pairs of user and queue, where `%user` stands for any user and for that user's name.
    pub(super) mappings: Vec<(String, String)>,
    pub(super) mappings_override: bool,
    pub(super) parallel_apps: UserLimits,
    pub(super) most_apps: u64,
    pub(super) highest_priority: u64,
    pub(super) delay: Delay,
    pub(super) grants_per_heartbeat: u64,
    pub(super) off_switch_per_heartbeat: u64,
    pub(super) sweep: Option<Duration>,
    pub(super) node_heartbeat: Duration,
    /// Whether an application gives up a reservation for a node that has room now.
    pub(super) keep_looking: bool,
    pub(super) masters_borrow: bool,
    pub(super) preemption: Option<Preemption>,
}

/// In missed offers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delay {
    pub node: i64,
    pub rack: Option<i64>,
    pub rack_resets: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Preemption {
    pub interval: Duration,
    pub wait: Duration,
    pub per_round: f64,
    pub dead_zone: f64,
    pub pace: f64,
}

fn key(name: &str) -> String {
    format!("{PREFIX}{name}")
}

impl CapacityConfig {
    pub fn read(
        settings: &Settings,
        named: &[&str],
        node_heartbeat: Duration,
        sizing: &mut Sizing,
    ) -> Result<Self, SetupError> {
        let flag = |name, default| settings.flag(&key(name)).map(|flag| flag.unwrap_or(default));
        let calculator = |class: &str| match class.rsplit('.').next() {
            Some("DefaultResourceCalculator") => Some(Calculator::Memory),
            Some("DominantResourceCalculator") => Some(Calculator::Dominant),
            _ => None,
        };
        let wanted = "the class DefaultResourceCalculator or DominantResourceCalculator";
        sizing.calculator =
            settings.parsed(&key("resource-calculator"), wanted, calculator)?.unwrap_or(Calculator::Memory);
        let most_grants = settings.whole(&key("per-node-heartbeat.maximum-container-assignments"))?;
        let several = flag("per-node-heartbeat.multiple-assignments-enabled", true)?;
        let sweep = settings.millis(&key("schedule-asynchronously.scheduling-interval-ms"), 5)?;
        Ok(Self {
            queues: tree::read(settings, named)?,
            mappings: mappings(settings),
            mappings_override: flag("queue-mappings-override.enable", false)?,
            parallel_apps: parallel_apps(settings)?,
            most_apps: settings.count(&key("maximum-applications"))?.unwrap_or(10_000),
            highest_priority: settings.count("yarn.cluster.max-application-priority")?.unwrap_or(0),
            delay: Delay {
                node: settings.whole(&key("node-locality-delay"))?.unwrap_or(40),
                rack: settings.whole(&key("rack-locality-additional-delay"))?.filter(|delay| *delay >= 0),
                rack_resets: flag("rack-locality-full-reset", true)?,
            },
            grants_per_heartbeat: if several {
                most_grants.unwrap_or(100).try_into().unwrap_or(NO_LIMIT)
            } else {
                1
            },
            off_switch_per_heartbeat: settings
                .count(&key("per-node-heartbeat.maximum-offswitch-assignments"))?
                .map_or(1, |most| most.max(1)),
            sweep: flag("schedule-asynchronously.enable", true)?.then_some(sweep),
            node_heartbeat,
            keep_looking: flag("reservations-continue-look-all-nodes", true)?,
            masters_borrow: settings
                .flag("yarn.resourcemanager.node-labels.am.allow-non-exclusive-allocation")?
                .unwrap_or(false),
            preemption: preemption(settings)?,
        })
    }
}

/// Groups are not known, so a list with a rule about them is named as ignored.
fn mappings(settings: &Settings) -> Vec<(String, String)> {
    let key = key("queue-mappings");
    let mut mappings = Vec::new();
    for rule in settings.text(&key).into_iter().flat_map(|rules| rules.split(',')) {
        match rule.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            ["u", user, queue] if !queue.replace("%user", "").contains('%') => {
                mappings.push((user.to_owned(), queue.to_owned()));
            }
            [""] => {}
            _ => settings.forget(&key),
        }
    }
    mappings
}

fn parallel_apps(settings: &Settings) -> Result<UserLimits, SetupError> {
    let limit = |name: &str| settings.count(&key(name)).map(|limit| limit.unwrap_or(NO_LIMIT));
    let named = settings.between(&key("user."), ".max-parallel-apps").into_iter();
    let named = named.map(|user| Ok((user.to_owned(), limit(&format!("user.{user}.max-parallel-apps"))?)));
    Ok(UserLimits { default: limit("user.max-parallel-apps")?, named: named.collect::<Result<_, _>>()? })
}

fn preemption(settings: &Settings) -> Result<Option<Preemption>, SetupError> {
    let key = |name: &str| format!("yarn.resourcemanager.monitor.capacity.preemption.{name}");
    let number = |name, default| settings.number(&key(name)).map(|number| number.unwrap_or(default));
    let preemption = Preemption {
        interval: settings.millis(&key("monitoring_interval"), 3000)?,
        wait: settings.millis(&key("max_wait_before_kill"), 15_000)?,
        per_round: number("total_preemption_per_round", 0.1)?,
        dead_zone: number("max_ignored_over_capacity", 0.1)?,
        pace: number("natural_termination_factor", 0.2)?,
    };
    let policies = settings.text("yarn.resourcemanager.scheduler.monitor.policies");
    let chosen = policies.is_none_or(|classes| classes.contains("ProportionalCapacityPreemptionPolicy"));
    let observing = settings.flag(&key("observe_only"))?.unwrap_or(false);
    let enabled = settings.flag("yarn.resourcemanager.scheduler.monitor.enable")?.unwrap_or(false);
    Ok((enabled && chosen && !observing).then_some(preemption))
}
