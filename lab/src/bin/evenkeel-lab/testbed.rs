//! What the benchmark needs of a cluster, whether its DataNodes are real or stand-ins.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use evenkeel_lab::{Census, Fill, Lab, Spec, StandIns, Traffic, harm};

pub trait Testbed {
    fn lab(&self) -> &Lab;
    /// Each node's own figures of bytes used and capacity, by name.
    fn disks(&self) -> Result<HashMap<String, (u64, u64)>>;
    fn traffic(&self) -> Result<Traffic>;
    /// Lets the cluster settle, and judges it against its first state.
    fn harm(&self) -> Result<Vec<String>>;
    /// Returns to the first state.
    fn reset(&mut self) -> Result<()>;
}

pub struct WithDataNodes {
    lab: Lab,
    racks: HashMap<String, String>,
    file_size: u64,
    before: Census,
    saved: PathBuf,
}

impl WithDataNodes {
    pub fn start(mut spec: Spec, file_size: u64) -> Result<Self> {
        let fill = Fill::new(spec.nodes.iter_mut().map(|node| (&node.name, std::mem::take(&mut node.used))));
        // Packets do not scale, so the usual time-out would fire where it would not in life.
        let lab = spec.set("dfs.client.socket-timeout", 280_000).start()?;
        lab.fill(&fill.file_size(file_size))?;
        let racks = lab.report()?.into_iter().map(|node| (node.name, node.rack)).collect();
        let before = lab.census()?;
        lab.watch_transfers()?;
        let saved = lab.save()?;
        Ok(Self { lab, racks, file_size, before, saved })
    }
}

impl Testbed for WithDataNodes {
    fn lab(&self) -> &Lab {
        &self.lab
    }

    fn disks(&self) -> Result<HashMap<String, (u64, u64)>> {
        Ok(self
            .lab
            .disk_usage()?
            .into_iter()
            .map(|(name, disk)| (name, (disk.used, disk.capacity)))
            .collect())
    }

    fn traffic(&self) -> Result<Traffic> {
        let Self { lab, racks, .. } = self;
        let moved = racks.keys().map(|name| Ok(lab.counters(name)?.bytes_written)).sum::<Result<u64>>()?;
        let crossings =
            lab.transfers()?.iter().filter(|moved| racks[&moved.proxy] != racks[&moved.target]).count();
        // Each of a shape's files is one block.
        Ok(Traffic { moved, across_racks: crossings as u64 * self.file_size })
    }

    fn harm(&self) -> Result<Vec<String>> {
        self.lab.settle()?;
        Ok(harm(&self.before, &self.lab.census()?))
    }

    fn reset(&mut self) -> Result<()> {
        self.lab.restore(&self.saved)
    }
}

pub struct WithStandIns {
    stand_ins: StandIns,
    spec: Spec,
}

impl WithStandIns {
    pub fn start(spec: Spec, block_size: u64) -> Result<Self> {
        let spec = spec.block_size(block_size);
        Ok(Self { stand_ins: StandIns::start(&spec)?, spec })
    }
}

impl Testbed for WithStandIns {
    fn lab(&self) -> &Lab {
        self.stand_ins.lab()
    }

    fn disks(&self) -> Result<HashMap<String, (u64, u64)>> {
        let nodes = self.spec.nodes.iter().zip(self.stand_ins.used()?);
        Ok(nodes.map(|(node, used)| (node.name.clone(), (used, node.capacity()))).collect())
    }

    fn traffic(&self) -> Result<Traffic> {
        self.stand_ins.traffic()
    }

    fn harm(&self) -> Result<Vec<String>> {
        self.stand_ins.harm()
    }

    fn reset(&mut self) -> Result<()> {
        self.stand_ins = StandIns::start(&self.spec)?;
        Ok(())
    }
}
