//! What is wrong with a configuration, and where.

use std::fmt;
use std::sync::Arc;

/// Where a setting was written.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    CommandLine,
    Line { file: Arc<str>, line: usize },
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CommandLine => f.write_str("the command line"),
            Self::Line { file, line } => write!(f, "{file}, line {line}"),
        }
    }
}

/// One line: the place where it is known, the cause, and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string().replace(char::is_control, " "))
    }

    pub(super) fn at(origin: &Origin, message: impl fmt::Display) -> Self {
        Self::new(format!("{origin}: {message}"))
    }
}
