//! Small pieces of text.

use std::borrow::{Borrow, Cow};

/// Names come from the cluster and from files, and a control character could rewrite a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) { text.replace(char::is_control, "").into() } else { text.into() }
}

/// Quoted, if the shell would otherwise change it.
pub fn shell_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:,=@%+".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// `a, b, c and 12 more`.
pub fn some_of(names: &[impl Borrow<str>], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((named, rest)) if rest.len() > 1 => format!("{} and {} more", named.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

pub fn percent(part: u64, whole: u64) -> String {
    if whole == 0 { "-".to_owned() } else { format!("{:.0}%", 100.0 * part as f64 / whole as f64) }
}
