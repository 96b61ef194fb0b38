//! The keeper on the model, by a clock that jumps.

mod decisions;
mod month;

use std::cell::Cell;
use std::time::Duration;

use evenkeel_core::Stored;
use evenkeel_mover::Cluster;
use evenkeel_sim::{Fault, ModelCluster};
use jiff::Timestamp;
use tempfile::TempDir;

use super::clock::Clock;
use super::keeper::{Keeper, Next};
use super::pause::Pause;
use super::{Phase, Shared, Store};
use crate::args::{Command, Typed};
use crate::commands::serve::read_inputs;
use crate::inputs::Inputs;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);
const MONDAY: Timestamp = Timestamp::constant(1_799_020_800, 0);
/// Three nodes are three times as fast as the rest, and hold least.
const TABLE: &str = "host,count,rack,capacity,used,cores,cpu_ghz,disk_speed\n\
                     a,2,/a,20 GB,10 GB,4,2,1 GB/s\nb,2,/b,20 GB,10 GB,4,2,1 GB/s\nc,2,/c,20 GB,10 GB,4,2,1 GB/s\n\
                     fa,1,/a,30 GB,2 GB,12,2,1 GB/s\nfb,1,/b,30 GB,2 GB,12,2,1 GB/s\nfc,1,/c,30 GB,2 GB,12,2,1 GB/s\n";

struct Jumping(Cell<Timestamp>);

impl Clock for Jumping {
    fn now(&self) -> Timestamp {
        self.0.get()
    }

    fn sleep(&self, time: Duration) {
        self.0.set(self.0.get() + time);
    }
}

/// One instance's files and state.
struct Instance {
    inputs: Inputs,
    shared: Shared,
    clock: Jumping,
    _folder: TempDir,
}

impl Instance {
    /// `serve` holds the keys under `[serve]`.
    fn new(flags: &str, serve: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (table, config) = (folder.path().join("nodes.csv"), folder.path().join("evenkeel.toml"));
        std::fs::write(&table, TABLE).unwrap();
        std::fs::write(&config, format!("[serve]\nzone = 'UTC'\nstate_dir = '.'\nmodel_speed = 1\n{serve}"))
            .unwrap();
        let words = format!("evenkeel serve {flags} --cluster");
        let words =
            words.split_whitespace().map(Into::into).chain([table.into(), "--config".into(), config.into()]);
        let Ok(Typed { command: Command::Serve(args), .. }) = Typed::parse(words.collect()) else {
            panic!("{flags}")
        };
        let inputs = read_inputs(&args).unwrap();
        let shared = Shared::new(&inputs, Store::at(&inputs, None).unwrap()).unwrap();
        // Unlike a model of its own, the test's remembers a pause.
        shared.state().pause_is_new = false;
        Self { inputs, shared, clock: Jumping(Cell::new(MONDAY)), _folder: folder }
    }

    fn model(&self) -> ModelCluster {
        ModelCluster::new(self.inputs.source.saved.as_ref().unwrap(), 1)
    }

    fn keeper(&self) -> Keeper<'_> {
        Keeper::new(&self.shared, &self.clock)
    }

    /// One step, and the wait that it asks for.
    fn step(&self, keeper: &mut Keeper, model: &mut ModelCluster) {
        self.clock.sleep(match keeper.step(&self.inputs, model, true) {
            Ok(Next::Wait(time)) => time,
            Ok(Next::Reconnect) => panic!("a model is always fresh"),
            Err(_) => MINUTE,
        });
    }

    /// The phase after this long.
    fn pass(&self, keeper: &mut Keeper, model: &mut ModelCluster, time: Duration) -> Phase {
        let end = self.clock.now() + time;
        while self.clock.now() < end {
            self.step(keeper, model);
        }
        self.shared.state().phase
    }

    fn moves(&self) -> u64 {
        self.shared.state().totals.moves
    }

    fn endings(&self) -> Vec<String> {
        self.shared.state().history.iter().rev().map(|run| run.ending.clone()).collect()
    }
}

fn strike(model: &mut ModelCluster, after: Duration, fault: Fault) {
    model.schedule(model.now() + after, fault);
}

#[test]
fn the_first_version_of_the_pause_record_opens() {
    let pause = Pause::from_json(include_str!("../../../tests/service/fixtures/pause-1.json")).unwrap();
    assert_eq!(pause.since, MONDAY);
}
