//! Who holds and wants what. Every scheduler keeps these books.

use std::time::Duration;

use super::asks::Ask;
use super::nodes::{Nodes, PartitionId, Reservation};
use super::resources::Sizing;
use super::{AppId, Container, ContainerId, Label, Locality, NodeId, Priority, Resources};

pub(super) struct App {
    pub name: String,
    /// Where its containers run, unless an ask says otherwise.
    pub partition: PartitionId,
    /// In order of priority, so the master's is first. Empty once it has finished.
    pub asks: Vec<Ask>,
    pub used: Resources,
    pub pending: Resources,
    /// The slots of its containers.
    pub containers: Vec<u32>,
    pub reserved_nodes: Vec<NodeId>,
    pub reserved: Resources,
}

impl App {
    pub fn ask_at(&self, priority: Priority) -> Option<usize> {
        self.asks.iter().position(|ask| ask.priority == priority)
    }
}

struct Slot {
    container: Container,
    live: bool,
    /// Its place among its application's containers.
    position: u32,
}

pub(super) struct Books {
    pub now: Duration,
    pub sizing: Sizing,
    pub nodes: Nodes,
    pub apps: Vec<App>,
    slots: Vec<Slot>,
    free_slots: Vec<u32>,
    granted: u64,
}

impl Books {
    pub fn new(sizing: Sizing, labels: &[Label]) -> Self {
        Self {
            now: Duration::ZERO,
            sizing,
            nodes: Nodes::new(sizing, labels),
            apps: Vec::new(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            granted: 0,
        }
    }

    pub fn container(&self, slot: u32) -> &Container {
        &self.slots[slot as usize].container
    }

    pub fn live(&self, id: ContainerId) -> Option<&Container> {
        self.slots.get(id.index()).filter(|slot| slot.live && slot.container.id == id).map(|s| &s.container)
    }

    pub fn fits(&self, size: Resources, node: NodeId) -> bool {
        self.sizing.calculator.fits(size, self.nodes.all[node as usize].free())
    }

    pub fn grant(&mut self, app: AppId, ask: usize, node: NodeId, locality: Locality) -> Container {
        let holder = &mut self.apps[app as usize];
        let ask = &mut holder.asks[ask];
        ask.take(node, self.nodes.all[node as usize].rack, locality);
        self.nodes.partitions[ask.partition].pending -= 1;
        self.granted += 1;
        let slot = self.free_slots.pop().unwrap_or(self.slots.len() as u32);
        let id = ContainerId { slot, serial: self.granted };
        let container = Container { id, app, node, priority: ask.priority, size: ask.size, locality };
        let entry = Slot { container, live: true, position: holder.containers.len() as u32 };
        match self.slots.get_mut(slot as usize) {
            Some(reused) => *reused = entry,
            None => self.slots.push(entry),
        }
        holder.containers.push(slot);
        holder.used += container.size;
        holder.pending -= container.size;
        self.nodes.occupy(node, slot, container.size);
        container
    }

    pub fn release(&mut self, id: ContainerId) -> Option<Container> {
        let container = *self.live(id)?;
        let slot = &mut self.slots[id.index()];
        slot.live = false;
        let position = slot.position;
        let holder = &mut self.apps[container.app as usize];
        holder.containers.swap_remove(position as usize);
        if let Some(&moved) = holder.containers.get(position as usize) {
            self.slots[moved as usize].position = position;
        }
        holder.used -= container.size;
        self.free_slots.push(id.slot);
        self.nodes.vacate(container.node, id.slot, container.size);
        Some(container)
    }

    pub fn reserve(&mut self, app: AppId, ask: usize, node: NodeId) {
        let holder = &mut self.apps[app as usize];
        let ask = &mut holder.asks[ask];
        ask.waiting.reservations += 1;
        ask.waiting.last_reserved = self.now;
        holder.reserved_nodes.push(node);
        holder.reserved += ask.size;
        self.nodes.set_reservation(node, Some(Reservation { app, priority: ask.priority, size: ask.size }));
    }

    pub fn unreserve(&mut self, node: NodeId) -> Option<Reservation> {
        let reservation = self.nodes.set_reservation(node, None)?;
        let holder = &mut self.apps[reservation.app as usize];
        if let Some(at) = holder.reserved_nodes.iter().position(|reserved| *reserved == node) {
            holder.reserved_nodes.swap_remove(at);
        }
        holder.reserved -= reservation.size;
        let ask = holder.ask_at(reservation.priority)?;
        holder.asks[ask].waiting.reservations -= 1;
        Some(reservation)
    }

    /// A node that is reserved for this ask.
    pub fn reserved_for(&self, app: AppId, ask: usize) -> Option<NodeId> {
        let holder = &self.apps[app as usize];
        let ask = Some(&holder.asks[ask]).filter(|ask| ask.waiting.reservations > 0)?;
        let priority = |node: NodeId| self.nodes.all[node as usize].reserved.map(|held| held.priority);
        holder.reserved_nodes.iter().copied().find(|node| priority(*node) == Some(ask.priority))
    }

    /// The node's reservation, as an application and the place of its ask.
    pub fn reservation_on(&self, node: NodeId) -> Option<(AppId, usize)> {
        let Reservation { app, priority, .. } = self.nodes.all[node as usize].reserved?;
        Some((app, self.apps[app as usize].ask_at(priority)?))
    }

    /// Sets an ask's total, and returns the one before.
    pub fn set_total(&mut self, app: AppId, ask: usize, count: u32) -> u32 {
        let holder = &mut self.apps[app as usize];
        let ask = &mut holder.asks[ask];
        let before = std::mem::replace(&mut ask.total, count);
        holder.pending = holder.pending - ask.size.times(before) + ask.size.times(count);
        let pending = &mut self.nodes.partitions[ask.partition].pending;
        *pending = *pending - u64::from(before) + u64::from(count);
        before
    }
}
