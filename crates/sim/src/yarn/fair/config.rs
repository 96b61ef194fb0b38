//! The settings of the Fair scheduler.

use std::time::Duration;

use super::allocations::Allocations;
use super::placement::{Rule, Target};
use crate::yarn::resources::{Calculator, Sizing};
use crate::yarn::running::NO_LIMIT;
use crate::yarn::settings::Settings;
use crate::yarn::{Resources, SetupError};

#[derive(Clone, Debug)]
pub(in crate::yarn) struct FairConfig {
    pub(super) file: Allocations,
    pub(super) per_heartbeat: PerHeartbeat,
    /// The offers to wait for a node and then for a rack, as fractions of the number of nodes.
    pub(super) delay: Option<[f64; 2]>,
    pub(super) weigh_by_size: bool,
    pub(super) reservable_nodes: f64,
    pub(super) smallest_reservation: Resources,
    pub(super) preemption: Option<Preemption>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum PerHeartbeat {
    Containers(u64),
    HalfOfWhatIsFree,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Preemption {
    pub interval: Duration,
    pub above_use: f64,
    pub wait: Duration,
    /// How long a starved application is left alone after a round of preemption.
    pub rest: Duration,
}

fn key(name: &str) -> String {
    format!("yarn.scheduler.fair.{name}")
}

impl FairConfig {
    pub fn read(
        settings: &Settings,
        file: Option<&str>,
        node_heartbeat: Duration,
        sizing: &mut Sizing,
        ignored: &mut Vec<String>,
    ) -> Result<Self, SetupError> {
        let flag = |name, default| settings.flag(&key(name)).map(|flag| flag.unwrap_or(default));
        let number = |name, default| settings.number(&key(name)).map(|number| number.unwrap_or(default));
        let step = |resource: &str, old_name: &str, default: u64| -> Result<u64, SetupError> {
            let old = settings.count(&format!("yarn.scheduler.increment-allocation-{old_name}"))?;
            let new = settings.count(&format!("yarn.resource-types.{resource}.increment-allocation"))?;
            Ok(new.or(old).unwrap_or(default))
        };
        sizing.step = Resources::new(step("memory-mb", "mb", 1024)?, step("vcores", "vcores", 1)?);
        sizing.calculator = Calculator::Dominant;

        settings.raw(&key("allocation.file"));
        let mut file = Allocations::parse(file.unwrap_or("<allocations/>"), ignored)?;
        let create = flag("allow-undeclared-pools", true)?;
        let by_user = flag("user-as-default-queue", true)?;
        if file.rules.is_empty() {
            file.rules.push(Rule { target: Target::Specified, create });
            file.rules.extend(by_user.then_some(Rule { target: Target::User("root".to_owned()), create }));
            file.rules.push(Rule { target: Target::Queue("default".to_owned()), create: true });
        }

        let most = settings.count(&key("max.assign"))?.filter(|most| *most > 0).unwrap_or(NO_LIMIT);
        let delay = [number("locality.threshold.node", -1.0)?, number("locality.threshold.rack", -1.0)?];
        let delay = delay.iter().all(|part| *part >= 0.0).then(|| delay.map(|part| part.min(1.0)));
        if delay.is_some() {
            // A full node's heartbeat counts towards the delay too.
            sizing.smallest_offer = Resources::NONE;
        }
        let wait = settings.millis(&key("waitTimeBeforeKill"), 15_000)?;
        let preemption = Preemption {
            interval: settings.millis(&key("update-interval-ms"), 500)?,
            above_use: number("preemption.cluster-utilization-threshold", 0.8)?,
            wait,
            rest: wait
                + node_heartbeat * 4
                + settings.millis(&key("waitTimeBeforeNextStarvationCheck"), 10_000)?,
        };
        Ok(Self {
            per_heartbeat: match (flag("assignmultiple", false)?, flag("dynamic.max.assign", true)?) {
                (false, _) => PerHeartbeat::Containers(1),
                (true, false) => PerHeartbeat::Containers(most),
                (true, true) => PerHeartbeat::HalfOfWhatIsFree,
            },
            delay,
            weigh_by_size: flag("sizebasedweight", false)?,
            reservable_nodes: number("reservable-nodes", 0.05)?,
            smallest_reservation: sizing.step.scaled(
                settings.number("yarn.scheduler.reservation-threshold.increment-multiple")?.unwrap_or(2.0),
            ),
            preemption: (flag("preemption", false)? && file.has_timeouts()).then_some(preemption),
            file,
        })
    }
}
