//! Text on its way to the user. Every line passes here, and loses its control characters.

use std::collections::HashSet;

use super::{WIDTH, printable};

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn line(&mut self, text: &str) {
        self.0.push_str(printable(text).trim_end());
        self.0.push('\n');
    }

    /// Ends a paragraph.
    pub fn gap(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    pub fn prose(&mut self, text: &str) {
        self.wrap("", "", text);
    }

    pub fn item(&mut self, text: &str) {
        self.wrap("  ", "    ", text);
    }

    /// Each once, in order.
    pub fn notes<'a>(&mut self, notes: impl IntoIterator<Item = &'a String>) {
        let mut seen = HashSet::new();
        for note in notes {
            if seen.is_empty() {
                self.gap();
            }
            if seen.insert(note) {
                self.wrap("Note: ", "      ", note);
            }
        }
    }

    fn wrap(&mut self, first_indent: &str, indent: &str, text: &str) {
        let mut line = first_indent.to_owned();
        for word in text.split_whitespace() {
            if line.len() > indent.len() && line.chars().count() + word.chars().count() > WIDTH {
                self.line(&line);
                line = indent.to_owned();
            }
            line.push_str(word);
            line.push(' ');
        }
        self.line(&line);
    }
}
