//! What a mistyped name was meant to be.

const LEAST_LIKENESS: f64 = 0.6;
/// Longer than any name, and short enough to compare quickly.
const LONGEST_NAME: usize = 100;

/// Names are compared whole and by what follows their last `separator`, which finds a key in the wrong table.
pub fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>, separator: char) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(LONGEST_NAME).collect();
    let last = |name: &str| name.rsplit(separator).next().unwrap_or_default().to_owned();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let of_ends = strsim::normalized_damerau_levenshtein(&last(&typed), &last(&name));
        (of_ends, strsim::normalized_damerau_levenshtein(&typed, &name))
    };
    let scored = known.map(|name| (likeness(name), name)).filter(|((ends, _), _)| *ends >= LEAST_LIKENESS);
    scored.max_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(_, name)| name)
}
