//! The service behind `evenkeel serve`.
//!
//! [`Keeper`] decides, over any `Cluster` and any [`Clock`]. It and the web server meet only in [`Shared`].

mod attendant;
mod clock;
mod drift;
mod fitness;
mod history;
mod keeper;
mod pause;
mod rest;
mod shared;
mod state;
mod tap;
#[cfg(test)]
mod tests;
mod undoing;
mod web;

use std::time::Duration;

use anyhow::Result;
use evenkeel_mover::Cluster;

use self::clock::WallClock;
pub use self::history::{Run, Store};
use self::keeper::{Keeper, Next};
pub use self::shared::Shared;
pub use self::state::{Phase, State, Warning};
pub use self::web::{Access, Web};
use crate::inputs::Inputs;

/// However seldom the cluster is looked at, one that is down is tried again this soon.
const RETRY: Duration = Duration::from_secs(30);

/// Keeps the cluster open and the keeper going, until the program ends.
pub fn keep(mut inputs: Inputs, shared: &Shared) {
    let mut keeper = Keeper::new(shared, &WallClock);
    let mut cluster = None;
    loop {
        if let Some(reloaded) = shared.take_reloaded() {
            // A model holds what has moved, so it stays unless its file has changed.
            cluster.take_if(|_| !inputs.is_modelled() || inputs.source.saved != reloaded.source.saved);
            inputs = reloaded;
            keeper.reconsider();
        }
        let next = step(&mut keeper, &inputs, &mut cluster);
        if !inputs.is_modelled() && !matches!(next, Ok(Next::Wait(_))) {
            cluster = None;
        }
        match next {
            Ok(Next::Wait(time)) => shared.wait(time),
            Ok(Next::Reconnect) => {}
            Err(error) => {
                shared.enter(Phase::Unreachable, format!("{error:#}"));
                shared.wait(inputs.settings.serve.interval.min(RETRY));
            }
        }
    }
}

fn step(keeper: &mut Keeper, inputs: &Inputs, open: &mut Option<Box<dyn Cluster>>) -> Result<Next> {
    let is_fresh = open.is_none() || inputs.is_modelled();
    let cluster = match open {
        Some(cluster) => cluster,
        None => open.insert(inputs.source.open(&inputs.settings)?),
    };
    keeper.step(inputs, cluster.as_mut(), is_fresh)
}
