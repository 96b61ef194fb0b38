//! Clearing nodes for applications that have been starved for too long.

use std::cmp::Reverse;
use std::time::Duration;

use super::Fair;
use super::config::Preemption;
use crate::yarn::books::Books;
use crate::yarn::nodes::UNLABELLED;
use crate::yarn::policy::QueueId;
use crate::yarn::resources::Calculator;
use crate::yarn::{AppId, Container, ContainerId, NodeId, Resources};

fn has_passed(timeout: Option<Duration>, since: Duration, now: Duration) -> bool {
    timeout.is_some_and(|timeout| now.saturating_sub(since) >= timeout)
}

impl Fair {
    pub(super) fn preempt(&mut self, books: &Books, victims: &mut Vec<ContainerId>) {
        let Some(rules) = self.config.preemption else { return };
        while let Some((_, id)) = self.deaths.pop_front_if(|(time, _)| *time <= books.now) {
            victims.push(id);
        }
        let used = books.nodes.partitions[UNLABELLED].used;
        if Calculator::Dominant.share(used, self.cluster) <= rules.above_use {
            return;
        }
        self.renew_shares();
        let leaves: Vec<QueueId> = (0..self.queues.len()).filter(|id| !self.queues[*id].is_parent).collect();
        let mut starved: Vec<_> =
            leaves.into_iter().flat_map(|leaf| self.starved_in(leaf, books.now)).collect();
        starved.sort_by_key(|(_, lack)| Reverse(lack.memory_mb));
        for (app, lack) in starved {
            self.apps[app as usize].left_alone_until = books.now.saturating_add(rules.rest);
            self.clear_for(books, rules, app, lack);
        }
    }

    /// The applications to preempt for, and what each lacks.
    fn starved_in(&mut self, leaf: QueueId, now: Duration) -> Vec<(AppId, Resources)> {
        let queue = &self.queues[leaf];
        let due = queue.asking.members().filter(|app| self.apps[*app as usize].left_alone_until <= now);
        let mut lacks: Vec<(AppId, Resources)> = due.map(|app| (app, Resources::NONE)).collect();
        let mut below_minimum = queue.minimum.min(queue.used + queue.pending) - queue.used;
        if below_minimum == Resources::NONE {
            self.queues[leaf].at_minimum = now;
        } else if !has_passed(queue.settings.min_share_timeout, queue.at_minimum, now) {
            below_minimum = Resources::NONE;
        }
        for (app, lack) in &mut lacks {
            *lack = self.lack_of_fair_share(*app, now);
            below_minimum -= *lack;
            if *lack == Resources::NONE {
                break;
            }
        }
        let calculator = self.queues[leaf].calculator();
        for (app, lack) in &mut lacks {
            let app = &mut self.apps[*app as usize];
            app.below_minimum = below_minimum != Resources::NONE;
            let wanted = app.pending - *lack;
            if app.below_minimum && calculator.compare(wanted, below_minimum, self.cluster).is_gt() {
                // Hadoop really claims the difference here, and not what the queue lacks.
                *lack += wanted - std::mem::take(&mut below_minimum);
            } else if app.below_minimum {
                *lack += wanted;
                below_minimum -= wanted;
            }
        }
        lacks.retain(|(_, lack)| *lack != Resources::NONE);
        lacks
    }

    fn lack_of_fair_share(&mut self, id: AppId, now: Duration) -> Resources {
        let app = &self.apps[id as usize];
        let settings = &self.queues[app.queue].settings;
        let threshold = settings.fair_share_threshold.unwrap_or(0.5).min(1.0);
        let owed = self.share_of(id).scaled(threshold).min(app.used + app.pending);
        if !self.is_below(id, app.used, owed) {
            self.apps[id as usize].at_fair_share = now;
        } else if has_passed(settings.fair_share_timeout, app.at_fair_share, now) {
            return owed - app.used;
        }
        Resources::NONE
    }

    /// Dooms victims for each container that `lack` covers. Masters are spared while any node can do without.
    fn clear_for(&mut self, books: &Books, rules: Preemption, app: AppId, mut lack: Resources) {
        for ask in &books.apps[app as usize].asks {
            let mut wanted = (lack.memory_mb / ask.size.memory_mb).min(ask.total.into()) as u32;
            lack -= ask.size.times(wanted);
            for masters_too in [false, true] {
                for node in (0..books.nodes.all.len() as NodeId).filter(|node| books.nodes.is_alive(*node)) {
                    while wanted > 0
                        && let Some(victims) = self.victims_on(books, node, ask.size, masters_too)
                    {
                        // A node that has room already serves every further container too.
                        wanted = if victims.is_empty() { 0 } else { wanted - 1 };
                        for victim in victims {
                            self.doom(books.now.saturating_add(rules.wait), &victim, app);
                        }
                    }
                }
            }
        }
    }

    /// The newest containers whose loss makes room, and takes no application below its fair share.
    fn victims_on(
        &self,
        books: &Books,
        node: NodeId,
        size: Resources,
        masters_too: bool,
    ) -> Option<Vec<Container>> {
        let promised = self.promised.get(&node).into_iter().flatten();
        let node = &books.nodes.all[node as usize];
        let mut room = promised.fold(node.free(), |room, (_, owed)| room - *owed);
        let running = node.containers.iter().map(|slot| *books.container(*slot));
        let mut candidates: Vec<Container> = running
            .filter(|container| {
                (masters_too || !container.is_master()) && self.may_lose(container, Resources::NONE)
            })
            .collect();
        candidates.sort_by_key(|container| (container.is_master(), Reverse(container.id.serial)));
        let mut victims: Vec<Container> = Vec::new();
        for candidate in candidates {
            let siblings = victims.iter().filter(|victim| victim.app == candidate.app);
            if self.may_lose(&candidate, siblings.fold(Resources::NONE, |sum, victim| sum + victim.size)) {
                room += candidate.size;
                victims.push(candidate);
            }
            if size.fits_in(room) {
                break;
            }
        }
        size.fits_in(room).then_some(victims)
    }

    fn may_lose(&self, container: &Container, besides: Resources) -> bool {
        let app = &self.apps[container.app as usize];
        let left = app.used - app.doomed - besides - container.size;
        self.queues[app.queue].settings.preemptable != Some(false)
            && !self.is_below(container.app, left, self.share_of(container.app))
            && !self.doomed.contains(&container.id)
    }

    fn doom(&mut self, time: Duration, victim: &Container, heir: AppId) {
        self.doomed.insert(victim.id);
        self.deaths.push_back((time, victim.id));
        self.apps[victim.app as usize].doomed += victim.size;
        let promises = self.promised.entry(victim.node).or_default();
        match promises.iter_mut().find(|(app, _)| *app == heir) {
            Some((_, owed)) => *owed += victim.size,
            None => promises.push((heir, victim.size)),
        }
    }
}
