//! One node's way down the queue tree to an application.

use super::Fair;
use super::config::PerHeartbeat;
use super::order::starting_class;
use crate::yarn::asks::Ask;
use crate::yarn::books::Books;
use crate::yarn::paths::ROOT;
use crate::yarn::policy::{Outlook, QueueId};
use crate::yarn::{AppId, Container, Locality, NodeId, Resources};

enum Answer {
    Granted(Container),
    Reserved,
    Declined(Outlook),
}

impl Fair {
    pub(super) fn fill(&mut self, books: &mut Books, node: NodeId, grants: &mut Vec<Container>) -> Outlook {
        if let Some((app, index)) = books.reservation_on(node) {
            books.unreserve(node);
            let ask = &books.apps[app as usize].asks[index];
            if self.may_start(books, app) && ask.size.fits_in(self.room_under_maximums(app)) {
                let locality = ask.best_on(node, books.nodes.all[node as usize].rack);
                grants.push(self.grant(books, app, index, node, locality));
                return Outlook::Open;
            }
        }
        self.keep_promises(books, node, grants);
        let half = books.nodes.all[node as usize].free().scaled(0.5);
        let (mut count, mut granted) = (0, Resources::NONE);
        while books.nodes.has_room(node) {
            match self.offer_queue(books, ROOT, node) {
                Answer::Granted(container) => {
                    grants.push(container);
                    count += 1;
                    granted += container.size;
                }
                Answer::Reserved => break,
                Answer::Declined(outlook) => return outlook,
            }
            match self.config.per_heartbeat {
                PerHeartbeat::Containers(most) if count < most => {}
                PerHeartbeat::HalfOfWhatIsFree if granted.fits_in(half) => {}
                _ => break,
            }
        }
        Outlook::Open
    }

    /// What was preempted for an application goes to it first, while it is still starved.
    fn keep_promises(&mut self, books: &mut Books, node: NodeId, grants: &mut Vec<Container>) {
        let Some(mut promises) = self.promised.remove(&node) else { return };
        promises.retain_mut(|(app, owed)| {
            if self.apps[*app as usize].pending == Resources::NONE || !self.is_starved(*app) {
                return false;
            }
            while *owed != Resources::NONE && self.apps[*app as usize].pending != Resources::NONE {
                let Answer::Granted(container) = self.offer_app(books, *app, node, false) else {
                    return true;
                };
                grants.push(container);
                *owed -= container.size;
            }
            false
        });
        if !promises.is_empty() {
            self.promised.insert(node, promises);
        }
    }

    fn offer_queue(&mut self, books: &mut Books, id: QueueId, node: NodeId) -> Answer {
        let mut best = Outlook::PartitionStalled;
        if !(self.queues[id].used + books.sizing.minimum).fits_in(self.queues[id].maximum) {
            return Answer::Declined(best);
        }
        let mut position = 0;
        while let Some(member) = self.queues[id].asking.get(position) {
            position += 1;
            let answer = if self.queues[id].is_parent {
                self.offer_queue(books, member as QueueId, node)
            } else if books.apps[member as usize].asks[0].total > 0
                && !self.queues[id].smallest_master.fits_in(self.room_for_masters(books, id))
            {
                position = self.queues[id].asking.end_of(starting_class(self.queues[id].order));
                continue;
            } else {
                self.offer_app(books, member, node, true)
            };
            match answer {
                Answer::Declined(outlook) => best = best.max(outlook),
                taken => return taken,
            }
        }
        Answer::Declined(best)
    }

    fn may_start(&mut self, books: &Books, app: AppId) -> bool {
        let master = &books.apps[app as usize].asks[0];
        master.total == 0 || master.size.fits_in(self.room_for_masters(books, self.apps[app as usize].queue))
    }

    fn room_under_maximums(&self, app: AppId) -> Resources {
        let queues = self.upwards(self.apps[app as usize].queue);
        queues.fold(Resources::UNLIMITED, |room, queue| room.min(queue.maximum - queue.used))
    }

    /// An ask that waits for locality lets later ones pass, but one that does not fit does not.
    fn offer_app(&mut self, books: &mut Books, app: AppId, node: NodeId, may_reserve: bool) -> Answer {
        let mut best = Outlook::PartitionStalled;
        if !self.may_start(books, app) {
            return Answer::Declined(best);
        }
        let room = self.room_under_maximums(app);
        let (rack, node_size) = (books.nodes.all[node as usize].rack, books.nodes.all[node as usize].size);
        for index in 0..books.apps[app as usize].asks.len() {
            let ask = &mut books.apps[app as usize].asks[index];
            let size = ask.size;
            if ask.total == 0 || !size.fits_in(room) {
                continue;
            }
            best = best.max(Outlook::NodeStalled);
            if !size.fits_in(node_size) {
                continue;
            }
            let (allowed, locality) = (self.relax(ask, books.nodes.alive), ask.best_on(node, rack));
            let is_waiting = allowed != Locality::OffSwitch && ask.places() > 0;
            if is_waiting {
                best = Outlook::Open;
            }
            if is_waiting && locality > allowed {
                continue;
            }
            if books.fits(size, node) {
                return Answer::Granted(self.grant(books, app, index, node, locality));
            } else if may_reserve && self.deserves_reservation(books, app, size, locality) {
                books.reserve(app, index, node);
                return Answer::Reserved;
            } else {
                break;
            }
        }
        Answer::Declined(best)
    }

    /// Counts an offer, and returns the worst locality that the ask accepts by now.
    fn relax(&self, ask: &mut Ask, nodes: u32) -> Locality {
        let Some([for_node, for_rack]) = self.config.delay else { return Locality::OffSwitch };
        let waiting = &mut ask.waiting;
        let (part, next) = match waiting.relaxed {
            None | Some(Locality::Node) => (for_node, Locality::Rack),
            Some(_) => (for_rack, Locality::OffSwitch),
        };
        waiting.offers += 1;
        if waiting.relaxed != Some(next) && waiting.offers as f64 > part * f64::from(nodes) {
            (waiting.relaxed, waiting.offers) = (Some(next), 0);
        }
        waiting.relaxed.unwrap_or(Locality::Node)
    }

    fn deserves_reservation(
        &mut self,
        books: &Books,
        app: AppId,
        size: Resources,
        locality: Locality,
    ) -> bool {
        let calculator = self.queues[self.apps[app as usize].queue].calculator();
        let most = (f64::from(books.nodes.alive) * self.config.reservable_nodes).ceil() as usize;
        calculator.compare(size, self.config.smallest_reservation, self.cluster).is_ge()
            && (locality == Locality::Node || books.apps[app as usize].reserved_nodes.len() < most)
            && self.is_starved(app)
    }

    fn grant(
        &mut self,
        books: &mut Books,
        app: AppId,
        ask: usize,
        node: NodeId,
        locality: Locality,
    ) -> Container {
        let container = books.grant(app, ask, node, locality);
        let waiting = &mut books.apps[app as usize].asks[ask].waiting;
        waiting.relaxed = waiting.relaxed.min(Some(locality));
        if container.is_master() {
            self.queues[self.apps[app as usize].queue].masters += container.size;
        }
        self.refresh(books, app);
        container
    }
}
