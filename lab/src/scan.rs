//! A reader on each host that scans the host's own blocks through its DataNode, as a job's maps would.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Lab;

/// What one host's reader got.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Scanned {
    pub bytes: u64,
    pub seconds: f64,
}

impl Lab {
    /// Starts one stream on every node of a lab with a network, over a folder of one-block files.
    pub fn start_scan(&self, folder: &str) -> Result<()> {
        let start =
            |name: &String| self.own_jvm_of(name)?.run("Scan.start", json!({ "name": name, "path": folder }));
        self.node_names().iter().try_for_each(start)
    }

    /// What each node's stream read, in the order of [`Lab::node_names`].
    pub fn stop_scan(&self) -> Result<Vec<Scanned>> {
        self.node_names().iter().map(|name| self.own_jvm_of(name)?.call("Scan.stop", json!({}))).collect()
    }
}
