//! The planner and the mover together on the model, with the model's judge as the check.

mod paths;
mod properties;
mod situations;

use evenkeel_core::{Cause, Plan, PlanOptions, Snapshot};
use evenkeel_mover::{Cluster, ClusterError, Observer, Report, RunSettings, balance, observe, survey};
use evenkeel_sim::ModelCluster;

fn try_run(
    cluster: &mut dyn Cluster,
    options: &PlanOptions,
    settings: &RunSettings,
    observer: &mut dyn Observer,
) -> Result<Report, ClusterError> {
    let mut planner = |snapshot: &mut Snapshot, margin| Ok(Plan::aiming_inside(snapshot, options, margin));
    balance(cluster, options, &mut planner, settings, observer)
}

/// A run that must do no harm.
#[track_caller]
fn run(model: &mut ModelCluster, options: &PlanOptions, settings: &RunSettings) -> Report {
    let report = try_run(model, options, settings, &mut ()).unwrap();
    assert_eq!(model.harm(), []);
    report
}

fn next_plan(model: &mut ModelCluster, options: &PlanOptions) -> Plan {
    // Deleted replicas stay listed for a few seconds.
    model.run_until(model.now() + std::time::Duration::from_secs(15));
    let mut snapshot = observe(model).unwrap();
    let pools = options.pool_ids(&snapshot);
    survey(model, &mut snapshot, &pools).unwrap();
    Plan::new(&snapshot, options)
}

fn shortfalls(report: &Report) -> Vec<Cause> {
    report.after.shortfalls().map(|(_, reason)| reason.cause).collect()
}
