//! The files that tell the daemons about hosts: names, racks, upgrade domains and admin states.

use std::fs;
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::distribution::run;
use crate::{Lab, wait_for};

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AdminState {
    Normal,
    #[serde(rename = "DECOMMISSION_INPROGRESS")]
    Decommissioning,
    Decommissioned,
    EnteringMaintenance,
    InMaintenance,
}

impl Lab {
    pub(crate) fn write_host_files(&self) -> Result<()> {
        let nodes = self.all_datanodes();
        // The JVMs resolve names from this file alone, so that none reaches DNS.
        let mut names = format!("127.0.0.1 localhost\n127.0.0.1 {}", run(Command::new("uname").arg("-n"))?);
        // A client is in no node's rack, but Hadoop wants every location to be equally deep.
        let depth = nodes.first().map_or(1, |node| node.spec.rack.matches('/').count());
        let mut racks = format!("*={}\n", "/elsewhere".repeat(depth));
        let mut entries = Vec::new();
        for node in nodes {
            let (name, rack, port) = (&node.spec.name, &node.spec.rack, node.address.transfer_port);
            names += &format!("{} {name}\n", node.address.ip());
            racks += &format!("{name}={rack}\n{port}={rack}\n");
            entries.push(json!({
                "hostName": node.address.ip(),
                "port": port,
                "upgradeDomain": node.spec.upgrade_domain,
                "adminState": node.admin_state,
                "maintenanceExpireTimeInMS": i64::MAX,
            }));
        }
        for (file, text) in
            [("etc-hosts", names), ("racks", racks), ("hosts.json", json!(entries).to_string())]
        {
            // Daemons read these at any moment, and must never see half of one.
            let draft = self.scratch.path(format!("{file}.draft"));
            fs::write(&draft, text)?;
            fs::rename(draft, self.scratch.path(file))?;
        }
        Ok(())
    }

    pub(crate) fn refresh_nodes(&self) -> Result<()> {
        self.running_namenodes().into_iter().try_for_each(|index| self.ask_namenode(index, "refreshNodes"))
    }

    fn request_state(&self, name: &str, state: AdminState) -> Result<()> {
        self.change_datanode(name, |node| node.admin_state = state)?;
        self.write_host_files()?;
        self.refresh_nodes()
    }

    /// Starts decommissioning a node, without waiting for the end.
    pub fn decommission(&self, name: &str) -> Result<()> {
        self.request_state(name, AdminState::Decommissioned)
    }

    /// Starts taking a node into maintenance, without waiting for the end.
    pub fn start_maintenance(&self, name: &str) -> Result<()> {
        self.request_state(name, AdminState::InMaintenance)
    }

    pub fn recommission(&self, name: &str) -> Result<()> {
        self.request_state(name, AdminState::Normal)
    }

    pub fn await_admin_state(&self, name: &str, state: AdminState) -> Result<()> {
        wait_for(&format!("{name} to be {state:?}"), || Ok(self.node_report(name)?.state == state))
    }
}
