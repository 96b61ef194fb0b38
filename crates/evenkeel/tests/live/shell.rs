//! An operator's shell, pointed at a lab.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use evenkeel_lab::{Lab, wait_for};
use serde_json::Value;

use crate::scratch::{Ran, Scratch, nodes};

/// Only a run that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(420);

pub struct Shell<'a> {
    lab: &'a Lab,
    pub folder: Scratch,
    environment: Vec<(&'static str, String)>,
}

impl<'a> Shell<'a> {
    /// That of the superuser, who on a secure lab has just run `kinit`.
    pub fn of(lab: &'a Lab) -> Result<Self> {
        Ok(Self { lab, folder: Scratch::new(), environment: lab.client_env()? })
    }

    pub fn env(mut self, name: &'static str, value: impl ToString) -> Self {
        self.environment.push((name, value.to_string()));
        self
    }

    pub fn start(&self, line: &str) -> Result<Running> {
        let output = self.lab.temp_dir()?;
        let mut command = self.folder.command(line);
        command.envs(self.environment.clone());
        command.stdout(File::create(output.join("out"))?).stderr(File::create(output.join("err"))?);
        Ok(Running { child: command.spawn()?, line: line.into(), output })
    }

    /// Returns once a DataNode has taken a move of the new run.
    pub fn start_moving(&self, line: &str) -> Result<Running> {
        let replaced = self.lab.total_replaced()?;
        let mut running = self.start(line)?;
        running.wait_until("a move", |_| Ok(self.lab.total_replaced()? > replaced))?;
        Ok(running)
    }

    pub fn run(&self, line: &str) -> Result<Ran> {
        self.start(line)?.wait()
    }

    #[track_caller]
    pub fn json(&self, line: &str, code: i32) -> Result<Value> {
        Ok(self.run(&format!("{line} --json"))?.exits(code).json())
    }

    /// As [`Self::run`], and asserts that no DataNode was given a move.
    #[track_caller]
    pub fn run_idle(&self, line: &str) -> Result<Ran> {
        let replaced = self.lab.total_replaced()?;
        let ran = self.run(line)?;
        assert_eq!(self.lab.total_replaced()?, replaced, "`{line}` moved blocks");
        Ok(ran)
    }

    /// Asserts exit code 1, one line with these phrases and no Java in it, and nothing moved.
    #[track_caller]
    pub fn refuses(&self, line: &str, phrases: &[&str]) -> Result<()> {
        let ran = self.run_idle(line)?;
        ran.refuses(1, phrases);
        assert!(!ran.err.contains(".java:") && !ran.err.contains("org.apache"), "{}", ran.err);
        Ok(())
    }
}

/// Dropping it sends SIGKILL, and puts what it printed into the test's output.
pub struct Running {
    child: Child,
    line: String,
    output: PathBuf,
}

impl Running {
    fn read(&self, stream: &str) -> Result<String> {
        Ok(fs::read_to_string(self.output.join(stream))?)
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.child.try_wait()?.is_some())
    }

    /// Fails if the run ends first. `done` is given standard error so far.
    pub fn wait_until(&mut self, what: &str, mut done: impl FnMut(&str) -> Result<bool>) -> Result<()> {
        wait_for(what, || {
            let has_ended = self.has_ended()?;
            let is_done = done(&self.read("err")?)?;
            ensure!(is_done || !has_ended, "`{}` ended before {what}", self.line);
            Ok(is_done)
        })
    }

    pub fn wait_until_it_says(&mut self, phrase: &str) -> Result<()> {
        self.wait_until(&format!("the words {phrase:?}"), |log| Ok(log.contains(phrase)))
    }

    pub fn interrupt(&self) -> Result<()> {
        ensure!(
            Command::new("sh").args(["-c", &format!("kill -INT {}", self.child.id())]).status()?.success()
        );
        Ok(())
    }

    pub fn wait(mut self) -> Result<Ran> {
        let start = Instant::now();
        while !self.has_ended()? {
            ensure!(start.elapsed() < PATIENCE, "`{}` does not end", self.line);
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(Ran { code: self.child.wait()?.code(), out: self.read("out")?, err: self.read("err")? })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let [err, out] = ["err", "out"].map(|stream| self.read(stream).unwrap_or_default());
        let out = serde_json::from_str::<Value>(&out).map_or(out, |document| document.to_string());
        println!("$ evenkeel {}\n{err}{out}", self.line);
    }
}

#[track_caller]
pub fn node<'a>(document: &'a Value, host: &str) -> &'a Value {
    nodes(document).iter().find(|node| node["host"] == host).unwrap_or_else(|| panic!("no node {host}"))
}

/// The reason of this cause that the document gives for a node.
#[track_caller]
pub fn reason<'a>(document: &'a Value, host: &str, cause: &str) -> &'a Value {
    let reasons = &node(document, host)["reasons"];
    let found = reasons.as_array().into_iter().flatten().find(|reason| reason["cause"] == cause);
    found.unwrap_or_else(|| panic!("{host} has no {cause} among {reasons}"))
}

/// However the text is wrapped.
#[track_caller]
pub fn assert_mentions(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "expected {phrases:?} in {text}");
}
