//! Sharing an amount out by weight, within floors and ceilings.

#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub weight: f64,
    pub least: f64,
    pub most: f64,
}

impl Claim {
    /// The ceiling wins over the floor.
    fn at(&self, level: f64) -> f64 {
        let wanted = if self.weight > 0.0 { self.weight * level } else { 0.0 };
        wanted.max(self.least).min(self.most)
    }
}

/// Each claim's weight times the one level at which they add up to `total`. The sum is more where the
/// floors are, and less where the ceilings are.
pub(super) fn share_out(total: f64, claims: &[Claim]) -> Vec<f64> {
    let taken = |level: f64| claims.iter().map(|claim| claim.at(level)).sum::<f64>();
    // The sum is linear between the levels at which a claim leaves its floor or meets its ceiling.
    let mut bends: Vec<f64> = claims
        .iter()
        .filter(|claim| claim.weight > 0.0)
        .flat_map(|claim| [claim.least, claim.most].map(|bound| bound.min(total) / claim.weight))
        .chain([0.0])
        .collect();
    bends.sort_by(f64::total_cmp);
    let enough = bends.partition_point(|level| taken(*level) < total);
    let level = match (enough.checked_sub(1).map(|below| bends[below]), bends.get(enough)) {
        (Some(low), Some(&high)) => low + (high - low) * (total - taken(low)) / (taken(high) - taken(low)),
        (low, _) => low.unwrap_or(0.0),
    };
    claims.iter().map(|claim| claim.at(level)).collect()
}
