//! The files that users keep. Each names its format and version, and opens in every later release.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{MAX_NODES, Plan, Snapshot};

/// As for every other input, so that whatever was saved opens again. No sum overflows below it.
const MAX_TOTAL_BYTES: u64 = 1 << 63;

pub trait Stored: Serialize + DeserializeOwned {
    /// The value of the file's `format` key.
    const FORMAT: &'static str;
    const VERSION: u32;

    /// Refuses what an edit by hand could have made meaningless.
    fn validate(&self) -> Result<(), String>;

    /// The document to serialize.
    fn labelled(&self) -> Labelled<'_, Self> {
        Labelled { format: Self::FORMAT, version: Self::VERSION, content: self }
    }

    fn to_json(&self) -> String {
        serde_json::to_string(&self.labelled()).expect("every key of a stored format is text")
    }

    fn from_json(text: &str) -> Result<Self, StoredError> {
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |cause: String| StoredError::Damaged { format: Self::FORMAT, cause };
        let label: Label = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        if label.format != Self::FORMAT {
            return Err(StoredError::OtherFormat { wanted: Self::FORMAT, found: label.format });
        }
        if label.version > Self::VERSION {
            return Err(StoredError::TooNew { format: Self::FORMAT, version: label.version });
        }
        let content: Self = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        content.validate().map_err(damaged)?;
        Ok(content)
    }
}

#[derive(Serialize)]
pub struct Labelled<'a, T> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Label {
    format: String,
    version: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error("not a whole {format} file ({cause}); save it again")]
    Damaged { format: &'static str, cause: String },
    #[error("its format is {found:?}; give an {wanted} file")]
    OtherFormat { wanted: &'static str, found: String },
    #[error("it is version {version} of {format}, from a later release; upgrade evenkeel")]
    TooNew { format: &'static str, version: u32 },
}

fn check_size(nodes: usize, figures: impl Iterator<Item = u64>) -> Result<(), String> {
    if nodes > MAX_NODES {
        return Err(format!("more than {MAX_NODES} nodes"));
    }
    if figures.fold(0, u64::saturating_add) > MAX_TOTAL_BYTES {
        return Err("its sizes add up to more than 8 EB".to_owned());
    }
    Ok(())
}

impl Stored for Snapshot {
    const FORMAT: &'static str = "evenkeel-snapshot";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        if self.pools.is_empty() || self.block_size == 0 || self.replication == 0 {
            return Err("it needs a pool, a block_size and a replication".to_owned());
        }
        let storage = self.nodes.iter().flat_map(|node| &node.storage);
        let largest = storage
            .map(|it| it.pool_used.iter().fold(it.capacity.max(it.used).max(it.remaining), |a, &b| a.max(b)));
        check_size(self.nodes.len(), largest.chain([self.block_size]))
    }
}

impl Stored for Plan {
    const FORMAT: &'static str = "evenkeel-plan";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        if self.ceilings.iter().any(|(_, fraction)| !(0.0..=1.0).contains(&fraction)) {
            return Err("a ceiling is not between 0 and 1".to_owned());
        }
        if self.shares().any(|share| share.low_bytes > share.high_bytes || share.capacity_bytes == 0) {
            return Err("a node has no capacity, or a band that ends below its start".to_owned());
        }
        let largest =
            |it: &crate::Share| it.capacity_bytes.max(it.used_bytes).max(it.high_bytes).max(it.planned_bytes);
        check_size(self.nodes.len(), self.shares().map(largest))
    }
}
