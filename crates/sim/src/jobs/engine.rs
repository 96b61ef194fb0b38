//! The state of a run, and its loop. The files beside this one each add one part of the behaviour.

use rand::SeedableRng;

use super::attempt::Attempts;
use super::blocks::Blocks;
use super::clock::{NEVER, Nanos, SECOND, Timers, nanos};
use super::managers::Managers;
use super::master::Master;
use super::restore::Restorer;
use super::rig::Rig;
use super::sharing::Sharing;
use super::tally::Tally;
use super::{Job, JobOutcome, Outcome, RunError, Scenario};
use crate::Random;
use crate::yarn::{AppId, Scheduler};

/// With nothing else to wait for, this long without a grant means that none will come.
const PATIENCE: Nanos = 3600 * SECOND;
const HORIZON: Nanos = 100 * 365 * 86_400 * SECOND;

/// Jobs are named by their position in the workload.
#[derive(Clone, Copy)]
pub enum Event {
    Submit(u32),
    MasterBeat(u32),
    /// Maps have waited long enough to push reduces out.
    Starved(u32),
    Speculate(u32),
    /// An attempt's wait is over, unless its slot has passed to another.
    Wake {
        attempt: u32,
        serial: u32,
    },
    OutputMissed {
        job: u32,
        task: u32,
    },
    NodeFails(u32),
    NodeExpires(u32),
    RestoreReplicas(u32),
}

pub struct Engine<'a> {
    pub scenario: Scenario<'a>,
    pub now: Nanos,
    pub random: Random,
    pub timers: Timers<Event>,
    pub rig: Rig,
    pub sharing: Sharing,
    pub blocks: Blocks,
    pub restorer: Restorer,
    pub alive: Vec<bool>,
    pub any_failed: bool,
    pub scheduler: Box<dyn Scheduler>,
    pub managers: Managers,
    pub attempts: Attempts,
    /// For each job.
    pub masters: Vec<Master>,
    pub tallies: Vec<Tally>,
    pub apps: Vec<AppId>,
    /// For each application.
    pub job_of_app: Vec<u32>,
    /// Jobs that are submitted and whose master has not exited.
    pub active: usize,
    pub exited: usize,
    pub outcome: Outcome,
    pub error: Option<RunError>,
}

/// Runs every job to its end. One scenario always gives one outcome.
pub fn run(scenario: &Scenario) -> Result<Outcome, RunError> {
    super::check::check(scenario)?;
    let mut engine = Engine::new(*scenario);
    while engine.exited < scenario.workload.jobs.len() {
        engine.step()?;
    }
    let jobs = engine.tallies.into_iter().map(|tally| tally.outcome).collect();
    Ok(Outcome { jobs, ..engine.outcome })
}

impl<'a> Engine<'a> {
    fn new(scenario: Scenario<'a>) -> Self {
        let Scenario { machines, workload, seed, .. } = scenario;
        // The blocks have a stream of their own, so that layouts are compared on like heartbeats.
        let blocks = Blocks::deal(&scenario, &mut Random::seed_from_u64(!seed));
        let mut random = Random::seed_from_u64(seed);
        let (rig, sharing) = Rig::new(machines);
        let mut timers = Timers::new();
        for failure in scenario.failures {
            timers.at(nanos(failure.at_seconds), Event::NodeFails(failure.node as u32));
        }
        let mut tallies = Vec::new();
        for (job, index) in workload.jobs.iter().zip(0..) {
            timers.at(nanos(job.submit_seconds), Event::Submit(index));
            tallies.push(Tally::of(JobOutcome {
                id: job.id.clone(),
                submit_seconds: job.submit_seconds,
                maps: job.work.maps(machines.block_size) as u32,
                reduces: job.work.reduces() as u32,
                ..JobOutcome::default()
            }));
        }
        let mut scheduler = scenario.scheduler.build(seed);
        Self {
            managers: Managers::register(&scenario, scheduler.as_mut(), &mut random),
            scenario,
            now: 0,
            random,
            timers,
            rig,
            sharing,
            blocks,
            restorer: Restorer::default(),
            alive: machines.nodes.iter().map(|node| node.in_service).collect(),
            any_failed: false,
            scheduler,
            attempts: Attempts::default(),
            masters: workload.jobs.iter().map(|_| Master::default()).collect(),
            tallies,
            apps: vec![0; workload.jobs.len()],
            job_of_app: Vec::new(),
            active: 0,
            exited: 0,
            outcome: Outcome::default(),
            error: None,
        }
    }

    pub fn job(&self, job: u32) -> &'a Job {
        &self.scenario.workload.jobs[job as usize]
    }

    pub fn after(&mut self, delay: Nanos, event: Event) {
        self.timers.at(self.now.saturating_add(delay), event);
    }

    fn step(&mut self) -> Result<(), RunError> {
        let (timer, piece) = (self.timers.next_time(), self.sharing.next_time());
        let work = timer.min(piece);
        let turn = self.next_turn();
        if work == NEVER && turn - self.managers.last_change > PATIENCE {
            return Err(self.stuck());
        }
        self.now = work.min(turn);
        if self.now > HORIZON {
            return Err(RunError::BadScenario(
                "the jobs would take over a century; check the speeds and sizes".into(),
            ));
        }
        if turn < work {
            self.take_turn();
        } else {
            self.managers.last_change = self.now;
            if piece <= timer {
                self.finish_piece();
            } else if let Some(event) = self.timers.take() {
                self.handle(event);
            }
        }
        self.error.take().map_or(Ok(()), Err)
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Submit(job) => self.submit(job),
            Event::MasterBeat(job) => self.beat(job),
            Event::Starved(job) => self.want_beat(job),
            Event::Speculate(job) => self.speculate(job),
            Event::Wake { attempt, serial } => self.wake(attempt, serial),
            Event::OutputMissed { job, task } => self.redo_map(job, task),
            Event::NodeFails(node) => self.fail_node(node),
            Event::NodeExpires(node) => self.expire_node(node),
            Event::RestoreReplicas(node) => self.restore_replicas(node),
        }
    }

    /// Names the first job whose master runs, since it holds up the rest, or else the first job.
    fn stuck(&mut self) -> RunError {
        let submitted = self.job_of_app.iter().map(|&job| (job, &self.masters[job as usize]));
        let unfinished = submitted.filter(|(_, master)| !master.ending);
        let job = unfinished.min_by_key(|(_, master)| master.attempt.is_none()).map_or(0, |(job, _)| job);
        let reason = self.scheduler.obstacle(self.apps[job as usize]);
        RunError::Unschedulable { job: self.job(job).id.clone(), reason }
    }
}
