//! Which data is in use, and which is left alone.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use evenkeel_core::{DataOptions, InUse, MAX_RULES, Plan, PlanOptions, Policy, Snapshot, is_under};
use evenkeel_hadoop::audit;
use evenkeel_hadoop::history::HistoryOptions;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::args::DataArgs;
use crate::exit::usage;
use crate::files;
use crate::inputs::Inputs;
use crate::source::path_in_variable;

const USUAL_HOT_AGE: Duration = Duration::from_secs(7 * 86_400);
/// With more replicas than this, listing every file takes minutes, so the user has to ask for it.
const MOST_REPLICAS_UNASKED: u64 = 10_000_000;
/// Where HBase keeps its data on Apache's and Cloudera's, and on Hortonworks', clusters.
const USUAL_HBASE_ROOTS: [&str; 2] = ["/hbase", "/apps/hbase/data"];
const MOST_READ_FOLDERS: usize = 100_000;

#[derive(Clone, Default)]
pub struct DataSettings {
    pub hot: Vec<String>,
    pub leave: Vec<String>,
    pub hot_age: Option<Duration>,
    pub audit_log: Vec<PathBuf>,
    pub history: Option<PathBuf>,
    pub move_hbase: bool,
}

impl DataSettings {
    pub fn take(&mut self, args: &DataArgs, options: &mut DataOptions) -> Result<()> {
        options.paths.clone_from(&args.path);
        self.hot.extend_from_slice(&args.hot);
        self.leave.extend_from_slice(&args.leave);
        self.audit_log.extend_from_slice(&args.audit_log);
        self.hot_age = args.hot_age.or(self.hot_age);
        self.history = args.history.clone().or(self.history.take());
        self.move_hbase |= args.move_hbase;
        if args.path.len() + self.hot.len() + self.leave.len() > MAX_RULES {
            return Err(usage(format!("more than {MAX_RULES} paths are named; name the folders above them")));
        }
        Ok(())
    }

    fn is_asked_for(&self) -> bool {
        self.hot_age.is_some() || !self.audit_log.is_empty() || self.history.is_some()
    }
}

/// The options, with what the settings and this cluster add to them.
pub fn options(inputs: &Inputs, snapshot: &mut Snapshot) -> Result<PlanOptions> {
    let (mut options, settings) = (inputs.settings.plan.clone(), &inputs.settings.data);

    options.data.hot.clone_from(&settings.hot);
    options.data.leave.clone_from(&settings.leave);
    options.data.move_hbase = settings.move_hbase;
    options.data.leave_if_present = hbase_roots(inputs, &options.data)?;
    if options.policy != Policy::Capability || options.each_pool || !options.data.paths.is_empty() {
        return Ok(options);
    }
    let scan_rate = options.scan_rate;
    options.data.follows_speed =
        snapshot.nodes.iter().any(|node| evenkeel_core::speed(node, scan_rate).is_some());
    if !options.data.follows_speed || inputs.is_modelled() {
        return Ok(options);
    }
    snapshot.scan = Default::default();
    if !Plan::new(snapshot, &options).is_short_of_space() {
        return Ok(options);
    }
    let replicas = snapshot.nodes.iter().map(|node| node.blocks.unwrap_or(node.used() / snapshot.block_size));
    if settings.is_asked_for() || replicas.sum::<u64>() <= MOST_REPLICAS_UNASKED {
        let age = settings.hot_age.unwrap_or(USUAL_HOT_AGE);
        let since = Timestamp::now().checked_sub(age).unwrap_or_default();
        options.data.in_use = Some(InUse { since, read: read_folders(inputs, since, &mut snapshot.notes)? });
    } else if settings.hot.is_empty() {
        let note = "Fast nodes cannot hold their share. To give their room to data in use, name it with --hot, \
                    or pass --hot-age, which lists every file.";
        snapshot.notes.push(note.to_owned());
    }
    Ok(options)
}

/// HBase's folders, unless the user wants them moved or names a path inside them.
pub fn hbase_roots(inputs: &Inputs, data: &DataOptions) -> Result<Vec<String>> {
    if data.move_hbase || inputs.settings.data.move_hbase || inputs.is_modelled() {
        return Ok(Vec::new());
    }
    let mut configuration = inputs.source.hadoop.clone();
    let folders =
        [path_in_variable("HBASE_CONF_DIR"), inputs.source.folder.clone(), Some("/etc/hbase/conf".into())];
    if let Some(file) =
        folders.into_iter().flatten().map(|it| it.join("hbase-site.xml")).find(|it| it.is_file())
    {
        configuration
            .add_file(file)
            .context("looking for HBase's root; mend the file, or pass --move-hbase")?;
    }
    let configured =
        ["hbase.rootdir", "hbase.wal.dir"].into_iter().filter_map(|key| path_of(&configuration.get(key)?));
    let mut roots: Vec<String> = configured.chain(USUAL_HBASE_ROOTS.map(str::to_owned)).collect();
    roots.retain(|root| root != "/" && !data.paths.iter().chain(&data.hot).any(|path| is_under(path, root)));
    Ok(roots)
}

/// The absolute path in a path or an `hdfs://` address, up to its first wildcard.
fn path_of(address: &str) -> Option<String> {
    let path = match address.trim().split_once("://") {
        Some(("hdfs" | "viewfs" | "webhdfs", rest)) => &rest[rest.find('/')?..],
        Some(_) => return None,
        None => address.trim().trim_start_matches("hdfs:"),
    };
    let plain = path
        .split('/')
        .filter(|part| !part.is_empty())
        .take_while(|part| !part.contains(['*', '?', '[', '{']));
    path.starts_with('/').then(|| format!("/{}", plain.collect::<Vec<_>>().join("/")))
}

/// The folders that the audit logs and the job history show being read, the most read first.
fn read_folders(inputs: &Inputs, since: Timestamp, notes: &mut Vec<String>) -> Result<Vec<String>> {
    let (settings, since) = (&inputs.settings.data, since.as_millisecond().max(0).unsigned_abs());
    let mut reads = Reads::default();
    for path in &settings.audit_log {
        let name = path.display().to_string();
        let visit = |file: &str, at| {
            if at >= since {
                reads.add(
                    file.rsplit_once('/')
                        .map(|(folder, _)| folder)
                        .filter(|it| !it.is_empty())
                        .unwrap_or(file),
                );
            }
        };
        let tally = File::open(path)
            .and_then(|log| {
                audit::read_opens(BufReader::with_capacity(1 << 18, log), &TimeZone::system(), visit)
            })
            .map_err(|error| files::unreadable(path, &error))?;
        notes.extend(tally.note(&name));
    }
    if let Some(source) = &settings.history {
        let options = HistoryOptions { since: Some(since), attempts: false, ..Default::default() };
        let history = inputs.past_jobs(source, options)?;
        let paths = history.jobs.iter().flat_map(|job| &job.input_paths).filter_map(|path| path_of(path));
        paths.filter(|path| path != "/").for_each(|path| reads.add(&path));
        notes.extend(history.notes);
    }
    Ok(reads.most_read(notes))
}

#[derive(Default)]
struct Reads(HashMap<String, u64>);

impl Reads {
    fn add(&mut self, folder: &str) {
        if let Some(count) = self.0.get_mut(folder) {
            *count += 1;
        } else if self.0.len() < 10 * MOST_READ_FOLDERS {
            self.0.insert(folder.to_owned(), 1);
        }
    }

    fn most_read(self, notes: &mut Vec<String>) -> Vec<String> {
        if self.0.len() > MOST_READ_FOLDERS {
            notes.push(format!(
                "Of the folders that were read, the {MOST_READ_FOLDERS} most read count as in use."
            ));
        }
        let mut folders: Vec<(Reverse<u64>, String)> =
            self.0.into_iter().map(|(it, count)| (Reverse(count), it)).collect();
        folders.sort_unstable();
        folders.into_iter().take(MOST_READ_FOLDERS).map(|(_, folder)| folder).collect()
    }
}
