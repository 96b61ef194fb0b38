//! A client in a process of its own, since Kerberos and the user's name come from the environment.
//!
//! The test binary starts itself on the current test, whose first line hands over to [`run_job`].

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use evenkeel_core::NodeId;
use evenkeel_hadoop::LiveOptions;
use evenkeel_hadoop::config::Configuration;
use evenkeel_lab::{Background, Lab, wait_for};
use evenkeel_mover::{Cluster, Event};
use serde::{Deserialize, Serialize};

use crate::client::{Client, PATIENCE, order};

const JOB: &str = "EVENKEEL_TEST_JOB";

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Job {
    pub settings: Vec<(String, String)>,
    pub principal: Option<String>,
    pub keytab: Option<PathBuf>,
    pub environment: Vec<(String, String)>,
    pub task: Task,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub enum Task {
    #[default]
    Observe,
    /// Moves the only replica of a file to the node with this transfer port.
    Move { path: String, port: u16 },
    /// Holds the lock until it is lost, and then tries to move.
    HoldLock { path: String, port: u16 },
    /// Waits, and then needs a new connection.
    Outlast(Duration),
}

impl Job {
    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.settings.push((key.into(), value.into()));
        self
    }

    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.environment.push((name.into(), value.to_string()));
        self
    }

    pub fn task(self, task: Task) -> Self {
        Self { task, ..self }
    }

    pub fn spawn(&self, lab: &Lab) -> Result<Background> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([
            std::thread::current().name().context("the test has no name")?,
            "--exact",
            "--nocapture",
        ]);
        command.env(JOB, serde_json::to_string(self)?).env("HADOOP_CONF_DIR", lab.conf_dir());
        command.env("KRB5CCNAME", format!("FILE:{}/none", lab.temp_dir()?.display()));
        if let Ok(kerberos) = lab.kerberos() {
            command.env("KRB5_CONFIG", kerberos.krb5_conf());
        }
        lab.spawn(command.envs(self.environment.clone()))
    }

    #[track_caller]
    pub fn expect(&self, lab: &Lab, phrases: &[&str]) {
        expect(self.spawn(lab).expect("the test binary starts"), phrases);
    }
}

#[track_caller]
pub fn expect(child: Background, phrases: &[&str]) {
    let output = child.wait().expect("the child ends");
    let found = phrases.iter().all(|phrase| output.text.contains(phrase));
    assert!(
        found && !output.text.contains(".java:"),
        "expected {phrases:?} in {}{}",
        output.text,
        output.errors
    );
}

pub fn signal(child: &Background, name: &str) -> Result<()> {
    ensure!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status()?.success());
    Ok(())
}

/// `None` in the parent. In the child, does the job and prints what happened.
pub fn run_job() -> Option<Result<()>> {
    std::env::var(JOB).ok().map(|job| run(serde_json::from_str(&job)?))
}

fn run(job: Job) -> Result<()> {
    let mut configuration = Configuration::load_dir(std::env::var("HADOOP_CONF_DIR")?)?;
    job.settings.iter().for_each(|(key, value)| configuration.set(key, value));
    let mut client =
        match Client::log_in(configuration, LiveOptions { principal: job.principal, keytab: job.keytab }) {
            Ok(client) => client,
            Err(error) => {
                println!("{:?}: {error}", error.kind);
                return Ok(());
            }
        };
    println!("notes: {:?}", client.snapshot.notes);
    let move_of = |client: &mut Client, path: &str, port| {
        client.lock_all()?;
        let block = client.block_of(path)?;
        anyhow::Ok(order(&block, block.replicas[0].node, client.node_at(port)?))
    };
    match job.task {
        Task::Observe => println!("{:?}", client.health()?),
        Task::Move { path, port } => {
            let order = move_of(&mut client, &path, port)?;
            println!("{:?}", client.carry_out(order));
        }
        Task::HoldLock { path, port } => {
            let order = move_of(&mut client, &path, port)?;
            let event = client.cluster.next_event(client.cluster.now() + 2 * PATIENCE);
            ensure!(matches!(event, Some(Event::Halt(_))), "{event:?}");
            println!("{event:?} {:?}", client.carry_out(order));
        }
        Task::Outlast(time) => {
            std::thread::sleep(time);
            wait_for("a report or a halt", || {
                Ok(client.block_report(NodeId(0)).is_ok() || client.halt.is_some())
            })?;
            println!("halt: {:?}", client.halt);
        }
    }
    Ok(())
}
