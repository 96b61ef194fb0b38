//! A long run in which everything that can fail does, in an order that a seed decides.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use evenkeel_lab::{Lab, MIB, Node, wait_for};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::clusters::{FAST, SLOW, assert_balanced, in_two_racks, lock_exists, set_limit, small};
use crate::shell::{Running, Shell};

const KILLABLE: [&str; 3] = ["old0", "old1", "new0"];
/// Each run that finishes is followed by one with the other table, so that there is always work to do.
const TABLES: [&str; 2] =
    ["host,disk_speed\nold*,100 MB/s\nnew*,300 MB/s\n", "host,disk_speed\nold*,300 MB/s\nnew*,50 MB/s\n"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    DataNodeKilled,
    Failover,
    NameNodeKilled,
    EvenkeelKilled,
}

/// Shuffled for each round, so that even a short test meets every kind.
const ROUND: [Fault; 5] = [
    Fault::DataNodeKilled,
    Fault::DataNodeKilled,
    Fault::Failover,
    Fault::NameNodeKilled,
    Fault::EvenkeelKilled,
];

struct Chaos<'a> {
    lab: &'a Lab,
    shell: Shell<'a>,
    random: ChaCha8Rng,
    running: Option<Running>,
    exit_codes: Vec<Option<i32>>,
    /// A DataNode's counters start again when it does.
    moves_before_kills: u64,
}

impl Chaos<'_> {
    fn keep_balancing(&mut self, seconds: u64) -> Result<()> {
        for _ in 0..seconds {
            if let Some(mut running) = self.running.take() {
                if running.has_ended()? {
                    self.exit_codes.push(running.wait()?.code);
                } else {
                    self.running = Some(running);
                }
            }
            if self.running.is_none() {
                self.shell.folder.write("nodes.csv", TABLES[self.exit_codes.len() % 2]);
                self.running = Some(self.shell.start("balance --nodes nodes.csv --threshold 5")?);
            }
            sleep(Duration::from_secs(1));
        }
        Ok(())
    }

    fn strike(&mut self, fault: Fault) -> Result<()> {
        let lab = self.lab;
        match fault {
            Fault::DataNodeKilled => {
                let name = KILLABLE.choose(&mut self.random).expect("the list is not empty");
                self.moves_before_kills += lab.counters(name)?.replaced;
                lab.kill_node(name)?;
                // Sometimes long enough for the NameNode to call it dead, and copy its blocks.
                let seconds = self.random.random_range(2..40);
                self.keep_balancing(seconds)?;
                lab.restart_node(name)
            }
            Fault::Failover => lab.failover(),
            Fault::NameNodeKilled => {
                let active = lab.active_namenode();
                lab.kill_namenode(active)?;
                lab.failover()?;
                lab.restart_namenode(active)
            }
            Fault::EvenkeelKilled => {
                self.running = None;
                Ok(())
            }
        }
    }

    fn moves(&self) -> Result<u64> {
        Ok(self.moves_before_kills + self.lab.total_replaced()?)
    }
}

fn setting(name: &str, default: u64) -> Result<u64> {
    Ok(std::env::var(name).map_or(Ok(default), |text| text.parse())?)
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn nothing_is_harmed_and_the_cluster_ends_balanced() -> Result<()> {
    let length = Duration::from_secs(setting("EVENKEEL_CHAOS_SECONDS", 900)?);
    let seed = setting("EVENKEEL_CHAOS_SEED", 1)?;
    let nodes = in_two_racks("old", 6, 6 * MIB).chain(in_two_racks("new", 2, 0));
    let killable = |node: Node| if KILLABLE.contains(&node.name.as_str()) { node.own_jvm() } else { node };
    let lab = (small(SLOW).seed(seed).ha().namenode_jvms().nodes(nodes.map(killable)))
        .set("dfs.namenode.heartbeat.recheck-interval", 5000)
        .set("dfs.namenode.stale.datanode.interval", 10_000)
        // A restarted standby can miss the churn's latest blocks until the next full reports, hours away.
        .set("dfs.namenode.safemode.threshold-pct", 0.7)
        .start()?;
    let before = lab.census()?;
    let (shell, random) = (Shell::of(&lab)?, ChaCha8Rng::seed_from_u64(seed));
    let mut chaos =
        Chaos { lab: &lab, shell, random, running: None, exit_codes: Vec::new(), moves_before_kills: 0 };

    lab.start_churn("/churn", seed as u32, Duration::from_millis(500))?;
    let (start, mut round, mut faults) = (Instant::now(), Vec::new(), BTreeMap::<_, u32>::new());
    while start.elapsed() < length {
        let calm = chaos.random.random_range(15..45);
        chaos.keep_balancing(calm)?;
        if round.is_empty() {
            round = ROUND.to_vec();
            round.shuffle(&mut chaos.random);
        }
        let fault = round.remove(0);
        println!("{:4} s, {} moves so far: {fault:?}", start.elapsed().as_secs(), chaos.moves()?);
        chaos.strike(fault)?;
        *faults.entry(fault).or_default() += 1;
    }
    let (churned, moves) = (lab.stop_churn()?, chaos.moves()?);
    println!(
        "Seed {seed}, {} s: {moves} moves, {faults:?}, runs that ended {:?}; {} writes, {} appends, {} deletes, {} refused",
        start.elapsed().as_secs(),
        chaos.exit_codes,
        churned.writes,
        churned.appends,
        churned.deletes,
        churned.failures
    );

    if let Some(running) = chaos.running.take() {
        running.interrupt()?;
        running.wait()?;
    }
    set_limit(&lab, FAST)?;
    wait_for("every replica to be back", || {
        Ok(lab.layout()?.blocks().all(|block| block.replicas.len() >= 3))
    })?;
    lab.settle()?;
    chaos.shell.run("balance")?.exits(0);
    churned.assert_intact(&assert_balanced(&lab, &before)?);
    assert!(!lock_exists(&lab)?);
    assert!(moves > 0 && churned.writes > 0);
    assert!(chaos.exit_codes.iter().all(|code| matches!(code, Some(0 | 3))), "a run failed");
    Ok(())
}
