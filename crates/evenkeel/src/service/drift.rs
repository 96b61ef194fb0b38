//! Whether a plan is worth a run.

use evenkeel_core::{Cause, NodePlan, Plan, Share};

/// Above the ceiling a disk is near to being dropped by YARN, so the slack is at most this part of it.
const SLACK_ABOVE_CEILING: f64 = 0.01;

/// A run ends with each node at the edge of its band. The next starts only once one can be brought
/// back by `slack` of its tolerance, so neither ordinary writes nor a node that is stuck start one.
pub fn is_past_slack(plan: &Plan, slack: f64) -> bool {
    let is_past = |node: &NodePlan, share: &Share| {
        let outside = share.excess() + share.deficit();
        let is_cut_short = node.reasons.iter().any(|reason| reason.cause == Cause::ByteLimit);
        let gain = if is_cut_short { outside } else { outside.min(share.bytes_in() + share.bytes_out()) };
        let mut allowed = slack * share.tolerance_bytes as f64;
        if share.used_bytes > share.ceiling_bytes {
            allowed = allowed.min(SLACK_ABOVE_CEILING * share.capacity_bytes as f64);
        }
        gain as f64 > allowed
    };
    !plan.is_empty() && plan.nodes.iter().any(|node| node.shares.iter().any(|share| is_past(node, share)))
}
