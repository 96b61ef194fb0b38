//! Every key of `evenkeel.toml`, and what it sets.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::suggest::nearest;
use super::{Settings, serve};
use crate::args::values;

type Parsed<T> = Result<T, String>;

pub struct Value<'a> {
    /// A list's items, or the one value. A string has lost its quotes.
    pub items: Vec<&'a str>,
    /// Where a relative path starts.
    pub folder: &'a Path,
}

impl Value<'_> {
    fn text(&self) -> Parsed<&str> {
        if let [text] = self.items[..] { Ok(text) } else { Err("give one value, not a list".to_owned()) }
    }

    fn switch(&self) -> Parsed<bool> {
        self.text()?.parse().map_err(|_| "write true or false".to_owned())
    }

    fn number(&self, range: RangeInclusive<f64>) -> Parsed<f64> {
        values::number_in(self.text()?, range)
    }

    fn fraction_of_percent(&self) -> Parsed<f64> {
        Ok(values::number_in(self.text()?.trim_end_matches('%'), 0.0..=100.0)? / 100.0)
    }

    fn whole(&self, range: RangeInclusive<u32>) -> Parsed<u32> {
        let number = self.text()?.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("give a whole number from {} to {}", range.start(), range.end()))
    }

    fn path(&self) -> Parsed<Option<PathBuf>> {
        Ok(Some(self.folder.join(self.text()?)))
    }

    fn list<T>(&self, item: impl Fn(&str) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.items.iter().map(|text| item(text)).collect()
    }
}

/// Lists each key once, for both setting and suggesting.
macro_rules! keys {
    (|$settings:ident, $value:ident| $($key:literal => $action:expr,)*) => {
        pub fn set($settings: &mut Settings, key: &str, $value: &Value) -> Parsed<()> {
            match key {
                $($key => $action,)*
                _ => return Err(unknown(key, &[$($key),*])),
            }
            Ok(())
        }
    };
}

keys! { |it, value|
    "policy" => it.plan.policy = value.text()?.parse()?,
    "threshold" => it.plan.threshold = values::threshold(value.text()?)?,
    "ceiling" => it.plan.ceiling = values::ceiling(value.text()?)?,
    "scan_rate" => it.plan.scan_rate = values::rate(value.text()?)? as f64,
    "each_pool" => it.plan.each_pool = value.switch()?,
    "move_only_copies" => it.plan.move_only_copies = value.switch()?,
    "max_bytes" => it.limit_bytes(Some(values::size(value.text()?)?)),
    "max_time" => it.run.max_time = Some(values::duration(value.text()?)?),
    "pace" => it.run.pace = values::pace(value.text()?)?,
    "max_rate" => it.run.max_rate = Some(values::rate(value.text()?)?),
    "move_timeout" => it.run.move_timeout = values::timeout(value.text()?)?,
    "patience" => it.run.patience = values::duration(value.text()?)?,
    "hot_window" => it.run.hot_window = values::duration(value.text()?)?,
    "run_during_upgrade" => it.run.during_upgrade = value.switch()?,
    "usual_connections" => it.usual_connections = values::duration(value.text()?)?,
    "principal" => it.principal = Some(value.text()?.to_owned()),
    "keytab" => it.keytab = value.path()?,
    "hot" => it.data.hot = value.list(values::hdfs_path)?,
    "leave" => it.data.leave = value.list(values::hdfs_path)?,
    "hot_age" => it.data.hot_age = Some(values::duration(value.text()?)?),
    "audit_log" => it.data.audit_log = value.list(|file| Ok(value.folder.join(file)))?,
    "history" => it.data.history = if value.text()?.contains("://") { Some(value.text()?.into()) } else { value.path()? },
    "move_hbase" => it.data.move_hbase = value.switch()?,
    "node_features.alpha" => it.plan.features.alpha = value.number(0.0..=1.0)?,
    "node_features.beta" => it.plan.features.beta = value.number(0.0..=1.0)?,
    "node_features.gamma" => it.plan.features.gamma = value.number(0.0..=1.0)?,
    "node_features.rho" => it.plan.features.rho = value.number(0.01..=1.0)?,
    "node_features.delta" => it.plan.features.delta = value.number(0.0..=1.0)?,
    "node_features.ceiling_base" => it.plan.features.ceiling_base = value.number(0.01..=1.0)?,
    "node_features.ceiling_rise" => it.plan.features.ceiling_rise = value.number(0.0..=1.0)?,
    "node_features.idle_connections" => it.plan.features.idle_connections = value.whole(0..=u32::MAX)?,
    "serve.mode" => it.serve.mode = value.text()?.parse()?,
    "serve.windows" => it.serve.schedule.windows = value.list(str::parse)?,
    "serve.zone" => it.serve.schedule.zone = serve::zone(value.text()?)?,
    "serve.interval" => it.serve.interval = values::timeout(value.text()?)?,
    "serve.slack" => it.serve.slack = value.fraction_of_percent()?,
    "serve.rest" => it.serve.rest = values::timeout(value.text()?)?,
    "serve.max_under_replicated" => it.serve.max_under_replicated = value.fraction_of_percent()?,
    "serve.publish_weights" => it.serve.publish_weights = value.switch()?,
    "serve.model_speed" => it.serve.model_speed = Some(value.number(1.0..=1e6)?),
    "serve.state_dir" => it.serve.state_dir = value.path()?,
    "serve.keep_runs" => it.serve.keep_runs = value.whole(1..=10_000)? as usize,
    "serve.log_format" => it.serve.log_format = value.text()?.parse()?,
    "serve.listen" => it.serve.listen = serve::address(value.text()?)?,
    "serve.token_file" => it.serve.token_file = value.path()?,
    "serve.read_token_file" => it.serve.read_token_file = value.path()?,
    "serve.tls_cert" => it.serve.tls_cert = value.path()?,
    "serve.tls_key" => it.serve.tls_key = value.path()?,
    "serve.behind_proxy" => it.serve.behind_proxy = value.switch()?,
}

fn unknown(key: &str, keys: &[&str]) -> String {
    let remedy = match nearest(key, keys.iter().copied(), '.').map(|key| (key, key.split_once('.'))) {
        Some((_, Some((table, key)))) => format!("did you mean {key}, under [{table}]?"),
        Some((meant, None)) if key.contains('.') => format!("did you mean {meant}, above the first [table]?"),
        Some((meant, None)) => format!("did you mean {meant}?"),
        None => "docs/settings.md lists them".to_owned(),
    };
    format!("no such setting; {remedy}")
}
