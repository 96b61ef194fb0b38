//! YARN's daemons: starting them, failing over, and changing queues.

mod history;
mod jobs;
mod sites;
mod spec;

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use serde_json::json;

pub use self::history::{Attempt, JobReport, Phase};
pub use self::jobs::{Job, JobState};
pub(crate) use self::sites::Sites;
pub use self::spec::{Scheduler, YARN_VERSION, Yarn};
use crate::distribution::{Distribution, Role};
use crate::jvm::Jvm;
use crate::settings::Settings;
use crate::{Address, Lab, Output, wait_for};

pub(crate) struct RunningYarn {
    sites: Sites,
    distribution: Distribution,
    /// One for each ResourceManager. The first also holds the client.
    managers: Vec<Arc<Jvm>>,
    active: AtomicUsize,
    _others: Vec<Arc<Jvm>>,
}

impl RunningYarn {
    pub fn start(lab: &Lab, yarn: &Yarn, sites: Sites) -> Result<Self> {
        let scratch = &lab.scratch;
        let distribution = Distribution::prepare_yarn(&yarn.version, lab.spec.security.is_some())?;
        fs::create_dir_all(scratch.path("yarn"))?;
        sites.write_host_files(&lab.spec, scratch)?;
        if let Some(allocations) = &yarn.allocations {
            fs::write(lab.conf_dir().join("fair-scheduler.xml"), allocations)?;
        }
        let mut common = sites::common(scratch);
        if let Some(security) = &lab.spec.security {
            common.add(&security.daemon_settings(lab.kerberos()?));
        }
        let start = |jvm: &Jvm, daemon: &str, own: Settings| {
            let settings = own.without(&yarn.settings).with(&common);
            jvm.run(&format!("Yarn.start{daemon}"), json!({ "settings": settings }))
        };
        let mut class_lists = Vec::new();
        // A JVM has room for one kind of YARN daemon, as the last to start takes over every web port.
        let mut spawn = |name: &str| -> Result<Arc<Jvm>> {
            let (mut java, list) = (lab.java_of(&distribution), scratch.path(format!("yarn/{name}.list")));
            java.args(lab.yarn_host_flags()).args(distribution.listing_flag(Role::Daemon, &list));
            class_lists.push(list);
            let jvm = Jvm::spawn(lab.on_host(name, java), &scratch.path(format!("logs/yarn-{name}.log")))?;
            lab.log_in(&jvm, &common)?;
            Ok(Arc::new(jvm))
        };

        let mut managers = Vec::new();
        for index in 0..sites.managers.len() {
            managers.push(spawn(&sites::manager_id(index))?);
            start(&managers[index], "ResourceManager", sites::manager(yarn, index, scratch))?;
        }
        if yarn.ha {
            managers[0].run("Yarn.activate", json!({}))?;
        }
        let mut others: Vec<Arc<Jvm>> = Vec::new();
        for worker in &sites.workers {
            if others.is_empty() || lab.spec.network.is_some() {
                others.push(spawn(&worker.spec.name)?);
            }
            let (jvm, mut pool_port) = (&others[others.len() - 1], None);
            if let Some(start) = yarn.task_start {
                pool_port = Some(scratch.port()?);
                jvm.run(
                    "TaskPool.start",
                    json!({ "port": pool_port, "start_ms": start.as_millis() as u64 }),
                )?;
            }
            start(jvm, "NodeManager", worker.settings(scratch, pool_port)?)?;
        }
        if yarn.history_server {
            others.push(spawn("history-server")?);
            start(&others[others.len() - 1], "HistoryServer", Settings::default())?;
        }
        if !sites.workers.is_empty() {
            distribution.archive_classes(Role::Daemon, &class_lists);
        }
        let running = Self { sites, distribution, managers, active: AtomicUsize::new(0), _others: others };
        running.await_nodes()?;
        Ok(running)
    }

    fn client(&self) -> &Jvm {
        &self.managers[0]
    }

    fn active(&self) -> &Jvm {
        &self.managers[self.active.load(Ordering::SeqCst)]
    }

    fn await_nodes(&self) -> Result<()> {
        wait_for("the NodeManagers to register", || {
            let hosts: Vec<String> = self.active().call("Yarn.hosts", json!({}))?;
            Ok(self.sites.workers.iter().all(|worker| hosts.contains(&worker.spec.name)))
        })
    }

    pub fn shuffle_ports(&self) -> impl Iterator<Item = u16> {
        self.sites.workers.iter().map(|worker| worker.shuffle_port)
    }
}

impl Lab {
    fn running_yarn(&self) -> Result<&RunningYarn> {
        self.yarn.as_ref().context("this lab has no YARN; start it with Spec::yarn")
    }

    fn yarn_host_flags(&self) -> [String; 2] {
        [("jdk.net.hosts.file", "yarn/etc-hosts"), ("lab.racks", "yarn/racks")]
            .map(|(property, file)| format!("-D{property}={}", self.scratch.path(file).display()))
    }

    /// ResourceManagers are counted from 0; there are two with [`Yarn::ha`].
    pub fn resource_manager(&self, index: usize) -> Result<Address> {
        let address = self.running_yarn()?.sites.managers.get(index).cloned();
        address.with_context(|| format!("the lab has no ResourceManager {index}"))
    }

    pub fn history_server(&self) -> Result<Address> {
        let address = self.running_yarn()?.sites.history_server.clone();
        address.context("this lab has no JobHistory server; start it with Yarn::history_server")
    }

    /// Makes the other ResourceManager active, and waits until the NodeManagers have found it.
    pub fn fail_over_yarn(&self) -> Result<()> {
        let yarn = self.running_yarn()?;
        ensure!(yarn.managers.len() == 2, "this lab has one ResourceManager; start it with Yarn::ha");
        yarn.active().run("Yarn.standBy", json!({}))?;
        yarn.active.fetch_xor(1, Ordering::SeqCst);
        yarn.active().run("Yarn.activate", json!({}))?;
        yarn.await_nodes()
    }

    /// `yarn rmadmin`.
    pub fn rmadmin(&self, args: &[&str]) -> Result<Output> {
        let class = "org.apache.hadoop.yarn.client.cli.RMAdminCLI";
        self.running_yarn()?.client().call("Client.tool", json!({ "class": class, "args": args }))
    }

    /// Writes `capacity-scheduler.xml` as it first was with these settings on top, and refreshes the queues.
    pub fn set_queues(&self, changes: &[(impl AsRef<str>, impl ToString)]) -> Result<()> {
        let mut settings = self.running_yarn()?.sites.cluster.clone();
        changes.iter().for_each(|(key, value)| settings.set(key.as_ref(), value.to_string()));
        settings.write_site(self.conf_dir(), "capacity-scheduler.xml")?;
        self.rmadmin(&["-refreshQueues"])?.success().map(drop)
    }
}
