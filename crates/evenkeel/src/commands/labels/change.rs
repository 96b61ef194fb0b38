//! What applying and reverting share: the journal, the queues, and waiting.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use evenkeel_core::labels::{Journal, Refusal, Scene, Steps, YarnState};
use evenkeel_core::{Rules, Stored};
use evenkeel_hadoop::yarn::ResourceManager;
use evenkeel_mover::Interrupt;

use crate::args::labels::ChangeArgs;
use crate::exit::{Exit, usage};
use crate::inputs::Inputs;
use crate::render::labels::{Outcome, Progress, file_edit};
use crate::session::Session;
use crate::{output, signals};

const MASTER_MEMORY_KEY: &str = "yarn.app.mapreduce.am.resource.mb";
const USUAL_MASTER_MEGABYTES: u64 = 1536;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Change<'a> {
    pub session: Session<'a>,
    pub yarn: ResourceManager,
    args: &'a ChangeArgs,
    master_memory: u64,
}

/// The steps, and the cluster that they start from.
pub struct Planned {
    pub steps: Steps,
    pub state: YarnState,
    pub journal: Journal,
    pub rules: Rules,
}

impl<'a> Change<'a> {
    pub fn open(inputs: &'a Inputs, args: &'a ChangeArgs) -> Result<Self> {
        if inputs.is_modelled() {
            return Err(usage("a saved file has no labels to change; give --cluster a configuration folder"));
        }
        let yarn = super::resource_manager(inputs, &args.common.resource_manager)?.ok_or_else(|| {
            usage("no ResourceManager is named; add yarn-site.xml to the configuration, or give --resource-manager")
        })?;
        let megabytes = inputs.source.hadoop.get_u64(MASTER_MEMORY_KEY)?.unwrap_or(USUAL_MASTER_MEGABYTES);
        Ok(Self {
            session: Session::open(inputs)?,
            yarn,
            args,
            master_memory: megabytes.saturating_mul(1 << 20),
        })
    }

    pub fn journal(&mut self) -> Result<Journal> {
        let text = self.session.cluster()?.0.record(Journal::RECORD)?;
        let journal = text.map(|text| Journal::from_json(&text)).transpose();
        Ok(journal.context("the record of earlier labels that is kept in HDFS")?.unwrap_or_default())
    }

    /// Overwriting another run's entries would leave its changes with no way back.
    pub fn replace_journal(&mut self, expected: &Journal, journal: &Journal) -> Result<()> {
        ensure!(self.journal()? == *expected, "another run has changed the labels meanwhile; run this again");
        let text = (!journal.is_empty()).then(|| journal.to_json());
        Ok(self.session.cluster()?.0.set_record(Journal::RECORD, text.as_deref())?)
    }

    /// With `--wait`, plans again until no job stands in the way.
    pub fn plan(&mut self, planner: impl Fn(&Scene) -> Result<Steps, Refusal>) -> Result<Planned> {
        let (started, mut has_told) = (Instant::now(), false);
        loop {
            let (state, journal, rules) = (self.yarn.state()?, self.journal()?, self.session.rules()?);
            let scene = Scene {
                yarn: &state,
                hdfs: &self.session.snapshot,
                rules: &rules,
                journal: &journal,
                resource_managers: &self.yarn.addresses(),
                master_memory: self.master_memory,
                force: self.args.force,
            };
            match planner(&scene) {
                Err(Refusal::InUse(who)) if self.pause(started) => {
                    if !std::mem::replace(&mut has_told, true) {
                        output::log(&format!("Waiting: {who}."));
                    }
                }
                steps => return Ok(Planned { steps: steps?, state, journal, rules }),
            }
        }
    }

    /// Whether there was time left to wait.
    fn pause(&self, started: Instant) -> bool {
        let may_wait = self.args.wait.is_some_and(|wait| started.elapsed() < wait) && !self.args.dry_run;
        if may_wait {
            signals::sleep(POLL_INTERVAL);
        }
        may_wait && signals::interrupt() == Interrupt::None
    }

    /// False if the queues are kept in a file, and the ResourceManager does not show the edit yet.
    pub fn set_queues(&self, planned: &Planned) -> Result<bool> {
        let steps = &planned.steps;
        if steps.queue_settings.is_empty() {
            return Ok(true);
        }
        if planned.state.stored.is_some() {
            output::log("Changing the queues.");
            if !steps.stop_queues.is_empty() {
                self.yarn.store_settings(&steps.stop_queues)?;
            }
            self.yarn.store_settings(&steps.queue_settings)?;
            return Ok(true);
        }
        let started = Instant::now();
        if self.args.wait.is_some() {
            file_edit(steps).text().lines().for_each(output::log);
            output::log("Waiting for the ResourceManager to show this edit.");
        }
        while self.pause(started) {
            if steps.are_queues_set(&self.yarn.queues()?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn save_rules(&mut self, planned: &Planned) -> Result<()> {
        if planned.steps.rules != planned.rules {
            // Waiting may have taken long enough for someone to add a rule.
            ensure!(
                self.session.rules()? == planned.rules,
                "the path rules changed meanwhile; run this again"
            );
            self.session.save_rules(&planned.steps.rules)?;
        }
        Ok(())
    }

    pub fn map_hosts(&self, steps: &Steps) -> Result<()> {
        if !steps.hosts.is_empty() {
            output::log("Changing the nodes' labels.");
            self.yarn.map_hosts(&steps.hosts)?;
        }
        Ok(())
    }

    pub fn conclude(&self, outcome: &Outcome) -> Result<Exit> {
        let output = &self.args.common.output;
        if output.json {
            output::json(&outcome.document())?;
        } else {
            output::page(&outcome.page(&self.session.snapshot, output.all))?;
        }
        Ok(match (outcome.progress, outcome.report) {
            (Progress::AwaitingEdit, _) => Exit::FellShort,
            (_, Some(report)) => Exit::of_run(&report.ending),
            _ => Exit::Done,
        })
    }
}
