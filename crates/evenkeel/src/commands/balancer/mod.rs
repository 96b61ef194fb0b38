//! `evenkeel balancer`: `hdfs balancer`'s meaning, messages and exit codes, on our mover.

mod rows;

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;
use evenkeel_core::{Cause, NodePlan, Policy, Share, human};
use evenkeel_mover::{ClusterError, Ending, ErrorKind, Interrupt, Report};

use self::rows::Rows;
use crate::args::{StockArgs, StockPolicy};
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::render::{self, Page, View, stock};
use crate::session::Session;
use crate::settings::{self, MILLISECOND};
use crate::{output, signals};

const BALANCED: &str = "The cluster is balanced. Exiting...";
const NO_MOVE: &str = "No block can be moved. Exiting...";

pub fn run(args: &StockArgs) -> Exit {
    let start = Instant::now();
    let exit = match prepare(args) {
        Ok((inputs, None)) => round(&inputs).unwrap_or_else(|error| give_up(&error)),
        Ok((inputs, Some(service))) => service.repeat(&inputs),
        Err(error) => {
            output::error(&format!("{error:#}"));
            Exit::StockUsage
        }
    };
    output::line(&stock::took(start.elapsed()));
    exit
}

fn prepare(args: &StockArgs) -> Result<(Inputs, Option<Service>)> {
    let mut inputs = Inputs::read(&args.cluster)?;
    let (plan, run) = (&mut inputs.settings.plan, &mut inputs.settings.run);
    plan.policy = Policy::Utilization;
    plan.threshold = args.threshold;
    plan.each_pool = args.policy == StockPolicy::Blockpool;
    plan.pools = settings::pool_ids(&args.blockpools);
    plan.filters = settings::node_filters(&args.filters)?;
    plan.most_over_nodes = args.limit_over_utilized_num;
    plan.move_only_copies |= args.move_only_copies;
    // Hadoop takes any negative count as no limit, and 0 as 1.
    run.idle_passes = u32::try_from(args.idle_iterations).ok().map(|passes| passes.max(1));
    run.during_upgrade |= args.run_during_upgrade;
    if let Ok(milliseconds @ 1..) = u64::try_from(args.hot_block_time_interval) {
        run.hot_window = Duration::from_millis(milliseconds);
    }
    // Hadoop's balancer moves HBase's blocks like any others.
    inputs.settings.data.move_hbase = true;
    let service = args.as_service.then(|| Service::of(&inputs)).transpose()?;
    signals::catch()?;
    Ok((inputs, service))
}

struct Service {
    interval: Duration,
    retries: u64,
}

impl Service {
    fn of(inputs: &Inputs) -> Result<Self> {
        let hadoop = &inputs.source.hadoop;
        Ok(Self {
            interval: hadoop.get_duration("dfs.balancer.service.interval", MILLISECOND)?.unwrap_or_default(),
            retries: hadoop.get_u64("dfs.balancer.service.retries.on.exception")?.unwrap_or_default(),
        })
    }

    /// As in Hadoop, only rounds that fail to start count against the retries.
    fn repeat(&self, inputs: &Inputs) -> Exit {
        let mut failures = 0;
        loop {
            match round(inputs) {
                Ok(Exit::StockInterrupted) => return Exit::StockInterrupted,
                Ok(_) => failures = 0,
                Err(error) if failures >= self.retries => return give_up(&error),
                Err(error) => {
                    failures += 1;
                    output::error(&format!("{error:#} (retry {failures} of {})", self.retries));
                }
            }
            output::log(&format!(
                "The next round starts in {}.",
                human::duration(self.interval.as_secs_f64())
            ));
            signals::sleep(self.interval);
            if signals::interrupt() > Interrupt::None {
                return interrupted();
            }
        }
    }
}

/// One whole run, on a connection and a lock of its own.
fn round(inputs: &Inputs) -> Result<Exit> {
    output::line(stock::HEADER);
    if inputs.is_modelled() {
        output::log(render::MODELLED);
    }
    let mut session = Session::open_unchecked(inputs)?;
    session.unknown_names().iter().for_each(|problem| output::error(&format!("warning: {problem}")));
    let mut rows = Rows::new(&session.snapshot, &inputs.settings.plan);
    // Hadoop passes over every pool that is not named, and calls an empty cluster balanced.
    if rows.has_no_namenode() || session.snapshot.nodes.is_empty() {
        output::line(BALANCED);
        return Ok(Exit::Done);
    }
    match session.balance(&mut rows) {
        Ok(report) => {
            let idle_passes = inputs.settings.run.idle_passes.unwrap_or_default();
            Ok(conclude(&report, &View::of(&session.snapshot, false), &mut rows, idle_passes))
        }
        Err(error) if kind_of(&error) == Some(ErrorKind::Upgrading) => Ok(give_up(&error)),
        Err(error) => Err(error),
    }
}

fn conclude(report: &Report, view: &View, rows: &mut Rows, idle_passes: u32) -> Exit {
    let left = rows::bytes_left(&report.after);
    let exit = match &report.ending {
        Ending::Done if left == 0 => {
            rows.print(&report.tally, 0, 0);
            output::line(BALANCED);
            return Exit::Done;
        }
        Ending::FellShort if !report.after.is_empty() => {
            explain(report, view);
            output::line(&format!("No block has been moved for {idle_passes} iterations. Exiting..."));
            Exit::StockNoProgress
        }
        Ending::Done | Ending::FellShort => {
            explain(report, view);
            output::line(NO_MOVE);
            Exit::StockNoMove
        }
        Ending::ByteLimit | Ending::TimeLimit => {
            output::line("A limit in evenkeel.toml has been reached. Exiting...");
            Exit::Done
        }
        Ending::Interrupted => interrupted(),
        Ending::Failed(error) => give_up(&error.clone().into()),
    };
    rows.print(&report.tally, left, 0);
    exit
}

/// Says on standard error why nodes stay outside Hadoop's bands.
fn explain(report: &Report, view: &View) {
    let is_outside = |share: &Share| rows::outside_band(share) != (0, 0);
    let reasons_of = |node: &'_ NodePlan| {
        let reasons = node.reasons.iter().copied();
        reasons.filter(|reason| reason.cause != Cause::InBand).collect::<Vec<_>>()
    };
    let outside = report.after.nodes.iter().filter(|node| node.shares.iter().any(is_outside)).count();
    let mut page = Page::default();
    page.prose(&format!(
        "{} cannot be brought within the threshold of the mean. Where rules hold one node's target down, \
         the others keep the rest.",
        human::count(outside as u64, "node")
    ));
    view.reasons(&mut page, report.after.nodes.iter().map(|node| (node, reasons_of(node))));
    render::run::refusals(&mut page, &report.tally);
    page.notes(&report.after.notes);
    page.text().lines().for_each(output::log);
}

fn interrupted() -> Exit {
    output::line("Interrupted.  Exiting ...");
    Exit::StockInterrupted
}

fn kind_of(error: &anyhow::Error) -> Option<ErrorKind> {
    error.downcast_ref::<ClusterError>().map(|error| error.kind)
}

fn give_up(error: &anyhow::Error) -> Exit {
    let message = match kind_of(error) {
        Some(ErrorKind::Upgrading) => {
            output::log(&format!("Balancer exiting as upgrade is not finalized: {error:#}"));
            return Exit::StockUpgrading;
        }
        Some(ErrorKind::LockHeld) => format!("Another Balancer is running: {error:#}"),
        _ => format!("{error:#}"),
    };
    // Scripts look for it on standard output, as Hadoop prints it; a terminal need not show it twice.
    if !io::stdout().is_terminal() {
        output::error(&message);
    }
    output::line(&format!("{}.  Exiting ...", message.trim_end_matches('.')));
    Exit::StockFailed
}
