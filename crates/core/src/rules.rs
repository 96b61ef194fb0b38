//! Standing wishes about paths. They are kept in HDFS, so that no later run undoes them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Stored;

pub const MAX_RULES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    /// In use, so it follows speed even where space is short.
    Hot,
    /// None of its blocks moves.
    LeftAlone,
    /// Each of its blocks keeps a replica in this label's partition.
    ReadOn(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// By absolute path, without a trailing slash. The longest path that holds a file decides.
    pub paths: BTreeMap<String, Wish>,
    /// The hosts of each label that a wish names. Data moves before the ResourceManager maps any node.
    pub partitions: BTreeMap<String, BTreeSet<String>>,
}

impl Stored for Rules {
    const FORMAT: &'static str = "evenkeel-rules";
    const VERSION: u32 = 1;

    fn validate(&self) -> Result<(), String> {
        if self.paths.len() > MAX_RULES {
            return Err(format!("more than {MAX_RULES} rules"));
        }
        self.paths.iter().try_for_each(|(path, wish)| match wish {
            _ if !path.starts_with('/') => Err(format!("{path:?} does not start with /")),
            Wish::ReadOn(label) if self.partitions.get(label).is_none_or(BTreeSet::is_empty) => {
                Err(format!("the label {label:?} has no hosts"))
            }
            _ => Ok(()),
        })
    }
}
