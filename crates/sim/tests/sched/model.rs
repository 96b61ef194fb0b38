//! The modelled ResourceManager as a case sees it. Every grant is checked against books of its own.

use std::collections::BTreeMap;
use std::time::Duration;

use evenkeel_sim::yarn::{
    AppId, AppSpec, Container, NodeId, NodeSpec, Place, Refusal, Resources, Scheduler, SchedulerKind,
};

use crate::case::{Case, Job};
use crate::play::{Manager, News, Record, TASK_PRIORITY, play};

pub struct Model<'a> {
    case: &'a Case,
    pub scheduler: Box<dyn Scheduler>,
    kind: SchedulerKind,
    now: Duration,
    step: Duration,
    next_tick: Duration,
    live: BTreeMap<usize, Container>,
    granted: usize,
    news: Vec<News>,
    /// After so many steps, this node is lost and comes back empty.
    pub outage: Option<(u32, NodeId)>,
}

pub fn run(case: &Case) -> Vec<Record> {
    play(case, &mut Model::new(case, 1))
}

impl<'a> Model<'a> {
    pub fn new(case: &'a Case, seed: u64) -> Self {
        let setup = case.setup().unwrap();
        let mut model = Self {
            case,
            scheduler: setup.build(seed),
            kind: setup.kind(),
            now: Duration::ZERO,
            step: setup.node_heartbeat(),
            next_tick: Duration::ZERO,
            live: BTreeMap::new(),
            granted: 0,
            news: Vec::new(),
            outage: None,
        };
        (0..case.nodes.len()).for_each(|node| model.add_node(node as NodeId));
        model
    }

    fn add_node(&mut self, id: NodeId) {
        let node = &self.case.nodes[id as usize];
        self.scheduler.add_node(id, &NodeSpec { size: node.size, rack: node.rack, label: node.label });
    }

    pub fn try_submit(&mut self, job: &Job) -> Result<AppId, Refusal> {
        let Job { user, priority, label, master, .. } = *job;
        let spec =
            AppSpec { name: "j1", queue: &job.queue, user, priority, label, master_label: None, master };
        let app = self.scheduler.submit(self.now, &spec)?;
        self.news.push(News::default());
        self.scheduler.describe(app, TASK_PRIORITY, job.task, None)?;
        Ok(app)
    }

    fn note_grants(&mut self, grants: Vec<Container>) {
        for grant in grants {
            self.granted += 1;
            self.live.insert(self.granted, grant);
            self.check(&grant);
            match &mut self.news[grant.app as usize] {
                news if grant.is_master() => news.master = Some(grant.node),
                news => news.granted.push((self.granted, grant.node)),
            }
        }
    }

    fn check(&self, grant: &Container) {
        let node = &self.case.nodes[grant.node as usize];
        let here = self.live.values().filter(|other| other.node == grant.node);
        let used = here.fold(Resources::NONE, |used, other| used + other.size);
        let counts_cores = self.kind == SchedulerKind::Fair
            || self.case.files.capacity_scheduler.values().any(|value| value.contains("Dominant"));
        assert!(used.memory_mb <= node.size.memory_mb, "{grant:?} overfills its node");
        assert!(!counts_cores || used.vcores <= node.size.vcores, "{grant:?} takes too many cores");
        let wanted = self.case.jobs[grant.app as usize].label;
        let lends =
            self.case.labels.iter().any(|label| Some(label.name.as_str()) == node.label && !label.exclusive);
        let by_default =
            self.case.files.capacity_scheduler.keys().any(|key| key.contains("default-node-label"));
        let borrows = wanted.is_none() && (by_default || lends && !grant.is_master());
        assert!(wanted == node.label || borrows, "{grant:?} is outside its partition");
    }

    fn note_losses(&mut self, lost: Vec<Container>) {
        let masters: Vec<AppId> =
            lost.iter().filter(|lost| lost.is_master()).map(|master| master.app).collect();
        for (number, container) in
            self.live.extract_if(.., |_, live| lost.contains(live) || masters.contains(&live.app))
        {
            self.news[container.app as usize].lost.push(number);
        }
        for app in masters {
            self.news[app as usize].master = None;
            self.scheduler.restart(app);
        }
    }
}

impl Manager for Model<'_> {
    fn submit(&mut self, job: &Job) {
        self.try_submit(job).unwrap();
    }

    fn heartbeats(&mut self, ended_by_node: &[Vec<usize>]) {
        for (node, ended) in ended_by_node.iter().enumerate() {
            for container in ended.iter().filter_map(|number| self.live.remove(number)) {
                self.scheduler.release(container.id);
            }
            let mut grants = Vec::new();
            self.scheduler.heartbeat(self.now, node as NodeId, &mut grants);
            self.note_grants(grants);
        }
        let end = self.now + self.step;
        while self.now < end {
            let (mut grants, mut lost) = (Vec::new(), Vec::new());
            if let Some(interval) = self.scheduler.tick_interval().filter(|_| self.next_tick <= self.now) {
                self.next_tick += interval;
                self.scheduler.tick(self.now, &mut lost);
                self.note_losses(lost);
            }
            if self.scheduler.sweep_interval().is_some() {
                self.scheduler.sweep(self.now, &mut grants);
                self.note_grants(grants);
            }
            self.now += self.scheduler.sweep_interval().unwrap_or(self.step);
        }
        if let Some((_, node)) = self.outage.take_if(|(steps, _)| self.now >= self.step * *steps) {
            let mut lost = Vec::new();
            self.scheduler.remove_node(node, &mut lost);
            self.note_losses(lost);
            self.add_node(node);
        }
    }

    fn collect(&mut self, app: usize) -> News {
        std::mem::take(&mut self.news[app])
    }

    fn ask(&mut self, app: usize, _: &Job, asks: &[(Place, u32)]) {
        // A master that is being restarted asks for nothing.
        if self.live.values().any(|container| container.app as usize == app && container.is_master()) {
            for (place, count) in asks {
                self.scheduler.set_ask(app as AppId, TASK_PRIORITY, *place, *count);
            }
        }
    }

    fn finish(&mut self, app: usize) {
        self.live.retain(|_, container| container.app as usize != app);
        self.scheduler.finish(app as AppId);
    }
}
