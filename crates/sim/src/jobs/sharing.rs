//! Processors, disks and links, each dividing its speed evenly among its users.
//!
//! A resource counts the work that each of its users has had so far. A user ends when that count
//! reaches its mark, so an arrival or a departure touches no other user.

use std::collections::VecDeque;

use super::clock::{NEVER, Nanos, nanos, seconds};

/// One user's work on one resource.
#[derive(Clone, Copy)]
struct Piece {
    mark: f64,
    work: f32,
    user: u32,
}

#[repr(align(64))]
struct Resource {
    speed: f64,
    /// The most that one user can take.
    stream_speed: f64,
    served: f64,
    counted_at: Nanos,
    /// By their marks.
    users: VecDeque<Piece>,
}

impl Resource {
    fn rate(&self) -> f64 {
        self.stream_speed.min(self.speed / self.users.len() as f64)
    }

    fn served_by(&self, now: Nanos) -> f64 {
        if self.users.is_empty() { 0.0 } else { self.served + self.rate() * seconds(now - self.counted_at) }
    }

    fn count(&mut self, now: Nanos) {
        self.served = self.served_by(now);
        self.counted_at = now;
    }

    fn next_end(&self) -> Nanos {
        self.users.front().map_or(NEVER, |piece| {
            let left = nanos((piece.mark - self.served) / self.rate());
            self.counted_at.saturating_add(left).min(NEVER - 1)
        })
    }
}

pub struct Sharing {
    resources: Vec<Resource>,
    /// A tournament: the second half holds each resource's next end, and each entry before it the earlier of two.
    ends: Vec<(Nanos, u32)>,
}

impl Sharing {
    /// Takes each resource's speed, and the most that one user can take of it.
    pub fn new(speeds: impl Iterator<Item = (f64, f64)>) -> Self {
        let resource = |(speed, stream_speed)| Resource {
            speed,
            stream_speed,
            served: 0.0,
            counted_at: 0,
            users: VecDeque::new(),
        };
        let resources: Vec<Resource> = speeds.map(resource).collect();
        Self { ends: vec![(NEVER, 0); 2 * resources.len().max(1)], resources }
    }

    pub fn seconds_alone(&self, resource: u32, work: f64) -> f64 {
        work / self.resources[resource as usize].stream_speed
    }

    pub fn start(&mut self, now: Nanos, resource: u32, work: f64, user: u32) {
        let shared = &mut self.resources[resource as usize];
        shared.count(now);
        let mark = shared.served + work;
        let piece = Piece { mark, work: work as f32, user };
        match shared.users.back() {
            Some(last) if last.mark > mark => {
                shared.users.insert(shared.users.partition_point(|other| other.mark <= mark), piece)
            }
            _ => shared.users.push_back(piece),
        }
        self.reschedule(resource);
    }

    /// False if the user had no work left there.
    pub fn cancel(&mut self, now: Nanos, resource: u32, user: u32) -> bool {
        let shared = &mut self.resources[resource as usize];
        let before = shared.users.len();
        shared.count(now);
        shared.users.retain(|piece| piece.user != user);
        let cancelled = shared.users.len() < before;
        self.reschedule(resource);
        cancelled
    }

    /// From 0 to 1, if the user has work left there.
    pub fn progress(&self, now: Nanos, resource: u32, user: u32) -> Option<f64> {
        let shared = &self.resources[resource as usize];
        let piece = shared.users.iter().find(|piece| piece.user == user)?;
        Some((1.0 - (piece.mark - shared.served_by(now)) / f64::from(piece.work)).clamp(0.0, 1.0))
    }

    pub fn next_time(&self) -> Nanos {
        self.ends[1].0
    }

    /// Ends the piece that is due at [`Self::next_time`], and gives its resource and user.
    pub fn finish_next(&mut self) -> Option<(u32, u32)> {
        let (now, resource) = self.ends[1];
        let shared = self.resources.get_mut(resource as usize).filter(|_| now < NEVER)?;
        shared.count(now);
        let Piece { user, .. } = shared.users.pop_front()?;
        self.reschedule(resource);
        Some((resource, user))
    }

    fn reschedule(&mut self, resource: u32) {
        let mut at = self.resources.len() + resource as usize;
        let mut earliest = (self.resources[resource as usize].next_end(), resource);
        while self.ends[at] != earliest {
            self.ends[at] = earliest;
            if at == 1 {
                break;
            }
            let rival = self.ends[at ^ 1];
            earliest = std::hint::select_unpredictable(rival.0 < earliest.0, rival, earliest);
            at /= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::clock::SECOND;

    #[test]
    fn users_share_evenly_and_none_outruns_a_stream() {
        let mut sharing = Sharing::new([(1.0, 1.0), (20.0, 10.0), (1.0, 1.0)].into_iter());
        for (work, user) in [10.0, 10.0, 30.0, 50.0].into_iter().zip(0..) {
            sharing.start(0, 1, work, user);
        }
        assert_eq!(sharing.progress(SECOND, 1, 3).map(|part| (part * 100.0).round()), Some(10.0));
        let ends: Vec<_> =
            (0..4).map(|_| (sharing.next_time() / SECOND, sharing.finish_next().unwrap().1)).collect();
        assert_eq!(ends, [(2, 0), (2, 1), (4, 2), (6, 3)]);
        assert_eq!((sharing.next_time(), sharing.finish_next()), (NEVER, None));
    }
}
