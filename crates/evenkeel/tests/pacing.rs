//! `--pace auto` on real daemons: however a run ends, the DataNodes get their old limit back.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use evenkeel_lab::{Background, KIB, Lab, MIB, Node, Output, Spec, wait_for};

const OLD_LIMIT: u64 = 64 * KIB;
/// The disk speed in the node table, and so the limit during a paced run.
const RAISED_LIMIT: u64 = MIB;
const LEFT_RAISED: &str = "which an earlier run had left raised";

struct Cluster {
    lab: Lab,
    table: PathBuf,
}

impl Cluster {
    /// Two full nodes and an empty one, which needs about 15 blocks.
    fn start(change: impl Fn(Node) -> Node) -> Result<Self> {
        let nodes = [("old1", 28), ("old2", 28), ("new", 0)];
        let node = |(name, used)| change(Node::new(name, 40 * MIB).used(used * MIB).limit(OLD_LIMIT));
        let lab = Spec::new().replication(2).nodes(nodes.map(node)).start()?;
        let table = lab.temp_dir()?.join("nodes.csv");
        fs::write(&table, "host,disk_speed\nold*,1 MiB/s\nnew,1 MiB/s\n")?;
        Ok(Self { lab, table })
    }

    fn balance(&self, flags: &str) -> Result<Background> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_evenkeel"));
        command.args(["balance", "--policy", "utilization", "--nodes"]).arg(&self.table);
        self.lab.spawn(command.args(flags.split(' ')).envs(self.lab.client_env()?))
    }

    /// Returns once every node shows the raised limit and a move has arrived.
    fn start_paced_run(&self) -> Result<Background> {
        let run = self.balance("--pace auto")?;
        wait_for("the raised limit", || Ok(self.limits()? == [RAISED_LIMIT; 3]))?;
        assert_eq!(self.records()?, [format!("limit-{OLD_LIMIT}-raised-to-{RAISED_LIMIT}")]);
        wait_for("a move", || Ok(self.lab.total_replaced()? > 0))?;
        Ok(run)
    }

    /// Each DataNode's own answer to `dfsadmin`.
    fn limits(&self) -> Result<Vec<u64>> {
        self.lab.node_names().iter().map(|name| self.lab.balance_limit(name)).collect()
    }

    fn records(&self) -> Result<Vec<String>> {
        let listing = self.lab.dfs(&["-ls", "-C", "/system/evenkeel"])?.text;
        Ok(listing
            .lines()
            .filter_map(|path| path.strip_prefix("/system/evenkeel/"))
            .map(Into::into)
            .collect())
    }

    #[track_caller]
    fn assert_restored(&self) -> Result<()> {
        assert_eq!(self.limits()?, [OLD_LIMIT; 3]);
        assert_eq!(self.records()?, [""; 0]);
        Ok(())
    }
}

#[track_caller]
fn assert_ended(output: &Output, code: i32, phrases: &[&str]) {
    let Output { text, errors, .. } = output;
    assert_eq!(output.code, code, "{errors}{text}");
    assert!(phrases.iter().all(|phrase| errors.contains(phrase)), "expected {phrases:?} in {errors}");
}

#[test]
fn a_paced_run_raises_the_limit_balances_and_puts_the_limit_back() -> Result<()> {
    // In a shared JVM, every node's web page would give the first node's count of transfers.
    let cluster = Cluster::start(Node::own_jvm)?;
    let before = cluster.lab.census()?;
    let output = cluster.start_paced_run()?.wait()?;
    assert_ended(&output, 0, &["raised the DataNodes' limit", "restored the DataNodes' limit"]);
    cluster.assert_restored()?;
    cluster.lab.assert_unharmed(&before);
    let mean = 100.0 * 56.0 / 120.0;
    for node in cluster.lab.report()? {
        assert!((node.percent_used() - mean).abs() <= 10.5, "{node:?}");
    }
    Ok(())
}

#[test]
fn ctrl_c_puts_the_limit_back() -> Result<()> {
    let cluster = Cluster::start(|node| node)?;
    let before = cluster.lab.census()?;
    let run = cluster.start_paced_run()?;
    assert!(Command::new("sh").arg("-c").arg(format!("kill -INT {}", run.id())).status()?.success());
    assert_ended(&run.wait()?, 3, &["restored the DataNodes' limit"]);
    cluster.assert_restored()?;
    cluster.lab.assert_unharmed(&before);
    Ok(())
}

fn next_run_after_a_kill(flags: &str) -> Result<Output> {
    let cluster = Cluster::start(|node| node)?;
    let before = cluster.lab.census()?;
    // Dropping the run sends it SIGKILL.
    drop(cluster.start_paced_run()?);
    assert_eq!(cluster.limits()?, [RAISED_LIMIT; 3]);
    assert_eq!(cluster.records()?.len(), 1);
    let output = cluster.balance(flags)?.wait()?;
    cluster.assert_restored()?;
    cluster.lab.assert_unharmed(&before);
    Ok(output)
}

#[test]
fn after_a_kill_an_unpaced_run_puts_the_limit_back() -> Result<()> {
    assert_ended(&next_run_after_a_kill("--max-bytes 0")?, 0, &[LEFT_RAISED]);
    Ok(())
}

#[test]
fn after_a_kill_a_paced_run_puts_back_the_first_limit_and_not_the_raised_one() -> Result<()> {
    let output = next_run_after_a_kill("--pace auto --max-bytes 2MiB")?;
    assert_ended(&output, 0, &[LEFT_RAISED, "raised the DataNodes' limit"]);
    Ok(())
}

#[test]
fn a_limit_that_someone_set_after_a_crash_stands() -> Result<()> {
    let cluster = Cluster::start(|node| node)?;
    // The nodes show neither of these two.
    let record = format!("/system/evenkeel/limit-{}-raised-to-{RAISED_LIMIT}", 2 * OLD_LIMIT);
    cluster.lab.dfs(&["-mkdir", "-p", &record])?.success()?;
    let output = cluster.balance("--max-bytes 0")?.wait()?;
    assert_ended(&output, 0, &[]);
    assert!(!output.errors.contains("restored"), "{}", output.errors);
    cluster.assert_restored()
}

#[test]
fn nodes_with_different_limits_are_refused() -> Result<()> {
    let cluster = Cluster::start(|node| if node.name == "new" { node.limit(2 * OLD_LIMIT) } else { node })?;
    let output = cluster.balance("--pace auto")?.wait()?;
    assert_ended(&output, 1, &["could not restore", "new has", "-setBalancerBandwidth"]);
    assert_eq!(cluster.lab.total_replaced()?, 0);
    assert_eq!(cluster.limits()?, [OLD_LIMIT, OLD_LIMIT, 2 * OLD_LIMIT]);
    assert_eq!(cluster.records()?, [""; 0]);
    Ok(())
}
