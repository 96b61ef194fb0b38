//! From the journal to the steps that put everything back.

use super::queues::is_roots_share;
use super::steps::{differences, state_key};
use super::{Edits, HostLabels, Journal, Refusal, Scene, Steps};
use crate::Wish;

impl Steps {
    pub fn to_revert(scene: &Scene) -> Result<Self, Refusal> {
        let (yarn, journal) = (scene.yarn, scene.journal);
        if !scene.force {
            journal.check_is_about(scene.resource_managers)?;
            if let Some(change) = others_change(scene) {
                return Err(Refusal::Lasting(format!(
                    "someone has changed {change} since the labels were applied; undo that, or add --force \
                     to overwrite it"
                )));
            }
        }
        let mut steps = Self { journal: Journal { reverting: true, ..journal.clone() }, ..Self::default() };
        steps.remove_labels =
            journal.labels_added.iter().filter(|it| yarn.labels.contains_key(*it)).cloned().collect();
        for (host, change) in &journal.hosts {
            if *yarn.hosts.get(host).unwrap_or(&HostLabels::default()) != change.before {
                steps.hosts.insert(host.clone(), change.before.clone());
            }
        }
        for (path, change) in &journal.paths {
            // A wish that someone has made since is theirs to keep.
            let current = scene.rules.paths.get(path).cloned();
            if current != change.before && change.explains(&current) {
                steps.paths.insert(path.clone(), change.before.clone());
            }
        }
        for (path, wish) in &scene.rules.paths {
            if matches!(wish, Wish::ReadOn(label) if journal.labels_added.contains(label)) {
                steps.paths.entry(path.clone()).or_insert(None);
            }
        }
        steps.restore_queues(scene);
        steps.checked(scene)
    }

    fn restore_queues(&mut self, scene: &Scene) {
        let (yarn, journal) = (scene.yarn, scene.journal);
        let before = journal.settings.iter().map(|(key, change)| (key.clone(), change.before.clone()));
        self.shown = differences(&yarn.queues.settings(), before.collect());
        let mut edits: Edits = journal.stored_before.clone();
        for queue in &journal.queues_added {
            if yarn.queues.0.contains_key(queue) {
                self.stop_queues.insert(state_key(queue), Some("STOPPED".into()));
            }
            edits.insert(state_key(queue), None);
        }
        match &yarn.stored {
            Some(stored) => edits
                .retain(|key, value| stored.get(key) != value.as_ref() || self.stop_queues.contains_key(key)),
            None if self.shown.is_empty() => edits.clear(),
            None => {}
        }
        self.queue_settings = edits;
    }
}

/// The first thing that a revert would overwrite, and that we did not write.
fn others_change(scene: &Scene) -> Option<String> {
    let (yarn, journal) = (scene.yarn, scene.journal);
    let unlabelled = HostLabels::default();
    // A run that died between a host and its exceptions leaves them apart, so only the host's own counts.
    let changed_host = journal.hosts.iter().find(|(host, change)| {
        let current = yarn.hosts.get(*host).unwrap_or(&unlabelled);
        !change.given.iter().chain([&change.before]).any(|ours| {
            ours.label == current.label
                && (current.exceptions.is_empty() || current.exceptions == change.before.exceptions)
        })
    });
    let joined_host = yarn.hosts.iter().find(|(host, labels)| {
        !journal.hosts.contains_key(*host)
            && labels.any_label().is_some_and(|it| journal.labels_added.contains(it))
    });
    if let Some(host) = changed_host.map(|(host, _)| host).or(joined_host.map(|(host, _)| host)) {
        return Some(format!("the label of {host}"));
    }
    let shown = yarn.queues.settings();
    let mut settings = journal.settings.iter().filter(|(key, _)| !is_roots_share(key));
    let changed =
        settings.find(|(key, change)| !change.explains(&shown.get(*key).cloned())).map(|(key, _)| key);
    // YARN keeps a label that any queue lists.
    let lists_our_label = |value: &str| value.split(',').any(|label| journal.labels_added.contains(label));
    let joined = shown.iter().find(|(key, value)| {
        key.ends_with(super::queues::ACCESS) && !journal.settings.contains_key(*key) && lists_our_label(value)
    });
    changed.or(joined.map(|(key, _)| key)).cloned()
}
