//! The paper's nine nodes as a real cluster, for a newcomer to try.

use anyhow::Result;
use evenkeel_lab::{MIB, Node, Spec};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::paper::{Hardware, PAPER};
use crate::shapes::scaled;

/// Small enough to fill in seconds.
const SCALE: u64 = 512;
/// Slow enough to watch.
const LIMIT: u64 = MIB;

pub fn run() -> Result<()> {
    eprintln!("Starting a NameNode and nine DataNodes, and filling them unevenly.");
    let nodes = PAPER.iter().map(|pc| {
        let node = Node::new(pc.name, scaled(pc.capacity_gib, SCALE));
        node.used(scaled(pc.used_gib, SCALE)).rack(pc.rack).limit(LIMIT)
    });
    let lab = Spec::new().nodes(nodes).start()?;
    let table = lab.temp_dir()?.join("nodes.csv");
    let rows = PAPER.map(|pc| format!("{},{}\n", pc.name, pc.hardware.cells())).concat();
    std::fs::write(&table, format!("host,{}\n{rows}", Hardware::COLUMNS))?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;

    println!("Hadoop {} is running at {}\n", lab.version(), lab.uri());
    for node in lab.report()? {
        println!(
            "  {}  {}  {:3} MiB  {:3.0}% used",
            node.name,
            node.rack,
            node.capacity / MIB,
            node.percent_used()
        );
    }
    println!("\nIn another terminal, try:\n");
    for verb in ["status", "plan", "balance"] {
        println!(
            "  cargo run --release -- {verb} --cluster {} --nodes {}",
            lab.conf_dir().display(),
            table.display()
        );
    }
    println!("\nCtrl-C stops the cluster and deletes its data.");
    signals.forever().next();
    Ok(())
}
