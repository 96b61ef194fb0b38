//! Plays a case's NodeManagers and ApplicationMasters against a ResourceManager, modelled or real.

use std::collections::BTreeMap;

use evenkeel_sim::yarn::{NodeId, Place, Priority};
use serde::{Deserialize, Serialize};

use crate::case::{Case, Job};

pub const TASK_PRIORITY: Priority = 20;
const MOST_STEPS: u32 = 5000;
/// A case that runs no task for so long has stalled.
const MOST_QUIET_STEPS: u32 = 40;

/// What a master hears. Containers are numbered by the manager.
#[derive(Default, Deserialize)]
pub struct News {
    pub master: Option<NodeId>,
    pub granted: Vec<(usize, NodeId)>,
    pub lost: Vec<usize>,
}

pub trait Manager {
    fn submit(&mut self, job: &Job);
    fn heartbeats(&mut self, ended_by_node: &[Vec<usize>]);
    fn collect(&mut self, app: usize) -> News;
    fn ask(&mut self, app: usize, job: &Job, asks: &[(Place, u32)]);
    fn finish(&mut self, app: usize);
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub start: Option<u32>,
    pub finish: Option<u32>,
    pub local: u32,
    pub preempted: u32,
    /// How many containers it got on each node, its master included.
    pub on_nodes: Vec<u32>,
    /// Its running tasks after each step from its start.
    pub running: Vec<u32>,
}

struct Task {
    number: u32,
    node: NodeId,
    end: u32,
}

struct Master<'a> {
    job: &'a Job,
    waiting: Vec<u32>,
    running: BTreeMap<usize, Task>,
    /// Containers that came after the last task had one. They are handed back at the next heartbeat.
    spare: Vec<(usize, NodeId)>,
    record: Record,
}

impl Master<'_> {
    fn host(&self, task: u32) -> Option<NodeId> {
        self.job.hosts.get(task as usize % self.job.hosts.len().max(1)).copied()
    }

    /// True if the asks have changed.
    fn hear(&mut self, case: &Case, step: u32, mut news: News) -> bool {
        let changed = news.master.is_some() || !news.granted.is_empty() || !news.lost.is_empty();
        if let Some(node) = news.master {
            self.record.start.get_or_insert(step);
            self.record.on_nodes[node as usize] += 1;
        }
        news.granted.sort_by_key(|(_, node)| *node);
        for (container, node) in news.granted {
            let rack = |node: NodeId| case.nodes[node as usize].rack;
            let distance = |task: u32| self.host(task).map(|host| (host != node, rack(host) != rack(node)));
            let Some(at) = (0..self.waiting.len()).min_by_key(|at| distance(self.waiting[*at])) else {
                self.spare.push((container, node));
                continue;
            };
            let number = self.waiting.remove(at);
            self.record.local += u32::from(self.host(number) == Some(node));
            self.record.on_nodes[node as usize] += 1;
            self.running.insert(container, Task { number, node, end: step + self.job.steps + number % 3 });
        }
        for task in news.lost.iter().filter_map(|container| self.running.remove(container)) {
            self.waiting.push(task.number);
            self.record.preempted += 1;
        }
        changed
    }

    fn asks(&self, case: &Case) -> Vec<(Place, u32)> {
        let rack = |node: NodeId| Place::Rack(case.nodes[node as usize].rack);
        let count = |place: Place| {
            let hosts = self.waiting.iter().filter_map(|task| self.host(*task));
            (place, hosts.filter(|host| place == Place::Host(*host) || place == rack(*host)).count() as u32)
        };
        let places = self.job.hosts.iter().flat_map(|host| [Place::Host(*host), rack(*host)]);
        places.map(count).chain([(Place::Any, self.waiting.len() as u32)]).collect()
    }
}

pub fn play(case: &Case, manager: &mut dyn Manager) -> Vec<Record> {
    let mut masters: Vec<Master> = Vec::new();
    let mut last_busy = 0;
    for step in 0..MOST_STEPS {
        while let Some(job) = case.jobs.get(masters.len()).filter(|job| job.submit <= step) {
            manager.submit(job);
            let record = Record { on_nodes: vec![0; case.nodes.len()], ..Record::default() };
            let waiting = (0..job.tasks).collect();
            masters.push(Master { job, waiting, running: BTreeMap::new(), spare: Vec::new(), record });
        }
        let mut ended = vec![Vec::new(); case.nodes.len()];
        for master in &mut masters {
            let done = master.running.extract_if(.., |_, task| task.end <= step);
            for (container, node) in
                done.map(|(container, task)| (container, task.node)).chain(master.spare.drain(..))
            {
                ended[node as usize].push(container);
            }
        }
        manager.heartbeats(&ended);
        for (app, master) in
            masters.iter_mut().enumerate().filter(|(_, master)| master.record.finish.is_none())
        {
            if master.hear(case, step, manager.collect(app)) {
                manager.ask(app, master.job, &master.asks(case));
            }
            if master.record.start.is_some() {
                master.record.running.push(master.running.len() as u32);
            }
            if master.waiting.is_empty() && master.running.is_empty() {
                manager.finish(app);
                master.record.finish = Some(step);
            }
        }
        if masters.len() < case.jobs.len() || masters.iter().any(|master| !master.running.is_empty()) {
            last_busy = step;
        } else if step > last_busy + MOST_QUIET_STEPS
            || masters.iter().all(|master| master.record.finish.is_some())
        {
            break;
        }
    }
    masters.into_iter().map(|master| master.record).collect()
}

impl Record {
    pub fn running_at(&self, step: u32) -> u32 {
        let since = self.start.and_then(|start| step.checked_sub(start));
        since.and_then(|since| self.running.get(since as usize)).copied().unwrap_or(0)
    }
}
