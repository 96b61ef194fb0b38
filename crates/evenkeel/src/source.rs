//! Finding out what `--cluster` names, and opening it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use evenkeel_core::table::{NodeTable, TableError};
use evenkeel_core::{Snapshot, Stored};
use evenkeel_hadoop::config::Configuration;
use evenkeel_hadoop::{LiveCluster, LiveOptions, saved};
use evenkeel_mover::Cluster;
use evenkeel_sim::ModelCluster;

use crate::args::{ClusterArgs, HadoopArgs};
use crate::exit::usage;
use crate::files::{self, MAX_INPUT_BYTES};
use crate::settings::Settings;

/// Fixed, so that the same input always gives the same modelled run.
pub const MODEL_SEED: u64 = 1;

type OfTable = fn(&NodeTable) -> Result<Snapshot, TableError>;

pub struct Source {
    pub hadoop: Configuration,
    /// `None` for a live cluster.
    pub saved: Option<Snapshot>,
    /// The folder that Hadoop's configuration came from.
    pub folder: Option<PathBuf>,
}

impl Source {
    /// Reads files, and contacts nothing.
    pub fn find(args: &ClusterArgs, of_table: OfTable) -> Result<Self> {
        let (hadoop, saved) = match &args.cluster {
            Some(address) if address.to_string_lossy().contains("://") => {
                let mut hadoop = usual_configuration()?.unwrap_or_default();
                hadoop.use_only(&address.to_string_lossy());
                (hadoop, None)
            }
            Some(folder) if folder.is_dir() => (Configuration::load_dir(folder)?, None),
            Some(file) => (Configuration::empty(), Some(read_saved(file, of_table)?)),
            None => (default_configuration(&args.hadoop)?, None),
        };
        let named = args.cluster.clone().filter(|path| path.is_dir());
        let folder = named.or_else(|| usual_folder().map(|(_, folder)| folder)).filter(|_| saved.is_none());
        Ok(Self { folder, ..Self::new(hadoop, saved, &args.hadoop)? })
    }

    pub fn new(mut hadoop: Configuration, mut saved: Option<Snapshot>, args: &HadoopArgs) -> Result<Self> {
        if let Some(uri) = &args.fs {
            hadoop.set_default_fs(uri);
        }
        args.conf.iter().try_for_each(|file| hadoop.add_file(file))?;
        args.define.iter().for_each(|(key, value)| hadoop.set(key, value));
        if let Some(snapshot) = &mut saved {
            suppose(&hadoop, snapshot)?;
        }
        Ok(Self { hadoop, saved, folder: None })
    }

    /// The live cluster, or the model of a saved one.
    pub fn open(&self, settings: &Settings) -> Result<Box<dyn Cluster>> {
        if let Some(snapshot) = &self.saved {
            return Ok(Box::new(ModelCluster::new(snapshot, MODEL_SEED)));
        }
        Ok(Box::new(LiveCluster::open(self.hadoop.clone(), login(settings))?))
    }
}

pub fn login(settings: &Settings) -> LiveOptions {
    LiveOptions { principal: settings.principal.clone(), keytab: settings.keytab.clone() }
}

pub fn path_in_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// With the variable that names it.
pub fn usual_folder() -> Option<(&'static str, PathBuf)> {
    let in_home =
        path_in_variable("HADOOP_HOME").map(|home| home.join("etc/hadoop")).filter(|folder| folder.is_dir());
    let named = path_in_variable("HADOOP_CONF_DIR").map(|folder| ("HADOOP_CONF_DIR", folder));
    named.or(in_home.map(|folder| ("HADOOP_HOME", folder)))
}

fn usual_configuration() -> Result<Option<Configuration>> {
    usual_folder().map(|(variable, folder)| Configuration::load_dir(folder).context(variable)).transpose()
}

fn default_configuration(args: &HadoopArgs) -> Result<Configuration> {
    let may_name_one = args.fs.is_some() || !args.conf.is_empty() || !args.define.is_empty();
    usual_configuration()?.or(may_name_one.then(Configuration::empty)).ok_or_else(|| {
        usage(
            "no cluster is named; set HADOOP_CONF_DIR, or give --cluster an hdfs:// address, \
             a configuration folder or a saved file",
        )
    })
}

fn read_saved(path: &Path, of_table: OfTable) -> Result<Snapshot> {
    ensure!(
        path.try_exists().unwrap_or(true),
        "{} does not exist; give --cluster a file, a configuration folder or an address such as hdfs://host:8020",
        path.display()
    );
    let text = files::read_text(path, MAX_INPUT_BYTES)?;
    parse_saved(text.trim_start_matches('\u{feff}'), of_table).with_context(|| path.display().to_string())
}

fn parse_saved(text: &str, of_table: OfTable) -> Result<Snapshot> {
    let start = text.trim_start();
    ensure!(
        !start.starts_with("<?xml"),
        "this is XML; give --cluster the folder that holds it, or use -conf"
    );
    let is_json = start.starts_with('{');
    Ok(if saved::looks_like_jmx(text) && !(is_json && text.contains(Snapshot::FORMAT)) {
        saved::parse_jmx(text)?
    } else if is_json {
        Snapshot::from_json(text)?
    } else if saved::looks_like_report(text) {
        saved::parse_report(text)?
    } else {
        let table = NodeTable::parse(text)?;
        Snapshot { notes: table.notes().to_vec(), ..of_table(&table)? }
    })
}

/// Lets `-D` and `-conf` say what a report or a table cannot.
fn suppose(hadoop: &Configuration, snapshot: &mut Snapshot) -> Result<()> {
    let given = |key: &str, least: u64, most: u64| match hadoop.get_size(key)?.filter(|_| hadoop.is_set(key))
    {
        Some(value) if !(least..=most).contains(&value) => {
            Err(hadoop.invalid(key, format!("is out of range; give {least} to {most}")))
        }
        value => Ok(value),
    };
    snapshot.replication = given("dfs.replication", 1, 512)?.map_or(snapshot.replication, |it| it as u16);
    snapshot.block_size = given("dfs.blocksize", 1 << 20, 1 << 40)?.unwrap_or(snapshot.block_size);
    if let Some(limit) = given("dfs.datanode.balance.bandwidthPerSec", 1, 1 << 40)? {
        snapshot.nodes.iter_mut().for_each(|node| node.balance_limit = Some(limit));
    }
    Ok(())
}
