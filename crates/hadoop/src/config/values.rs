//! Values as booleans, numbers, sizes, durations and lists.

use std::time::Duration;

use super::{ConfigError, Configuration};

impl Configuration {
    /// Hadoop takes a misspelt boolean for the default. That could switch off security, so here it is an error.
    pub fn get_bool(&self, key: &str) -> Result<Option<bool>, ConfigError> {
        self.get_as(key, "is not a boolean; write true or false", |text| text.parse().ok())
    }

    /// Decimal, or hexadecimal after `0x`.
    pub fn get_u64(&self, key: &str) -> Result<Option<u64>, ConfigError> {
        self.get_as(key, "is not a whole number of zero or more; write digits only", |text| {
            text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
        })
    }

    /// Bytes, with an optional binary suffix: `k`, `m`, `g`, `t`, `p` or `e`.
    pub fn get_size(&self, key: &str) -> Result<Option<u64>, ConfigError> {
        self.get_as(key, "is not a size; write whole bytes, or a suffix as in 128m", |text| {
            let (number, suffix) = split_suffix(text)?;
            let power = ["", "k", "m", "g", "t", "p", "e"].iter().position(|&known| known == suffix)?;
            number.checked_mul(1 << (10 * power))
        })
    }

    /// A number without a suffix counts in `unit`, such as `Duration::from_millis(1)`.
    pub fn get_duration(&self, key: &str, unit: Duration) -> Result<Option<Duration>, ConfigError> {
        self.get_as(key, "is not a time; write a whole number and ns, us, ms, s, m, h or d", |text| {
            let (number, suffix) = split_suffix(text)?;
            let unit = match suffix {
                "" => unit,
                "ns" => Duration::from_nanos(1),
                "us" => Duration::from_micros(1),
                "ms" => Duration::from_millis(1),
                "s" => Duration::from_secs(1),
                "m" => Duration::from_secs(60),
                "h" => Duration::from_secs(3600),
                "d" => Duration::from_secs(86_400),
                _ => return None,
            };
            // Java's largest long stands for "never". Capping keeps it safe to add to an instant.
            let nanoseconds = unit.as_nanos().saturating_mul(number.into());
            Some(Duration::from_nanos(nanoseconds.try_into().unwrap_or(u64::MAX)))
        })
    }

    /// The items between commas or line breaks, trimmed; empty if the key is not set.
    pub fn get_list(&self, key: &str) -> Vec<String> {
        split_list(self.get(key))
    }

    /// As [`get_list`](Self::get_list), but a variable that cannot be expanded is an error.
    pub fn resolve_list(&self, key: &str) -> Result<Vec<String>, ConfigError> {
        self.resolve(key).map(split_list)
    }

    fn get_as<T>(
        &self,
        key: &str,
        problem: &str,
        parse_lower_case: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        let parse = |text: String| parse_lower_case(&text.to_lowercase());
        self.resolve(key)?.map(|text| parse(text).ok_or_else(|| self.invalid(key, problem))).transpose()
    }
}

fn split_suffix(text: &str) -> Option<(u64, &str)> {
    let number = text.trim_end_matches(char::is_alphabetic);
    Some((number.parse().ok()?, &text[number.len()..]))
}

fn split_list(value: Option<String>) -> Vec<String> {
    let value = value.unwrap_or_default();
    value.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
