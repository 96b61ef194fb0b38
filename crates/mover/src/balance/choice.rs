//! Which block a taker gets next, from which giver, and through which proxy.

use std::time::Duration;

use evenkeel_core::{Block, Hold, NodeId, Topology, Unreported};

use super::board::{Board, HELPER, Seat, URGENT};
use super::stock::MOST_KEPT;
use super::worth::Worth;
use crate::desk::Desk;

/// How many givers a search looks at: the neediest, those in the taker's rack, and others in turn.
const GIVERS: (usize, usize, usize) = (3, 2, 3);
/// Each giver's stock is read until it has offered this many moves.
const OFFERS_PER_GIVER: usize = 6;
const TAKERS_TO_TEST: usize = 8;
/// Blocks that were written together lie together, so one listing without a stranded block proves little.
const LOOKS_FOR_STRANDED: u8 = 2;

// What counts against a move, where 1 is a proxy that is fully booked. Time comes first: the rest
// only settles choices between proxies that are about as free.
const READ_ACROSS_RACKS: f64 = 0.3;
const GIVER_IN_OTHER_RACK: f64 = 0.1;
const WIDENS_SPREAD: f64 = 0.05;
const GIVER_IS_HELPER: f64 = 1.0;
const GIVER_NOT_URGENT: f64 = 4.0;
const GIVER_NEARLY_DONE: f64 = 0.5;
/// Outweighs any choice of proxy, so that a run that is cut short has made the moves that matter.
const WORTH: f64 = 3.5;

pub(super) struct Choice {
    pub giver: usize,
    /// Its place in the giver's stock.
    pub block: usize,
    pub proxy: NodeId,
}

pub(super) struct Sifted {
    /// `None` to look further for stranded blocks first.
    pub usable: Option<Vec<Block>>,
    /// There are none, and one was passed over while its last move settles.
    pub had_to_wait: bool,
}

pub(super) enum Miss {
    /// A block could move, but its holders are all busy.
    Proxies,
    Blocks,
}

/// The bytes that would move, if this block may go from the giver to the taker and would help.
fn vet(desk: &Desk, block: &Block, listed_at: Duration, giver: &Seat, taker: &Seat) -> Option<u64> {
    let bytes = giver.share.lane.bytes_of(block, giver.node, desk.guard.marks())?;
    if !giver.share.gains_by_giving(&taker.share, bytes) {
        return None;
    }
    desk.guard.check(block, giver.node, taker.node, &desk.ledger.as_of(listed_at)).ok()?;
    if taker.keeps_spread_narrow && widens(desk.guard.topology(), block, giver, taker) {
        return None;
    }
    Some(bytes)
}

/// Whether the block would gain a third rack or more. It may never lose one again, so no rack can
/// then hold as many of its replicas.
fn widens(topology: &Topology, block: &Block, giver: &Seat, taker: &Seat) -> bool {
    if giver.rack == taker.rack || block.stripe.is_some() {
        return false;
    }
    let racks = topology.spread(topology.protecting(block));
    racks.distinct() > 1 && racks.count(taker.rack) == 0 && racks.count(giver.rack) > 1
}

impl Board {
    /// With `thorough`, every giver that has stock is looked at.
    pub fn choose(&mut self, desk: &Desk, taker: usize, thorough: bool) -> Result<Choice, Miss> {
        let now = desk.now();
        let table = &mut self.tables[self.seats[taker].table];
        let mut givers: Vec<usize> =
            table.stocked.seats().take(if thorough { usize::MAX } else { GIVERS.0 }).collect();
        givers.extend(table.stocked.in_rack(self.seats[taker].rack).take(GIVERS.1));
        table.stocked.take_turns(&mut table.giver_turn, GIVERS.2, &mut givers);
        givers.sort_unstable();
        givers.dedup();
        givers.retain(|&giver| {
            let is_expired = self.seats[giver].stock.is_expired(now);
            if is_expired {
                self.seats[giver].stock.blocks.clear();
                self.rank(giver);
            }
            !is_expired
        });

        let taker = &self.seats[taker];
        let longest = self.longest_seconds(taker.table);
        let most_wanted = givers.iter().map(|&giver| self.seats[giver].wants_out()).max().unwrap_or(0).max(1);
        let (mut best, mut miss): (Option<(f64, Choice)>, _) = (None, Miss::Blocks);
        for at in givers {
            let giver = &self.seats[at];
            let class = giver.as_giver.map_or(HELPER, |(class, _)| class);
            let giver_cost = GIVER_NOT_URGENT * f64::from(class > URGENT)
                + GIVER_IS_HELPER * f64::from(class.saturating_sub(HELPER - 1))
                + GIVER_NEARLY_DONE * (1.0 - giver.wants_out() as f64 / most_wanted as f64)
                + GIVER_IN_OTHER_RACK * f64::from(giver.rack != taker.rack);
            let mut offers = 0;
            for (place, block) in giver.stock.blocks.iter().enumerate() {
                let mut proxies = desk
                    .guard
                    .proxies(block, giver.node)
                    .filter(|&proxy| desk.traffic.is_open(proxy, now))
                    .peekable();
                if proxies.peek().is_none() {
                    if matches!(miss, Miss::Blocks)
                        && vet(desk, block, giver.stock.listed_at, giver, taker).is_some()
                    {
                        miss = Miss::Proxies;
                    }
                    continue;
                }
                let Some(bytes) = vet(desk, block, giver.stock.listed_at, giver, taker) else { continue };
                let topology = desk.guard.topology();
                let widens = widens(topology, block, giver, taker);
                let worth = match self.fast.worth(block, giver.node, taker.node) {
                    Worth::Rescues => -WORTH,
                    Worth::Neutral => 0.0,
                    Worth::Strands => WORTH,
                };
                for proxy in proxies {
                    // A proxy that has data to take spends on this move time that it needs for its own.
                    let own_work: f64 =
                        self.seats_of(proxy).map(|seat| self.seats[seat].seconds_left()).sum();
                    let seconds = desk.traffic.seconds(proxy, taker.node, bytes);
                    let cost = giver_cost
                        + worth
                        + desk.traffic.load(proxy)
                        + 2.0 * (own_work + seconds) / (longest + seconds)
                        + READ_ACROSS_RACKS * f64::from(topology.rack(proxy) != taker.rack)
                        + WIDENS_SPREAD * f64::from(widens);
                    if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                        best = Some((cost, Choice { giver: at, block: place, proxy }));
                    }
                }
                offers += 1;
                if offers == OFFERS_PER_GIVER {
                    break;
                }
            }
        }
        best.map(|(_, choice)| choice).ok_or(miss)
    }

    /// The blocks of a listing that some taker could have: first those for the starved, then by worth and size.
    /// While listings may still show stranded blocks, the others wait for a later one.
    pub fn sift(
        &mut self,
        desk: &Desk,
        giver: usize,
        blocks: Vec<Block>,
        listed_at: Duration,
        starved: &[usize],
        thorough: bool,
    ) -> Sifted {
        let (table_at, rack) = (self.seats[giver].table, self.seats[giver].rack);
        let table = &mut self.tables[table_at];
        let is_taker =
            |&seat: &usize| self.seats[seat].table == table_at && self.seats[seat].as_taker.is_some();
        let mut takers: Vec<usize> = starved.iter().copied().filter(is_taker).collect();
        let starved = takers.len();
        takers.extend(table.takers.seats().take(if thorough { 8 * TAKERS_TO_TEST } else { TAKERS_TO_TEST }));
        takers.extend(table.takers.in_rack(rack).take(TAKERS_TO_TEST));
        table.takers.take_turns(&mut table.taker_turn, TAKERS_TO_TEST, &mut takers);

        let (giver_at, giver) = (giver, &self.seats[giver]);
        let mut met_unsettled = false;
        let mut usable: Vec<(bool, Worth, u64, Block)> = Vec::new();
        for block in blocks {
            let has_proxy =
                || desk.guard.proxies(&block, giver.node).any(|proxy| desk.traffic.retired(proxy).is_none());
            if desk.pinned.contains(&(block.key, giver.node)) || !has_proxy() {
                continue;
            }
            met_unsettled |= desk.ledger.as_of(listed_at).is_unsettled(&block)
                || desk.guard.marks().hold(&block, giver.node, None) == Some(Hold::Unscanned);
            let mut offers = takers.iter().enumerate().filter_map(|(place, &taker)| {
                let taker = &self.seats[taker];
                let bytes = vet(desk, &block, listed_at, giver, taker)?;
                Some((place < starved, self.fast.worth(&block, giver.node, taker.node), bytes))
            });
            let Some((for_starved, worth, bytes)) = offers.next() else { continue };
            let could_rescue = worth == Worth::Neutral && self.fast.is_stranded(&block);
            let rescues = could_rescue && offers.any(|(_, worth, _)| worth == Worth::Rescues);
            usable.push((for_starved, if rescues { Worth::Rescues } else { worth }, bytes, block));
        }
        let had_to_wait = met_unsettled && usable.is_empty();
        let has_fast_taker = takers.iter().any(|&taker| self.fast.has(self.seats[taker].node));
        let serves_slow_taker = takers[..starved].iter().any(|&taker| !self.fast.has(self.seats[taker].node));
        let could_rescue = has_fast_taker && !serves_slow_taker && !self.fast.has(giver.node);
        let stock = &mut self.seats[giver_at].stock;
        if usable.iter().any(|(_, worth, ..)| *worth == Worth::Rescues) {
            stock.looks_without_stranded = 0;
            usable.retain(|&(for_starved, worth, ..)| {
                worth == Worth::Rescues || (for_starved && serves_slow_taker)
            });
        } else if could_rescue
            && !thorough
            && !usable.is_empty()
            && stock.looks_without_stranded < LOOKS_FOR_STRANDED
        {
            stock.looks_without_stranded += 1;
            return Sifted { usable: None, had_to_wait };
        }
        let node = self.seats[giver_at].node;
        usable.sort_by_cached_key(|&(for_starved, worth, bytes, ref block)| {
            (!for_starved, worth, std::cmp::Reverse(bytes), self.fast.turn(block, node))
        });
        Sifted {
            usable: Some(usable.into_iter().take(MOST_KEPT).map(|(.., block)| block).collect()),
            had_to_wait,
        }
    }
}
