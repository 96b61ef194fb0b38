//! Returning to an earlier state, so that two tools can start from the same one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Lab;
use crate::disks::copy_tree;

impl Lab {
    /// Restarts every daemon, keeping a hard-linked copy of their folders for [`Lab::restore`].
    pub fn save(&self) -> Result<PathBuf> {
        let saved = self.scratch.fresh_folder("saved-")?;
        self.while_stopped(|state| copy_tree(state, &saved))?;
        Ok(saved)
    }

    pub fn restore(&self, saved: &Path) -> Result<()> {
        self.while_stopped(|state| {
            fs::remove_dir_all(state)?;
            copy_tree(saved, state)
        })
    }

    fn while_stopped(&self, work: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.answering_nodes().iter().try_for_each(|name| self.stop_node(name))?;
        self.running_namenodes().into_iter().try_for_each(|index| self.stop_namenode(index))?;
        work(&self.scratch.path("state"))?;
        self.start_daemons()?;
        self.await_usage()
    }
}
