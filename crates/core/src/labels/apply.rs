//! From a suggestion to the steps that carry it out.

use std::collections::{BTreeMap, BTreeSet};

use super::journal::record;
use super::steps::{differences, sizes};
use super::{Edits, HostLabels, Refusal, Scene, Shares, Steps, Suggestion, UNLABELLED};
use crate::Wish;
use crate::quantity::quoted;

impl Steps {
    pub fn to_apply(suggestion: &Suggestion, scene: &Scene) -> Result<Self, Refusal> {
        if scene.journal.reverting {
            return Err("a revert was left unfinished; run `evenkeel labels revert` first".to_owned().into());
        }
        if !scene.force {
            scene.journal.check_is_about(scene.resource_managers)?;
        }
        let (theirs, ours) = (&suggestion.cluster_id, &scene.hdfs.cluster_id);
        if !theirs.is_empty() && theirs != ours {
            let theirs = quoted(theirs);
            return Err(
                format!("the suggestion is for the cluster {theirs}, not {ours}; check --cluster").into()
            );
        }
        let mut steps = Self { journal: scene.journal.clone(), ..Self::default() };
        steps.plan_hosts(suggestion, scene)?;
        steps.leave_room_for_masters(scene)?;
        steps.plan_labels(suggestion, scene)?;
        steps.plan_queues(suggestion, scene)?;
        steps.plan_paths(suggestion, scene);
        if steps.journal != *scene.journal {
            steps.journal.resource_managers.extend(scene.resource_managers.iter().cloned());
        }
        steps.checked(scene)
    }

    fn plan_hosts(&mut self, suggestion: &Suggestion, scene: &Scene) -> Result<(), String> {
        let (index, mut seen) = (scene.yarn.host_index(), BTreeSet::new());
        for node in &suggestion.nodes {
            let Some(host) = index.find(&node.host) else {
                if node.label.is_none() {
                    continue;
                }
                let example = scene.yarn.managers.first().map_or("none has registered".into(), |manager| {
                    format!("they are named like {}", manager.host)
                });
                return Err(format!(
                    "no NodeManager runs on {} ({example}); correct or drop it",
                    quoted(&node.host)
                ));
            };
            if !seen.insert(host) {
                return Err(format!("{host} is given twice, and a node has one label at most; keep one"));
            }
            let current = scene.yarn.hosts.get(host).cloned().unwrap_or_default();
            let label = current.any_label();
            // A host that keeps its label also keeps whatever exceptions it has.
            if label == node.label.as_ref() && (node.was == node.label || current.exceptions.is_empty()) {
                continue;
            }
            let is_our_doing = scene.journal.hosts.get(host).is_some_and(|it| it.given.contains(&current));
            if label != node.was.as_ref() && label != node.label.as_ref() && !is_our_doing && !scene.force {
                let [now, then] =
                    [label, node.was.as_ref()].map(|it| it.map_or("no label".into(), |it| quoted(it)));
                return Err(format!(
                    "labels have changed since the suggestion: {host} had {then}, and now has {now}; run \
                     `evenkeel labels suggest` again, or add --force"
                ));
            }
            let wanted = HostLabels::whole(node.label.clone());
            record(&mut self.journal.hosts, host, current, wanted.clone());
            self.hosts.insert(host.to_owned(), wanted);
        }
        Ok(())
    }

    fn plan_labels(&mut self, suggestion: &Suggestion, scene: &Scene) -> Result<(), String> {
        let given: BTreeSet<&String> =
            suggestion.nodes.iter().filter_map(|node| node.label.as_ref()).collect();
        for (label, wish) in &suggestion.labels {
            match scene.yarn.labels.get(label) {
                Some(&is) if wish.exclusive == Some(!is) => {
                    let kind = if is { "exclusive" } else { "non-exclusive" };
                    return Err(format!(
                        "the label {label} exists and is {kind}, which YARN cannot change; choose another \
                         name, or remove the label first"
                    ));
                }
                Some(_) => {}
                None if given.contains(label) => {
                    self.add_labels.insert(label.clone(), wish.exclusive.unwrap_or(false));
                    self.journal.labels_added.insert(label.clone());
                }
                None if wish.paths.is_empty() && wish.queues.is_empty() && wish.exclusive != Some(true) => {}
                None => {
                    return Err(format!(
                        "there is no label {label}, and no node is given it; check its spelling"
                    ));
                }
            }
        }
        Ok(())
    }

    fn plan_queues(&mut self, suggestion: &Suggestion, scene: &Scene) -> Result<(), String> {
        let yarn = scene.yarn;
        let mut hosts = yarn.hosts.clone();
        hosts.extend(self.hosts.clone());
        let sizes = sizes(&yarn.managers, &hosts);
        let size = |partition: &str| sizes.get(partition).copied().unwrap_or_default();
        let labels: BTreeSet<String> = yarn.labels.keys().chain(self.add_labels.keys()).cloned().collect();

        let mut queues = yarn.queues.clone();
        self.journal.queues_added.extend(queues.create_missing(&suggestion.queues)?);
        if !suggestion.queues.is_empty() {
            queues.share(UNLABELLED, &suggestion.queues, size(UNLABELLED), &labels)?;
        }
        for (label, wish) in suggestion.labels.iter().filter(|(label, _)| labels.contains(*label)) {
            if !wish.queues.is_empty() {
                queues.share(label, &wish.queues, size(label), &labels)?;
            } else if queues.users_of(label).is_empty() && self.gives(label) {
                queues.share(label, &Shares::as_unlabelled(), size(label), &labels)?;
            }
        }

        let (before, after) = (yarn.queues.settings(), queues.settings());
        let keys = before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key));
        let edits: Edits = keys.map(|key| (key.clone(), after.get(key).cloned())).collect();
        self.shown = differences(&before, edits.clone());
        if self.shown.is_empty() {
            return Ok(());
        }
        let stored = yarn.stored.clone().unwrap_or_else(|| yarn.queues.likely_stored());
        for (key, value) in &edits {
            record(&mut self.journal.settings, key, before.get(key).cloned(), value.clone());
            self.journal.stored_before.entry(key.clone()).or_insert_with(|| stored.get(key).cloned());
        }
        self.queue_settings = edits;
        Ok(())
    }

    /// Whether we give the label to a node, now or in an earlier run. Others' labels keep their queues.
    fn gives(&self, label: &String) -> bool {
        let given = self.journal.hosts.values().flat_map(|change| &change.given);
        given.into_iter().any(|labels| labels.label.as_ref() == Some(label))
    }

    fn plan_paths(&mut self, suggestion: &Suggestion, scene: &Scene) {
        let mut wanted = BTreeMap::new();
        for (label, wish) in &suggestion.labels {
            let paths = wish.paths.iter().map(|path| format!("/{}", path.trim_matches('/')));
            wanted.extend(paths.map(|path| (path, Some(Wish::ReadOn(label.clone())))));
        }
        for (path, wish) in wanted {
            let current = scene.rules.paths.get(&path).cloned();
            if current != wish {
                record(&mut self.journal.paths, &path, current, wish.clone());
                self.paths.insert(path, wish);
            }
        }
    }
}
