//! The kinds of block that one type of storage is filled with.

use evenkeel_core::{Layout, Snapshot, StorageType, Stripe};

use super::placer::Spread;
use crate::{ModelOptions, Redundancy};

/// A group's index has four bits.
const WIDEST_GROUP: u8 = 16;
/// Hadoop's `dfs.replication.max`.
const MOST_REPLICAS: u16 = 512;

#[derive(Clone, Copy)]
pub struct Kind {
    pub copies: usize,
    pub stripe: Option<Stripe>,
    pub spread: Spread,
    pub share: f64,
}

impl Kind {
    pub fn new(redundancy: Redundancy, share: f64) -> Self {
        match redundancy {
            Redundancy::Replicas(copies) => {
                let copies = copies.clamp(1, MOST_REPLICAS).into();
                Self { copies, stripe: None, spread: Spread::Racks(2), share }
            }
            Redundancy::Striped(Stripe { data, parity, cell }) => {
                let data = data.clamp(1, WIDEST_GROUP - 1);
                let stripe = Stripe { data, parity: parity.min(WIDEST_GROUP - data), cell: cell.max(1) };
                let copies = (data + stripe.parity).into();
                Self { copies, stripe: Some(stripe), spread: Spread::Even(1), share }
            }
        }
    }

    fn surveyed(Layout { erasure_coded, copies, most_in_rack, .. }: Layout, share: f64) -> Self {
        let most = usize::from(most_in_rack.max(1));
        if erasure_coded {
            let width = copies.clamp(2, WIDEST_GROUP.into()) as u8;
            // Gives each of Hadoop's codes: 2+1, 3+2, 6+3 and 10+4.
            let parity = ((width + 1) / 3).min(4);
            Self {
                spread: Spread::Even(most),
                ..Self::new(Redundancy::striped(width - parity, parity), share)
            }
        } else {
            let kind = Self::new(Redundancy::Replicas(copies), share);
            Self { spread: Spread::Racks((kind.copies + 1).saturating_sub(most).max(1)), ..kind }
        }
    }

    /// Never empty.
    pub fn all_on(storage: StorageType, snapshot: &Snapshot, options: &ModelOptions) -> Vec<Self> {
        let mut kinds: Vec<Self> =
            options.mix.iter().map(|kind| Self::new(kind.redundancy, kind.share)).collect();
        if kinds.is_empty() {
            let classes = snapshot.makeup.iter().filter(|class| class.layout.storage == storage);
            kinds.extend(classes.map(|class| Self::surveyed(class.layout, class.share)));
        }
        kinds.retain(|kind| kind.share > 0.0);
        if kinds.is_empty() {
            kinds.push(Self::new(Redundancy::Replicas(snapshot.replication), 1.0));
        }
        kinds
    }
}
