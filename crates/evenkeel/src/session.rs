//! An open cluster, with what the user has said about it.

use anyhow::{Context, Result, bail};
use evenkeel_core::quantity::quoted;
use evenkeel_core::table::NodeTable;
use evenkeel_core::{Plan, Policy, Snapshot, human};
use evenkeel_mover::{self as mover, Cluster, ClusterError, ErrorKind, Observer, Report};

use crate::args::ClusterArgs;
use crate::exit::usage;
use crate::files::{self, MAX_INPUT_BYTES};
use crate::output;
use crate::render::{printable, some_of};
use crate::settings::Settings;
use crate::source::Source;

/// Everything that can be read and checked before a cluster is contacted.
pub struct Inputs {
    pub source: Source,
    pub settings: Settings,
    /// With its file's name.
    table: Option<(String, NodeTable)>,
}

impl Inputs {
    pub fn read(args: &ClusterArgs) -> Result<Self> {
        let source = Source::find(args)?;
        let settings = Settings::load(args, &source.hadoop)?;
        let table = args.nodes.as_ref().map(|path| {
            let name = path.display().to_string();
            let table = NodeTable::parse(&files::read_text(path, MAX_INPUT_BYTES)?).context(name.clone())?;
            anyhow::Ok((name, table))
        });
        Ok(Self { source, settings, table: table.transpose()? })
    }

    pub fn is_modelled(&self) -> bool {
        self.source.saved.is_some()
    }

    fn add_hardware(&self, snapshot: &mut Snapshot) -> Result<(), ClusterError> {
        let Some((name, table)) = &self.table else { return Ok(()) };
        snapshot.notes.extend_from_slice(table.notes());
        table
            .apply(snapshot)
            .map_err(|error| ClusterError::new(ErrorKind::Configuration, format!("{name}: {error}")))
    }
}

pub struct Session<'a> {
    inputs: &'a Inputs,
    /// The model is built only if something is to run in it.
    cluster: Option<Box<dyn Cluster>>,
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
        let (cluster, mut snapshot) = match &inputs.source.saved {
            Some(snapshot) => (None, snapshot.clone()),
            None => {
                let mut cluster = inputs.source.open(&inputs.settings)?;
                let snapshot = mover::observe(cluster.as_mut())?;
                (Some(cluster), snapshot)
            }
        };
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
        let counts = settings.plan.policy == Policy::NodeFeatures && self.inputs.table.is_some();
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
        let settings = &self.inputs.settings;
        let pools = settings.plan.pool_ids(&self.snapshot);
        if let Some(cluster) = &mut self.cluster
            && let Err(error) = mover::survey(cluster.as_mut(), &mut self.snapshot, &pools)
        {
            let note = format!("Blocks could not be listed, so this rests on usage alone: {error}");
            self.snapshot.notes.push(note);
        }
        Ok(paced(Plan::new(&self.snapshot, &settings.plan), settings))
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
    pub fn balance_by(
        &mut self,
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
        Ok(mover::balance(cluster, &settings.plan, &mut informed, &settings.run, observer)?)
    }

    pub fn balance(&mut self, observer: &mut dyn Observer) -> Result<Report> {
        let options = &self.inputs.settings.plan;
        self.balance_by(|snapshot, margin| Ok(Plan::aiming_inside(snapshot, options, margin)), observer)
    }
}

/// The planner knows the DataNodes' limits, but not `--max-rate`.
fn paced(mut plan: Plan, settings: &Settings) -> Plan {
    if let Some(rate) = settings.run.max_rate {
        plan.estimated_seconds = plan.estimated_seconds.max(plan.bytes_to_move as f64 / rate as f64);
    }
    plan
}
