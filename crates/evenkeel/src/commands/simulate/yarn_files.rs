//! Finding and reading YARN's and MapReduce's settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use evenkeel_hadoop::config::{Configuration, MAX_CONFIG_BYTES};
use evenkeel_sim::yarn::SchedulerFiles;

use crate::files;
use crate::source::Source;

const FILES: [&str; 4] = ["yarn-site.xml", "mapred-site.xml", CAPACITY_FILE, FAIR_FILE];
const CAPACITY_FILE: &str = "capacity-scheduler.xml";
const FAIR_FILE: &str = "fair-scheduler.xml";
const FAIR_FILE_KEY: &str = "yarn.scheduler.fair.allocation.file";
const CAPACITY_PREFIX: &str = "yarn.scheduler.capacity.";
const QUEUES_KEY: &str = "yarn.scheduler.capacity.root.queues";
const CLASS_KEY: &str = "yarn.resourcemanager.scheduler.class";
const JOB_PREFIXES: [&str; 3] = ["mapreduce.", "mapred.", "yarn.app.mapreduce."];

pub struct YarnFiles {
    pub scheduler: SchedulerFiles,
    pub jobs: BTreeMap<String, String>,
}

/// The cluster's own settings, overridden by the `given` files and folders. `stored` are the queues that a
/// ResourceManager keeps itself, in place of its file.
pub fn read(
    given: &[PathBuf],
    source: &Source,
    stored: Option<BTreeMap<String, String>>,
    notes: &mut Vec<String>,
) -> Result<YarnFiles> {
    let (mut site, mut overrides, mut fair) = (source.hadoop.clone(), Configuration::empty(), None);
    for file in given.iter().map(|path| files_at(path)).collect::<Result<Vec<_>>>()?.concat() {
        let text = read_text(&file)?;
        if text.contains("<allocations") || file.ends_with(FAIR_FILE) {
            fair = Some(text);
        } else {
            overrides.add_file(&file)?;
            site.add_file(&file)?;
        }
    }
    let in_folder =
        |name: &str| source.folder.as_ref().map(|folder| folder.join(name)).filter(|file| file.exists());
    // Two trees of queues do not merge, so one that is given replaces the cluster's.
    let has_queues = site.is_set(QUEUES_KEY);
    let mut settings = stored.clone().filter(|_| !has_queues).unwrap_or_default();
    if let Some(file) = in_folder(CAPACITY_FILE).filter(|_| !has_queues && stored.is_none()) {
        let mut capacity = Configuration::empty();
        capacity.add_file(file)?;
        settings = given_keys(&capacity, "")?;
    }
    for prefix in ["yarn.", "mapreduce.", "mapred."] {
        settings.extend(given_keys(&site, prefix)?);
    }
    if fair.is_some() && !overrides.is_set(QUEUES_KEY) {
        settings.entry(CLASS_KEY.into()).or_insert("FairScheduler".into());
    }
    let named = settings.remove(FAIR_FILE_KEY);
    if fair.is_none() {
        let beside = named.as_ref().and_then(|path| in_folder(Path::new(path).file_name()?.to_str()?));
        let file = named.as_deref().map_or_else(|| in_folder(FAIR_FILE), |path| in_folder(path).or(beside));
        if let (None, Some(path)) = (&file, named) {
            notes.push(format!(
                "The Fair scheduler's queues are in {path}, which is not here. Give it with --yarn-conf."
            ));
        }
        fair = file.map(|file| read_text(&file)).transpose()?;
    }
    let is_for_jobs = |(key, _): &(String, String)| JOB_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
    let (jobs, rest): (_, BTreeMap<_, _>) = settings.into_iter().partition(is_for_jobs);
    let (capacity_scheduler, yarn_site) =
        rest.into_iter().partition(|(key, _)| key.starts_with(CAPACITY_PREFIX));
    Ok(YarnFiles { scheduler: SchedulerFiles { yarn_site, capacity_scheduler, fair_scheduler: fair }, jobs })
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let files: Vec<PathBuf> = FILES.iter().map(|name| path.join(name)).filter(|file| file.exists()).collect();
    ensure!(
        !files.is_empty(),
        "{} holds none of {}; give --yarn-conf their folder",
        path.display(),
        FILES.join(", ")
    );
    Ok(files)
}

fn read_text(file: &Path) -> Result<String> {
    files::read_text(file, MAX_CONFIG_BYTES as u64)
}

fn given_keys(configuration: &Configuration, prefix: &str) -> Result<BTreeMap<String, String>> {
    // A file that could not be read fails only when one of its keys is needed.
    configuration.resolve(prefix)?;
    let with_value = |key: &str| (key.to_owned(), configuration.get(key).unwrap_or_default());
    Ok(configuration.keys_under(prefix).map(with_value).collect())
}
