//! Finding the blocks that one lost node or rack would take with it.

use std::ops::ControlFlow;

use evenkeel_core::{Exposure, File, PoolId, Snapshot, Topology};
use serde::Serialize;

use crate::scan::walk_pools;
use crate::{Cluster, ClusterError, Interrupt, Observer};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ExposedFile {
    #[serde(skip)]
    pub pool: PoolId,
    pub path: String,
    /// The worst among its blocks.
    pub lost_with: Loss,
    /// The host or rack whose loss that is.
    pub place: Option<String>,
    pub exposed_blocks: u64,
    pub blocks: u64,
    /// 0 for an erasure-coded file.
    pub replication: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// Too little of it is on nodes in service even now.
    Nothing,
    Node,
    Rack,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    pub files_checked: u64,
    pub blocks_checked: u64,
    pub files: Vec<ExposedFile>,
}

impl Findings {
    /// Walks these paths in every pool that has them.
    pub fn under(
        cluster: &mut dyn Cluster,
        snapshot: &Snapshot,
        paths: &[String],
        observer: &dyn Observer,
    ) -> Result<Self, ClusterError> {
        let (mut findings, topology) = (Self::default(), Topology::of(snapshot));
        for path in paths {
            walk_pools(cluster, snapshot, path, &mut |pool, file| {
                findings.add(snapshot, &topology, pool, file);
                if observer.interrupt() > Interrupt::None {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
        }
        Ok(findings)
    }

    pub(crate) fn add(&mut self, snapshot: &Snapshot, topology: &Topology, pool: PoolId, file: File) {
        self.files_checked += 1;
        self.blocks_checked += file.blocks.len() as u64;
        let exposures = || file.blocks.iter().filter_map(|block| topology.exposure(block));
        if let Some(worst) = exposures().min() {
            let (lost_with, place) = match worst {
                Exposure::Unavailable => (Loss::Nothing, None),
                Exposure::Node(node) => (Loss::Node, Some(snapshot.node(node).host.clone())),
                Exposure::Rack(rack) => (Loss::Rack, Some(topology.rack_name(rack).to_owned())),
            };
            let (exposed_blocks, blocks) = (exposures().count() as u64, file.blocks.len() as u64);
            self.files.push(ExposedFile {
                pool,
                path: file.path,
                lost_with,
                place,
                exposed_blocks,
                blocks,
                replication: file.replication,
            });
        }
    }
}
