//! What the service shows of itself, on the page, in the API and in the metrics.

use std::collections::BTreeMap;
use std::sync::Arc;

use evenkeel_core::forecast::Forecast;
use evenkeel_core::{Plan, Snapshot};
use jiff::Timestamp;
use serde::Serialize;

use super::Run;
use crate::settings::serve::Mode;
use crate::settings::window::Schedule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Starting,
    Unreachable,
    Balanced,
    /// Nodes are outside their bands, and no safe move would help.
    Stuck,
    /// There is work, and the service only watches.
    Drifted,
    Paused,
    AwaitingApproval,
    OutsideWindow,
    StandingBack,
    Resting,
    WaitingForLock,
    Balancing,
}

impl Phase {
    pub const ALL: [Self; 12] = [
        Self::Starting,
        Self::Unreachable,
        Self::Balanced,
        Self::Stuck,
        Self::Drifted,
        Self::Paused,
        Self::AwaitingApproval,
        Self::OutsideWindow,
        Self::StandingBack,
        Self::Resting,
        Self::WaitingForLock,
        Self::Balancing,
    ];

    pub fn headline(self) -> &'static str {
        match self {
            Self::Starting => "Starting",
            Self::Unreachable => "The cluster is unreachable",
            Self::Balanced => "Balanced",
            Self::Stuck => "As balanced as it can be",
            Self::Drifted => "Out of balance",
            Self::Paused => "Paused",
            Self::AwaitingApproval => "A plan awaits approval",
            Self::OutsideWindow => "Waiting for the window",
            Self::StandingBack => "Standing back",
            Self::Resting => "Resting",
            Self::WaitingForLock => "Waiting for the lock",
            Self::Balancing => "Balancing",
        }
    }
}

/// Each stays up until its cause is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Warning {
    Undone,
    RunFailed,
    Reload,
    Weights,
    Pause,
    History,
}

impl Warning {
    pub const ALL: [Self; 6] =
        [Self::Undone, Self::RunFailed, Self::Reload, Self::Weights, Self::Pause, Self::History];
}

/// The one spelling of a variant in the API, the log and the metrics.
pub fn name_of(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

/// The cluster as it was last seen.
pub struct Look {
    /// Tells a page whether it has this look already.
    pub serial: u64,
    pub snapshot: Snapshot,
    pub plan: Plan,
    pub forecast: Forecast,
}

impl Look {
    pub fn of(mut snapshot: Snapshot, plan: Plan) -> Arc<Self> {
        // Lists of blocks are large, and stale in seconds.
        (snapshot.survey, snapshot.scan.marks) = Default::default();
        Arc::new(Self {
            serial: rand::random(),
            forecast: Forecast::of_scan(&snapshot, &plan),
            snapshot,
            plan,
        })
    }
}

#[derive(Clone, Serialize)]
pub struct Proposal {
    /// An approval names it, and so never lands on a plan that its sender has not seen.
    pub id: String,
    pub approved: bool,
    #[serde(skip)]
    pub plan: Arc<Plan>,
}

/// Since this process began.
#[derive(Clone, Default)]
pub struct Totals {
    pub moves: u64,
    pub bytes_moved: u64,
    pub refusals: BTreeMap<String, u64>,
    pub runs: BTreeMap<String, u64>,
}

/// As JSON, this is the API's `status`.
#[derive(Clone, Serialize)]
pub struct State {
    pub phase: Phase,
    pub detail: String,
    pub cluster: String,
    pub modelled: bool,
    pub mode: Mode,
    pub paused: bool,
    pub looked_at: Option<Timestamp>,
    pub proposal: Option<Proposal>,
    /// The one under way.
    pub run: Option<Run>,
    pub warnings: BTreeMap<Warning, String>,
    #[serde(skip)]
    pub schedule: Schedule,
    #[serde(skip)]
    pub look: Option<Arc<Look>>,
    /// Newest first.
    #[serde(skip)]
    pub history: Arc<Vec<Run>>,
    #[serde(skip)]
    pub keep_runs: usize,
    #[serde(skip)]
    pub totals: Totals,
    /// `paused` was set here, and the cluster has yet to be told.
    #[serde(skip)]
    pub pause_is_new: bool,
}

impl State {
    pub fn is_reachable(&self) -> bool {
        !matches!(self.phase, Phase::Starting | Phase::Unreachable)
    }
}
