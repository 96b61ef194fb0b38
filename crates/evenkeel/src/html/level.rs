//! How far a node is from its target, as a step on a scale. Each step has a shape as well as a colour.

use evenkeel_core::{Group, NodePlan, Share};

use crate::render::usage::why_idle;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Level {
    pub class: &'static str,
    pub name: &'static str,
    /// An SVG path, from the corner of a square of 10.
    pub shape: &'static str,
}

const UP: &str = "m5 1.4 3.8 7.2h-7.6z";
const DOWN: &str = "m5 8.6 3.8-7.2h-7.6z";
const FAR_OVER: Level = Level { class: "far-over", name: "Far over", shape: UP };
const OVER: Level = Level { class: "over", name: "Over", shape: UP };
const ABOVE: Level = Level { class: "above", name: "A little above", shape: "m2.8 6 2.2-2.2 2.2 2.2" };
const NEAR: Level = Level { class: "near", name: "On target", shape: "m3.5 5h3" };
const BELOW: Level = Level { class: "below", name: "A little below", shape: "m2.8 4 2.2 2.2 2.2-2.2" };
const UNDER: Level = Level { class: "under", name: "Under", shape: DOWN };
const FAR_UNDER: Level = Level { class: "far-under", name: "Far under", shape: DOWN };
const IDLE: Level = Level { class: "idle", name: "Takes no part", shape: "m2.5 2.5 5 5m0-5-5 5" };
pub const LEVELS: [Level; 8] = [FAR_OVER, OVER, ABOVE, NEAR, BELOW, UNDER, FAR_UNDER, IDLE];

/// That of the node's share which is furthest out.
#[derive(Clone, Copy)]
pub struct Standing {
    pub level: Level,
    /// Above the target, in points of capacity.
    pub points: f64,
    pub is_outside: bool,
}

impl Standing {
    pub fn of(node: &NodePlan) -> Self {
        let standings = node.shares.iter().map(Self::of_share);
        let furthest = standings
            .max_by(|a, b| a.is_outside.cmp(&b.is_outside).then(a.points.abs().total_cmp(&b.points.abs())));
        furthest.unwrap_or(Self { level: IDLE, points: 0.0, is_outside: false })
    }

    fn of_share(share: &Share) -> Self {
        let (off, tolerance) = (share.used_bytes.abs_diff(share.target_bytes), share.tolerance_bytes);
        let level = match share.group() {
            Group::Over if off / 2 > tolerance => FAR_OVER,
            Group::Over => OVER,
            Group::Under if off / 2 > tolerance => FAR_UNDER,
            Group::Under => UNDER,
            _ if off <= tolerance / 2 => NEAR,
            Group::Above => ABOVE,
            Group::Below => BELOW,
        };
        let above = share.used_bytes as f64 - share.target_bytes as f64;
        let is_outside = matches!(share.group(), Group::Over | Group::Under);
        Self { level, points: 100.0 * above / share.capacity_bytes.max(1) as f64, is_outside }
    }

    /// `+12.5`.
    pub fn figure(&self) -> String {
        if self.level == IDLE {
            String::new()
        } else {
            format!("{:+.1}", self.points).replace('-', "\u{2212}")
        }
    }

    pub fn words(&self, node: &NodePlan) -> String {
        if self.level == IDLE { why_idle(node) } else { format!("{}, {}", self.level.name, self.figure()) }
    }
}
