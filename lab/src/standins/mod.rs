//! A real NameNode with DataNodes that speak the protocol and keep the throttle's time, but hold no bytes.

mod layout;

use std::fs::File;
use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::judge::losses;
use crate::{Block, DEFAULT_VERSION, Lab, Node, Replica, Spec, Storage, wait_for};

/// Thousands of stand-in DataNodes, inside the JVM of their NameNode.
pub struct StandIns {
    lab: Lab,
    nodes: Vec<Node>,
    /// The nodes that each block started on.
    layout: Vec<Vec<usize>>,
    ipc_address: String,
}

/// The bytes of the moves that have succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    pub moved: u64,
    /// From a proxy in one rack to a target in another.
    pub across_racks: u64,
}

impl StandIns {
    /// Starts the spec's nodes as stand-ins, on the default version. The same spec gives the same layout.
    pub fn start(spec: &Spec) -> Result<Self> {
        Self::start_with_files(spec, 64, |file| format!("/data/f{file}"))
    }

    /// The same, with the blocks shared out among files of this many each, whose paths follow from their numbers.
    pub fn start_with_files(spec: &Spec, blocks_each: usize, path: impl Fn(usize) -> String) -> Result<Self> {
        let nodes = spec.nodes.clone();
        ensure!(
            spec.security.is_none() && !spec.ha && spec.nameservices == 1 && !spec.namenode_jvms,
            "stand-ins need one plain NameNode in the lab's JVM; leave out security, HA and federation"
        );
        ensure!(
            nodes.iter().all(|node| node.limit.is_some() && node.limit == nodes[0].limit),
            "stand-ins share one answer about their limit; give them all the same"
        );
        nodes.iter().try_for_each(Node::check)?;
        let layout = layout::place(&nodes, spec.block_size, spec.replication, spec.seed);
        ensure!(!layout.is_empty(), "the stand-ins would hold no block; fill nodes in two racks or more");

        let lab = Spec { nodes: Vec::new(), ..spec.clone() }.version(DEFAULT_VERSION).start()?;
        let racks: String = nodes.iter().map(|node| format!("{}={}\n", node.name, node.rack)).collect();
        File::options().append(true).open(lab.scratch.path("racks"))?.write_all(racks.as_bytes())?;
        let describe = |node: &Node| json!({ "name": node.name, "rack": node.rack, "capacity": node.capacity(), "limit": node.limit });
        let ipc_port = lab.scratch.port()?;
        let args = json!({
            "name": "ns1",
            "nodes": nodes.iter().map(describe).collect::<Vec<_>>(),
            // As text, which costs both sides far less than a tree of values.
            "layout": serde_json::to_string(&layout)?,
            "paths": (0..layout.len().div_ceil(blocks_each)).map(path).collect::<Vec<_>>().join("\n"),
            "blocks_each": blocks_each,
            "block_size": spec.block_size,
            "replication": spec.replication,
            "ipc_port": ipc_port,
            // The lab's own, and closed.
            "web_port": lab.scratch.port()?,
        });
        lab.main().run("StandIns.start", args)?;
        Ok(Self { lab, nodes, layout, ipc_address: format!("127.0.0.1:{ipc_port}") })
    }

    /// The NameNode's lab, for its configuration, its meters and running tools. It does not list the stand-ins.
    pub fn lab(&self) -> &Lab {
        &self.lab
    }

    pub fn blocks(&self) -> usize {
        self.layout.len()
    }

    /// The one IPC port of all stand-ins.
    pub fn ipc_address(&self) -> &str {
        &self.ipc_address
    }

    /// Each node's own `dfsUsed`, in the order given.
    pub fn used(&self) -> Result<Vec<u64>> {
        self.lab.main().call("StandIns.used", json!({}))
    }

    pub fn traffic(&self) -> Result<Traffic> {
        let (moved, across_racks) = self.lab.main().call("StandIns.traffic", json!({}))?;
        Ok(Traffic { moved, across_racks })
    }

    /// Lets the cluster settle, and returns one line for each way in which a block is worse off than at the start.
    pub fn harm(&self) -> Result<Vec<String>> {
        wait_for("excess replicas to be deleted", || self.lab.main().call("StandIns.settled", json!({})))?;
        let holders: Vec<Vec<usize>> = self.lab.main().call("StandIns.holders", json!({}))?;
        let mut found = Vec::new();
        for (number, (was, is)) in self.layout.iter().zip(&holders).enumerate() {
            if was.iter().all(|node| is.contains(node)) {
                continue;
            }
            let (was, is) = (self.block_on(was), self.block_on(is));
            for loss in losses(&was, &is, self.lab.spec.replication) {
                found.push(format!("block {number} {loss}: {:?} became {:?}", was.nodes(), is.nodes()));
            }
        }
        Ok(found)
    }

    /// As much of a block as the judge looks at.
    fn block_on(&self, holders: &[usize]) -> Block {
        let replica = |&holder: &usize| Replica {
            node: self.nodes[holder].name.clone(),
            port: 0,
            rack: self.nodes[holder].rack.clone(),
            storage: Storage::Disk,
            upgrade_domain: None,
            in_service: true,
            index: None,
        };
        let replicas = holders.iter().map(replica).collect();
        Block { pool: String::new(), id: 0, generation: 0, length: self.lab.spec.block_size, replicas }
    }
}
