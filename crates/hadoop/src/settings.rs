//! Helpers for reading Hadoop's keys.

use evenkeel_mover::{ClusterError, ErrorKind};

use crate::config::{ConfigError, Configuration};

pub fn misconfigured(message: impl Into<String>) -> ClusterError {
    ClusterError::new(ErrorKind::Configuration, message)
}

impl From<ConfigError> for ClusterError {
    fn from(error: ConfigError) -> Self {
        misconfigured(error.to_string())
    }
}

/// A SASL quality of protection, from the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    Authentication,
    Integrity,
    Privacy,
}

impl Protection {
    pub fn name(self) -> &'static str {
        match self {
            Self::Authentication => "authentication",
            Self::Integrity => "integrity",
            Self::Privacy => "privacy",
        }
    }

    pub fn listed(configuration: &Configuration, key: &str) -> Result<Vec<Self>, ClusterError> {
        let parse = |word: &String| {
            let levels = [Self::Authentication, Self::Integrity, Self::Privacy];
            levels.into_iter().find(|level| word.eq_ignore_ascii_case(level.name())).ok_or_else(|| {
                misconfigured(format!("{key} has {word:?}. Use authentication, integrity or privacy."))
            })
        };
        configuration.get_list(key).iter().map(parse).collect()
    }
}
