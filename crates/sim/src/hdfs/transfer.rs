//! A move as DataNodes carry it out. They check no placement rule.

use std::collections::BTreeMap;
use std::time::Duration;

use evenkeel_core::{Move, NodeId, Replica};
use evenkeel_mover::{Event, Outcome, Refusal};
use rustc_hash::FxHashMap;

use super::blocks::{Held, Stage};
use super::judge::Scene;
use super::{ModelCluster, Timer};
use crate::bandwidth::FlowId;

struct Transfer {
    order: Move,
    /// The number of the balancer that waits for the answer, until it has one.
    waiting: Option<u32>,
    /// Set while the move holds its permits and space.
    reserved: Option<u64>,
    flow: Option<FlowId>,
    /// The target took the order and will never act on it.
    lost: bool,
}

/// What a target does with the next orders that it accepts.
pub struct Stall {
    pub moves: u32,
    pub delay: Option<Duration>,
}

#[derive(Default)]
pub struct Transfers {
    sent: u64,
    open: FxHashMap<u64, Transfer>,
    in_flight: usize,
    pub stalls: BTreeMap<NodeId, Stall>,
    /// When each node stops rejecting tokens.
    pub rejecting: BTreeMap<NodeId, Duration>,
}

type Refused = (Refusal, &'static str);

impl ModelCluster {
    pub(super) fn send_order(&mut self, order: Move, timeout: Duration) {
        self.judge.ordered(order, self.client.locked.contains(&order.block.pool), self.timers.now());
        self.transfers.sent += 1;
        let serial = self.transfers.sent;
        let waiting = Some(self.client.number);
        self.transfers
            .open
            .insert(serial, Transfer { order, waiting, reserved: None, flow: None, lost: false });
        self.set_timer(2..6, Timer::MoveArrives(serial));
        self.timers.after(timeout, Timer::MoveTimesOut(serial));
    }

    pub(super) fn receive_order(&mut self, serial: u64) {
        let Some(order) = self.transfers.open.get(&serial).map(|transfer| transfer.order) else { return };
        let room = match self.admit(order) {
            Ok(room) => room,
            Err(refused) => return self.refuse(serial, refused),
        };
        let (now, id) = (self.timers.now(), order.block.id);
        let scene = self.scene(id);
        self.judge.accepted(serial, order, &scene, &self.nodes, &self.sites, now);
        if order.proxy == order.target {
            return self.change_storage(serial, order);
        }
        let spare = room - self.stored_bytes(order);
        self.datanode(order.proxy).moves += 1;
        let target = self.datanode(order.target);
        target.moves += 1;
        target.reserve(now, order.storage, room);
        target.over_reserved.push((order.storage, spare));
        self.transfers.in_flight += 1;
        self.stats.peak_moves_in_flight = self.stats.peak_moves_in_flight.max(self.transfers.in_flight);
        let stall =
            self.transfers.stalls.get_mut(&order.target).filter(|stall| stall.moves > 0).map(|stall| {
                stall.moves -= 1;
                stall.delay
            });
        let Some(transfer) = self.transfers.open.get_mut(&serial) else { return };
        transfer.reserved = Some(room);
        match stall {
            None => self.start_copy(serial),
            Some(Some(delay)) => self.timers.after(delay, Timer::MoveResumes(serial)),
            Some(None) if transfer.waiting.is_some() => transfer.lost = true,
            Some(None) => self.drop_transfer(serial),
        }
    }

    fn stored_bytes(&self, order: Move) -> u64 {
        self.blocks.form(order.block.id).stored_bytes(order.index.unwrap_or(0))
    }

    pub(super) fn scene(&self, id: u64) -> Scene {
        Scene {
            live: self.live(id),
            wanted: self.blocks.written(id).len(),
            striped: self.blocks.form(id).stripe.is_some(),
        }
    }

    /// The DataNodes' checks, in their order. Gives the space to reserve.
    fn admit(&mut self, order: Move) -> Result<u64, Refused> {
        let require = |fine: bool, refusal, text| if fine { Ok(()) } else { Err((refusal, text)) };
        let node = |id: NodeId| self.nodes.get(id.index()).ok_or((Refusal::Other, "no such DataNode"));
        let (target, proxy, _) = (node(order.target)?, node(order.proxy)?, node(order.source)?);
        require(target.running, Refusal::TargetUnreachable, "connection refused")?;
        let rejecting = self.transfers.rejecting.get(&order.target).is_some_and(|&until| self.lasts(until));
        require(!rejecting, Refusal::Denied, "the access token was rejected")?;
        require(target.has_permit(), Refusal::TargetBusy, "the target has no free permit")?;
        require(proxy.running, Refusal::ProxyFailed, "the proxy does not answer")?;
        let absent = (Refusal::Outdated, "the proxy has no such replica");
        let id = self.blocks.knows(order.block).then_some(order.block.id).ok_or(absent)?;
        let state = self.blocks.state(id);
        let index = self.blocks.form(id).stripe.map(|_| order.index.unwrap_or(0));
        let on_disk = |node| {
            let same = |held: &&Held| held.node == node && held.index == order.index.unwrap_or(0);
            state.holders.iter().find(same).filter(|held| held.stage != Stage::Erased)
        };
        let read =
            on_disk(order.proxy).filter(|_| order.generation <= state.generation.into()).ok_or(absent)?;
        require(index.is_some() || order.index.is_none(), absent.0, absent.1)?;
        if order.proxy == order.target {
            require(read.storage != order.storage, Refusal::Outdated, "the target has the replica")?;
        } else {
            require(!read.pinned, Refusal::Pinned, "the proxy's replica is pinned")?;
            require(proxy.has_permit(), Refusal::ProxyBusy, "the proxy has no free permit")?;
            require(on_disk(order.target).is_none(), Refusal::Outdated, "the target has the replica")?;
        }
        let stored = self.stored_bytes(order);
        self.judge.filling(order, stored, target, self.timers.now());
        let room = stored.max(self.settings.block_size);
        let fits = target.has_room(order.storage, room.saturating_add(self.options.volume_reserve));
        require(fits, Refusal::NoSpace, "no volume has room for a block")?;
        Ok(room)
    }

    /// A node that is its own proxy moves the replica between its volumes, with no throttle or hint.
    fn change_storage(&mut self, serial: u64, order: Move) {
        if let Some(held) = self.blocks.held(order.block.id, order.target) {
            self.erase(order.block.id, held);
            self.blocks.remove(order.block.id, held.node);
            self.store(order.block.id, Held { storage: order.storage, ..held });
        }
        self.reply(serial, Outcome::Copied);
        self.drop_transfer(serial);
    }

    pub(super) fn start_copy(&mut self, serial: u64) {
        let Some(transfer) = self.transfers.open.get_mut(&serial) else { return };
        let order = transfer.order;
        let bytes = self.blocks.form(order.block.id).stored_bytes(order.index.unwrap_or(0));
        let ends = [order.proxy.index(), order.target.index()];
        transfer.flow = Some(self.throttles.start(self.timers.now(), ends, bytes, serial));
    }

    pub(super) fn finish_copy(&mut self, serial: u64) {
        let Some(transfer) = self.transfers.open.get_mut(&serial) else { return };
        transfer.flow = None;
        let order = transfer.order;
        let (id, index) = (order.block.id, order.index.unwrap_or(0));
        match self.blocks.held(id, order.target) {
            Some(held) if held.index == index && held.stage != Stage::Erased => {
                return self.refuse(serial, (Refusal::Outdated, "the target has the replica"));
            }
            // The NameNode keeps one internal block for each node, so it forgets the first.
            Some(held) => {
                self.judge.displaced(serial, order, held, self.timers.now());
                if held.stage != Stage::Live {
                    self.erase(id, held);
                }
                self.forget(id, held);
            }
            None => {}
        }
        self.release(serial);
        let replica = Replica { node: order.target, storage: order.storage, index };
        self.store(id, Held::new(replica, Stage::Unreported));
        let bytes = self.blocks.form(id).replica_bytes(index);
        self.stats.moves += 1;
        self.stats.bytes = self.stats.bytes.saturating_add(bytes);
        if self.sites.of(order.proxy).rack != self.sites.of(order.target).rack {
            self.stats.bytes_across_racks = self.stats.bytes_across_racks.saturating_add(bytes);
        }
        self.stats.last_copy_at = Some(self.timers.now());
        self.reply(serial, Outcome::Copied);
        self.set_timer(0..200, Timer::MoveReported(serial));
    }

    pub(super) fn report_copy(&mut self, serial: u64) {
        if let Some(transfer) = self.transfers.open.remove(&serial) {
            self.register_copy(serial, transfer.order);
        }
    }

    pub(super) fn time_out(&mut self, serial: u64) {
        let Some(transfer) = self.transfers.open.get(&serial) else { return };
        let lost = transfer.lost;
        self.stats.timeouts += u64::from(transfer.waiting.is_some());
        self.reply(serial, Outcome::Unknown);
        if lost {
            self.drop_transfer(serial);
        }
    }

    /// Ends the moves that a node was part of when it stopped.
    pub(super) fn break_transfers(&mut self, node: NodeId) {
        let mut broken: Vec<(u64, bool)> = (self.transfers.open.iter())
            .filter(|(_, open)| {
                open.reserved.is_some() && [open.order.proxy, open.order.target].contains(&node)
            })
            .map(|(&serial, open)| (serial, open.order.target == node))
            .collect();
        broken.sort_unstable();
        for (serial, was_target) in broken {
            if was_target {
                self.reply(serial, Outcome::Unknown);
                self.drop_transfer(serial);
            } else {
                self.refuse(serial, (Refusal::ProxyFailed, "the proxy closed the connection"));
            }
        }
    }

    fn refuse(&mut self, serial: u64, (refusal, text): Refused) {
        *self.stats.refusals.entry(refusal).or_default() += 1;
        self.reply(serial, Outcome::Refused(refusal, text.to_owned()));
        self.drop_transfer(serial);
    }

    fn reply(&mut self, serial: u64, outcome: Outcome) {
        let Some(transfer) = self.transfers.open.get_mut(&serial) else { return };
        if transfer.waiting.take() == Some(self.client.number) {
            self.client.inbox.push_back(Event::Moved(transfer.order.block, outcome));
        }
    }

    fn drop_transfer(&mut self, serial: u64) {
        self.release(serial);
        if let Some(transfer) = self.transfers.open.remove(&serial) {
            self.judge.closed(serial, transfer.order.block.id);
        }
    }

    fn release(&mut self, serial: u64) {
        let now = self.timers.now();
        let Some(transfer) = self.transfers.open.get_mut(&serial) else { return };
        if let Some(flow) = transfer.flow.take() {
            self.throttles.cancel(now, flow);
        }
        let (order, Some(room)) = (transfer.order, transfer.reserved.take()) else { return };
        let spare = (order.storage, room - self.stored_bytes(order));
        self.transfers.in_flight -= 1;
        self.datanode(order.proxy).moves -= 1;
        let target = self.datanode(order.target);
        target.moves -= 1;
        target.release(now, order.storage, room);
        if let Some(at) = target.over_reserved.iter().position(|&entry| entry == spare) {
            target.over_reserved.swap_remove(at);
        }
    }
}
