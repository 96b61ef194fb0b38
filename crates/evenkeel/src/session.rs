//! An open cluster, with what the user has said about it.

use anyhow::{Result, bail};
use evenkeel_core::quantity::quoted;
use evenkeel_core::{Coverage, DataOptions, Plan, PlanOptions, Policy, Rules, Snapshot, human};
use evenkeel_mover::{self as mover, Cluster, ClusterError, ErrorKind, Observer, Report};

use crate::exit::usage;
use crate::inputs::Inputs;
use crate::render::{printable, some_of};
use crate::settings::Settings;
use crate::{in_use, output};

pub struct Session<'a> {
    inputs: &'a Inputs,
    /// The model is built only if something is to run in it.
    cluster: Option<Box<dyn Cluster + 'a>>,
    /// The cluster at the start, before any lock was taken.
    pub snapshot: Snapshot,
}

impl<'a> Session<'a> {
    /// As [`open_unchecked`](Self::open_unchecked), but a node or pool that is named must exist.
    pub fn open(inputs: &'a Inputs) -> Result<Self> {
        let session = Self::open_unchecked(inputs)?;
        session.unknown_names().into_iter().next().map_or(Ok(session), |problem| Err(usage(problem)))
    }

    /// Takes a first look, so that a node table that does not fit is refused before the lock is taken.
    pub fn open_unchecked(inputs: &'a Inputs) -> Result<Self> {
        match &inputs.source.saved {
            Some(snapshot) => Self::seeing(inputs, None, snapshot.clone()),
            None => Self::on(inputs, inputs.source.open(&inputs.settings)?),
        }
    }

    /// A fresh look at a cluster that is open already, live or modelled.
    pub fn on(inputs: &'a Inputs, mut cluster: Box<dyn Cluster + 'a>) -> Result<Self> {
        let snapshot = mover::observe(cluster.as_mut())?;
        Self::seeing(inputs, Some(cluster), snapshot)
    }

    fn seeing(
        inputs: &'a Inputs,
        cluster: Option<Box<dyn Cluster + 'a>>,
        mut snapshot: Snapshot,
    ) -> Result<Self> {
        inputs.add_hardware(&mut snapshot)?;
        Ok(Self { inputs, cluster, snapshot })
    }

    /// What the filters name that the cluster does not have.
    pub fn unknown_names(&self) -> Vec<String> {
        let (options, snapshot) = (&self.inputs.settings.plan, &self.snapshot);
        let mut problems = Vec::new();
        let nodes: Vec<String> =
            options.filters.unmatched(snapshot).iter().map(|name| quoted(name)).collect();
        if !nodes.is_empty() {
            problems
                .push(format!("no node is named {}; `evenkeel status` lists the nodes", some_of(&nodes, 5)));
        }
        let pools: Vec<&str> = snapshot.pools.iter().map(|pool| pool.id.as_str()).collect();
        if let Some(id) = options.pools.iter().find(|id| id.is_empty() || !pools.contains(&id.as_str())) {
            let remedy = match pools[..] {
                [""] => "this input names none, so leave the flag out".to_owned(),
                _ => format!("choose from {}", pools.join(", ")),
            };
            problems.push(format!("no block pool is named {}; {remedy}", quoted(id)));
        }
        problems
    }

    /// Only `node-features` reads connections, and only for nodes whose hardware a table gives.
    pub fn sample_connections(&mut self) -> Result<()> {
        let settings = &self.inputs.settings;
        let counts = settings.plan.policy == Policy::NodeFeatures && self.inputs.has_table();
        if let Some(cluster) = &mut self.cluster
            && counts
            && !settings.usual_connections.is_zero()
        {
            let window = human::duration(settings.usual_connections.as_secs_f64());
            output::log(&format!("Watching the DataNodes' connections for {window}."));
            let usual = mover::usual_connections(cluster.as_mut(), settings.usual_connections)?;
            self.snapshot.nodes.iter_mut().zip(usual).for_each(|(node, usual)| node.connections = usual);
        }
        Ok(())
    }

    /// The plan for the cluster as it is, made without the lock.
    pub fn preview(&mut self) -> Result<Plan> {
        self.sample_connections()?;
        let options = in_use::options(self.inputs, &mut self.snapshot)?;
        let DataOptions { paths, hot, leave, .. } = &options.data;
        if [paths, hot, leave].iter().any(|paths| !paths.is_empty()) {
            self.cluster()?;
        }
        let pools = options.pool_ids(&self.snapshot);
        if let Some(cluster) = &mut self.cluster {
            if let Err(error) = mover::survey(cluster.as_mut(), &mut self.snapshot, &pools) {
                let note = format!("Blocks could not be listed, so this rests on usage alone: {error}");
                self.snapshot.notes.push(note);
            }
            match self.rules().and_then(|rules| self.scan(&options.data, &rules)) {
                Err(error) if options.data.paths.is_empty() => {
                    self.snapshot
                        .notes
                        .push(format!("Paths could not be listed, so this leaves out their rules: {error}"));
                }
                scanned => scanned?,
            }
        }
        Ok(paced(Plan::new(&self.snapshot, &options), &self.inputs.settings))
    }

    fn scan(&mut self, data: &DataOptions, rules: &Rules) -> Result<()> {
        let (cluster, snapshot) = self.cluster()?;
        self.snapshot.scan = mover::scan(cluster, snapshot, data, rules, &())?;
        Ok(())
    }

    pub fn rules(&mut self) -> Result<Rules> {
        Ok(mover::rules(self.cluster()?.0)?)
    }

    pub fn save_rules(&mut self, rules: &Rules) -> Result<()> {
        Ok(mover::save_rules(self.cluster()?.0, rules)?)
    }

    /// How much of each labelled path has a replica in its partition, by rules that need not be saved yet.
    pub fn coverage(&mut self, rules: &Rules) -> Result<Vec<Coverage>> {
        self.scan(&self.for_labels().data, rules)?;
        Ok(self.snapshot.scan.coverage.clone())
    }

    /// Refuses a partition that cannot hold its paths.
    pub fn check_room(&mut self, rules: &Rules) -> Result<()> {
        self.coverage(rules)?;
        Ok(Plan::new(&self.snapshot, &self.for_labels()).check_partitions(&self.snapshot)?)
    }

    fn for_labels(&self) -> PlanOptions {
        let leave = self.inputs.settings.data.leave.clone();
        let data = DataOptions { only_labels: true, leave, ..DataOptions::default() };
        PlanOptions { data, ..self.inputs.settings.plan.clone() }
    }

    /// The cluster to run on, and the first look at it.
    pub fn cluster(&mut self) -> Result<(&mut dyn Cluster, &Snapshot)> {
        let cluster = match self.cluster.take() {
            Some(cluster) => cluster,
            None => self.inputs.source.open(&self.inputs.settings)?,
        };
        Ok((self.cluster.insert(cluster).as_mut(), &self.snapshot))
    }

    /// Runs the mover. `planner` sees each snapshot with the table's hardware and the first look's
    /// connections: our own moves open connections, which must not shift the targets.
    fn run(
        &mut self,
        options: &PlanOptions,
        mut planner: impl FnMut(&Snapshot, f64) -> Result<Plan, ClusterError>,
        observer: &mut dyn Observer,
    ) -> Result<Report> {
        if self.snapshot.nodes.is_empty() {
            bail!("the cluster has no DataNodes; start them, or check --cluster");
        }
        let inputs = self.inputs;
        let settings = &inputs.settings;
        let (cluster, first) = self.cluster()?;
        let mut warnings = if inputs.is_modelled() { &[][..] } else { &first.notes };
        let mut informed = |snapshot: &mut Snapshot, margin| {
            inputs.add_hardware(snapshot)?;
            for (node, first) in snapshot.nodes.iter_mut().zip(&first.nodes) {
                node.connections = first.connections;
            }
            let plan = paced(planner(snapshot, margin)?, settings);
            // The report repeats these, but by then it is too late to act on one such as a ticket's end.
            if !plan.is_empty() {
                for warning in std::mem::take(&mut warnings) {
                    output::log(&format!("Note: {}", printable(warning)));
                }
            }
            Ok(plan)
        };
        Ok(mover::balance(cluster, options, &mut informed, &settings.run, observer)?)
    }

    pub fn balance(&mut self, observer: &mut dyn Observer) -> Result<Report> {
        let options = in_use::options(self.inputs, &mut self.snapshot)?;
        self.balance_under(&options, observer)
    }

    /// Moves only what gives each block of a labelled path a replica in its partition, by the saved rules.
    pub fn bring_to_partitions(&mut self, observer: &mut dyn Observer) -> Result<Report> {
        self.balance_under(&self.for_labels(), observer)
    }

    fn balance_under(&mut self, options: &PlanOptions, observer: &mut dyn Observer) -> Result<Report> {
        self.run(options, |snapshot, margin| Ok(Plan::aiming_inside(snapshot, options, margin)), observer)
    }

    /// Carries out what is left of an approved plan, unless the cluster has drifted.
    pub fn apply(&mut self, plan: &Plan, observer: &mut dyn Observer) -> Result<Report> {
        let mut options = plan.options.clone();
        options.data.leave.extend_from_slice(&self.inputs.settings.data.leave);
        // A plan that was made from a saved file, or by an earlier release, knew nothing of HBase.
        if options.data.leave_if_present.is_empty() {
            options.data.leave_if_present = in_use::hbase_roots(self.inputs, &options.data)?;
        }
        if !plan.sets.is_empty() {
            let rules = self.rules()?;
            self.scan(&options.data, &rules)?;
        }
        plan.check_fits(&self.snapshot)?;
        // Waiting for the lock can take a minute, in which a live cluster may change.
        let mut is_checked = self.inputs.is_modelled();
        let remainder = |snapshot: &Snapshot, margin| {
            if !std::mem::replace(&mut is_checked, true) {
                plan.check_fits(snapshot)
                    .map_err(|drift| ClusterError::new(ErrorKind::Other, drift.to_string()))?;
            }
            Ok(plan.remainder(snapshot, margin))
        };
        self.run(&options, remainder, observer)
    }
}

/// The planner knows the DataNodes' limits, but not `--max-rate`.
pub fn paced(mut plan: Plan, settings: &Settings) -> Plan {
    if let Some(rate) = settings.run.max_rate {
        plan.estimated_seconds = plan.estimated_seconds.max(plan.bytes_to_move as f64 / rate as f64);
    }
    plan
}
