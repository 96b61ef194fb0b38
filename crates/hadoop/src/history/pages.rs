//! The JobHistory server's JSON. By release, a list may be an array, a bare object or null.

use serde_json::Value;

/// The items of a list such as `{"jobs": {"job": [...]}}`.
pub(super) fn items<'a>(parent: &'a Value, name: &str) -> &'a [Value] {
    match &parent[name] {
        Value::Array(items) => items,
        item @ Value::Object(_) => std::slice::from_ref(item),
        _ => &[],
    }
}

pub(super) fn text<'a>(parent: &'a Value, name: &str) -> &'a str {
    parent[name].as_str().unwrap_or_default()
}

/// Hadoop writes 0 or -1 for a figure that it does not have.
pub(super) fn number(parent: &Value, name: &str) -> Option<u64> {
    parent[name].as_u64().or_else(|| text(parent, name).parse().ok()).filter(|&number| number > 0)
}
