//! The names of queues.

/// How deep a queue tree may be. Real ones have fewer than ten levels.
pub(super) const MOST_LEVELS: usize = 64;

pub(super) const ROOT: usize = 0;

/// `a.b` and `root.a.b` are the same queue, and no name means `default`.
pub(super) fn full_path(name: &str) -> String {
    match name.trim() {
        "" => "root.default".to_owned(),
        name if name == "root" || name.starts_with("root.") => name.to_owned(),
        name => format!("root.{name}"),
    }
}

pub(super) fn short_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

pub(super) fn is_default(name: &str) -> bool {
    matches!(name.trim(), "" | "default")
}

pub(super) fn check(path: &str) -> Result<(), String> {
    if path.split('.').any(|name| name.trim().is_empty()) {
        Err(format!("the queue name {path:.200} has an empty part; correct it"))
    } else if path.split('.').count() > MOST_LEVELS {
        Err(format!("queue {} is over {MOST_LEVELS} levels deep; flatten the tree", short_name(path)))
    } else {
        Ok(())
    }
}

pub(super) fn not_a_leaf(path: &str) -> String {
    format!("queue {path} is a parent; name a queue below it")
}
