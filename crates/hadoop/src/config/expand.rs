//! `${...}` in values.

use std::env;
use std::fmt;
use std::ops::Range;

use super::Configuration;

/// Hadoop's own limit for one value.
pub const MAX_SUBSTITUTIONS: usize = 20;
/// The longest that a value may grow by substitution.
pub const MAX_VALUE_BYTES: usize = 1 << 20;

pub(super) enum Failure {
    UnsetEnvironment,
    UnsetKey,
    Endless,
    TooLong,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnsetEnvironment => f.write_str(
                "needs an environment variable that is not set; export it, or give the key with -D",
            ),
            Self::UnsetKey => f.write_str("needs a variable that is not set; define it in a file or with -D"),
            Self::Endless => write!(
                f,
                "refers to itself or needs {MAX_SUBSTITUTIONS} substitutions or more; write the value out"
            ),
            Self::TooLong => write!(f, "expands past {MAX_VALUE_BYTES} bytes; shorten it"),
        }
    }
}

pub(super) struct Expansion {
    pub text: String,
    pub failure: Option<Failure>,
}

impl Configuration {
    pub(super) fn expand(&self, raw: &str) -> Expansion {
        let failed = |text: &str, failure| Expansion { text: text.to_owned(), failure: Some(failure) };
        let mut text = raw.to_owned();
        for _ in 0..MAX_SUBSTITUTIONS {
            let Some(reference) = first_reference(&text) else {
                return Expansion { text, failure: None };
            };
            let name = &text[reference.start + 2..reference.end - 1];
            match self.variable(name) {
                None if name.starts_with("env.") => return failed(&text, Failure::UnsetEnvironment),
                None => return failed(&text, Failure::UnsetKey),
                Some(value) if text.len() + value.len() > MAX_VALUE_BYTES => {
                    return failed(raw, Failure::TooLong);
                }
                Some(value) => text.replace_range(reference, &value),
            }
        }
        failed(raw, Failure::Endless)
    }

    fn variable(&self, name: &str) -> Option<String> {
        let of_process = if self.remote { None } else { process_variable(name) };
        of_process.or_else(|| self.raw(name).map(str::to_owned))
    }
}

/// The first `${name}` that holds no other, so that inner references are expanded first.
fn first_reference(text: &str) -> Option<Range<usize>> {
    text.match_indices("${").find_map(|(start, _)| {
        let rest = &text[start + 2..];
        let length = rest.find(['}', '$', ' '])?;
        (length > 0 && rest[length..].starts_with('}')).then_some(start..start + length + 3)
    })
}

/// The environment, and those of Java's system properties that have a meaning outside Java.
fn process_variable(name: &str) -> Option<String> {
    let var = |name: &str| env::var(name).ok();
    if let Some(reference) = name.strip_prefix("env.") {
        let Some((name, default)) = reference.split_once('-') else { return var(reference) };
        let value = match name.strip_suffix(':') {
            Some(name) => var(name).filter(|value| !value.is_empty()),
            None => var(name),
        };
        return value.or_else(|| Some(default.to_owned()));
    }
    match name {
        "user.name" => whoami::username().ok(),
        "user.home" => env::home_dir().map(|home| home.display().to_string()),
        "java.io.tmpdir" => Some("/tmp".to_owned()),
        "hadoop.home.dir" => var("HADOOP_HOME"),
        _ => None,
    }
}
