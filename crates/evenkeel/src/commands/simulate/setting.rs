//! What every run of one comparison shares: the jobs, the queues and the labels.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use evenkeel_core::quantity::quoted;
use evenkeel_core::{Fact, Snapshot};
use evenkeel_hadoop::yarn::{self, ResourceManager};
use evenkeel_sim::jobs::{Job, Machines, Workload};
use evenkeel_sim::workload::JobDefaults;
use evenkeel_sim::yarn::{Label, SchedulerFiles, SchedulerKind, SchedulerSetup};

use super::{workloads, yarn_files};
use crate::args::simulate::ForecastArgs;
use crate::exit::usage;
use crate::inputs::Inputs;
use crate::{output, source};

const USUAL_SEEDS: u64 = 3;
/// With more maps than this, one run takes seconds, and its jobs average out by themselves.
const MOST_MAPS_REPEATED: u64 = 1_000_000;
const NODE_MEMORY_KEY: &str = "yarn.nodemanager.resource.memory-mb";
const NODE_VCORES_KEY: &str = "yarn.nodemanager.resource.cpu-vcores";

pub struct Setting {
    workload: Workload,
    pub workload_name: String,
    pub seeds: u64,
    files: SchedulerFiles,
    /// Whether each label is exclusive, where that is known. Hadoop's default is that it is.
    exclusive: BTreeMap<String, bool>,
    /// MapReduce's settings that the model does not use.
    pub ignored: Vec<String>,
    pub notes: Vec<String>,
}

impl Setting {
    /// A live cluster's snapshot gains what its ResourceManager knows of the nodes.
    pub fn read(args: &ForecastArgs, inputs: &Inputs, today: &mut Snapshot) -> Result<Self> {
        ensure!(
            today.nodes.iter().any(|node| node.in_service()),
            "the cluster has no DataNode in service; start some, or check --cluster"
        );
        let (mut notes, mut exclusive, mut stored) = (Vec::new(), BTreeMap::new(), None);
        if !inputs.is_modelled() {
            let (hadoop, login) = (&inputs.source.hadoop, source::login(&inputs.settings));
            // This leaves a note if YARN does not answer, and the files then stand in for it.
            yarn::add_facts(hadoop, &login, today);
            let answered = today.nodes.iter().any(|node| node.containers.is_some());
            if answered && let Some(yarn) = ResourceManager::open(hadoop, &login, &[])? {
                let yarn = yarn.without_waiting();
                exclusive = yarn.labels().unwrap_or_default();
                stored = yarn.stored_settings().unwrap_or_default();
            }
        }
        exclusive.extend(args.non_exclusive.iter().map(|label| (label.trim().to_owned(), false)));
        let files = yarn_files::read(&args.yarn_conf, &inputs.source, stored, &mut notes)?;
        let defaults = JobDefaults::new(files.jobs)?;
        let machines = machines(&files.scheduler, today);
        let (workload, workload_name) =
            workloads::read(&args.workload, inputs, &machines, &defaults, &mut notes)?;
        let maps =
            workload.jobs.iter().map(|job| job.work.maps(today.block_size)).fold(0, u64::saturating_add);
        let seeds = args.seeds.unwrap_or(if maps > MOST_MAPS_REPEATED { 1 } else { USUAL_SEEDS });
        if maps > MOST_MAPS_REPEATED && workload.jobs.len() > 1 {
            output::log(&format!(
                "Each run models {maps} maps. The options first= and scale= make a workload smaller."
            ));
        }
        let ignored = defaults.ignored().to_vec();
        Ok(Self { workload, workload_name, seeds, files: files.scheduler, exclusive, ignored, notes })
    }

    /// Refuses a mistyped `--non-exclusive`.
    pub fn check_labels(named: &[String], cluster: &Snapshot) -> Result<()> {
        let is_known =
            |label: &&String| cluster.nodes.iter().any(|node| node.label.as_deref() == Some(label.trim()));
        named.iter().find(|label| !is_known(label)).map_or(Ok(()), |label| {
            Err(usage(format!(
                "no node has the label {}; give it in the node table's `label` column",
                quoted(label)
            )))
        })
    }

    pub fn machines(&self, cluster: &Snapshot, labelled: bool) -> Machines {
        let mut machines = machines(&self.files, cluster);
        machines.nodes.iter_mut().filter(|_| !labelled).for_each(|node| node.label = None);
        machines
    }

    /// Whether a run with labels differs from one without.
    pub fn has_labels(&self, cluster: &Snapshot) -> bool {
        cluster.nodes.iter().any(|node| node.label.is_some()) || self.workload.jobs.iter().any(names_label)
    }

    pub fn workload(&self, labelled: bool) -> Cow<'_, Workload> {
        let mut workload = Cow::Borrowed(&self.workload);
        if !labelled && self.workload.jobs.iter().any(names_label) {
            for job in &mut workload.to_mut().jobs {
                (job.label, job.master.label, job.map.label, job.reduce.label) = (None, None, None, None);
            }
        }
        workload
    }

    /// The scheduler that the cluster's settings name.
    pub fn own_scheduler(&self) -> Result<SchedulerKind> {
        Ok(SchedulerKind::configured(&self.files)?)
    }

    pub fn scheduler(
        &self,
        kind: SchedulerKind,
        machines: &Machines,
        labelled: bool,
    ) -> Result<SchedulerSetup> {
        let queues: BTreeSet<&str> = self.workload.jobs.iter().map(|job| job.queue.as_str()).collect();
        let on_nodes = machines.nodes.iter().filter_map(|node| node.label.as_ref());
        let names: BTreeSet<&String> = on_nodes.chain(self.exclusive.keys()).filter(|_| labelled).collect();
        let label =
            |name: &String| Label { name: name.clone(), exclusive: self.exclusive.get(name) != Some(&false) };
        let labels: Vec<Label> = names.into_iter().map(label).collect();
        let mut files = self.files.clone();
        files.capacity_scheduler.retain(|key, _| labelled || !is_about_labels(key));
        Ok(SchedulerSetup::new(&files, Some(kind), &Vec::from_iter(queues), &labels)?)
    }
}

/// A node that states no size of its own has the one in `yarn-site.xml`.
fn machines(files: &SchedulerFiles, cluster: &Snapshot) -> Machines {
    let given = |key: &str| files.yarn_site.get(key)?.parse().ok().filter(|figure: &f64| *figure > 0.0);
    let memory = given(NODE_MEMORY_KEY).map(|megabytes| Fact::given(megabytes * f64::from(1 << 20)));
    let vcores = given(NODE_VCORES_KEY).map(Fact::given);
    let mut nodes = cluster.nodes.clone();
    for hardware in nodes.iter_mut().map(|node| &mut node.hardware) {
        (hardware.yarn_memory, hardware.yarn_vcores) =
            (hardware.yarn_memory.or(memory), hardware.yarn_vcores.or(vcores));
    }
    let Snapshot { block_size, replication, ref placement, .. } = *cluster;
    Machines::of(&Snapshot { block_size, replication, placement: placement.clone(), ..Snapshot::of(nodes) })
}

pub fn is_about_labels(key: &str) -> bool {
    key.contains("node-label")
}

fn names_label(job: &Job) -> bool {
    [&job.label, &job.master.label, &job.map.label, &job.reduce.label].iter().any(|label| label.is_some())
}
