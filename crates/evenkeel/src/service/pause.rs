//! A pause is kept in the cluster. Otherwise a second instance would take the lock and carry on.

use evenkeel_core::Stored;
use evenkeel_mover::Cluster;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Shared, Warning};
use crate::output;

const RECORD: &str = "pause";

/// That the record exists is the pause, whatever a later release writes into it.
#[derive(Serialize, Deserialize)]
pub struct Pause {
    pub since: Timestamp,
}

impl Stored for Pause {
    const FORMAT: &'static str = "evenkeel-pause";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        Ok(())
    }
}

/// Tells the cluster of a pause or a resumption that was given here, or else takes the cluster's word.
pub fn agree(shared: &Shared, cluster: &mut dyn Cluster, now: Timestamp) {
    let (ours, is_new) = {
        let state = shared.state();
        (state.paused, state.pause_is_new)
    };
    let agreed = match is_new {
        true => {
            cluster.set_record(RECORD, ours.then(|| Pause { since: now }.to_json()).as_deref()).map(|()| ours)
        }
        false => cluster.record(RECORD).map(|text| text.is_some()),
    };
    let trouble = agreed.as_ref().err().filter(|_| is_new);
    shared.warn(Warning::Pause, trouble.map(|error| format!("Other instances have not been told: {error}")));
    let Ok(agreed) = agreed else { return };
    let mut state = shared.state();
    let is_overtaken = (state.paused, state.pause_is_new) != (ours, is_new);
    if is_overtaken || (agreed == ours && !is_new) {
        return;
    }
    (state.paused, state.pause_is_new) = (agreed, false);
    drop(state);
    shared.save(None);
    if !is_new {
        output::log(if agreed {
            "Paused through another instance."
        } else {
            "Resumed through another instance."
        });
    }
}
