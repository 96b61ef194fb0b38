//! NameNodes: their addresses, HA, federation, and a Router in front.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::jvm::{Jvm, lock};
use crate::maven::ROUTER_VERSION;
use crate::scratch::Scratch;
use crate::settings::{Settings, settings};
use crate::{Address, Lab, Spec, disks, wait_for};

#[derive(Clone)]
pub struct NameNode {
    nameservice: usize,
    /// 0, or 1 for the second of an HA pair.
    member: usize,
    address: Address,
    active: bool,
    jvm: Option<Arc<Jvm>>,
}

#[derive(Deserialize)]
pub struct State {
    pub live_ports: Vec<u16>,
    safe_mode: bool,
    stale_storages: u64,
}

fn nameservice_id(nameservice: usize) -> String {
    format!("ns{}", nameservice + 1)
}

fn has_named_services(spec: &Spec) -> bool {
    spec.ha || spec.nameservices > 1
}

impl NameNode {
    pub fn lay_out(spec: &Spec, scratch: &Scratch) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for nameservice in 0..spec.nameservices {
            for member in 0..=usize::from(spec.ha) {
                let address = Address::choose(spec, scratch, None)?;
                all.push(Self { nameservice, member, address, active: !spec.ha, jvm: None });
            }
        }
        Ok(all)
    }

    pub fn uri(spec: &Spec, all: &[Self], nameservice: usize) -> String {
        match all.get(nameservice) {
            Some(only) if !spec.ha => format!("hdfs://{}", only.address.rpc()),
            _ => format!("hdfs://{}", nameservice_id(nameservice)),
        }
    }

    /// The settings by which clients and DataNodes find the NameNodes.
    pub fn addresses(spec: &Spec, all: &[Self]) -> Settings {
        Self::addresses_named(spec, all, has_named_services(spec))
    }

    fn addresses_named(spec: &Spec, all: &[Self], named: bool) -> Settings {
        if all.is_empty() {
            return Settings::default();
        }
        let mut found = settings! { "fs.defaultFS" => Self::uri(spec, all, 0) };
        if named {
            found.set(
                "dfs.nameservices",
                (0..spec.nameservices).map(nameservice_id).collect::<Vec<_>>().join(","),
            );
        }
        for node in all {
            let suffix = if named { format!(".{}", node.name(spec)) } else { String::new() };
            found.set(&format!("dfs.namenode.rpc-address{suffix}"), node.address.rpc());
            found.set(&format!("dfs.namenode.{}-address{suffix}", node.address.scheme), node.address.web());
            if spec.ha {
                let id = nameservice_id(node.nameservice);
                found.set(&format!("dfs.ha.namenodes.{id}"), "nn1,nn2");
                found.set(
                    &format!("dfs.client.failover.proxy.provider.{id}"),
                    "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
                );
            }
        }
        found
    }

    fn name(&self, spec: &Spec) -> String {
        let id = nameservice_id(self.nameservice);
        if spec.ha { format!("{id}.nn{}", self.member + 1) } else { id }
    }

    fn folder(&self, scratch: &Scratch) -> PathBuf {
        scratch.path(format!("state/names-{}-{}", self.nameservice, self.member))
    }
}

impl Lab {
    fn all_namenodes(&self) -> Vec<NameNode> {
        lock(&self.namenodes).clone()
    }

    fn namenode(&self, index: usize) -> Result<NameNode> {
        lock(&self.namenodes).get(index).cloned().with_context(|| format!("the lab has no NameNode {index}"))
    }

    fn namenode_settings(&self, node: &NameNode) -> Settings {
        let mut own = settings! { "dfs.namenode.name.dir" => format!("file://{}", node.folder(&self.scratch).display()) };
        if has_named_services(&self.spec) {
            own.set("dfs.nameservice.id", nameservice_id(node.nameservice));
        }
        if self.spec.ha {
            let edits = self.scratch.path(format!("state/edits-{}", node.nameservice));
            own.set("dfs.ha.namenode.id", format!("nn{}", node.member + 1));
            own.set("dfs.namenode.shared.edits.dir", format!("file://{}", edits.display()));
        }
        // Otherwise a restarted NameNode re-replicates the blocks of the nodes that report last.
        own.set("dfs.namenode.safemode.min.datanodes", self.expected_datanodes());
        own.with(&self.daemon_settings)
    }

    pub(crate) fn ask_namenode<T: DeserializeOwned>(&self, index: usize, method: &str) -> Result<T> {
        let node = self.namenode(index)?;
        let jvm = node
            .jvm
            .as_ref()
            .with_context(|| format!("NameNode {index} is not running; restart it first"))?;
        let args = json!({
            "name": node.name(&self.spec),
            "settings": self.namenode_settings(&node),
            "key_rotation_ms": self.spec.key_rotation.map(|interval| interval.as_millis() as u64),
        });
        jvm.call(&format!("NameNodes.{method}"), args)
    }

    pub(crate) fn running_namenodes(&self) -> Vec<usize> {
        lock(&self.namenodes)
            .iter()
            .enumerate()
            .filter(|(_, node)| node.jvm.is_some())
            .map(|(i, _)| i)
            .collect()
    }

    pub(crate) fn namenode_states(&self) -> Result<Vec<State>> {
        self.running_namenodes().into_iter().map(|index| self.ask_namenode(index, "state")).collect()
    }

    pub(crate) fn format(&self) -> Result<()> {
        let cluster = format!("CID-{:032x}", rand::random::<u128>());
        let all = self.all_namenodes();
        for (index, node) in all.iter().enumerate() {
            if node.member == 0 {
                let args = json!({ "cluster": cluster, "settings": self.namenode_settings(node) });
                self.main().run("NameNodes.format", args)?;
            } else {
                disks::copy_tree(&all[index - 1].folder(&self.scratch), &node.folder(&self.scratch))?;
            }
        }
        Ok(())
    }

    pub(crate) fn start_namenodes(&self) -> Result<()> {
        (0..self.all_namenodes().len()).try_for_each(|index| self.launch_namenode(index))
    }

    fn launch_namenode(&self, index: usize) -> Result<()> {
        let node = self.namenode(index)?;
        ensure!(node.jvm.is_none(), "NameNode {index} is still running; stop it first");
        let jvm = self.jvm_for(&node.name(&self.spec), self.spec.namenode_jvms)?;
        lock(&self.namenodes)[index] = NameNode { jvm: Some(jvm), active: !self.spec.ha, ..node };
        self.ask_namenode(index, "start")
    }

    pub(crate) fn activate_namenodes(&self) -> Result<()> {
        self.await_safe_mode_end()?;
        if self.spec.ha {
            (0..self.spec.nameservices).try_for_each(|nameservice| self.set_active(2 * nameservice, true))?;
        }
        self.await_fresh_storage()
    }

    fn await_safe_mode_end(&self) -> Result<()> {
        wait_for("safe mode to end", || Ok(self.namenode_states()?.iter().all(|state| !state.safe_mode)))
    }

    /// After a failover the NameNode lists no blocks and deletes none until each node has reported again.
    pub fn await_fresh_storage(&self) -> Result<()> {
        let mut polls = 0;
        wait_for("block reports", || {
            let fresh = self.namenode_states()?.iter().all(|state| state.stale_storages == 0);
            // A report counts only after a heartbeat, so one request may not be enough.
            if !fresh && polls % 5 == 0 {
                self.report_blocks()?;
            }
            polls += 1;
            Ok(fresh)
        })
    }

    fn set_active(&self, index: usize, active: bool) -> Result<()> {
        self.ask_namenode::<()>(index, if active { "activate" } else { "standBy" })?;
        lock(&self.namenodes)[index].active = active;
        Ok(())
    }

    /// NameNodes are counted from 0, nameservice by nameservice, two to each with HA.
    pub fn namenode_address(&self, index: usize) -> Result<Address> {
        Ok(self.namenode(index)?.address)
    }

    /// The NameNode of the first nameservice that was last made active, even if it has since stopped.
    pub fn active_namenode(&self) -> usize {
        usize::from(self.spec.ha && lock(&self.namenodes)[1].active)
    }

    /// Makes the first nameservice's other NameNode active. As in life, storage then counts as stale
    /// until the next block reports.
    pub fn failover(&self) -> Result<()> {
        ensure!(self.spec.ha, "this lab has no standby; start it with Spec::ha");
        let old = self.active_namenode();
        if self.namenode(old)?.jvm.is_some() {
            self.set_active(old, false)?;
        }
        lock(&self.namenodes)[old].active = false;
        self.set_active(1 - old, true)
    }

    /// Shuts a NameNode down. Nothing takes over until [`Lab::failover`].
    pub fn stop_namenode(&self, index: usize) -> Result<()> {
        self.ask_namenode::<()>(index, "stop")?;
        lock(&self.namenodes)[index].jvm = None;
        Ok(())
    }

    /// Sends a NameNode SIGKILL. Nothing takes over until [`Lab::failover`].
    pub fn kill_namenode(&self, index: usize) -> Result<()> {
        ensure!(self.spec.namenode_jvms, "the NameNodes share a JVM; start the lab with Spec::namenode_jvms");
        self.namenode(index)?.jvm.inspect(|jvm| jvm.kill());
        lock(&self.namenodes)[index].jvm = None;
        Ok(())
    }

    /// Starts a stopped NameNode again, as a standby under HA, and waits until it leaves safe mode.
    pub fn restart_namenode(&self, index: usize) -> Result<()> {
        self.launch_namenode(index)?;
        self.await_safe_mode_end()
    }

    /// From now on the active NameNode writes its audit log, in Hadoop's own format, to the file returned.
    pub fn start_audit_log(&self) -> Result<PathBuf> {
        let file = self.temp_dir()?.join("hdfs-audit.log");
        let jvm = self.namenode(self.active_namenode())?.jvm.context("the active NameNode is not running")?;
        jvm.run("NameNodes.startAuditLog", json!({ "file": file }))?;
        Ok(file)
    }

    /// Starts a Router in front of the first nameservice of an unsecured lab, and returns its address.
    pub fn start_router(&self) -> Result<String> {
        let address = format!("127.0.0.1:{}", self.scratch.port()?);
        let all = self.all_namenodes();
        let monitored: Vec<_> = all.iter().map(|node| node.name(&self.spec)).collect();
        let router = NameNode::addresses_named(&self.spec, &all, true).with(&settings! {
            "dfs.federation.router.rpc-address" => address,
            "dfs.federation.router.rpc-bind-host" => "127.0.0.1",
            "dfs.federation.router.admin.enable" => false,
            "dfs.federation.router.http.enable" => false,
            "dfs.federation.router.safemode.enable" => false,
            "dfs.federation.router.metrics.enable" => true,
            "dfs.federation.router.default.nameserviceId" => nameservice_id(0),
            "dfs.federation.router.monitor.namenode" => monitored.join(","),
            "dfs.federation.router.monitor.localnamenode.enable" => false,
            "dfs.federation.router.heartbeat.interval" => 500,
            "dfs.federation.router.cache.ttl" => 500,
            "dfs.federation.router.store.driver.class" =>
                "org.apache.hadoop.hdfs.server.federation.store.driver.impl.StateStoreFileImpl",
            "dfs.federation.router.store.driver.file.directory" => self.scratch.fresh_folder("router-")?.display(),
        });
        let jvm = self.jvm_of_version(ROUTER_VERSION, "router")?;
        jvm.run("NameNodes.startRouter", json!({ "settings": router }))?;
        lock(&self.routers).push(jvm);
        let uri = format!("hdfs://{address}");
        wait_for("the Router to find its NameNode", || {
            Ok(self.dfs(&["-test", "-d", &format!("{uri}/")])?.code == 0)
        })?;
        Ok(uri)
    }
}
