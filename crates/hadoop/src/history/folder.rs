//! Every `.jhist` file under a folder.

use std::cmp::Reverse;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use super::{History, HistoryError, HistoryOptions, abridged, file};

/// A history server's folder holds two entries for each job of the last week.
const MAX_ENTRIES: usize = 5_000_000;
const MAX_THREADS: usize = 8;

pub(super) fn read(folder: &Path, options: &HistoryOptions) -> Result<History, HistoryError> {
    let mut problems = Vec::new();
    let mut files = find(folder, &mut problems)?;
    let found = files.len();
    files.sort_by_cached_key(|file| Reverse((job_number(file), file.clone())));
    files.truncate(options.most_jobs);

    let next = AtomicUsize::new(0);
    let work = || {
        let mut part = History::default();
        while let Some(path) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
            match file::read(path, options, &mut part.notes) {
                Ok(job) => part.jobs.push(job),
                Err(error) => part.notes.push(error.to_string()),
            }
        }
        part
    };
    let mut jobs = Vec::new();
    thread::scope(|scope| {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        for worker in (0..threads).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            let part = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            jobs.extend(part.jobs);
            problems.extend(part.notes);
        }
    });
    problems.sort();
    if jobs.is_empty() {
        let none = format!(
            "{} holds no .jhist file; copy some from mapreduce.jobhistory.done-dir",
            folder.display()
        );
        return Err(HistoryError::new(problems.first().unwrap_or(&none)));
    }
    let mut notes = abridged(problems);
    if found > files.len() {
        notes.push(format!(
            "Only the newest {} of the {found} jobs in {} were read.",
            files.len(),
            folder.display()
        ));
    }
    Ok(History { jobs, notes })
}

/// Links to folders are not followed, because they can form a circle.
fn find(root: &Path, problems: &mut Vec<String>) -> Result<Vec<PathBuf>, HistoryError> {
    let (mut files, mut folders, mut seen) = (Vec::new(), vec![root.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(&folder).map_err(|error| {
            problems.push(format!("cannot read {}: {error}; check its permissions", folder.display()));
        });
        for entry in entries.into_iter().flatten().flatten() {
            seen += 1;
            if seen > MAX_ENTRIES {
                let name = root.display();
                return Err(HistoryError::new(format!(
                    "{name} holds over {MAX_ENTRIES} files; name a subfolder"
                )));
            }
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if file::has_extension(&path) && path.is_file() {
                files.push(path);
            }
        }
    }
    Ok(files)
}

/// The ResourceManager's start time and the job's number, from a name such as `job_1329348432655_0001-...`.
fn job_number(file: &Path) -> Option<(u64, u64)> {
    let mut parts = file.file_stem()?.to_str()?.strip_prefix("job_")?.split(['_', '-']);
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}
