//! One pass over a plan: every taker is fed whenever it and a proxy have room.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};
use std::time::Duration;

use evenkeel_core::{Block, BlockClass, Move, NodeId, Plan, PoolId};

use super::Planner;
use super::board::{Board, URGENT};
use super::choice::Miss;
use super::queue::Rank;
use super::supply::Supply;
use crate::desk::Desk;
use crate::engine::Work;
use crate::{ClusterError, Ending, Listing, Outcome, Refusal};

/// A long run follows the cluster: this often, its targets are renewed while the moves go on.
const RETARGET_PERIOD: Duration = Duration::from_secs(600);
/// Takers that found nothing look again this often. Up to `FEW` of them also do when any move ends.
const RETRY_PERIOD: Duration = Duration::from_millis(500);
const FEW: usize = 32;
/// Blocks to keep in stock: a base, and so many for each move in flight.
const STOCK: (usize, usize) = (128, 16);
const MOST_STARVED: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Appetite {
    /// Not a taker, or busy until one of its moves ends.
    Sated,
    Hungry,
    Waiting,
}

pub(super) struct Pass<'a, 'p> {
    board: Board,
    supply: Supply,
    appetites: Vec<Appetite>,
    hungry: BinaryHeap<Reverse<(Rank, usize)>>,
    waiting: VecDeque<usize>,
    retry_at: Duration,
    /// The latest takers for which no stocked block was allowed.
    starved: Vec<usize>,
    /// Givers to list for a taker that found nothing, whatever the stock.
    to_list: BTreeSet<usize>,
    met_unsettled: bool,
    planner: &'a mut Planner<'p>,
    pools: &'a [PoolId],
    makeup: Vec<BlockClass>,
    margin: f64,
    retarget_at: Duration,
}

impl<'a, 'p> Pass<'a, 'p> {
    pub fn new(
        desk: &mut Desk,
        plan: &Plan,
        makeup: Vec<BlockClass>,
        pools: &'a [PoolId],
        planner: &'a mut Planner<'p>,
        margin: f64,
    ) -> Self {
        desk.set_rules(plan.ceilings.clone(), plan.options.move_only_copies);
        let board = Board::new(desk, plan, pools);
        Self {
            appetites: vec![Appetite::Sated; board.seats.len()],
            board,
            supply: Supply::new(plan, pools),
            hungry: BinaryHeap::new(),
            waiting: VecDeque::new(),
            retry_at: Duration::ZERO,
            starved: Vec::new(),
            to_list: BTreeSet::new(),
            met_unsettled: false,
            planner,
            pools,
            makeup,
            margin,
            retarget_at: desk.now() + RETARGET_PERIOD,
        }
    }

    pub fn met_unsettled(&self) -> bool {
        self.met_unsettled
    }

    /// The givers of which the NameNode listed no block at all.
    pub fn unlisted(&self) -> Vec<NodeId> {
        let is_unlisted = |seat: &&super::board::Seat| {
            seat.stock.is_dry() && !seat.stock.has_listed && seat.share.excess() > 0
        };
        self.board.seats.iter().filter(is_unlisted).map(|seat| seat.node).collect()
    }

    fn wake(&mut self, seat: usize) {
        if let Some(rank) = self.board.seats[seat].as_taker
            && std::mem::replace(&mut self.appetites[seat], Appetite::Hungry) != Appetite::Hungry
        {
            self.hungry.push(Reverse((rank, seat)));
        }
    }

    fn wake_waiting(&mut self, most: usize) {
        for _ in 0..most {
            let Some(seat) = self.waiting.pop_front() else { break };
            if self.appetites[seat] == Appetite::Waiting {
                self.appetites[seat] = Appetite::Sated;
                self.wake(seat);
            }
        }
    }

    fn wake_some(&mut self) {
        self.wake_waiting(if self.waiting.len() <= FEW { FEW } else { 2 });
    }

    fn review(&mut self, desk: &Desk) {
        self.board.review(desk);
        while let Some(seat) = self.board.new_takers.pop() {
            self.wake(seat);
        }
    }

    fn feed(&mut self, desk: &mut Desk, taker: usize) {
        let (node, now) = (self.board.seats[taker].node, desk.now());
        if self.board.seats[taker].as_taker.is_none() || desk.traffic.is_full(node) {
            return;
        }
        if desk.traffic.retired(node).is_some() {
            return self.board.change(taker, |share| share.may_take = false);
        }
        if desk.traffic.is_open(node, now) {
            match self.board.choose(desk, taker, desk.moves_in_flight() == 0) {
                Ok(choice) => {
                    let giver = &mut self.board.seats[choice.giver];
                    let block = giver.stock.blocks.remove(choice.block);
                    if let Ok(Some(order)) =
                        desk.start(&block, giver.stock.listed_at, [giver.node, choice.proxy, node])
                    {
                        self.board.count(desk, &order, false);
                    }
                    self.board.rank(choice.giver);
                    self.board.seats[taker].misses = 0;
                    self.starved.retain(|&seat| seat != taker);
                    return self.wake(taker);
                }
                Err(miss) => self.missed(desk, taker, miss),
            }
        }
        self.appetites[taker] = Appetite::Waiting;
        self.waiting.push_back(taker);
    }

    /// Asks for other blocks on a taker's behalf, ever less often while that does not help.
    fn missed(&mut self, desk: &Desk, taker: usize, miss: Miss) {
        let now = desk.now();
        let seat = &mut self.board.seats[taker];
        if now < seat.asks_again_at {
            return;
        }
        seat.asks_again_at = now + Duration::from_millis(250 << seat.misses.min(7));
        seat.misses += 1;
        let (rack, table) = (seat.rack, &mut self.board.tables[seat.table]);
        let mut givers: Vec<usize> =
            table.low.in_rack(rack).take(1).chain(table.low.seats().take(1)).collect();
        if let Miss::Blocks = miss {
            self.starved.retain(|&seat| seat != taker);
            self.starved.insert(0, taker);
            self.starved.truncate(MOST_STARVED);
        }
        // With every holder busy, the cluster is at its limit, unless the taker is getting nothing at all.
        let is_idle = desk.traffic.load(self.board.seats[taker].node) == 0.0;
        if givers.is_empty() && (is_idle || matches!(miss, Miss::Blocks)) {
            table.stocked.take_turns(&mut table.giver_turn, 1, &mut givers);
            givers.retain(|&giver| now >= self.board.seats[giver].stock.listed_at + Duration::from_secs(2));
        }
        if is_idle || matches!(miss, Miss::Blocks) {
            self.to_list.extend(givers);
        }
    }

    /// With nothing in flight and nothing to start, the stock is of no use, and only new listings can tell more.
    fn start_afresh(&mut self, desk: &Desk) {
        let now = desk.now();
        let is_old = |seat: &super::board::Seat| {
            !seat.stock.blocks.is_empty() && now >= seat.stock.listed_at + Duration::from_secs(2)
        };
        for at in 0..self.board.seats.len() {
            if is_old(&self.board.seats[at]) {
                self.board.seats[at].stock.blocks.clear();
                self.board.rank(at);
            }
        }
    }

    fn next_to_list(&mut self, desk: &Desk, passed_over: &[usize]) -> Option<usize> {
        let board = &self.board;
        let is_short = board.blocks_in_stock < STOCK.0 + STOCK.1 * desk.moves_in_flight();
        let lows = (0..board.tables.len())
            .filter(|table| board.is_live(*table) && !passed_over.contains(table))
            .filter_map(|table| {
                let (rank, seat) = board.tables[table].low.first()?;
                // A class of giver goes first only if it has stock.
                let outranks =
                    board.tables[table].stocked.first().is_none_or(|(stocked, _)| rank.0 < stocked.0);
                let is_urgent = rank.0 == URGENT
                    && board.blocks_in_stock < 4 * (STOCK.0 + STOCK.1 * desk.moves_in_flight());
                (is_short || outranks || is_urgent || desk.moves_in_flight() == 0).then_some((rank, seat))
            });
        lows.min().map(|(_, seat)| seat).or_else(|| {
            let can_ask =
                |&seat: &usize| board.seats[seat].as_giver.is_some() && board.seats[seat].stock.can_ask();
            std::iter::from_fn(|| self.to_list.pop_first()).find(can_ask)
        })
    }
}

impl Work for Pass<'_, '_> {
    fn start_moves(&mut self, desk: &mut Desk) {
        let now = desk.now();
        let is_retry = now >= self.retry_at;
        if is_retry {
            self.retry_at = now + RETRY_PERIOD;
            self.wake_waiting(usize::MAX);
        }
        self.review(desk);
        while desk.may_start()
            && let Some(Reverse((_, taker))) = self.hungry.pop()
        {
            self.appetites[taker] = Appetite::Sated;
            self.feed(desk, taker);
            self.review(desk);
        }
        if is_retry && desk.may_start() && desk.moves_in_flight() == 0 && !desk.is_listing() {
            self.start_afresh(desk);
        }
        let (mut has_swept, mut passed_over) = (false, Vec::new());
        while desk.may_list()
            && desk.may_start()
            && let Some(giver) = self.next_to_list(desk, &passed_over)
        {
            if self.supply.serves(self.board.seats[giver].share.lane.blocks) {
                // One part at a time, so that the loop goes on in between.
                if !std::mem::replace(&mut has_swept, true)
                    && let Some(had_to_wait) =
                        self.supply.restock(&mut self.board, desk, giver, &self.starved)
                {
                    self.met_unsettled |= had_to_wait;
                    self.wake_waiting(usize::MAX);
                } else {
                    passed_over.push(self.board.seats[giver].table);
                }
                continue;
            }
            let seat = &mut self.board.seats[giver];
            let wanted = seat.wants_out();
            if let Some(listing) =
                seat.stock.ask(seat.node, seat.share.lane, wanted, desk.settings.hot_window, now)
            {
                desk.list(listing);
            }
            self.board.rank(giver);
        }
    }

    fn listed(&mut self, desk: &mut Desk, listing: Listing, blocks: Result<Vec<Block>, ClusterError>) {
        let seats = self.board.seats_of(listing.node);
        let awaited = |seat: usize| Some((seat, self.board.seats[seat].stock.take_asked(listing)?));
        let Some((giver, asked_at)) = seats.into_iter().find_map(awaited) else { return };
        desk.listing_took(desk.now() - asked_at);
        match blocks {
            Ok(blocks) => {
                let seat = &mut self.board.seats[giver];
                let was_whole = seat.stock.measure(listing, &blocks);
                let sifted = self.board.sift(desk, giver, blocks, asked_at, &self.starved, was_whole);
                self.met_unsettled |= sifted.had_to_wait;
                let stock = &mut self.board.seats[giver].stock;
                match sifted.usable {
                    Some(usable) => stock.restock(listing, usable, was_whole, asked_at),
                    None => stock.look_further(),
                }
                self.wake_waiting(FEW);
            }
            Err(_) => self.board.seats[giver].stock.listing_failed(listing.pool),
        }
        self.board.rank(giver);
    }

    fn ended(&mut self, desk: &mut Desk, order: &Move, outcome: &Outcome) {
        if *outcome != Outcome::Copied {
            self.board.count(desk, order, true);
        }
        if let Outcome::Refused(Refusal::Outdated, _) = outcome {
            self.to_list.extend(self.board.seats_of(order.source));
        }
        for seat in self.board.seats_of(order.target).chain(self.board.seats_of(order.proxy)) {
            self.board.seats[seat].limit = desk.traffic.limit(self.board.seats[seat].node);
            self.wake(seat);
        }
        self.wake_some();
    }

    fn observed(&mut self, desk: &mut Desk, upheaval: bool) {
        if !upheaval && desk.now() < self.retarget_at {
            return;
        }
        let mut snapshot = desk.projected();
        snapshot.makeup.clone_from(&self.makeup);
        let is_under_way =
            |seat: &&super::board::Seat| seat.share.short_of_aim(true) + seat.share.short_of_aim(false) > 0;
        snapshot.under_way =
            self.board.seats.iter().filter(is_under_way).map(|seat| (seat.node, seat.share.lane)).collect();
        match (self.planner)(&mut snapshot, self.margin) {
            Ok(plan) => {
                desk.set_rules(plan.ceilings.clone(), plan.options.move_only_copies);
                self.board = Board::new(desk, &plan, self.pools);
                self.appetites = vec![Appetite::Sated; self.board.seats.len()];
                (self.hungry, self.waiting, self.starved, self.to_list) = Default::default();
                self.retarget_at = desk.now() + RETARGET_PERIOD;
            }
            Err(error) => desk.stop = Some(Ending::Failed(error)),
        }
    }

    fn is_done(&self, _: &Desk) -> bool {
        self.board.is_done()
    }

    fn bytes_left(&self) -> u64 {
        self.board.bytes_left()
    }

    fn least_seconds_left(&self) -> f64 {
        (0..self.board.tables.len()).map(|table| self.board.longest_seconds(table)).fold(0.0, f64::max)
    }
}
