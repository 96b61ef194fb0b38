//! The maps that wait for a container, found by host, by rack or at large, oldest first.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rig::Rig;
use super::tasks::{NONE, State, Task};
use crate::yarn::Place;

/// A list through [`Waiting::links`]. A map that no longer waits stays in it until it comes to the front.
struct Line {
    first: u32,
    last: u32,
    count: u32,
    changed: bool,
}

/// Hosts are even and racks odd.
type Key = u32;
const ANY: Key = Key::MAX;

fn key(place: Place) -> Key {
    match place {
        Place::Host(node) => 2 * node,
        Place::Rack(rack) => 2 * rack + 1,
        Place::Any => ANY,
    }
}

#[derive(Default)]
pub struct Waiting {
    lines: FxHashMap<Key, Line>,
    /// Each entry's task, and the next entry.
    links: Vec<(u32, u32)>,
    /// What the ResourceManager has yet to hear of.
    changed: Vec<Place>,
    count: u32,
}

impl Waiting {
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn add(&mut self, index: u32, task: &mut Task, rig: &Rig) {
        task.state = State::Waiting;
        self.count += 1;
        for place in places(task, rig) {
            let link = self.links.len() as u32;
            self.links.push((index, NONE));
            let line = self.touch(place);
            line.count += 1;
            let last = std::mem::replace(&mut line.last, link);
            if line.first == NONE {
                line.first = link;
            } else {
                self.links[last as usize].1 = link;
            }
        }
    }

    pub fn remove(&mut self, task: &mut Task, rig: &Rig) {
        task.state = State::Unasked;
        self.count -= 1;
        for place in places(task, rig) {
            self.touch(place).count -= 1;
        }
    }

    pub fn oldest(&mut self, place: Place, tasks: &[Task]) -> Option<u32> {
        let line = self.lines.get_mut(&key(place)).filter(|line| line.count > 0)?;
        loop {
            let &(task, next) = self.links.get(line.first as usize)?;
            if tasks[task as usize].state == State::Waiting {
                return Some(task);
            }
            line.first = next;
        }
    }

    /// Has the total sent again, after a grant was lost on its way.
    pub fn repeat_total(&mut self) {
        self.touch(Place::Any);
    }

    pub fn has_news(&self) -> bool {
        !self.changed.is_empty()
    }

    pub fn send(&mut self, mut ask: impl FnMut(Place, u32)) {
        for place in self.changed.drain(..) {
            if let Some(line) = self.lines.get_mut(&key(place)) {
                line.changed = false;
                ask(place, line.count);
            }
        }
    }

    fn touch(&mut self, place: Place) -> &mut Line {
        let line = self.lines.entry(key(place)).or_insert(Line {
            first: NONE,
            last: NONE,
            count: 0,
            changed: false,
        });
        if !std::mem::replace(&mut line.changed, true) {
            self.changed.push(place);
        }
        line
    }
}

fn places(task: &Task, rig: &Rig) -> SmallVec<[Place; 8]> {
    let mut places = SmallVec::new();
    for (seen, &host) in task.hosts.iter().enumerate() {
        places.push(Place::Host(host));
        if task.hosts[..seen].iter().all(|&other| rig.rack(other) != rig.rack(host)) {
            places.push(Place::Rack(rig.rack(host)));
        }
    }
    places.push(Place::Any);
    places
}
