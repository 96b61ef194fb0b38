//! Which layouts, schedulers and labels to set side by side.

use anyhow::Result;
use evenkeel_core::forecast::PlannedData;
use evenkeel_core::{Plan, PlanOptions, Policy, Snapshot};
use evenkeel_sim::yarn::SchedulerKind;

use super::setting::Setting;
use crate::args::simulate::{LayoutName, SimulateArgs};

#[derive(Clone)]
pub struct Variant<'a> {
    pub cluster: &'a Snapshot,
    /// The cluster as it really is, beside a what-if.
    pub is_today: bool,
    pub layout: LayoutName,
    /// Each node's bytes.
    pub held: Vec<u64>,
    pub bytes_to_move: u64,
    pub scheduler: SchedulerKind,
    /// `None` where neither a node nor a job has a label.
    pub labels: Option<bool>,
    /// The user did not ask for it, so its failure is only a note.
    pub is_extra: bool,
}

/// Every combination of what the flags name. With none named, one thing changes at a time.
pub fn choose<'a>(
    args: &SimulateArgs,
    setting: &mut Setting,
    today: &'a Snapshot,
    changed: Option<&'a Snapshot>,
    options: &PlanOptions,
) -> Result<Vec<Variant<'a>>> {
    let cluster = changed.unwrap_or(today);
    Setting::check_labels(&args.forecast.non_exclusive, cluster)?;
    let policies = args.policy.policy.map_or(Policy::ALL.to_vec(), |policy| vec![policy]);
    let layouts = or_else(
        &args.layout,
        [LayoutName::Current].into_iter().chain(policies.into_iter().map(LayoutName::Of)),
    );
    let is_survey = args.layout.is_empty() && args.scheduler.is_empty() && args.labels.is_empty();
    let schedulers = match args.scheduler[..] {
        [] => vec![setting.own_scheduler()?],
        _ => or_else(&args.scheduler, []),
    };
    let has_labels = setting.has_labels(cluster);
    let labels_under = |scheduler| match scheduler {
        _ if !has_labels => vec![None],
        SchedulerKind::Capacity => or_else(&args.labels, [true, false]).into_iter().map(Some).collect(),
        _ => vec![Some(false)],
    };

    let mut variants = Vec::new();
    for layout in layouts {
        let laid_out = laid_out(cluster, layout, options, schedulers[0]);
        for &scheduler in &schedulers {
            for (place, labels) in labels_under(scheduler).into_iter().enumerate() {
                if !(is_survey && place > 0 && layout != LayoutName::Current) {
                    let is_extra = place > 0 && args.labels.is_empty();
                    variants.push(Variant { scheduler, labels, is_extra, ..laid_out.clone() });
                }
            }
        }
    }
    let first = variants[0].clone();
    for scheduler in SchedulerKind::ALL.into_iter().filter(|&other| is_survey && other != first.scheduler) {
        variants.push(Variant {
            scheduler,
            labels: labels_under(scheduler)[0],
            is_extra: true,
            ..first.clone()
        });
    }
    if has_labels && variants.iter().any(|variant| variant.scheduler != SchedulerKind::Capacity) {
        setting.notes.push(
            "Only the Capacity scheduler places containers by label, so the others run without.".into(),
        );
    }
    if changed.is_some() {
        let as_it_is = laid_out(today, LayoutName::Current, options, first.scheduler);
        variants.push(Variant { is_today: true, labels: first.labels, is_extra: true, ..as_it_is });
    }
    Ok(variants)
}

/// Each given value once, or else the usual ones.
fn or_else<T: Copy + PartialEq>(given: &[T], usual: impl IntoIterator<Item = T>) -> Vec<T> {
    let firsts = given.iter().enumerate().filter(|&(at, value)| !given[..at].contains(value));
    if given.is_empty() { usual.into_iter().collect() } else { firsts.map(|(_, &value)| value).collect() }
}

fn laid_out<'a>(
    cluster: &'a Snapshot,
    layout: LayoutName,
    options: &PlanOptions,
    scheduler: SchedulerKind,
) -> Variant<'a> {
    let policy = if let LayoutName::Of(policy) = layout { policy } else { options.policy };
    let options = PlanOptions { policy, ..options.clone() };
    let plan = Plan::new(cluster, &options);
    let data = PlannedData::of(cluster, &plan);
    let (held, bytes_to_move) = match layout {
        LayoutName::Current => (data.before, 0),
        LayoutName::Of(_) if data.after.iter().all(|&bytes| bytes == 0) => {
            (first_targets(cluster, &options), 0)
        }
        LayoutName::Of(_) => (data.after, plan.bytes_to_move),
    };
    Variant {
        cluster,
        is_today: false,
        layout,
        held,
        bytes_to_move,
        scheduler,
        labels: None,
        is_extra: false,
    }
}

/// Where the policy wants the first data of an empty cluster.
fn first_targets(empty: &Snapshot, options: &PlanOptions) -> Vec<u64> {
    let mut filling = empty.clone();
    for storage in filling.nodes.iter_mut().flat_map(|node| &mut node.storage) {
        storage.used = storage.remaining / 10;
        storage.remaining -= storage.used;
    }
    Plan::new(&filling, options).nodes.iter().map(|node| node.target_bytes).collect()
}
