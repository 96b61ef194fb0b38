//! A lab whose NameNodes run the plugin.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use evenkeel_core::weights::Weights;
use evenkeel_hadoop::config::Configuration;
use evenkeel_hadoop::{LiveCluster, LiveOptions};
use evenkeel_lab::{KIB, Lab, Spec, wait_for};
use serde_json::Value;

use crate::shell::Shell;

pub const BLOCK: u64 = 64 * KIB;

/// Maven's output folder.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../namenode-plugin");
    let built = Command::new("mvn").current_dir(&project).args(["-B", "-q", "package"]).output();
    let built = built.expect("the plugin needs Maven on the PATH");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stdout));
    project.join("target")
});

pub fn with_plugin() -> Spec {
    (Spec::new().jar(BUILT.join("evenkeel-namenode-plugin.jar")).jar(BUILT.join("test-classes")))
        .block_size(BLOCK)
        .set("dfs.block.replicator.classname", Weights::PLUGIN)
        .set("dfs.namenode.evenkeel.refresh.ms", 100)
}

/// The nodes chosen for each of many blocks.
pub struct Placed(pub Vec<BTreeSet<String>>);

impl Placed {
    /// The part of the blocks that have a replica on one of the nodes.
    pub fn on(&self, nodes: &[&str]) -> f64 {
        self.0.iter().filter(|block| nodes.iter().any(|&node| block.contains(node))).count() as f64
            / self.0.len() as f64
    }

    /// Within five standard deviations.
    #[track_caller]
    pub fn assert_chance(&self, nodes: &[&str], chance: f64) {
        let slack = 5.0 * (chance * (1.0 - chance) / self.0.len() as f64).sqrt();
        assert!((self.on(nodes) - chance).abs() <= slack, "{nodes:?} got {}, not {chance}", self.on(nodes));
    }
}

pub struct Site<'a> {
    pub lab: &'a Lab,
    pub shell: Shell<'a>,
}

impl<'a> Site<'a> {
    /// `table` is saved as `nodes.csv`.
    pub fn of(lab: &'a Lab, table: &str) -> Result<Self> {
        let shell = Shell::of(lab)?;
        shell.folder.write("nodes.csv", table);
        Ok(Self { lab, shell })
    }

    fn tool(&self, line: &str) -> Result<Value> {
        let words: Vec<&str> = line.split(' ').collect();
        let text = self.lab.tool("evenkeel.plugin.Outsider", &words)?.success()?;
        let json = text.lines().rfind(|line| line.starts_with('['));
        Ok(serde_json::from_str(json.with_context(|| format!("no result in {text}"))?)?)
    }

    /// Until every NameNode's bean shows this.
    pub fn await_state(&self, key: &str, value: impl Into<Value>) -> Result<()> {
        let value = value.into();
        wait_for(&format!("{key} to be {value}"), || {
            let state = self.tool("state")?;
            Ok(state
                .as_array()
                .is_some_and(|beans| !beans.is_empty() && beans.iter().all(|it| it[key] == value)))
        })
    }

    /// Returns once the weights are in use.
    pub fn publish(&self, flags: &str) -> Result<Value> {
        let document = self.shell.json(&format!("publish --nodes nodes.csv {flags}"), 0)?;
        let expiry: jiff::Timestamp = serde_json::from_value(document["expires_at"].clone())?;
        wait_for("the weights to load", || {
            let state = self.tool("state")?;
            let is_new =
                |bean: &Value| bean["ExpiresAt"].as_str().and_then(|it| it.parse().ok()) == Some(expiry);
            Ok(state.as_array().is_some_and(|beans| beans.iter().all(is_new)))
        })?;
        Ok(document)
    }

    pub fn cluster(&self) -> Result<LiveCluster> {
        Ok(LiveCluster::open(Configuration::load_dir(self.lab.conf_dir())?, LiveOptions::default())?)
    }

    /// `from` is "inside" or "outside" the cluster.
    pub fn write(&self, from: &str, path: &str, replicas: usize, blocks: usize) -> Result<()> {
        self.tool(&format!("write {from} {path} {replicas} {blocks}"))?;
        self.lab.await_usage()
    }

    /// Has the NameNode choose, and stores nothing.
    pub fn allocate(&self, from: &str, path: &str, replicas: usize, blocks: usize) -> Result<Placed> {
        let ports: Vec<Vec<u16>> =
            serde_json::from_value(self.tool(&format!("allocate {from} {path} {replicas} {blocks}"))?)?;
        let nodes = self.lab.report()?;
        let names = |ports: &Vec<u16>| {
            nodes.iter().filter(|node| ports.contains(&node.port)).map(|node| node.name.clone()).collect()
        };
        let placed = Placed(ports.iter().map(names).collect());
        assert!(
            placed.0.len() == blocks && placed.0.iter().all(|block| block.len() == replicas),
            "{ports:?}"
        );
        Ok(placed)
    }
}
