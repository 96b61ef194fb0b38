//! Sharing a partition among queues.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use super::queues::{last_name, parent, rounded};
use super::{ANY_LABEL, Capacity, Queue, Queues, ROOT_QUEUE, UNLABELLED, check_name};
use crate::quantity::quoted;

/// Lets three queues have 33.3 each.
const SUM_TOLERANCE: f64 = 0.11;

/// Percent of a whole partition, by queue. A parent's is passed on as its unlabelled share is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shares(pub BTreeMap<String, f64>);

impl Shares {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All of it to the root, and so to each queue as it has now.
    pub(super) fn as_unlabelled() -> Self {
        Self([(ROOT_QUEUE.to_owned(), 100.0)].into())
    }

    /// The error reads on from "the shares".
    pub fn validate(&self) -> Result<(), String> {
        if self.0.values().any(|percent| !(0.0..=100.0).contains(percent)) {
            return Err("must each be from 0 to 100".to_owned());
        }
        let sum: f64 = self.0.values().sum();
        if self.is_empty() || (sum - 100.0).abs() <= SUM_TOLERANCE {
            return Ok(());
        }
        Err(format!("add up to {}; make them add up to 100", rounded(sum)))
    }
}

/// What a partition's running NodeManagers offer.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub bytes: u64,
    pub vcores: u64,
}

/// Each queue's part of a whole partition, parents included. Those with no part are missing.
type Parts = BTreeMap<String, f64>;

impl Queues {
    /// Adds the leaves that `shares` names and the tree lacks, and returns their paths.
    pub(super) fn create_missing(&mut self, shares: &Shares) -> Result<Vec<String>, String> {
        let missing: Vec<&String> = shares.0.keys().filter(|name| self.named(name).is_empty()).collect();
        let mut created = Vec::new();
        for name in missing {
            check_name(last_name(name))?;
            let above = self.one_named(parent(name).unwrap_or(ROOT_QUEUE))?.to_owned();
            if self.children(&above).is_empty() {
                return Err(format!(
                    "{above} takes jobs, so it can have no queue {name}; choose another parent"
                ));
            }
            let path = format!("{above}.{}", last_name(name));
            let queue = Queue { access: self.0[&above].access.clone(), ..Queue::default() };
            self.0.insert(path.clone(), queue);
            created.push(path);
        }
        Ok(created)
    }

    /// Gives out the partition. Of a label's, the queues without a part lose their access too.
    pub(super) fn share(
        &mut self,
        partition: &str,
        shares: &Shares,
        size: Size,
        all_labels: &BTreeSet<String>,
    ) -> Result<(), String> {
        let mut parts = Parts::new();
        for (name, &percent) in &shares.0 {
            self.hand_down(self.one_named(name)?, percent / 100.0, &mut parts);
        }
        let parents = self.0.keys().map(|path| self.divide(path, &parts, size));
        let capacities: Vec<(String, Capacity)> = parents.flatten().collect();
        for (path, capacity) in capacities.into_iter().chain([(ROOT_QUEUE.into(), Capacity::Percent(100.0))])
        {
            let Some(queue) = self.0.get_mut(&path) else { continue };
            if partition != UNLABELLED && path != ROOT_QUEUE {
                queue.set_access(partition, parts.contains_key(&path), all_labels);
            }
            queue.capacities.insert(partition.to_owned(), capacity);
        }
        self.keep_access_within_parents();
        Ok(())
    }

    fn one_named(&self, name: &str) -> Result<&str, String> {
        match self.named(name)[..] {
            [path] => Ok(path),
            [] => {
                let known: Vec<&str> = self.leaves().map(|(path, _)| path.as_str()).take(8).collect();
                Err(format!("no queue is named {}; choose one such as {}", quoted(name), known.join(", ")))
            }
            [first, second, ..] => Err(format!("{name} may be {first} or {second}; write its whole path")),
        }
    }

    fn hand_down(&self, path: &str, part: f64, parts: &mut Parts) {
        let children = self.children(path);
        if children.is_empty() {
            for holder in std::iter::successors(Some(path), |path| parent(path)) {
                *parts.entry(holder.to_owned()).or_default() += part;
            }
        }
        let amount = |child: &str| self.0[child].amount(UNLABELLED);
        let sum: f64 = children.iter().map(|child| amount(child)).sum();
        for child in &children {
            let fraction = if sum > 0.0 { amount(child) / sum } else { 1.0 / children.len() as f64 };
            self.hand_down(child, part * fraction, parts);
        }
    }

    /// The children's capacities, in the form that they use already: YARN refuses a mixture.
    fn divide(&self, path: &str, parts: &Parts, size: Size) -> Vec<(String, Capacity)> {
        let children = self.children(path);
        let part = |path: &str| parts.get(path).copied().unwrap_or(0.0);
        let mut forms = children.iter().filter_map(|child| self.0[*child].capacities.get(UNLABELLED));
        let form =
            forms.next().filter(|first| forms.all(|other| discriminant(other) == discriminant(*first)));
        let capacity = |child: &str| {
            let percent = if part(path) > 0.0 { rounded(100.0 * part(child) / part(path)) } else { 0.0 };
            // Parents are rounded down as their children are, so each still covers its children's sum.
            let of = |whole: u64| (whole as f64 * part(child) / part(ROOT_QUEUE)) as u64;
            match form {
                Some(Capacity::Weight(_)) => Capacity::Weight(percent),
                Some(Capacity::Absolute { .. }) => {
                    Capacity::Absolute { megabytes: of(size.bytes >> 20), vcores: of(size.vcores) }
                }
                _ => Capacity::Percent(percent),
            }
        };
        let mut capacities: Vec<_> =
            children.iter().map(|&child| (child.to_owned(), capacity(child))).collect();
        let sum: f64 = capacities.iter().map(|(_, capacity)| capacity.amount()).sum();
        let largest = capacities.iter_mut().max_by(|a, b| a.1.amount().total_cmp(&b.1.amount()));
        if let Some((_, Capacity::Percent(percent))) = largest.filter(|_| sum > 0.0) {
            *percent = rounded(*percent + 100.0 - sum);
        }
        capacities
    }

    /// YARN refuses a queue that may use every label under a parent that may not.
    fn keep_access_within_parents(&mut self) {
        for path in self.0.keys().cloned().collect::<Vec<_>>() {
            let above = parent(&path).and_then(|it| self.0.get(it)).map(|parent| parent.access.clone());
            if let (Some(above), Some(queue)) = (above, self.0.get_mut(&path))
                && queue.access.contains(ANY_LABEL)
            {
                queue.access = above;
            }
        }
    }
}

impl Queue {
    fn set_access(&mut self, label: &str, allowed: bool, all_labels: &BTreeSet<String>) {
        if self.may_use(label) == allowed {
            return;
        }
        if self.access.contains(ANY_LABEL) {
            self.access = all_labels.clone();
        }
        if allowed {
            self.access.insert(label.to_owned());
        } else {
            self.access.remove(label);
        }
    }
}
