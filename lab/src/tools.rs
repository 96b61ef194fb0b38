//! Hadoop's own commands: the shell, `dfsadmin`, `fsck` and the balancer.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::distribution::Distribution;
use crate::{Lab, wait_for};

/// How a command ended.
#[derive(Clone, Debug, Deserialize)]
pub struct Output {
    /// For a process, as a shell sees it: Hadoop's -3 is 253, and a signal is -1.
    pub code: i32,
    /// Standard output; for a command that ran inside the lab's JVM, standard error too.
    pub text: String,
    #[serde(default)]
    pub errors: String,
}

impl Output {
    /// The text, or an error if the command failed.
    pub fn success(self) -> Result<String> {
        ensure!(
            self.code == 0,
            "the command exited with {}: {} {}",
            self.code,
            self.text.trim(),
            self.errors.trim()
        );
        Ok(self.text)
    }
}

/// A process that is killed when dropped.
pub struct Background {
    child: Child,
    folder: PathBuf,
}

impl Background {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_failed(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_some_and(|status| !status.success()))
    }

    pub fn wait(mut self) -> Result<Output> {
        // `wait` would close the input, which tells a JVM to halt.
        let _input = self.child.stdin.take();
        let code = self.child.wait()?.code().unwrap_or(-1);
        let read =
            |name| fs::read(self.folder.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Output { code, text: read("stdout")?, errors: read("stderr")? })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Lab {
    /// Runs a Hadoop `Tool` class inside the lab's JVM.
    pub fn tool(&self, class: &str, args: &[&str]) -> Result<Output> {
        self.main().call("Client.tool", json!({ "class": class, "args": args }))
    }

    /// `hdfs dfs`.
    pub fn dfs(&self, args: &[&str]) -> Result<Output> {
        self.tool("org.apache.hadoop.fs.FsShell", args)
    }

    /// `hdfs dfsadmin`.
    pub fn dfsadmin(&self, args: &[&str]) -> Result<Output> {
        self.tool("org.apache.hadoop.hdfs.tools.DFSAdmin", args)
    }

    /// A DataNode's balancing limit, as it gives it to `dfsadmin`.
    pub fn balance_limit(&self, node: &str) -> Result<u64> {
        let text = self.dfsadmin(&["-getBalancerBandwidth", &self.node_address(node)?.rpc()])?.success()?;
        let limit =
            text.split_once("bandwidth is ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        limit.with_context(|| format!("dfsadmin gave no limit: {text}"))
    }

    /// `hdfs fsck`.
    pub fn fsck(&self, args: &[&str]) -> Result<Output> {
        self.tool("org.apache.hadoop.hdfs.tools.DFSck", args)
    }

    /// Whether `fsck` calls every nameservice healthy.
    pub fn fsck_healthy(&self) -> Result<bool> {
        for nameservice in 0..self.spec.nameservices {
            let uri = self.uri_of(nameservice);
            let Output { text, .. } = self.fsck(&["-fs", &uri, "/"])?;
            if !text.contains("is HEALTHY") {
                ensure!(text.contains("is CORRUPT"), "fsck gave no verdict: {text}");
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Puts the first nameservice into safe mode, or takes it out.
    pub fn set_safe_mode(&self, on: bool) -> Result<()> {
        self.dfsadmin(&["-safemode", if on { "enter" } else { "leave" }])?.success().map(drop)
    }

    pub fn prepare_rolling_upgrade(&self) -> Result<()> {
        // With no standby to write the rollback image, the NameNode does it, and only in safe mode.
        if !self.spec.ha {
            self.set_safe_mode(true)?;
        }
        self.dfsadmin(&["-rollingUpgrade", "prepare"])?.success().map(drop)
    }

    pub fn finalize_rolling_upgrade(&self) -> Result<()> {
        self.dfsadmin(&["-rollingUpgrade", "finalize"])?.success().map(drop)
    }

    /// Starts any program, keeping what it prints for [`Background::wait`].
    pub fn spawn(&self, command: &mut Command) -> Result<Background> {
        let folder = self.scratch.fresh_folder("output-")?;
        command.stdout(File::create(folder.join("stdout"))?).stderr(File::create(folder.join("stderr"))?);
        Ok(Background { child: command.stdin(Stdio::piped()).spawn()?, folder })
    }

    /// Starts `hdfs balancer` in a JVM of its own, set to consider the lab's small blocks.
    pub fn spawn_balancer(&self, args: &[&str]) -> Result<Background> {
        self.spawn_balancer_in(self.java(), args)
    }

    /// The balancer of another version than the cluster's. That of 3.4.2 dies after its first round.
    pub fn spawn_balancer_of(&self, version: &str, args: &[&str]) -> Result<Background> {
        self.spawn_balancer_in(self.java_of(&Distribution::prepare(version, false)?), args)
    }

    fn spawn_balancer_in(&self, mut java: Command, args: &[&str]) -> Result<Background> {
        java.args(["lab.Launcher", "org.apache.hadoop.hdfs.server.balancer.Balancer"]);
        java.arg("-Ddfs.balancer.getBlocks.min-block-size=1");
        if let Ok(kerberos) = self.kerberos() {
            java.args(kerberos.keytab_settings().iter().map(|(key, value)| format!("-D{key}={value}")));
        }
        self.spawn(java.args(args))
    }

    pub fn run_balancer(&self, args: &[&str]) -> Result<Output> {
        self.spawn_balancer(args)?.wait()
    }

    /// Starts a `hdfs balancer` that holds the lock until it is dropped, and moves nothing. The cluster
    /// must be out of balance by over one point, or it would exit at once.
    pub fn hold_balancer_lock(&self) -> Result<Background> {
        // It gets no block from the listing, or on Hadoop 2 drops them all, and never tires of trying.
        let no_block = format!("-Ddfs.balancer.getBlocks.min-block-size={}", 1_u64 << 50);
        let balancer = self.spawn_balancer(&[&no_block, "-threshold", "1", "-idleiterations", "-1"])?;
        wait_for("Hadoop's balancer to take its lock", || {
            Ok(self.list("/system/balancer.id", false)?.iter().any(|file| !file.blocks.is_empty()))
        })?;
        Ok(balancer)
    }
}
