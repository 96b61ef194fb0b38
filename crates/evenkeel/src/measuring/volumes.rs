//! Times this machine's disks by reading the files on them, past the page cache. Nothing is written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use evenkeel_core::human;
use evenkeel_hadoop::config::{ConfigError, Configuration};
use rand::seq::SliceRandom;

const SPAN: Duration = Duration::from_secs(2);
const LONGEST_SEARCH: Duration = Duration::from_secs(2);
/// A failing disk can block a read for minutes.
const PATIENCE: Duration = Duration::from_secs(15);
/// More than the fastest disk reads in the span.
const WANTED_BYTES: u64 = 16 << 30;
const LEAST_FILE_BYTES: u64 = 256 << 10;
/// A timing that ends early and with less than this is mostly seeks.
const LEAST_BYTES: u64 = 16 << 20;
/// Large, so that the kernel splits each read and keeps a flash disk's queue full.
const READ_BYTES: usize = 4 << 20;
const ALIGNMENT: usize = 4096;

#[cfg(target_os = "linux")]
const DIRECT: Option<i32> = Some(libc::O_DIRECT);
#[cfg(not(target_os = "linux"))]
const DIRECT: Option<i32> = None;

/// The DataNode's folders of the storage type that it has most of.
pub fn configured(hadoop: &Configuration) -> Result<Vec<PathBuf>, ConfigError> {
    let mut by_type: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for entry in hadoop.resolve_list("dfs.datanode.data.dir")? {
        let (kind, place) =
            entry.strip_prefix('[').and_then(|it| it.split_once(']')).unwrap_or(("DISK", &entry));
        let place = place.trim();
        let path = place.strip_prefix("file://").or(place.strip_prefix("file:")).unwrap_or(place);
        by_type.entry(kind.to_uppercase()).or_default().push(path.into());
    }
    by_type.retain(|kind, _| kind != "RAM_DISK" && kind != "PROVIDED");
    let most = by_type.into_iter().max_by_key(|(kind, folders)| (folders.len(), kind == "DISK"));
    Ok(most.map(|(_, folders)| folders).unwrap_or_default())
}

/// Bytes per second over all the folders' disks, read at once so that what they share counts once.
pub fn disk_speed(folders: &[PathBuf], notes: &mut Vec<String>) -> Option<f64> {
    let mut failures = Vec::new();
    let mut disks: BTreeMap<u64, Vec<PathBuf>> = BTreeMap::new();
    for folder in folders {
        match folder.metadata() {
            Ok(about) => disks.entry(about.dev()).or_default().push(folder.clone()),
            Err(error) => failures.push((folder.clone(), error.to_string())),
        }
    }
    let disks = disks.into_values().map(|folders| (folders[0].clone(), folders)).collect();
    let found = on_each(disks, |folders| large_files(&folders), &mut failures);
    let mut unread = failures.len();
    let rates = on_each(found, |files| rate(&files), &mut failures);
    unread = failures.len() - unread;
    if let Some((folder, cause)) = failures.first() {
        let volumes = human::count(failures.len() as u64, "volume");
        notes.push(format!("{volumes} could not be timed: {}: {cause}.", folder.display()));
    }
    // A disk that opens and has too little to read is new, and most likely as fast as the rest.
    let mean = rates.iter().map(|(_, rate)| rate).sum::<f64>() / rates.len() as f64;
    (!rates.is_empty()).then(|| mean * (rates.len() + unread) as f64)
}

/// Does `work` for all disks at once. Those that fail or hang go to `failures`.
fn on_each<I: Send + 'static, O: Send + 'static>(
    disks: Vec<(PathBuf, I)>,
    work: fn(I) -> io::Result<O>,
    failures: &mut Vec<(PathBuf, String)>,
) -> Vec<(PathBuf, O)> {
    let deadline = Instant::now() + PATIENCE;
    let start = |(name, input)| {
        let (sender, answer) = mpsc::channel();
        // A thread that does not start drops the sender, and counts as no answer.
        _ = thread::Builder::new().spawn(move || sender.send(work(input)).ok());
        (name, answer)
    };
    let mut done = Vec::new();
    for (name, answer) in disks.into_iter().map(start).collect::<Vec<_>>() {
        match answer.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Ok(output)) => done.push((name, output)),
            Ok(Err(error)) => failures.push((name, error.to_string())),
            Err(_) => failures.push((name, "it does not answer; check the disk".to_owned())),
        }
    }
    done
}

/// In random order, because a spinning disk is twice as fast at its edge.
fn large_files(folders: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let denied = |error| io::Error::other(format!("{error}; run this as the DataNode's user"));
    folders.iter().try_for_each(|folder| fs::read_dir(folder).map(drop)).map_err(denied)?;
    let (start, mut left, mut files, mut bytes) = (Instant::now(), folders.to_vec(), Vec::new(), 0);
    while let Some(folder) = left.pop().filter(|_| bytes < WANTED_BYTES && start.elapsed() < LONGEST_SEARCH) {
        let below = left.len();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(about) if about.is_dir() => left.push(entry.path()),
                Ok(about)
                    if about.is_file() && about.len() >= LEAST_FILE_BYTES && !is_checksums(&entry.path()) =>
                {
                    bytes += about.len();
                    files.push(entry.path());
                }
                _ => {}
            }
        }
        left[below..].shuffle(&mut rand::rng());
    }
    files.shuffle(&mut rand::rng());
    Ok(files)
}

fn is_checksums(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "meta")
}

fn rate(files: &[PathBuf]) -> io::Result<f64> {
    let cached = || io::Error::other("its file system cannot read past the page cache; type its speed");
    let mut space = vec![1; READ_BYTES + ALIGNMENT];
    let aligned = space.as_ptr().addr().wrapping_neg() % ALIGNMENT;
    let buffer = &mut space[aligned..aligned + READ_BYTES];
    let (start, mut bytes) = (Instant::now(), 0);
    for file in files.iter().take_while(|_| start.elapsed() < SPAN) {
        let mut file = match File::options().read(true).custom_flags(DIRECT.ok_or_else(cached)?).open(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => return Err(cached()),
            opened => opened?,
        };
        loop {
            let read = file.read(buffer)?;
            bytes += read as u64;
            if read < READ_BYTES || start.elapsed() >= SPAN {
                break;
            }
        }
    }
    if bytes < LEAST_BYTES && start.elapsed() < SPAN {
        return Err(io::Error::other("it holds too little to read; probe again once it holds blocks"));
    }
    Ok(bytes as f64 / start.elapsed().as_secs_f64())
}
