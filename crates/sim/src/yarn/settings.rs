//! Typed reading of Hadoop's keys, which remembers the keys that nobody read.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::str::FromStr;
use std::time::Duration;

use super::SetupError;

pub(super) struct Settings<'a> {
    values: BTreeMap<&'a str, &'a str>,
    read: RefCell<BTreeSet<&'a str>>,
}

impl<'a> Settings<'a> {
    /// A later value replaces an earlier one.
    pub fn new(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> Self {
        let values = pairs.map(|(key, value)| (key.trim(), value.trim())).collect();
        Self { values, read: RefCell::default() }
    }

    /// The value, even if it is blank.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        let (key, value) = self.values.get_key_value(key)?;
        self.read.borrow_mut().insert(key);
        Some(value)
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.raw(key).filter(|value| !value.is_empty())
    }

    pub fn parsed<T>(
        &self,
        key: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, SetupError> {
        let refuse = |value| SetupError(format!("{key} is {value:?}; set it to {wanted}"));
        self.text(key).map(|value| parse(value).ok_or_else(|| refuse(value))).transpose()
    }

    pub fn whole(&self, key: &str) -> Result<Option<i64>, SetupError> {
        self.parsed(key, "a whole number", |value| value.parse().ok())
    }

    /// A whole number, where a negative one stands for "not set".
    pub fn count(&self, key: &str) -> Result<Option<u64>, SetupError> {
        Ok(self.whole(key)?.and_then(|count| count.try_into().ok()))
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>, SetupError> {
        self.parsed(key, "a number", number)
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, SetupError> {
        self.parsed(key, "true or false", flag)
    }

    /// At least a millisecond, so that a timer always moves the clock.
    pub fn millis(&self, key: &str, default: u64) -> Result<Duration, SetupError> {
        Ok(Duration::from_millis(self.count(key)?.unwrap_or(default).max(1)))
    }

    /// The keys that have this prefix and suffix, without them.
    pub fn between(&self, prefix: &str, suffix: &str) -> Vec<&'a str> {
        let keys = self.values.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        keys.map_while(|(key, _)| key.strip_prefix(prefix))
            .filter_map(|rest| rest.strip_suffix(suffix))
            .collect()
    }

    /// Lists the key as ignored after all.
    pub fn forget(&self, key: &str) {
        self.read.borrow_mut().remove(key);
    }

    pub fn unread(&self) -> Vec<String> {
        let read = self.read.borrow();
        self.values.keys().filter(|key| !read.contains(*key)).map(|key| (*key).to_owned()).collect()
    }
}

/// Java also takes a type's letter at the end, as in `0.5f`.
pub(super) fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    let digits = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    f64::from_str(digits).ok().filter(|number| number.is_finite())
}

pub(super) fn flag(text: &str) -> Option<bool> {
    text.trim().to_ascii_lowercase().parse().ok()
}
