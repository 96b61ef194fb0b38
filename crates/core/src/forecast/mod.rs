//! What a layout does for a scan, and clusters that do not exist yet.

mod data;
mod figures;
mod scan;
mod stranded;
mod what_if;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::data::PlannedData;
pub use self::figures::{Figures, OVERSUBSCRIPTION, USUAL_GHZ};
pub use self::scan::{Limit, ScanTime, Scanners, TASK_START_CYCLES};
pub use self::what_if::{WhatIf, WhatIfError};
use crate::{Plan, Snapshot, Stored, human};

/// A smaller change is within the model's error, and is reported as none.
pub const LEAST_GAIN: f64 = 0.05;
/// Below this many, the last wave is over a tenth of a scan.
const MANY_WAVES: f64 = 10.0;

/// What some work takes before a plan is carried out, and after. Its `Display` is a sentence or two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// Always true. It tells a script that no figure here was measured.
    pub modelled: bool,
    /// Such as `a scan of all data`.
    pub subject: String,
    pub before_seconds: f64,
    pub after_seconds: f64,
    /// The part of the time that is saved; negative if the work takes longer.
    pub gain: f64,
    pub gain_expected: bool,
    /// What holds the work back, such as `processors`.
    pub limit_before: String,
    pub limit_after: String,
    /// The scan is bound by its reads, and so short that the last wave, which the formula leaves out, matters.
    #[serde(default)]
    pub few_waves: bool,
    /// In a what-if, on the cluster as it really is.
    pub today_seconds: Option<f64>,
    /// Each figure that had to be assumed, in words for the user.
    pub assumed: Vec<String>,
}

impl Forecast {
    /// Each side is a time in seconds, and what limits it.
    pub fn new(subject: String, before: (f64, String), after: (f64, String), assumed: Vec<String>) -> Self {
        let gain = if before.0 > 0.0 { 1.0 - after.0 / before.0 } else { 0.0 };
        Self {
            modelled: true,
            subject,
            before_seconds: before.0,
            after_seconds: after.0,
            gain,
            gain_expected: gain >= LEAST_GAIN,
            limit_before: before.1,
            limit_after: after.1,
            few_waves: false,
            today_seconds: None,
            assumed,
        }
    }

    /// One job that reads every block of the plan's data once. `plan` must be of `snapshot`.
    pub fn of_scan(snapshot: &Snapshot, plan: &Plan) -> Self {
        let figures = Figures::of(snapshot);
        let scanners = Scanners::new(snapshot, &figures, plan.options.scan_rate);
        let data = PlannedData::of(snapshot, plan);
        let [before, after] = [&data.before, &data.after].map(|held| scanners.time(held, &data.makeup));
        let side = |time: ScanTime| (time.seconds, time.limit.to_string());
        Self {
            few_waves: before.waves < MANY_WAVES
                && before.limit != Limit::Processors
                && data.before != data.after,
            ..Self::new(format!("a scan of {}", data.name), side(before), side(after), figures.assumed)
        }
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (human::duration(self.before_seconds), human::duration(self.after_seconds));
        let (subject, percent) = (&self.subject, 100.0 * self.gain.abs());
        f.write_str("Forecast (modelled): ")?;
        if self.before_seconds == 0.0 {
            f.write_str("no gain expected, as there is no data to read.")?;
        } else if self.gain_expected {
            let limit = &self.limit_before;
            write!(
                f,
                "{subject} takes {before}, limited by {limit}, and {after} after balancing: {percent:.0}% less."
            )?;
        } else if self.gain <= -LEAST_GAIN {
            write!(
                f,
                "no gain expected, as {subject} takes {before}, and {after} after balancing: {percent:.0}% more."
            )?;
        } else if self.gain >= LEAST_GAIN {
            write!(
                f,
                "no gain expected, as {subject} takes {before}, and {after} after balancing, which is within the spread over seeds."
            )?;
        } else {
            let limit = &self.limit_after;
            write!(
                f,
                "no gain expected, as {subject} takes about {after} before and after, limited by {limit}."
            )?;
        }
        if self.few_waves {
            f.write_str(
                " A scan of so few waves of tasks may gain more; `plan --workload` models its last wave.",
            )?;
        }
        self.today_seconds
            .map_or(Ok(()), |today| write!(f, " On today's nodes it takes {}.", human::duration(today)))
    }
}

/// A plan's file. The forecast is there for people and scripts, and it opens as a plain [`Plan`].
#[derive(Serialize, Deserialize)]
pub struct ForecastPlan {
    #[serde(flatten)]
    pub plan: Plan,
    pub forecast: Forecast,
}

impl Stored for ForecastPlan {
    const FORMAT: &'static str = Plan::FORMAT;
    const VERSION: u32 = Plan::VERSION;

    fn validate(&self) -> Result<(), String> {
        self.plan.validate()
    }
}
