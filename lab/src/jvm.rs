//! A JVM that hosts daemons, driven by one line of JSON each way.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::distribution::run;

/// Above the longest call, which is filling the largest benchmark shape.
const CALL_TIMEOUT: Duration = Duration::from_secs(900);

/// A test that panicked while holding a lock must still be able to clean up.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Jvm {
    child: Mutex<Child>,
    line: Mutex<(ChildStdin, Receiver<String>)>,
    log: PathBuf,
}

impl Jvm {
    pub fn spawn(mut java: Command, log: &Path) -> Result<Self> {
        let mut child = java
            .arg("lab.Host")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::options().create(true).append(true).open(log)?)
            .spawn()
            .context("cannot start java")?;
        let (requests, replies) = child.stdin.take().zip(child.stdout.take()).context("java has no pipes")?;
        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            BufReader::new(replies).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child: Mutex::new(child), line: Mutex::new((requests, receiver)), log: log.into() })
    }

    /// Calls a static method of the lab's Java code, named as `Class.method`.
    pub fn call<T: DeserializeOwned>(&self, method: &str, args: Value) -> Result<T> {
        let mut line = lock(&self.line);
        let request = format!("{}\n", json!({ "call": method, "args": args }));
        let reply =
            line.0.write_all(request.as_bytes()).ok().and_then(|()| line.1.recv_timeout(CALL_TIMEOUT).ok());
        let Some(reply) = reply else {
            // A late reply would be taken for the answer to the next call.
            self.kill();
            bail!("the JVM gave no answer to {method}; its log ends: {}", self.log_tail());
        };
        let mut reply: Value =
            serde_json::from_str(&reply).with_context(|| format!("the JVM said: {reply}"))?;
        match reply["error"].as_str() {
            Some(error) => Err(anyhow!("{method}: {error}")),
            None => Ok(serde_json::from_value(reply["value"].take())?),
        }
    }

    pub fn run(&self, method: &str, args: Value) -> Result<()> {
        self.call(method, args)
    }

    pub fn signal(&self, signal: &str) -> Result<()> {
        let pid = lock(&self.child).id();
        run(Command::new("sh").arg("-c").arg(format!("kill -{signal} {pid}"))).map(drop)
    }

    pub fn kill(&self) {
        let mut child = lock(&self.child);
        let _ = child.kill();
        let _ = child.wait();
    }

    fn log_tail(&self) -> String {
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().filter(|line| !line.starts_with('\t')).collect();
        lines[lines.len().saturating_sub(3)..].join(" | ")
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        self.kill();
    }
}
