//! `evenkeel.toml`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use evenkeel_core::quantity::quoted;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Settings;
use super::keys::{self, Value};
use crate::exit::usage;
use crate::{files, source};

const MAX_SETTINGS_BYTES: u64 = 1 << 20;
const USUAL_PLACES: [&str; 2] = ["evenkeel.toml", "/etc/evenkeel/evenkeel.toml"];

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
            DeValue::Table(inner) => (format!("{}.", key.get_ref()), inner.iter().collect()),
            _ => (String::new(), vec![(key, value)]),
        };
        for (key, value) in entries {
            let name = format!("{prefix}{}", key.get_ref());
            let items = match value.get_ref() {
                DeValue::Array(items) => items.iter().map(|item| written(item, &text)).collect(),
                _ => vec![written(value, &text)],
            };
            keys::set(settings, &name, &Value { items, folder })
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

/// A string without its quotes, and anything else as the file spells it.
fn written<'a>(value: &'a Spanned<DeValue>, file: &'a str) -> &'a str {
    value.get_ref().as_str().or(file.get(value.span())).unwrap_or_default()
}
