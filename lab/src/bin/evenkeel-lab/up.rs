//! The paper's nine nodes as a real cluster, for a newcomer to try.

use anyhow::Result;
use evenkeel_lab::{MIB, Node, Spec};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::shapes::{PAPER, scaled};

/// Small enough to fill in seconds.
const SCALE: u64 = 512;
/// Slow enough to watch.
const LIMIT: u64 = MIB;
const RACKS: [u8; 9] = [1, 1, 2, 2, 2, 2, 3, 3, 3];
const NODE_TABLE: &str = "\
host,cores,cpu_ghz,memory,memory_ghz
pc1,4,3.5,4 GB,1.6
pc2,4,3.5,4 GB,1.6
pc3,4,3.5,4 GB,1.6
pc4,4,3.5,4 GB,1.6
pc5,2,2.1,3 GB,1.6
pc6,2,2.6,2 GB,1.333
pc7,2,2.6,2 GB,1.333
pc8,2,2.0,2 GB,1.333
pc9,2,2.2,1 GB,1.333
";

pub fn run() -> Result<()> {
    eprintln!("Starting a NameNode and nine DataNodes, and filling them unevenly.");
    let nodes = PAPER.iter().zip(RACKS).enumerate().map(|(i, (&(capacity, used), rack))| {
        let node = Node::new(format!("pc{}", i + 1), scaled(capacity, SCALE));
        node.used(scaled(used, SCALE)).rack(format!("/r{rack}")).limit(LIMIT)
    });
    let lab = Spec::new().nodes(nodes).start()?;
    let table = lab.temp_dir()?.join("nodes.csv");
    std::fs::write(&table, NODE_TABLE)?;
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
