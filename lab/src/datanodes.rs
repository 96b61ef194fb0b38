//! DataNodes: starting them, and making them fail.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::jvm::{Jvm, lock};
use crate::scratch::Scratch;
use crate::settings::{Settings, settings};
use crate::{AdminState, Lab, Node, Spec, wait_for};

/// Where a daemon listens. It keeps its ports over a restart.
#[derive(Clone, Debug)]
pub struct Address {
    /// `127.0.0.1`, or `localhost` on a secure lab, or an address in the lab's network.
    pub host: String,
    pub rpc_port: u16,
    pub web_port: u16,
    /// 0 on a NameNode.
    pub transfer_port: u16,
    /// `http` or `https`.
    pub scheme: &'static str,
}

impl Address {
    pub(crate) fn choose(spec: &Spec, scratch: &Scratch, node: Option<&str>) -> Result<Self> {
        let https = spec.security.as_ref().is_some_and(|security| security.https);
        Ok(Self {
            host: match &spec.network {
                Some(network) => network.address_of(node).into(),
                None => if spec.security.is_some() { "localhost" } else { "127.0.0.1" }.into(),
            },
            rpc_port: scratch.port()?,
            web_port: scratch.port()?,
            transfer_port: if node.is_some() { scratch.port()? } else { 0 },
            scheme: if https { "https" } else { "http" },
        })
    }

    pub(crate) fn ip(&self) -> &str {
        if self.host == "localhost" { "127.0.0.1" } else { &self.host }
    }

    pub fn rpc(&self) -> String {
        format!("{}:{}", self.host, self.rpc_port)
    }

    pub fn web(&self) -> String {
        format!("{}:{}", self.host, self.web_port)
    }

    pub fn transfer(&self) -> String {
        format!("{}:{}", self.host, self.transfer_port)
    }
}

#[derive(Clone)]
pub struct DataNode {
    pub spec: Node,
    pub address: Address,
    pub admin_state: AdminState,
    jvm: Option<Arc<Jvm>>,
    frozen: bool,
}

impl DataNode {
    fn answers(&self) -> bool {
        self.jvm.is_some() && !self.frozen
    }
}

impl Lab {
    /// Every node, running or not, in the order given.
    pub fn node_names(&self) -> Vec<String> {
        lock(&self.datanodes).iter().map(|node| node.spec.name.clone()).collect()
    }

    pub fn node_address(&self, name: &str) -> Result<Address> {
        Ok(self.datanode(name)?.address)
    }

    pub(crate) fn all_datanodes(&self) -> Vec<DataNode> {
        lock(&self.datanodes).clone()
    }

    /// The nodes that are neither stopped nor frozen.
    pub(crate) fn answering_nodes(&self) -> Vec<String> {
        lock(&self.datanodes)
            .iter()
            .filter(|node| node.answers())
            .map(|node| node.spec.name.clone())
            .collect()
    }

    /// How many nodes a NameNode that starts now will hear from: all, while the whole lab is starting.
    pub(crate) fn expected_datanodes(&self) -> usize {
        match self.answering_nodes().len() {
            0 => lock(&self.datanodes).len(),
            answering => answering,
        }
    }

    pub(crate) fn datanode(&self, name: &str) -> Result<DataNode> {
        self.change_datanode(name, |node| node.clone())
    }

    pub(crate) fn change_datanode<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut DataNode) -> T,
    ) -> Result<T> {
        let mut nodes = lock(&self.datanodes);
        let node = nodes.iter_mut().find(|node| node.spec.name == name);
        node.map(change).with_context(|| format!("the lab has no node called {name}"))
    }

    pub(crate) fn name_at(&self, transfer_port: u16) -> Result<String> {
        let nodes = lock(&self.datanodes);
        let node = nodes.iter().find(|node| node.address.transfer_port == transfer_port);
        Ok(node.with_context(|| format!("no node of the lab has port {transfer_port}"))?.spec.name.clone())
    }

    pub(crate) fn volume_folder(&self, name: &str, volume: usize) -> PathBuf {
        self.scratch.path(format!("state/data-{name}/volume{volume}"))
    }

    fn datanode_settings(&self, node: &DataNode) -> Settings {
        let DataNode { spec, address, .. } = node;
        let mut own = settings! {
            "dfs.datanode.hostname" => if self.spec.security.is_some() { "localhost" } else { &spec.name },
            "dfs.datanode.address" => address.transfer(),
            "dfs.datanode.ipc.address" => address.rpc(),
            "dfs.datanode.http.address" => address.web(),
            "dfs.datanode.https.address" => address.web(),
            "dfs.datanode.failed.volumes.tolerated" => spec.volumes.len() - 1,
        };
        let mut folders = Vec::new();
        for (i, volume) in spec.volumes.iter().enumerate() {
            let folder = self.volume_folder(&spec.name, i);
            folders.push(format!("[{}]file://{}", volume.storage.hadoop_name(), folder.display()));
            own.set(&format!("lab.volume.{i}.capacity"), volume.capacity);
            own.set(&format!("lab.volume.{i}.other-data"), volume.other_data);
        }
        own.set("dfs.datanode.data.dir", folders.join(","));
        own.add(&self.daemon_settings);
        if let Some(limit) = spec.limit {
            own.set("dfs.datanode.balance.bandwidthPerSec", limit);
        }
        own.with(&spec.settings)
    }

    pub(crate) fn ask_datanode<T: DeserializeOwned>(&self, name: &str, method: &str) -> Result<T> {
        let node = self.datanode(name)?;
        let jvm = node.jvm.as_ref().filter(|_| !node.frozen);
        let jvm = jvm.with_context(|| format!("{name} is stopped or frozen; restart or thaw it first"))?;
        let settings = matches!(method, "start" | "resize").then(|| self.datanode_settings(&node));
        jvm.call(&format!("DataNodes.{method}"), json!({ "name": name, "settings": settings }))
    }

    /// Gives nodes their ports, and lists them where the NameNode will look.
    pub(crate) fn enrol(&self, nodes: &[Node]) -> Result<()> {
        for spec in nodes {
            spec.check()?;
            ensure!(self.datanode(&spec.name).is_err(), "two nodes are called {}; rename one", spec.name);
            let address = Address::choose(&self.spec, &self.scratch, Some(&spec.name))?;
            let admin_state = AdminState::Normal;
            lock(&self.datanodes).push(DataNode {
                spec: spec.clone(),
                address,
                admin_state,
                jvm: None,
                frozen: false,
            });
        }
        self.write_host_files()
    }

    pub(crate) fn start_datanodes(&self, names: &[String]) -> Result<()> {
        let mut ports = Vec::new();
        for name in names {
            let node = self.datanode(name)?;
            ensure!(node.jvm.is_none(), "{name} is still running; stop it first");
            let jvm = self.jvm_for(name, node.spec.own_jvm)?;
            self.change_datanode(name, |node| node.jvm = Some(jvm))?;
            self.ask_datanode::<()>(name, "start")?;
            ports.push(node.address.transfer_port);
        }
        wait_for("the DataNodes to register", || {
            for name in names {
                if self.disk_usage_if_started(name)?.is_none() {
                    return Ok(false);
                }
            }
            Ok(self
                .namenode_states()?
                .iter()
                .all(|state| ports.iter().all(|port| state.live_ports.contains(port))))
        })
    }

    /// Adds empty nodes to the running cluster.
    pub fn add_nodes(&self, nodes: impl IntoIterator<Item = Node>) -> Result<()> {
        let nodes: Vec<_> = nodes.into_iter().collect();
        ensure!(nodes.iter().all(|node| node.used == 0), "nodes join empty; use Lab::fill afterwards");
        self.enrol(&nodes)?;
        self.refresh_nodes()?;
        self.start_datanodes(&nodes.into_iter().map(|node| node.name).collect::<Vec<_>>())?;
        self.await_usage()
    }

    /// Shuts a node down cleanly. The NameNode learns of it only by its silence.
    pub fn stop_node(&self, name: &str) -> Result<()> {
        self.ask_datanode::<()>(name, "stop")?;
        self.change_datanode(name, |node| node.jvm = None)
    }

    /// Sends a node SIGKILL.
    pub fn kill_node(&self, name: &str) -> Result<()> {
        self.own_jvm_of(name)?.kill();
        self.change_datanode(name, |node| (node.jvm, node.frozen) = (None, false))
    }

    /// Sends a node SIGSTOP: it accepts connections and never answers.
    pub fn freeze_node(&self, name: &str) -> Result<()> {
        self.own_jvm_of(name)?.signal("STOP")?;
        self.change_datanode(name, |node| node.frozen = true)
    }

    pub fn thaw_node(&self, name: &str) -> Result<()> {
        self.own_jvm_of(name)?.signal("CONT")?;
        self.change_datanode(name, |node| node.frozen = false)
    }

    /// Starts a stopped or killed node again, with its data and ports.
    pub fn restart_node(&self, name: &str) -> Result<()> {
        self.start_datanodes(&[name.into()])
    }

    pub(crate) fn own_jvm_of(&self, name: &str) -> Result<Arc<Jvm>> {
        let node = self.datanode(name)?;
        ensure!(node.spec.own_jvm, "{name} shares a JVM; start it with Node::own_jvm");
        node.jvm.with_context(|| format!("{name} is not running; restart it first"))
    }

    /// Asks every node for a full block report.
    pub fn report_blocks(&self) -> Result<()> {
        self.answering_nodes().iter().try_for_each(|name| self.ask_datanode(name, "reportBlocks"))
    }

    /// Changes the bytes on a node that are not HDFS's.
    pub fn set_other_data(&self, name: &str, bytes: u64) -> Result<()> {
        self.change_datanode(name, |node| node.spec = node.spec.clone().other_data(bytes))?;
        self.ask_datanode::<()>(name, "resize")?;
        self.await_usage()
    }

    /// Gives each of these nodes a new capacity, shared evenly among its volumes.
    pub fn resize<'a>(&self, capacities: impl IntoIterator<Item = (&'a str, u64)>) -> Result<()> {
        for (name, capacity) in capacities {
            self.change_datanode(name, |node| {
                let each = capacity / node.spec.volumes.len() as u64;
                node.spec.volumes.iter_mut().for_each(|volume| volume.capacity = each);
            })?;
            self.ask_datanode::<()>(name, "resize")?;
        }
        self.await_usage()
    }

    /// Destroys one of a node's volumes, counted from 0, with the replicas on it.
    pub fn fail_volume(&self, name: &str, volume: usize) -> Result<()> {
        let volumes = self.datanode(name)?.spec.volumes.len();
        ensure!(volumes > 1 && volume < volumes, "{name} must have volume {volume} and another; add volumes");
        let folder = self.volume_folder(name, volume);
        fs::remove_dir_all(&folder)?;
        // A plain file fails the disk check even for root, whom permissions do not stop.
        fs::write(&folder, "")?;
        self.ask_datanode::<()>(name, "checkDisks")?;
        self.await_usage()
    }
}
