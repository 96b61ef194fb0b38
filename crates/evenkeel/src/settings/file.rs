//! `evenkeel.toml`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use evenkeel_core::quantity::quoted;
use toml::de::{DeTable, DeValue};

use super::Settings;
use crate::args::values;
use crate::exit::usage;
use crate::{files, source};

const MAX_SETTINGS_BYTES: u64 = 1 << 20;
const USUAL_PLACES: [&str; 2] = ["evenkeel.toml", "/etc/evenkeel/evenkeel.toml"];
const FEATURES: &str = "node_features";

pub fn find(flag: Option<&Path>) -> Option<PathBuf> {
    let named = flag.map(Path::to_owned).or_else(|| source::path_in_variable("EVENKEEL_CONFIG"));
    named.or_else(|| USUAL_PLACES.into_iter().map(PathBuf::from).find(|path| path.exists()))
}

pub fn read(path: &Path, settings: &mut Settings) -> Result<()> {
    let text = files::read_text(path, MAX_SETTINGS_BYTES)?;
    let refuse = |span: Range<usize>, problem: String| {
        let line = 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        usage(format!("{}, line {line}: {problem}", path.display()))
    };
    let table = DeTable::parse(&text).map_err(|error| {
        refuse(error.span().unwrap_or_default(), format!("{}; write key = \"value\"", error.message()))
    })?;
    let folder = path.parent().unwrap_or(path);
    for (key, value) in table.get_ref() {
        let (prefix, entries) = match value.get_ref() {
            DeValue::Table(inner) if key.get_ref() == FEATURES => {
                (format!("{FEATURES}."), inner.iter().collect())
            }
            _ => (String::new(), vec![(key, value)]),
        };
        for (key, value) in entries {
            let name = format!("{prefix}{}", key.get_ref());
            let written = value.get_ref().as_str().or(text.get(value.span())).unwrap_or_default();
            set(settings, &name, written, folder)
                .map_err(|problem| refuse(key.span(), format!("{}: {problem}", quoted(&name))))?;
        }
        let features = &settings.plan.features;
        if features.alpha + features.beta + features.gamma == 0.0 {
            return Err(refuse(key.span(), "alpha, beta and gamma are all 0; raise one".to_owned()));
        }
        if features.ceiling_base + features.ceiling_rise > 1.0 + f64::EPSILON {
            return Err(refuse(
                key.span(),
                "ceiling_base and ceiling_rise add up to over 1; lower one".to_owned(),
            ));
        }
    }
    Ok(())
}

fn set(settings: &mut Settings, key: &str, text: &str, folder: &Path) -> Result<(), String> {
    let switch = || text.parse::<bool>().map_err(|_| "write true or false");
    let fraction = || values::number_in(text, 0.0..=1.0);
    let positive_fraction = || values::number_in(text, 0.01..=1.0);
    let Settings { plan, run, .. } = settings;
    match key {
        "policy" => plan.policy = text.parse()?,
        "threshold" => plan.threshold = values::threshold(text)?,
        "ceiling" => plan.ceiling = values::ceiling(text)?,
        "scan_rate" => plan.scan_rate = values::rate(text)? as f64,
        "each_pool" => plan.each_pool = switch()?,
        "move_only_copies" => plan.move_only_copies = switch()?,
        "max_bytes" => settings.limit_bytes(Some(values::size(text)?)),
        "max_time" => run.max_time = Some(values::duration(text)?),
        "pace" => run.pace = values::pace(text)?,
        "max_rate" => run.max_rate = Some(values::rate(text)?),
        "move_timeout" => run.move_timeout = values::timeout(text)?,
        "patience" => run.patience = values::duration(text)?,
        "hot_window" => run.hot_window = values::duration(text)?,
        "run_during_upgrade" => run.during_upgrade = switch()?,
        "usual_connections" => settings.usual_connections = values::duration(text)?,
        "principal" => settings.principal = Some(text.to_owned()),
        "keytab" => settings.keytab = Some(folder.join(text)),
        "node_features.alpha" => plan.features.alpha = fraction()?,
        "node_features.beta" => plan.features.beta = fraction()?,
        "node_features.gamma" => plan.features.gamma = fraction()?,
        "node_features.rho" => plan.features.rho = positive_fraction()?,
        "node_features.delta" => plan.features.delta = fraction()?,
        "node_features.ceiling_base" => plan.features.ceiling_base = positive_fraction()?,
        "node_features.ceiling_rise" => plan.features.ceiling_rise = fraction()?,
        "node_features.idle_connections" => {
            plan.features.idle_connections =
                text.parse().map_err(|_| "give a whole number of zero or more")?;
        }
        _ => return Err("no such setting; docs/settings.md lists them".to_owned()),
    }
    Ok(())
}
