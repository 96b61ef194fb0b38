//! A client that keeps changing files while something else runs.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::{Census, Lab};

const MAX_FILES: usize = 12;

/// What a churn did, and what it left.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Churned {
    pub writes: u64,
    pub appends: u64,
    pub deletes: u64,
    /// Changes that the cluster refused. Their files were deleted, since their content is unknown.
    pub failures: u64,
    /// The right checksum of every surviving file, worked out from what was written.
    pub checksums: BTreeMap<String, u32>,
}

impl Churned {
    /// Panics unless the census read every surviving file back as it was written.
    #[track_caller]
    pub fn assert_intact(&self, census: &Census) {
        for (path, &checksum) in &self.checksums {
            assert_eq!(
                census.file(path).and_then(|file| file.checksum),
                Some(checksum),
                "the checksum of {path}"
            );
        }
    }
}

impl Lab {
    /// Starts writing, appending to and deleting up to a dozen files in a folder, pausing between changes.
    pub fn start_churn(&self, folder: &str, seed: u32, pause: Duration) -> Result<()> {
        let args = json!({
            "path": folder,
            "seed": seed,
            "pause_ms": pause.as_millis() as u64,
            "max_bytes": self.spec.block_size * 3 / 2,
            "max_files": MAX_FILES,
        });
        self.main().run("Churn.start", args)
    }

    pub fn stop_churn(&self) -> Result<Churned> {
        self.main().call("Churn.stop", json!({}))
    }
}
