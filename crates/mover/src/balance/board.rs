//! Who gives and who takes, in what order, as the moves that have started leave things.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use evenkeel_core::{Lane, Move, NodeId, Plan, PoolId, Share};

use super::queue::{Queue, Rank};
use super::stock::Stock;
use super::worth::FastNodes;
use crate::desk::Desk;

pub(super) const URGENT: u8 = 0;
pub(super) const NEEDY: u8 = 1;
pub(super) const HELPER: u8 = 2;

/// One share in the run.
pub(super) struct Seat {
    pub node: NodeId,
    pub rack: u32,
    pub table: usize,
    /// `used_bytes` counts every move that has started and not failed.
    pub share: Share,
    pub limit: f64,
    /// Its rack is to gain more than one replica of each block, which needs blocks on few racks.
    pub keeps_spread_narrow: bool,
    pub stock: Stock,
    pub as_taker: Option<Rank>,
    pub as_giver: Option<Rank>,
    as_stocked: Option<Rank>,
    as_low: Option<Rank>,
    stock_counted: usize,
    /// Searches in a row that found nothing for it, and when it may next ask for more listings.
    pub misses: u32,
    pub asks_again_at: Duration,
}

/// Whether nodes inside their bands may give, and may take.
#[derive(Clone, Copy, Default, PartialEq)]
struct Helpers {
    give: bool,
    take: bool,
}

/// The seats of one lane.
#[derive(Default)]
pub(super) struct Table {
    seats: Vec<usize>,
    pub takers: Queue,
    /// Givers with blocks in stock, and givers due a listing.
    pub stocked: Queue,
    pub low: Queue,
    givers: usize,
    excess: u64,
    deficit: u64,
    helpers: Helpers,
    /// At first only the plan's flows are used. When those are spent, any node with room may help.
    is_relaxed: bool,
    /// A failed move has made room since the givers last looked.
    has_refunds: bool,
    pub giver_turn: (Rank, usize),
    pub taker_turn: (Rank, usize),
}

pub(super) struct Board {
    pub seats: Vec<Seat>,
    pub tables: Vec<Table>,
    by_node: Vec<Range<usize>>,
    pools: Vec<PoolId>,
    pub blocks_in_stock: usize,
    pub fast: FastNodes,
    /// Seats that have newly become takers.
    pub new_takers: Vec<usize>,
}

impl Seat {
    pub fn wants_out(&self) -> u64 {
        self.share.excess().max(self.share.bytes_out())
    }

    /// How long the node needs at its limit for what it still has to take.
    pub fn seconds_left(&self) -> f64 {
        self.share.deficit().max(self.share.bytes_in()) as f64 / self.limit
    }

    fn taker_rank(&self, table: &Table) -> Option<Rank> {
        let share = &self.share;
        let millis = (self.seconds_left() * 1000.0) as i64;
        match share.deficit() {
            _ if share.room() == 0 => None,
            // The node with the most time left goes first, whether it needs the data or helps.
            1.. => Some((NEEDY, -millis)),
            0 if !table.helpers.take || share.excess() > 0 => None,
            0 if share.bytes_in() > 0 => Some((NEEDY, -millis)),
            0 => table.is_relaxed.then(|| (HELPER, self.above_target())),
        }
    }

    fn giver_rank(&self, table: &Table) -> Option<Rank> {
        let share = &self.share;
        let amount = -(self.wants_out() as i64);
        match share.excess() {
            _ if share.spare() == 0 || self.stock.is_dry() => None,
            1.. if share.used_bytes > share.ceiling_bytes => Some((URGENT, amount)),
            1.. => Some((NEEDY, amount)),
            0 if !table.helpers.give => None,
            0 if share.bytes_out() > 0 => Some((HELPER, amount)),
            0 => table.is_relaxed.then(|| (HELPER + 1, -self.above_target())),
        }
    }

    /// In millionths of its capacity.
    fn above_target(&self) -> i64 {
        ((self.share.used_bytes as f64 - self.share.target_bytes as f64) / self.share.capacity_bytes as f64
            * 1e6) as i64
    }
}

impl Table {
    /// While the two sides can serve each other, a helper's move would be one more than needed.
    fn helpers_needed(&self) -> Helpers {
        let covered = |by: u64| if self.is_relaxed { 0 } else { by };
        Helpers { give: self.deficit > covered(self.excess), take: self.excess > covered(self.deficit) }
    }

    fn is_balanced(&self) -> bool {
        self.excess + self.deficit == 0
    }

    fn is_spent(&self) -> bool {
        self.givers == 0 || self.takers.is_empty()
    }
}

impl Board {
    pub fn new(desk: &Desk, plan: &Plan, pools: &[PoolId]) -> Self {
        let mut board = Self {
            seats: Vec::new(),
            tables: Vec::new(),
            by_node: Vec::new(),
            pools: pools.to_vec(),
            blocks_in_stock: 0,
            fast: FastNodes::of(plan),
            new_takers: Vec::new(),
        };
        let mut tables: BTreeMap<Lane, usize> = BTreeMap::new();
        for (at, node_plan) in plan.nodes.iter().enumerate() {
            let (node, first) = (NodeId::at(at), board.seats.len());
            for &share in &node_plan.shares {
                let table = *tables.entry(share.lane).or_insert_with(|| {
                    board.tables.push(Table::default());
                    board.tables.len() - 1
                });
                let mut share = share;
                // Where the plan aims inside the band, that is the edge for this pass.
                if share.excess() + share.short_of_aim(true) > 0 {
                    share.high_bytes = share.high_bytes.min(share.planned_bytes).max(share.low_bytes);
                } else if share.deficit() + share.short_of_aim(false) > 0 {
                    share.low_bytes = share.low_bytes.max(share.planned_bytes).min(share.high_bytes);
                }
                share.may_take &= desk.traffic.retired(node).is_none();
                board.tables[table].seats.push(board.seats.len());
                board.tables[table].excess += share.excess();
                board.tables[table].deficit += share.deficit();
                board.seats.push(Seat {
                    node,
                    rack: desk.guard.topology().rack(node),
                    table,
                    share,
                    limit: desk.traffic.limit(node),
                    keeps_spread_narrow: false,
                    stock: Stock::new(&desk.snapshot, node, share.lane, pools),
                    as_taker: None,
                    as_giver: None,
                    as_stocked: None,
                    as_low: None,
                    stock_counted: 0,
                    misses: 0,
                    asks_again_at: Duration::ZERO,
                });
            }
            board.by_node.push(first..board.seats.len());
        }
        for table in 0..board.tables.len() {
            board.mark_crowded_racks(table, desk);
            board.rank_table(table);
        }
        board
    }

    fn mark_crowded_racks(&mut self, table: usize, desk: &Desk) {
        let seats = &self.tables[table].seats;
        let mut racks = vec![(0, 0); desk.guard.topology().rack_count()];
        for seat in seats.iter().map(|&seat| &self.seats[seat]) {
            let (used, planned) = &mut racks[seat.rack as usize];
            (*used, *planned) = (*used + seat.share.used_bytes, *planned + seat.share.planned_bytes);
        }
        let one_of_each =
            racks.iter().map(|&(used, _)| used).sum::<u64>() / u64::from(desk.snapshot.replication.max(1));
        for &seat in seats {
            let (used, planned) = racks[self.seats[seat].rack as usize];
            self.seats[seat].keeps_spread_narrow = planned > used && planned > one_of_each + one_of_each / 10;
        }
    }

    pub fn seats_of(&self, node: NodeId) -> Range<usize> {
        self.by_node.get(node.index()).cloned().unwrap_or(0..0)
    }

    /// Counts a move that has started, or with `undo` takes back one that failed.
    pub fn count(&mut self, desk: &Desk, order: &Move, undo: bool) {
        let bytes = order.stored_bytes() as i64 * if undo { -1 } else { 1 };
        for (node, bytes) in [(order.source, -bytes), (order.target, bytes)] {
            let is_in_lane = |lane: Lane| lane.has(order.block, order.storage, desk.guard.marks());
            if let Some(seat) = self.seats_of(node).find(|&seat| is_in_lane(self.seats[seat].share.lane)) {
                self.tables[self.seats[seat].table].has_refunds |= undo;
                self.change(seat, |share| share.used_bytes = share.used_bytes.saturating_add_signed(bytes));
            }
        }
    }

    pub fn change(&mut self, at: usize, change: impl FnOnce(&mut Share)) {
        let seat = &mut self.seats[at];
        let table = &mut self.tables[seat.table];
        table.excess -= seat.share.excess();
        table.deficit -= seat.share.deficit();
        change(&mut seat.share);
        table.excess += seat.share.excess();
        table.deficit += seat.share.deficit();
        self.rank(at);
    }

    /// Puts a seat where it now belongs in each queue.
    pub fn rank(&mut self, at: usize) {
        let seat = &mut self.seats[at];
        let table = &mut self.tables[seat.table];
        let (taker, giver) = (seat.taker_rank(table), seat.giver_rank(table));
        if taker.is_some() && seat.as_taker.is_none() {
            self.new_takers.push(at);
        }
        if giver.is_none() {
            seat.stock.blocks = Vec::new();
        }
        let low = giver.filter(|_| seat.stock.is_low(seat.wants_out()));
        table.takers.set(at, seat.rack, &mut seat.as_taker, taker);
        table.stocked.set(
            at,
            seat.rack,
            &mut seat.as_stocked,
            giver.filter(|_| !seat.stock.blocks.is_empty()),
        );
        table.low.set(at, seat.rack, &mut seat.as_low, low);
        table.givers = table.givers + usize::from(giver.is_some()) - usize::from(seat.as_giver.is_some());
        seat.as_giver = giver;
        self.blocks_in_stock = self.blocks_in_stock + seat.stock.blocks.len() - seat.stock_counted;
        seat.stock_counted = seat.stock.blocks.len();
    }

    /// Lets helpers in or out as the sums change, and relaxes a lane whose planned flows are spent.
    pub fn review(&mut self, desk: &Desk) {
        for at in 0..self.tables.len() {
            let table = &self.tables[at];
            if table.helpers != table.helpers_needed() {
                self.rank_table(at);
            }
            let table = &mut self.tables[at];
            let has_news = !table.is_relaxed || (table.has_refunds && desk.moves_in_flight() == 0);
            if has_news && !table.is_balanced() && table.is_spent() {
                (table.is_relaxed, table.has_refunds) = (true, false);
                // A giver that had nothing for the takers of that time may have something for these.
                for &seat in &table.seats {
                    let seat = &mut self.seats[seat];
                    seat.keeps_spread_narrow = false;
                    if seat.stock.is_dry() {
                        seat.stock = Stock::new(&desk.snapshot, seat.node, seat.share.lane, &self.pools);
                    }
                }
                self.rank_table(at);
            }
        }
    }

    fn rank_table(&mut self, table: usize) {
        self.tables[table].helpers = self.tables[table].helpers_needed();
        for at in 0..self.tables[table].seats.len() {
            self.rank(self.tables[table].seats[at]);
        }
    }

    pub fn is_done(&self) -> bool {
        self.tables
            .iter()
            .all(|table| table.is_balanced() || (table.is_relaxed && !table.has_refunds && table.is_spent()))
    }

    /// Whether listing more in this lane could lead to a move.
    pub fn is_live(&self, table: usize) -> bool {
        !self.tables[table].is_balanced() && !self.tables[table].takers.is_empty()
    }

    /// What the lane's first taker still needs.
    pub fn longest_seconds(&self, table: usize) -> f64 {
        self.tables[table].takers.first().map_or(0.0, |(_, seat)| self.seats[seat].seconds_left())
    }

    pub fn bytes_left(&self) -> u64 {
        self.tables.iter().map(|table| table.excess.max(table.deficit)).sum()
    }
}
