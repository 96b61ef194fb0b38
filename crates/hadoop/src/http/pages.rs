//! The two pages that every Hadoop daemon serves: `/jmx` and `/conf`.

use std::str::FromStr;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Http, HttpError, Site};

#[derive(Deserialize)]
pub struct Beans {
    beans: Vec<FxHashMap<String, serde_json::Value>>,
}

impl Beans {
    /// The largest value that any of the beans has for this attribute.
    pub fn largest(&self, attribute: &str) -> Option<u64> {
        self.beans.iter().filter_map(|bean| bean.get(attribute)?.as_u64()).max()
    }
}

/// The configuration that a daemon is running with.
#[derive(Deserialize)]
pub struct DaemonSettings {
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    key: String,
    value: Option<String>,
}

impl DaemonSettings {
    pub fn get(&self, key: &str) -> Option<String> {
        let property = self.properties.iter().find(|property| property.key == key)?;
        Some(property.value.as_ref()?.trim().to_owned())
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.get(key)?.parse().ok()
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

impl Http {
    /// `query` is `qry=BEANS` or `get=BEANS::ATTRIBUTE`.
    pub async fn beans(&self, site: &Site, query: &str, timeout: Duration) -> Result<Beans, HttpError> {
        self.get_json(site, &format!("/jmx?{query}"), timeout).await
    }

    pub async fn settings(&self, site: &Site, timeout: Duration) -> Result<DaemonSettings, HttpError> {
        self.get_json(site, "/conf?format=json", timeout).await
    }
}
