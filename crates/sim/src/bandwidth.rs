//! Flows of bytes that share links fairly.
//!
//! Each flow crosses two links. A link divides its speed among its flows, passing what one cannot
//! use to the rest. A change is worked out for its two links and a few neighbours only, so the
//! result approaches max-min fairness, and never exceeds a link's speed.

use std::time::Duration;

use smallvec::SmallVec;

use crate::queue::EventQueue;

/// How many neighbouring links one change may reach.
const REACH: usize = 8;
/// A flow this close to its fair rate is left alone.
const CLOSE_ENOUGH: f64 = 0.99;

/// Valid until its flow finishes or is cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlowId(usize);

struct Link {
    speed: f64,
    /// The most that one flow could have here.
    level: f64,
    /// Each flow, and which of its two ends this link is.
    flows: Vec<(usize, usize)>,
}

struct Flow {
    tag: u64,
    ends: [usize; 2],
    granted: [f64; 2],
    bytes_left: f64,
    counted_at: Duration,
    finish: Duration,
    /// When the flow is next looked at: never after `finish`.
    alarm: Duration,
}

impl Flow {
    fn rate(&self) -> f64 {
        self.granted[0].min(self.granted[1])
    }
}

#[derive(Default)]
pub struct Bandwidth {
    links: Vec<Link>,
    flows: Vec<Flow>,
    vacant: Vec<usize>,
    alarms: EventQueue<usize>,
}

impl Bandwidth {
    /// Links are numbered from 0, in the order they are added.
    pub fn add_link(&mut self, bytes_per_second: f64) -> usize {
        self.links.push(Link { speed: bytes_per_second, level: bytes_per_second, flows: Vec::new() });
        self.links.len() - 1
    }

    pub fn set_speed(&mut self, now: Duration, link: usize, bytes_per_second: f64) {
        self.links[link].speed = bytes_per_second;
        self.share_around(now, [link, link]);
    }

    /// Starts a flow over two different links. `tag` is handed back when it finishes.
    pub fn start(&mut self, now: Duration, ends: [usize; 2], bytes: u64, tag: u64) -> FlowId {
        let flow = Flow {
            tag,
            ends,
            granted: [0.0; 2],
            bytes_left: bytes as f64,
            counted_at: now,
            finish: Duration::MAX,
            alarm: Duration::MAX,
        };
        let slot = self.vacant.pop().unwrap_or(self.flows.len());
        match self.flows.get_mut(slot) {
            Some(vacant) => *vacant = flow,
            None => self.flows.push(flow),
        }
        for (side, link) in ends.into_iter().enumerate() {
            self.links[link].flows.push((slot, side));
        }
        self.share_around(now, ends);
        FlowId(slot)
    }

    pub fn cancel(&mut self, now: Duration, FlowId(slot): FlowId) {
        self.flows[slot].alarm = Duration::MAX;
        self.vacant.push(slot);
        let ends = self.flows[slot].ends;
        for link in ends {
            self.links[link].flows.retain(|&(flow, _)| flow != slot);
        }
        self.share_around(now, ends);
    }

    /// Bytes per second.
    pub fn rate(&self, FlowId(slot): FlowId) -> f64 {
        self.flows[slot].rate()
    }

    /// Ends the first flow to finish by `limit`, and gives its time and tag.
    pub fn finish_next(&mut self, limit: Duration) -> Option<(Duration, u64)> {
        while let Some((time, &slot)) = self.alarms.peek().filter(|&(time, _)| time <= limit) {
            self.alarms.take();
            let flow = &mut self.flows[slot];
            if flow.alarm != time {
                continue;
            }
            if flow.finish == time {
                let tag = flow.tag;
                self.cancel(time, FlowId(slot));
                return Some((time, tag));
            }
            flow.alarm = flow.finish;
            if flow.alarm < Duration::MAX {
                self.alarms.at(flow.alarm, slot);
            }
        }
        None
    }

    fn share_around(&mut self, now: Duration, ends: [usize; 2]) {
        for link in [ends[0], ends[1], ends[0]] {
            self.level(link);
        }
        let mut touched: SmallVec<[usize; 2 + REACH]> = SmallVec::from_slice(&ends);
        let mut next = 0;
        while let Some(&link) = touched.get(next) {
            if next >= 2 {
                self.level(link);
            }
            self.grant(now, link);
            for &(slot, side) in &self.links[link].flows {
                let flow = &self.flows[slot];
                let (here, there) = (flow.granted[side], flow.granted[1 - side]);
                let other = flow.ends[1 - side];
                let out_of_step = here.min(there) < here.max(there) * CLOSE_ENOUGH;
                if out_of_step && touched.len() < 2 + REACH && !touched.contains(&other) {
                    touched.push(other);
                }
            }
            next += 1;
        }
    }

    fn far_level(&self, (slot, side): (usize, usize)) -> f64 {
        self.links[self.flows[slot].ends[1 - side]].level
    }

    /// Water-filling: flows held back at their far end take what they can, and the rest split what is left.
    fn level(&mut self, link: usize) {
        let Link { speed, flows, .. } = &self.links[link];
        let mut far: SmallVec<[f64; 16]> = flows.iter().map(|&flow| self.far_level(flow)).collect();
        far.sort_unstable_by(f64::total_cmp);
        let (mut left, mut level) = (*speed, *speed);
        for (served, &wanted) in far.iter().enumerate() {
            level = left / (far.len() - served) as f64;
            if wanted >= level {
                break;
            }
            left -= wanted;
        }
        self.links[link].level = level;
    }

    fn grant(&mut self, now: Duration, link: usize) {
        let Link { speed, level, flows } = &self.links[link];
        let fair: SmallVec<[f64; 16]> = flows.iter().map(|&flow| self.far_level(flow).min(*level)).collect();
        // Grants add up to the link's speed, so no change elsewhere can overload it.
        let scale = speed / fair.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (&(slot, side), fair) in flows.iter().zip(fair) {
            let flow = &mut self.flows[slot];
            let old_rate = flow.rate();
            flow.granted[side] = fair * scale;
            if flow.rate() == old_rate {
                continue;
            }
            let sent = old_rate * now.saturating_sub(flow.counted_at).as_secs_f64();
            flow.bytes_left = (flow.bytes_left - sent).max(0.0);
            flow.counted_at = now;
            let time_left = Duration::try_from_secs_f64(flow.bytes_left / flow.rate());
            flow.finish = now.saturating_add(time_left.unwrap_or(Duration::MAX));
            if flow.finish < flow.alarm {
                flow.alarm = flow.finish;
                self.alarms.at(flow.alarm, slot);
            }
        }
    }
}
