//! YARN's addresses, folders and settings.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Result;

use super::spec::{NodeManager, Yarn};
use crate::scratch::Scratch;
use crate::settings::{Settings, settings};
use crate::{Address, Spec};

pub struct Worker {
    pub spec: NodeManager,
    ip: String,
    pub shuffle_port: u16,
}

pub struct Sites {
    pub managers: Vec<Address>,
    pub history_server: Option<Address>,
    pub workers: Vec<Worker>,
    /// What clients see in the configuration folder.
    pub cluster: Settings,
}

pub fn manager_id(index: usize) -> String {
    format!("rm{}", index + 1)
}

fn web_key(address: &Address) -> &'static str {
    if address.scheme == "https" { "webapp.https.address" } else { "webapp.address" }
}

fn url(scratch: &Scratch, folder: &str) -> String {
    format!("file://{}", scratch.path("yarn").join(folder).display())
}

/// Where masters, and then the JobHistory server, keep jobs' history.
pub fn history_folder(scratch: &Scratch) -> PathBuf {
    scratch.path("yarn/history")
}

impl Sites {
    pub fn lay_out(spec: &Spec, yarn: &Yarn, scratch: &Scratch) -> Result<Self> {
        let choose = || Address::choose(spec, scratch, None);
        let managers = (0..=usize::from(yarn.ha)).map(|_| choose()).collect::<Result<Vec<_>>>()?;
        let history_server = yarn.history_server.then(choose).transpose()?;
        let mut cluster = settings! { "mapreduce.framework.name" => "yarn" };
        for (index, address) in managers.iter().enumerate() {
            let suffix = if yarn.ha { format!(".{}", manager_id(index)) } else { String::new() };
            let mut set = |key, value| cluster.set(&format!("yarn.resourcemanager.{key}{suffix}"), value);
            set("hostname", address.host.clone());
            set("address", address.rpc());
            set(web_key(address), address.web());
            for key in ["scheduler.address", "resource-tracker.address", "admin.address"] {
                set(key, format!("{}:{}", address.host, scratch.port()?));
            }
        }
        if yarn.ha {
            cluster.add(&settings! {
                "yarn.resourcemanager.ha.enabled" => true,
                "yarn.resourcemanager.ha.rm-ids" => "rm1,rm2",
                "yarn.resourcemanager.cluster-id" => "lab",
                "yarn.resourcemanager.ha.automatic-failover.enabled" => false,
            });
        }
        // Even with no server there, so that no client tries the default port.
        let history = history_server.clone().map_or_else(choose, Ok)?;
        cluster.add(&settings! {
            "mapreduce.jobhistory.address" => history.rpc(),
            format!("mapreduce.jobhistory.{}", web_key(&history)) => history.web(),
            "mapreduce.jobhistory.admin.address" => format!("{}:{}", history.host, scratch.port()?),
            "mapreduce.jobhistory.intermediate-done-dir" => url(scratch, "history/intermediate"),
            "mapreduce.jobhistory.done-dir" => url(scratch, "history/done"),
            "yarn.app.mapreduce.am.staging-dir" => url(scratch, "staging"),
            "yarn.resourcemanager.connect.retry-interval.ms" => 500,
        });
        if let Some(security) = &spec.security {
            cluster.add(&security.yarn_settings());
        }
        let mut workers = Vec::new();
        for (number, node) in yarn.nodes.iter().enumerate() {
            // A NodeManager takes its name from its address, so no two may share one.
            let ip = match &spec.network {
                Some(network) => network.address_of(Some(&node.name)).into(),
                None => format!("127.0.1.{}", number + 2),
            };
            workers.push(Worker { spec: node.clone(), ip, shuffle_port: scratch.port()? });
        }
        Ok(Self { managers, history_server, workers, cluster: cluster.with(&yarn.settings) })
    }

    /// YARN's JVMs have a hosts file and a racks file of their own, as they know a host by its own address.
    pub fn write_host_files(&self, spec: &Spec, scratch: &Scratch) -> Result<()> {
        let mut names = String::new();
        let mut racks = "*=/r1\n".to_owned();
        for Worker { spec: NodeManager { name, .. }, ip, .. } in &self.workers {
            names += &format!("{ip} {name}\n");
            if let Some(node) = spec.nodes.iter().find(|node| node.name == *name) {
                racks += &format!("{name}={0}\n{ip}={0}\n", node.rack);
            }
        }
        fs::write(scratch.path("yarn/etc-hosts"), names + &fs::read_to_string(scratch.path("etc-hosts"))?)?;
        Ok(fs::write(scratch.path("yarn/racks"), racks)?)
    }
}

/// For every daemon and job.
pub fn common(scratch: &Scratch) -> Settings {
    settings! {
        // Jobs' own files would not shrink with the blocks, so they stay off the lab's slow disks.
        "fs.defaultFS" => "file:///",
        "hadoop.tmp.dir" => scratch.path("tmp").display(),
        "net.topology.node.switch.mapping.impl" => "lab.Racks",
    }
}

pub fn manager(yarn: &Yarn, index: usize, scratch: &Scratch) -> Settings {
    let mut own = settings! {
        "yarn.node-labels.fs-store.root-dir" => url(scratch, "labels"),
        "yarn.node-attribute.fs-store.root-dir" => url(scratch, "attributes"),
        "yarn.scheduler.configuration.fs.path" => url(scratch, "scheduler-conf"),
        "yarn.resourcemanager.client.thread-count" => 4,
        "yarn.resourcemanager.scheduler.client.thread-count" => 4,
        "yarn.resourcemanager.resource-tracker.client.thread-count" => 4,
    };
    if yarn.ha {
        own.add(&settings! {
            "yarn.resourcemanager.ha.id" => manager_id(index),
            "yarn.resourcemanager.recovery.enabled" => true,
            "yarn.resourcemanager.store.class" =>
                "org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore",
            "yarn.resourcemanager.fs.state-store.uri" => url(scratch, "state"),
            "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms" => 1000,
        });
    }
    own
}

fn pool_java_home(scratch: &Scratch) -> Result<PathBuf> {
    let home = scratch.fresh_folder("java-")?;
    fs::create_dir(home.join("bin"))?;
    fs::write(home.join("bin/java"), include_str!("../../java/container-java.sh"))?;
    fs::set_permissions(home.join("bin/java"), fs::Permissions::from_mode(0o700))?;
    Ok(home)
}

impl Worker {
    /// `pool_port` is that of the host's pool of task JVMs, if it has one.
    pub fn settings(&self, scratch: &Scratch, pool_port: Option<u16>) -> Result<Settings> {
        let java = match pool_port {
            None => "JAVA_HOME=${java.home}".into(),
            Some(port) => format!(
                "JAVA_HOME={},LAB_JAVA_HOME=${{java.home}},LAB_POOL_PORT={port}",
                pool_java_home(scratch)?.display()
            ),
        };
        let NodeManager { name, memory_mb, vcores } = &self.spec;
        let folder = scratch.path("yarn/nodes").join(name);
        let mut own = settings! {
            "yarn.nodemanager.hostname" => name,
            "yarn.nodemanager.resource.memory-mb" => memory_mb,
            "yarn.nodemanager.resource.cpu-vcores" => vcores,
            "yarn.nodemanager.local-dirs" => folder.join("local").display(),
            "yarn.nodemanager.log-dirs" => folder.join("logs").display(),
            "yarn.nodemanager.remote-app-log-dir" => url(scratch, "app-logs"),
            "yarn.nodemanager.admin-env" => format!("MALLOC_ARENA_MAX=2,PATH=${{env.PATH}},{java}"),
            "yarn.nodemanager.aux-services" => "mapreduce_shuffle",
            "yarn.nodemanager.aux-services.mapreduce_shuffle.class" => "org.apache.hadoop.mapred.ShuffleHandler",
            "mapreduce.shuffle.port" => self.shuffle_port,
            // These watch the one real machine, and only cost CPU.
            "yarn.nodemanager.disk-health-checker.enable" => false,
            "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage" => 100,
            "yarn.nodemanager.container-monitor.enabled" => false,
            "yarn.nodemanager.pmem-check-enabled" => false,
            "yarn.nodemanager.vmem-check-enabled" => false,
            "yarn.nodemanager.resource-monitor.interval-ms" => 3_600_000,
            "yarn.nodemanager.log-container-debug-info.enabled" => false,
            "yarn.nodemanager.container-manager.thread-count" => 4,
        };
        for key in ["address", "localizer.address", "webapp.address", "webapp.https.address"] {
            own.set(&format!("yarn.nodemanager.{key}"), format!("{name}:{}", scratch.port()?));
        }
        Ok(own)
    }
}
