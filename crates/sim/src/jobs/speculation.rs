//! Starts a second copy of the task that a fresh start would help most.

use super::Role;
use super::attempt::{Attempt, Phase};
use super::clock::{Nanos, SECOND, seconds};
use super::engine::{Engine, Event};
use super::master::{Master, Stage};
use super::tasks::State;

const SCAN: Nanos = SECOND;
const SCAN_AFTER_COPY: Nanos = 15 * SECOND;
/// Scans come no closer than this part of the job's age, which only jobs of hours feel.
const SCANS_PER_AGE: Nanos = 10_000;
/// How often a task reports its progress.
const REPORT: Nanos = 6 * SECOND;
const DONE_FIRST: f64 = 0.05;
/// A scan looks at no more of a stage's attempts than this.
const MOST_SCANNED: usize = 128;
const FEWEST_COPIES: usize = 10;

impl Master {
    fn may_speculate(&self, role: Role) -> Option<&Stage> {
        let (stage, waiting) = match role {
            Role::Map => (&self.maps, self.waiting_maps() > 0),
            _ => (&self.reduces, !self.asks.held_back.is_empty() || !self.asks.reduces.tasks.is_empty()),
        };
        let informed = stage.done > 0 && f64::from(stage.done) >= DONE_FIRST * f64::from(stage.total);
        (informed && !waiting && !stage.running.is_empty()).then_some(stage)
    }
}

impl Engine<'_> {
    pub fn want_scan(&mut self, job: u32) {
        self.scan_after(job, SCAN);
    }

    fn scan_after(&mut self, job: u32, delay: Nanos) {
        let master = &self.masters[job as usize];
        let worth_it = delay > SCAN
            || [Role::Map, Role::Reduce].iter().any(|&role| master.may_speculate(role).is_some());
        if let Some(registered) = master.asks.registered
            && worth_it
            && !master.scan_due
            && self.job(job).speculative
            && self.data(job).is_some()
        {
            self.masters[job as usize].scan_due = true;
            self.after(delay.max((self.now - registered) / SCANS_PER_AGE), Event::Speculate(job));
        }
    }

    pub fn speculate(&mut self, job: u32) {
        let Master { scan_due, copies, tasks, .. } = &mut self.masters[job as usize];
        *scan_due = false;
        copies.retain(|&task| tasks[task as usize].state != State::Done);
        let mut delay = SCAN;
        for role in [Role::Map, Role::Reduce] {
            if let Some(task) = self.laggard(job, role) {
                let master = &mut self.masters[job as usize];
                master.copies.push(task);
                master.ask_for(task, false, &self.rig);
                self.want_beat(job);
                delay = SCAN_AFTER_COPY;
            }
        }
        self.scan_after(job, delay);
    }

    fn laggard(&self, job: u32, role: Role) -> Option<u32> {
        let master = &self.masters[job as usize];
        let stage = master.may_speculate(role)?;
        let allowed = FEWEST_COPIES.max(stage.total as usize / 100).max(stage.running.len() / 10);
        if master.copies.len() >= allowed {
            return None;
        }
        let fresh_end = seconds(self.now) + stage.completed.1 / f64::from(stage.completed.0);
        let late = stage.running.iter().take(MOST_SCANNED).filter_map(|&slot| {
            Some((self.expected_end(slot).filter(|&end| end > fresh_end)?, self.attempts[slot].task))
        });
        let alone = late.filter(|&(_, task)| master.tasks[task as usize].running().count() == 1);
        alone.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, task)| task)
    }

    /// Hadoop's guess: the time until the last report, over the progress in it.
    fn expected_end(&self, slot: u32) -> Option<f64> {
        let attempt = &self.attempts[slot];
        let in_phase = self.now - attempt.phase_started;
        let (reported, progress) = match attempt.phase {
            // A silent attempt's last progress is counted again and again, so it looks ever later.
            Phase::Stuck => (self.now, 1.0 / 3.0),
            Phase::Mapping | Phase::Reducing | Phase::Fetching if in_phase >= REPORT => {
                let until_report = in_phase - in_phase % REPORT;
                let parts = attempt
                    .resources
                    .iter()
                    .filter_map(|&resource| self.sharing.progress(self.now, resource, slot));
                let slowest = parts.fold(1.0, f64::min);
                let part = slowest * seconds(until_report) / seconds(in_phase);
                (attempt.phase_started + until_report, self.progress(attempt, part))
            }
            _ => return None,
        };
        Some(seconds(attempt.started) + seconds(reported - attempt.started) / progress.max(1e-4))
    }

    /// A map's sort counts for a third of it, and a reduce's fetching, merging and reducing for a third each.
    fn progress(&self, attempt: &Attempt, part: f64) -> f64 {
        let master = &self.masters[attempt.job as usize];
        match attempt.phase {
            Phase::Mapping if master.reduces.total == 0 => part,
            Phase::Mapping => part * 2.0 / 3.0,
            Phase::Fetching => {
                let (before, after) = (f64::from(attempt.fetched.0), f64::from(attempt.fetched.1));
                ((before + part * (after - before)) / f64::from(master.maps.total)).min(1.0) / 3.0
            }
            _ => (2.0 + part) / 3.0,
        }
    }
}
