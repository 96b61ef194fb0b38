//! A ResourceManager's labels and queues, read apart from evenkeel's client and in another format.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use evenkeel_lab::Lab;

#[derive(Debug, PartialEq)]
pub struct Labelling {
    /// Whether each is exclusive.
    pub labels: BTreeMap<String, bool>,
    /// By `host:port`.
    pub nodes: BTreeMap<String, String>,
    /// Empty where the queues are kept in a file.
    pub settings: BTreeMap<String, String>,
}

pub struct Judge(String);

impl Judge {
    pub fn of(lab: &Lab, resource_manager: usize) -> Result<Self> {
        Ok(Self(lab.resource_manager(resource_manager)?.web()))
    }

    fn page(&self, path: &str) -> Result<String> {
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let request = agent.get(format!("http://{}/ws/v1/cluster/{path}?user.name=judge", self.0));
        Ok(request.header("Accept", "application/xml").call()?.body_mut().read_to_string()?)
    }

    fn pairs(&self, path: &str, [item, key, value]: [&str; 3]) -> Result<BTreeMap<String, String>> {
        let first = |xml, tag| within(xml, tag).next().unwrap_or_default().to_owned();
        let page = self.page(path)?;
        Ok(within(&page, item).map(|item| (first(item, key), first(item, value))).collect())
    }

    pub fn labelling(&self) -> Result<Labelling> {
        let labels = self.pairs("get-node-labels", ["nodeLabelInfo", "name", "exclusivity"])?;
        Ok(Labelling {
            labels: labels.into_iter().map(|(name, exclusive)| (name, exclusive == "true")).collect(),
            nodes: self.pairs("get-node-to-labels", ["entry", "key", "name"])?,
            settings: self.pairs("scheduler-conf", ["property", "name", "value"])?,
        })
    }

    /// The hosts of the running NodeManagers that have this label.
    pub fn hosts_of(&self, label: &str) -> Result<Vec<String>> {
        let nodes = self.pairs("nodes", ["node", "nodeHostName", "nodeLabels"])?;
        Ok(nodes.into_iter().filter(|(_, has)| has == label).map(|(host, _)| host).collect())
    }

    /// `host:port`.
    pub fn node_id(&self, host: &str) -> Result<String> {
        Ok(self.pairs("nodes", ["node", "nodeHostName", "id"])?[host].clone())
    }

    /// The containers that a job's first attempt is running, each with its node.
    pub fn containers(&self, job: &str) -> Result<BTreeSet<(String, String)>> {
        let number = job.trim_start_matches("job_");
        let path = format!("apps/application_{number}/appattempts/appattempt_{number}_000001/containers");
        Ok(self.pairs(&path, ["container", "containerId", "assignedNodeId"])?.into_iter().collect())
    }
}

/// The text inside each element with this name.
pub fn within<'a>(xml: &'a str, tag: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let starts: Vec<&str> = xml.split(&open).skip(1).collect();
    starts.into_iter().filter_map(move |rest| Some(rest.split_once(&close)?.0))
}
