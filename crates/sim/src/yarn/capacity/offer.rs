//! One node's way down the queue tree to an application.

use super::Capacity;
use super::tree::Order;
use crate::yarn::asks::Ask;
use crate::yarn::books::Books;
use crate::yarn::nodes::{PartitionId, UNLABELLED};
use crate::yarn::paths::ROOT;
use crate::yarn::policy::{Outlook, Policy, QueueId};
use crate::yarn::ranking::{Rank, ordinal};
use crate::yarn::{AppId, Container, Locality, NodeId, Resources};

#[derive(Clone, Copy)]
struct Offer {
    node: NodeId,
    partition: PartitionId,
    /// The partition whose asks are served. It differs when a non-exclusive one lends a node.
    serves: PartitionId,
}

impl Offer {
    fn is_loan(self) -> bool {
        self.partition != self.serves
    }
}

enum Answer {
    Granted(Container),
    Reserved,
    /// A queue with a container too large for its limit keeps what it has left from later queues.
    Declined {
        outlook: Outlook,
        blocked: Option<Resources>,
    },
}

fn declined(outlook: Outlook) -> Answer {
    Answer::Declined { outlook, blocked: None }
}

/// What an application may take before it must give up a reservation.
#[derive(Clone, Copy)]
struct Room {
    in_queue: Resources,
    over_user_limit: bool,
    reserved: Resources,
}

impl Capacity {
    pub(super) fn fill(&mut self, books: &mut Books, node: NodeId, grants: &mut Vec<Container>) -> Outlook {
        if let Some((app, ask)) = books.reservation_on(node) {
            let locality = self.allowed_locality(books, &books.apps[app as usize].asks[ask], node);
            self.unreserve(books, node);
            grants.push(self.grant(books, app, ask, node, locality.unwrap_or(Locality::OffSwitch)));
            return Outlook::Open;
        }
        let most = if self.config.sweep.is_some() { 1 } else { self.config.grants_per_heartbeat };
        let (mut granted, mut off_switch) = (0, 0);
        loop {
            match self.attempt(books, node) {
                Answer::Granted(container) => {
                    grants.push(container);
                    granted += 1;
                    off_switch += u64::from(container.locality == Locality::OffSwitch);
                }
                Answer::Reserved => return Outlook::Open,
                Answer::Declined { outlook, .. } => return outlook,
            }
            if granted >= most
                || off_switch >= self.config.off_switch_per_heartbeat
                || !books.nodes.has_room(node)
            {
                return Outlook::Open;
            }
        }
    }

    fn attempt(&mut self, books: &mut Books, node: NodeId) -> Answer {
        let partition = books.nodes.all[node as usize].partition;
        let (size, exclusive) =
            (books.nodes.partitions[partition].size, books.nodes.partitions[partition].exclusive);
        match self.offer_queue(books, ROOT, Offer { node, partition, serves: partition }, size) {
            Answer::Declined { outlook: first, .. } if !exclusive => {
                match self.offer_queue(books, ROOT, Offer { node, partition, serves: UNLABELLED }, size) {
                    Answer::Declined { outlook, .. } => declined(outlook.max(first)),
                    taken => taken,
                }
            }
            answer => answer,
        }
    }

    fn offer_queue(&mut self, books: &mut Books, queue: QueueId, offer: Offer, limit: Resources) -> Answer {
        if self.queues[queue].shares[offer.serves].pending == 0 {
            return declined(Outlook::PartitionStalled);
        }
        if self.config_of(queue).children.is_empty() {
            return self.offer_leaf(books, queue, offer, limit);
        }
        let (mut best, mut all_blocked, mut last) = (Outlook::PartitionStalled, None, None);
        while let Some(rank) = self.next_child(books, queue, offer, last) {
            let child = rank.1 as QueueId;
            let left = limit - all_blocked.unwrap_or_default();
            let limit = if offer.is_loan() {
                limit
            } else {
                self.child_limit(books, (queue, child), offer.partition, left)
            };
            match self.offer_queue(books, child, offer, limit) {
                Answer::Declined { outlook, blocked } => {
                    best = best.max(outlook);
                    all_blocked =
                        blocked.map(|blocked| blocked + all_blocked.unwrap_or_default()).or(all_blocked);
                }
                taken => return taken,
            }
            last = Some(rank);
        }
        Answer::Declined { outlook: best, blocked: all_blocked }
    }

    /// The neediest child that wants something and comes after `last`.
    fn next_child(&self, books: &Books, parent: QueueId, offer: Offer, last: Option<Rank>) -> Option<Rank> {
        let config = self.config_of(parent);
        let wanting =
            config.children.iter().filter(|child| self.queues[**child].shares[offer.serves].pending > 0);
        let ranks = wanting.map(|&child| {
            let share = &self.queues[child].shares[offer.partition];
            let unguaranteed = share.guarantee.memory_mb == 0;
            let base =
                if unguaranteed { books.nodes.partitions[offer.partition].size } else { share.guarantee };
            let used = books.sizing.calculator.share(share.used, base);
            let class =
                u64::from(!share.accessible) * 4 + u64::from(unguaranteed) * 2 + u64::from(used >= 1.0);
            let priority = if config.order == Order::Priority { self.config_of(child).priority } else { 0 };
            ([class, i64::MAX.abs_diff(priority), ordinal(used), !share.guarantee.memory_mb], child as u32)
        });
        ranks.filter(|rank| Some(*rank) > last).min()
    }

    fn offer_leaf(&mut self, books: &mut Books, queue: QueueId, offer: Offer, limit: Resources) -> Answer {
        let (calculator, total) = (books.sizing.calculator, books.nodes.partitions[offer.partition].size);
        let used = self.queues[queue].shares[offer.partition].used;
        let user_limit = self.user_limit(books, queue, offer.partition, offer.is_loan());
        let mut best = Outlook::PartitionStalled;
        for position in 0.. {
            let Some(app) = self.queues[queue].asking.get(position) else { break };
            let reserved =
                if self.config.keep_looking { books.apps[app as usize].reserved } else { Resources::NONE };
            if calculator.compare(used - reserved, limit, total).is_ge() {
                break;
            }
            let user = self.apps[app as usize].user;
            let (held, allowed) =
                (self.users[user].used[offer.partition], self.weighted(books, user_limit, user));
            if calculator.compare(held - reserved, allowed, total).is_gt() {
                continue;
            }
            let over_user_limit = calculator.compare(held, allowed, total).is_gt();
            match self.offer_app(
                books,
                app,
                offer,
                Room { in_queue: limit - used, over_user_limit, reserved },
            ) {
                Answer::Declined { outlook, blocked: None } => best = best.max(outlook),
                Answer::Declined { blocked, .. } => return Answer::Declined { outlook: best, blocked },
                taken => return taken,
            }
        }
        declined(best)
    }

    /// Only the application's most urgent ask for this partition is tried.
    fn offer_app(&mut self, books: &mut Books, app: AppId, offer: Offer, room: Room) -> Answer {
        let asks = &mut books.apps[app as usize].asks;
        let starting = asks[0].total > 0;
        let found = asks.iter().position(|ask| ask.total > 0 && ask.partition == offer.serves);
        let Some(index) = found.filter(|_| !(starting && offer.is_loan()) || self.config.masters_borrow)
        else {
            return declined(Outlook::PartitionStalled);
        };
        let (ask, calculator) = (&mut asks[index], books.sizing.calculator);
        let size = ask.size;
        if !calculator.fits(size, room.in_queue + room.reserved) {
            return Answer::Declined { outlook: Outlook::PartitionStalled, blocked: Some(room.in_queue) };
        }
        ask.waiting.offers_to_borrow += 1;
        if offer.is_loan() && ask.waiting.offers_to_borrow < books.nodes.alive.into() {
            return declined(Outlook::Open);
        }
        ask.waiting.offers += 1;
        if !calculator.fits(size, books.nodes.all[offer.node as usize].size) {
            return declined(Outlook::NodeStalled);
        }
        let ask = &books.apps[app as usize].asks[index];
        let Some(locality) = self.allowed_locality(books, ask, offer.node) else {
            return declined(Outlook::Open);
        };
        let over = room.over_user_limit || !calculator.fits(size, room.in_queue);
        let fits = books.fits(size, offer.node);
        if over || !self.may_reserve(books, ask) {
            match books.reserved_for(app, index).filter(|_| fits && self.config.keep_looking) {
                Some(node) => self.unreserve(books, node),
                None => return declined(Outlook::NodeStalled),
            }
        }
        let waiting = &mut books.apps[app as usize].asks[index].waiting;
        if locality == Locality::Node || (locality == Locality::Rack && self.config.delay.rack_resets) {
            waiting.offers = 0;
        }
        if offer.partition == UNLABELLED {
            waiting.offers_to_borrow = 0;
        }
        if fits {
            return Answer::Granted(self.grant(books, app, index, offer.node, locality));
        }
        books.reserve(app, index, offer.node);
        self.book(books, app, offer.node, |used| used + size);
        Answer::Reserved
    }

    /// None while the ask waits for a closer node.
    fn allowed_locality(&self, books: &Books, ask: &Ask, node: NodeId) -> Option<Locality> {
        if ask.places() == 0 {
            return Some(Locality::OffSwitch);
        }
        let (delay, nodes) = (self.config.delay, i64::from(books.nodes.alive));
        let waited = |offers: i64| ask.waiting.offers as i64 > offers.min(nodes);
        match ask.best_on(node, books.nodes.all[node as usize].rack) {
            Locality::Node => Some(Locality::Node),
            Locality::Rack if waited(delay.node) => Some(Locality::Rack),
            _ => {
                let by_spread = || i64::from(ask.total) * (ask.places() as i64).min(nodes) / nodes;
                waited(delay.rack.map_or_else(by_spread, |more| delay.node.saturating_add(more)))
                    .then_some(Locality::OffSwitch)
            }
        }
    }

    /// An ask reserves a node for each container, and more the longer its reservations have stood.
    fn may_reserve(&self, books: &Books, ask: &Ask) -> bool {
        if ask.total > ask.waiting.reservations {
            return true;
        }
        let round = self.config.sweep.unwrap_or(self.config.node_heartbeat);
        let rounds = books.now.saturating_sub(ask.waiting.last_reserved).div_duration_f64(round).floor();
        let share = |size| books.sizing.calculator.share(size, books.sizing.maximum);
        let starvation = rounds * (1.0 - share(ask.size).min(1.0 - share(books.sizing.minimum)));
        starvation.floor() + f64::from(ask.total) > f64::from(ask.waiting.reservations)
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
        let partition = books.apps[app as usize].asks[ask].partition;
        self.upwards(self.apps[app as usize].queue, partition, |share| share.pending -= 1);
        self.book(books, app, node, |used| used + container.size);
        container
    }
}
