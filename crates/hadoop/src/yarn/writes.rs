//! Changes to labels and queues. They are sent as XML, which every version reads alike.

use std::collections::BTreeMap;

use evenkeel_core::labels::HostLabels;
use evenkeel_mover::ClusterError;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;

use super::ResourceManager;

impl ResourceManager {
    /// Each with whether it is exclusive.
    pub fn add_labels(&self, labels: &BTreeMap<String, bool>) -> Result<(), ClusterError> {
        let entries = labels.iter().map(|(name, exclusive)| {
            element("nodeLabelInfo", [text("name", name), text("exclusivity", &exclusive.to_string())])
        });
        self.link.write(Method::POST, "add-node-labels", element("nodeLabelsInfo", entries))
    }

    pub fn remove_label(&self, label: &str) -> Result<(), ClusterError> {
        let path = format!("remove-node-labels?labels={}", utf8_percent_encode(label, NON_ALPHANUMERIC));
        self.link.write(Method::POST, &path, String::new())
    }

    /// Sets the scheduler's keys, and removes those without a value: all of them, or none.
    pub fn store_settings(&self, settings: &BTreeMap<String, Option<String>>) -> Result<(), ClusterError> {
        let entries = settings.iter().map(|(key, value)| {
            element(
                "entry",
                [text("key", key)].into_iter().chain(value.as_deref().map(|it| text("value", it))),
            )
        });
        self.link.write(
            Method::PUT,
            "scheduler-conf",
            element("sched-conf", [element("global-updates", entries)]),
        )
    }

    /// Maps whole hosts, so that a NodeManager keeps its label when it restarts on another port.
    pub fn map_hosts(&self, wanted: &BTreeMap<String, HostLabels>) -> Result<(), ClusterError> {
        self.replace_labels(wanted.iter().map(|(host, labels)| (host, 0, labels.label.as_ref())))?;
        // Mapping a host drops its exceptions, unless it had that label already.
        let (shown, none) = (self.hosts(&self.managers()?)?, HostLabels::default());
        self.replace_labels(wanted.iter().flat_map(|(host, labels)| {
            let shown = shown.get(host).unwrap_or(&none);
            let ports = labels.exceptions.keys().chain(shown.exceptions.keys()).copied();
            let wrong = ports.filter(|&port| shown.of_port(port) != labels.of_port(port));
            wrong.map(move |port| (host, port, labels.of_port(port)))
        }))
    }

    fn replace_labels<'a>(
        &self,
        nodes: impl Iterator<Item = (&'a String, u16, Option<&'a String>)>,
    ) -> Result<(), ClusterError> {
        let entry = |(host, port, label): (&String, u16, Option<&String>)| {
            let id = text("nodeId", &format!("{host}:{port}"));
            element("nodeToLabels", [id].into_iter().chain(label.map(|label| text("labels", label))))
        };
        let entries: Vec<String> = nodes.map(entry).collect();
        if entries.is_empty() {
            return Ok(());
        }
        self.link.write(Method::POST, "replace-node-to-labels", element("nodeToLabelsName", entries))
    }
}

fn element(name: &str, children: impl IntoIterator<Item = String>) -> String {
    format!("<{name}>{}</{name}>", children.into_iter().collect::<String>())
}

fn text(name: &str, content: &str) -> String {
    element(name, [content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")])
}
