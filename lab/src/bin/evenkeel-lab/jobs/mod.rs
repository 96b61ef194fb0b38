//! Real MapReduce jobs on hosts of unequal speed, after each balancer has had its turn.

mod cluster;
mod layout;
mod record;
mod report;
mod scenario;
mod trial;

use std::fs::{self, File};
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::process::Command;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;
use evenkeel_lab::Network;

use self::scenario::Scenario;

/// A lab takes half a minute to start, so it may pass over this many runs for one that it can make.
const LOOK_AHEAD: usize = 8;

#[derive(Args)]
pub struct Options {
    /// The runs to make, such as one-replica.path.word-count.1 [default: those in plan.txt, beside the records]
    runs: Vec<Scenario>,
    /// The folder of records. A run that is on record is skipped
    #[arg(long, value_name = "FOLDER", default_value = "lab/runs")]
    records: PathBuf,
    /// The program to measure, from `cargo build --release`
    #[arg(long, value_name = "PATH", default_value = "target/release/evenkeel")]
    evenkeel: PathBuf,
    /// Keep this many labs going at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=16))]
    jobs: u32,
    /// Keep each job's history file and configuration under this folder
    #[arg(long, value_name = "FOLDER")]
    keep_history: Option<PathBuf>,
    /// Run nothing, and print the tables of the runs on record
    #[arg(long)]
    report: bool,
    /// Run one lab, for as long as it suits the next run. A process has room for one network
    #[arg(long, hide = true)]
    one_lab: bool,
}

pub fn run(options: &Options) -> Result<()> {
    if options.report {
        print!("{}", report::render(&options.records)?);
        return Ok(());
    }
    if options.one_lab {
        return use_one_lab(options);
    }
    for scenario in options.plan()? {
        let _ = fs::remove_file(options.file(&scenario, "failed"));
    }
    let keep_going = || -> Result<()> {
        while !options.open_runs()?.is_empty() {
            let status =
                Command::new(env::current_exe()?).args(env::args_os().skip(1)).arg("--one-lab").status()?;
            ensure!(status.success(), "a lab stopped with {status}; see the line above");
        }
        Ok(())
    };
    thread::scope(|scope| {
        let labs: Vec<_> = (0..options.jobs).map(|_| scope.spawn(keep_going)).collect();
        labs.into_iter().try_for_each(|lab| lab.join().expect("it only waits for processes"))
    })?;
    let failed = options.plan()?.iter().filter(|run| options.file(run, "failed").exists()).count();
    ensure!(failed == 0, "{failed} runs failed; see the .failed files in {}", options.records.display());
    Ok(())
}

/// If the command that started this one is killed, the run under way is still finished and recorded.
fn use_one_lab(options: &Options) -> Result<()> {
    Network::isolate_process(true)?;
    let parent = parent_id();
    let mut used = None;
    while parent_id() == parent {
        let suits =
            |next: &Scenario| used.as_ref().is_none_or(|(last, _): &(Scenario, _)| last.leaves_lab_for(next));
        let mut suitable = options.open_runs()?.into_iter().take(LOOK_AHEAD).filter(suits);
        let Some((scenario, _claim)) = suitable.find_map(|run| options.claim(&run).map(|claim| (run, claim)))
        else {
            break;
        };
        eprintln!("{}: started", scenario.name);
        let lab = used.take().map_or_else(|| trial::start_lab(&scenario), |(_, lab)| Ok(lab));
        match lab.and_then(|lab| Ok((trial::run(&lab, &scenario, options)?, lab))) {
            Ok((record, lab)) => {
                let seconds: Vec<_> =
                    record.jobs.iter().map(|job| (job.finish - job.submit).round()).collect();
                eprintln!("{}: jobs took {seconds:?} s", scenario.name);
                fs::write(options.file(&scenario, "running"), serde_json::to_string(&record)? + "\n")?;
                fs::rename(options.file(&scenario, "running"), options.file(&scenario, "json"))?;
                used = Some((scenario, lab));
            }
            Err(error) => {
                eprintln!("{}: failed: {error:#}", scenario.name);
                fs::write(options.file(&scenario, "running"), format!("{error:#}\n"))?;
                return Ok(fs::rename(
                    options.file(&scenario, "running"),
                    options.file(&scenario, "failed"),
                )?);
            }
        }
    }
    Ok(())
}

impl Options {
    fn file(&self, scenario: &Scenario, extension: &str) -> PathBuf {
        self.records.join(format!("{}.{extension}", scenario.name))
    }

    /// The plan is read anew for each run, so it can be changed meanwhile.
    fn plan(&self) -> Result<Vec<Scenario>> {
        if !self.runs.is_empty() {
            return Ok(self.runs.clone());
        }
        let file = self.records.join("plan.txt");
        let plan = fs::read_to_string(&file)
            .with_context(|| format!("cannot read {}; name the runs, or pass --records", file.display()))?;
        plan.split_whitespace().map(str::parse).collect()
    }

    fn is_over(&self, scenario: &Scenario) -> bool {
        ["json", "failed"].iter().any(|extension| self.file(scenario, extension).exists())
    }

    /// Those that are neither over nor under way.
    fn open_runs(&self) -> Result<Vec<Scenario>> {
        let is_under_way = |run: &Scenario| {
            File::open(self.file(run, "running")).is_ok_and(|file| file.try_lock_shared().is_err())
        };
        Ok(self.plan()?.into_iter().filter(|run| !self.is_over(run) && !is_under_way(run)).collect())
    }

    fn claim(&self, scenario: &Scenario) -> Option<File> {
        let file = File::options().create(true).append(true).open(self.file(scenario, "running")).ok()?;
        (file.try_lock().is_ok() && !self.is_over(scenario)).then_some(file)
    }
}
