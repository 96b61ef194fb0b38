//! Which queue takes an application, and when it may start.

use super::{App, Capacity, User};
use crate::yarn::books::Books;
use crate::yarn::nodes::PartitionId;
use crate::yarn::paths::{self, ROOT};
use crate::yarn::policy::QueueId;
use crate::yarn::{AppId, AppSpec, Resources};

impl Capacity {
    /// A name is a full path, or the last part of only one.
    fn find(&self, name: &str) -> Result<QueueId, String> {
        let (path, queues) = (paths::full_path(name), &self.config.queues);
        let wanted = if paths::is_default(name) { "default" } else { name.trim() };
        let mut namesakes = (0..queues.len()).filter(|id| paths::short_name(&queues[*id].path) == wanted);
        match (queues.iter().position(|queue| queue.path == path), namesakes.next(), namesakes.next()) {
            (Some(queue), ..) | (_, Some(queue), None) => Ok(queue),
            (_, Some(_), Some(_)) => Err(format!("several queues are called {wanted}; give the full path")),
            _ => {
                Err(format!("there is no queue {wanted}; add it to capacity-scheduler.xml, or name another"))
            }
        }
    }

    fn mapped(&self, spec: &AppSpec) -> Option<QueueId> {
        let applies = self.config.mappings_override || paths::is_default(spec.queue);
        let (_, queue) = self
            .config
            .mappings
            .iter()
            .find(|(user, _)| applies && (user == spec.user || user == "%user"))?;
        self.find(&queue.replace("%user", &spec.user.replace('.', "_dot_"))).ok()
    }

    pub(super) fn choose_leaf(&self, books: &Books, spec: &AppSpec) -> Result<QueueId, String> {
        let queue = self.mapped(spec).map_or_else(|| self.find(spec.queue), Ok)?;
        let (config, leaf) = (self.config_of(queue), &self.queues[queue]);
        let path = &config.path;
        if queue == ROOT || !config.children.is_empty() {
            return Err(paths::not_a_leaf(path));
        }
        if config.stopped {
            return Err(format!("queue {path} is stopped; set its state to RUNNING, or name another"));
        }
        let shares = leaf.shares.iter().zip(&books.nodes.partitions);
        let part = shares.map(|(share, whole)| share.guarantee.fractions(whole.size)[0]).fold(0.0, f64::max);
        // A queue with no guarantee lives on what it borrows.
        let part = if part > 0.0 { part } else { 1.0 };
        let most = config.most_apps.unwrap_or((self.config.most_apps as f64 * part).ceil() as u64);
        if leaf.unfinished >= most {
            return Err(format!("queue {path} already holds {most} jobs; raise its maximum-applications"));
        }
        self.running.check(queue, path, spec.user, "max-parallel-apps")?;
        Ok(queue)
    }

    pub(super) fn check_container(
        &self,
        books: &Books,
        queue: QueueId,
        partition: PartitionId,
        size: Resources,
        beside: Resources,
    ) -> Result<(), String> {
        let (config, share) = (self.config_of(queue), &self.queues[queue].shares[partition]);
        let (path, label) = (&config.path, &books.nodes.partitions[partition].label);
        let (calculator, step) = (books.sizing.calculator, books.sizing.minimum);
        let total = books.nodes.partitions[partition].size;
        if !share.accessible {
            Err(format!("queue {path} has no access to label {label}; add it to its accessible-node-labels"))
        } else if !size.fits_in(config.largest_container) {
            Err(format!(
                "queue {path} allows no container of {size}; raise its maximum-allocation-mb or -vcores"
            ))
        } else if !calculator.fits(size + beside, share.maximum) {
            let (needed, most) = (size + beside, share.maximum);
            Err(format!(
                "it needs {needed} at once, and queue {path} may hold {most}; raise its maximum-capacity"
            ))
        } else if calculator
            .compare(beside, self.user_ceiling(books, queue, partition).rounded_up(step), total)
            .is_gt()
        {
            Err(format!(
                "its ApplicationMaster alone is over a user's limit in queue {path}; raise the queue's capacity or \
                 user-limit-factor"
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn admit(&mut self, books: &Books, app: AppId, queue: QueueId, spec: &AppSpec) {
        let (config, leaf) = (&self.config.queues[queue], &mut self.queues[queue]);
        let user = *leaf.users.entry(spec.user.to_owned()).or_insert(self.users.len());
        if user == self.users.len() {
            let nothing = vec![Resources::NONE; leaf.shares.len()];
            let weight = config.user_weights.get(spec.user).copied().unwrap_or(1.0);
            self.users.push(User { weight, asking_apps: 0, used: nothing.clone(), masters: nothing });
        }
        let priority = if spec.priority == 0 { config.default_app_priority } else { spec.priority.into() };
        let seniority = ([u64::MAX - priority.min(self.config.highest_priority), 0, 0, 0], app);
        self.apps.push(App { queue, user, seniority, active: false, rank: None });
        let master = books.apps[app as usize].asks[0].size;
        leaf.smallest_master = Some(leaf.smallest_master.map_or(master, |smallest| smallest.min(master)));
        leaf.unfinished += 1;
        if self.running.admit(queue, spec.user) {
            self.enqueue(books, app);
        }
    }

    fn enqueue(&mut self, books: &Books, app: AppId) {
        let App { queue, seniority, .. } = self.apps[app as usize];
        self.queues[queue].waiting.update(&mut None, Some(seniority));
        self.activate(books, queue);
    }

    pub(super) fn retire(&mut self, books: &Books, app: AppId) {
        let App { queue, user, seniority, active, .. } = self.apps[app as usize];
        let (leaf, master) = (&mut self.queues[queue], &books.apps[app as usize].asks[0]);
        leaf.unfinished -= 1;
        if active {
            leaf.active.update(&mut Some(seniority), None);
            leaf.shares[master.partition].masters -= master.size;
            self.users[user].masters[master.partition] -= master.size;
        } else {
            leaf.waiting.update(&mut Some(seniority), None);
        }
        self.activate(books, queue);
        for app in self.running.finish(app) {
            self.enqueue(books, app);
        }
    }

    /// Starts the waiting applications whose masters are within the limits. One may always start.
    pub(super) fn activate(&mut self, books: &Books, queue: QueueId) {
        let leaf = &self.queues[queue];
        let Some(smallest) = leaf.smallest_master.filter(|_| !leaf.waiting.is_empty()) else { return };
        let limits: Vec<Resources> =
            (0..leaf.shares.len()).map(|id| self.master_limit(books, queue, id)).collect();
        let users = leaf.users.values().filter(|user| self.users[**user].asking_apps > 0).count();
        let fits = |size, limit| books.sizing.calculator.fits(size, limit);
        let mut position = 0;
        while let Some(id) = self.queues[queue].waiting.get(position) {
            let (app, master) = (&self.apps[id as usize], &books.apps[id as usize].asks[0]);
            let (held, limit) =
                (self.queues[queue].shares[master.partition].masters, limits[master.partition]);
            let own = self.users[app.user].masters[master.partition] + master.size;
            if held == Resources::NONE
                || fits(held + master.size, limit)
                    && fits(own, self.user_master_limit(books, app, master.partition, users))
            {
                self.start(books, id);
            } else if limits.len() == 1 && !fits(held + smallest, limit) {
                return;
            } else {
                position += 1;
            }
        }
    }

    fn start(&mut self, books: &Books, id: AppId) {
        let (app, asks) = (&mut self.apps[id as usize], &books.apps[id as usize].asks);
        app.active = true;
        let (queue, leaf) = (app.queue, &mut self.queues[app.queue]);
        leaf.waiting.update(&mut Some(app.seniority), None);
        leaf.active.update(&mut None, Some(app.seniority));
        leaf.shares[asks[0].partition].masters += asks[0].size;
        self.users[app.user].masters[asks[0].partition] += asks[0].size;
        for ask in asks {
            self.upwards(queue, ask.partition, |share| share.pending += u64::from(ask.total));
        }
        self.rerank(books, id);
    }
}
