//! A queue's capacity as it is written: a percentage, a weight or an amount of each resource.

use crate::yarn::Resources;
use crate::yarn::settings::number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Amount {
    Percent(f64),
    Weight(f64),
    Absolute(f64),
}

/// Memory, then virtual cores.
pub(super) type Amounts = [Amount; 2];

pub(super) const NOTHING: Amounts = [Amount::Percent(0.0); 2];
pub(super) const EVERYTHING: Amounts = [Amount::Percent(100.0); 2];

pub(super) const FORMS: &str = "a percentage, a weight such as 2w, or amounts such as [memory=4096,vcores=4]";

fn percent(text: &str) -> Option<Amount> {
    number(text).filter(|percent| (0.0..=100.0).contains(percent)).map(Amount::Percent)
}

fn relative(text: &str) -> Option<Amount> {
    match text.strip_suffix('w') {
        Some(weight) => number(weight).filter(|weight| (0.0..=10_000.0).contains(weight)).map(Amount::Weight),
        None => percent(text.strip_suffix('%')?),
    }
}

fn absolute(text: &str) -> Option<Amount> {
    const UNITS: [(&str, f64); 7] = [
        ("Mi", 1.0),
        ("Gi", 1024.0),
        ("Ti", 1_048_576.0),
        ("M", 0.953_674),
        ("G", 953.674),
        ("T", 953_674.0),
        ("", 1.0),
    ];
    let amount = UNITS.iter().find_map(|(unit, scale)| Some(number(text.strip_suffix(unit)?)? * scale))?;
    (0.0..1e15).contains(&amount).then_some(Amount::Absolute(amount))
}

/// A resource that a list of amounts leaves out gets `missing`. Other resources than the two are skipped.
pub(super) fn parse(text: &str, missing: Amount) -> Option<Amounts> {
    let Some(list) = text.strip_prefix('[') else {
        return relative(text).or_else(|| percent(text)).map(|amount| [amount; 2]);
    };
    let mut amounts = [missing; 2];
    for item in list.strip_suffix(']')?.split(',') {
        let (name, value) = item.split_once('=')?;
        let amount = relative(value.trim()).or_else(|| absolute(value.trim()))?;
        match name.trim() {
            "memory" | "memory-mb" => amounts[0] = amount,
            "vcores" => amounts[1] = amount,
            _ => {}
        }
    }
    Some(amounts)
}

/// The sums of the siblings' percentages, weights and absolute amounts of one resource.
pub(super) fn sums(siblings: &[Amounts], resource: usize) -> (f64, f64, f64) {
    siblings.iter().fold((0.0, 0.0, 0.0), |(percent, weight, absolute), amounts| match amounts[resource] {
        Amount::Percent(more) => (percent + more, weight, absolute),
        Amount::Weight(more) => (percent, weight + more, absolute),
        Amount::Absolute(more) => (percent, weight, absolute + more),
    })
}

/// Absolute amounts come first, and shrink together if they must. Percentages are of what that leaves,
/// and weights share the rest.
pub(super) fn divide(parent: [f64; 2], siblings: &[Amounts]) -> Vec<[f64; 2]> {
    let sums = [sums(siblings, 0), sums(siblings, 1)];
    let part = |amounts: &Amounts, resource: usize| {
        let (percents, weights, absolutes) = sums[resource];
        let left = (parent[resource] - absolutes).max(0.0);
        match amounts[resource] {
            Amount::Absolute(amount) if absolutes > parent[resource] => amount * parent[resource] / absolutes,
            Amount::Absolute(amount) => amount,
            Amount::Percent(percent) => left * percent / percents.max(100.0),
            Amount::Weight(weight) if weight > 0.0 => {
                left * (1.0 - percents / 100.0).max(0.0) * weight / weights
            }
            Amount::Weight(_) => 0.0,
        }
    };
    siblings.iter().map(|amounts| [part(amounts, 0), part(amounts, 1)]).collect()
}

pub(super) fn ceiling(parent: Resources, maximum: Amounts) -> Resources {
    let parent = parent.parts();
    Resources::from_parts([0, 1].map(|resource| match maximum[resource] {
        Amount::Percent(percent) => parent[resource] * percent / 100.0,
        Amount::Absolute(amount) => amount.min(parent[resource]),
        Amount::Weight(_) => parent[resource],
    }))
}
